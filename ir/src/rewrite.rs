//! The frame of a pass. A pass copies a function op by op, so it takes linear time and needs no use lists.
//!
//! | To | Use |
//! | --- | --- |
//! | Replace some ops that have one result | [`expand`], with a closure |
//! | Decide about every op, branches and loops too | [`rewrite`], with a [`Rewrite`] |
//! | Reorder ops, or add some around the body | A [`Copier`] and a [`Builder`] of your own |

use crate::{Builder, Flags, Function, Op, OpId, Region, Result, Span, Type, Value, Values};

/// A rule that decides what becomes of each op.
pub trait Rewrite {
    /// Builds what replaces `op`, and returns a value for each of its results. [`Copier::keep`] leaves it as it is.
    ///
    /// `op` is of the old function, and `operands` are its operands in the new one.
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values>;

    /// Whether to drop an op without a call to `rewrite`. Nothing that is kept may use its results.
    fn skips(&self, _id: OpId) -> bool {
        false
    }
}

/// Copies ops from one function into a [`Builder`], and maps the values of that function to their copies.
pub struct Copier<'a> {
    /// The function that is copied.
    pub source: &'a Function,
    /// The copy of each value, by its index.
    copies: Vec<Value>,
    /// The location of all the copies, if they do not keep their own.
    span: Option<Span>,
}

impl<'a> Copier<'a> {
    /// A copier that has copied nothing yet.
    pub fn new(source: &'a Function) -> Self {
        Self { source, copies: vec![Value(u32::MAX); source.value_count()], span: None }
    }

    /// A copier whose copies all have the location `span`.
    pub fn at(source: &'a Function, span: &Span) -> Self {
        Self { span: Some(span.clone()), ..Self::new(source) }
    }

    /// The copy of `value`. If it has none yet, the result is a value of no function.
    #[inline]
    pub fn get(&self, value: Value) -> Value {
        self.copies[value.index()]
    }

    /// The copy of each of `values`.
    #[inline]
    pub fn get_all(&self, values: &[Value]) -> Values {
        // This is faster than `collect`.
        let mut copies = Values::from_slice(values);
        for value in &mut copies {
            *value = self.get(*value);
        }
        copies
    }

    /// Makes each of `copies` stand for its counterpart in `originals` from now on.
    #[inline]
    pub fn bind(&mut self, originals: &[Value], copies: &[Value]) {
        for (original, &copy) in originals.iter().zip(copies) {
            self.copies[original.index()] = copy;
        }
    }

    /// Has `rule` rewrite `op`, and binds the results. Fails if the new function has grown too large.
    pub fn visit(&mut self, rule: &mut impl Rewrite, b: &mut Builder, op: &Op) -> Result<()> {
        self.locate(b, op);
        b.check_size_with(0)?;
        let results = rule.rewrite(self, b, op, &self.get_all(&op.operands))?;
        self.bind(&op.results, &results);
        Ok(())
    }

    /// Gives the ops that `b` builds next the location and the dialect of `op`.
    ///
    /// That is done before a rule is called. A rule must do it again once it has copied the ops inside `op`.
    pub fn locate(&self, b: &mut Builder, op: &Op) {
        let span = self.span.as_ref().unwrap_or(&op.span);
        if !b.span.is_clone_of(span) {
            b.span = span.clone();
        }
        b.in_index_dialect = op.notes.flags.has(Flags::INDEX_DIALECT);
    }

    /// Rewrites the ops of `region` into the builder's current region, and returns what they yield.
    ///
    /// `arguments` stand for the region's own.
    pub fn splice(
        &mut self,
        rule: &mut impl Rewrite,
        b: &mut Builder,
        region: &Region,
        arguments: &[Value],
    ) -> Result<Values> {
        self.bind(&region.arguments, arguments);
        for &id in &region.ops {
            if !rule.skips(id) {
                self.visit(rule, b, self.source.op(id))?;
            }
        }
        Ok(self.get_all(&region.yields))
    }

    /// Rewrites `region` into a new one.
    pub(crate) fn region(&mut self, rule: &mut impl Rewrite, b: &mut Builder, region: &Region) -> Result<Region> {
        let types = self.source.types(&region.arguments);
        let copy = b.region(&types, |b, arguments| self.splice(rule, b, region, arguments))?;
        Ok(Region { notes: region.notes.clone(), ..copy })
    }

    /// Rewrites each region of `op` into a new one.
    pub(crate) fn regions(&mut self, rule: &mut impl Rewrite, b: &mut Builder, op: &Op) -> Result<Vec<Region>> {
        let mut regions = Vec::with_capacity(op.regions.len());
        for region in &op.regions {
            regions.push(self.region(rule, b, region)?);
        }
        Ok(regions)
    }

    /// Copies `op` as it is, with these `operands`, and has `rule` rewrite the ops that it holds.
    pub fn keep(&mut self, rule: &mut impl Rewrite, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let regions = self.regions(rule, b, op)?;
        Ok(self.with_regions(b, op, operands, regions))
    }

    /// As [`keep`](Self::keep), for a rule that changes types. `new_type` gives those of results and arguments.
    pub fn retype(
        &mut self,
        rule: &mut impl Rewrite,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
        new_type: impl Fn(Type) -> Type,
    ) -> Result<Values> {
        let source = self.source;
        let types = |values: &[Value]| values.iter().map(|&value| new_type(source.ty(value))).collect::<Vec<_>>();
        let mut regions = Vec::new();
        for region in &op.regions {
            let copy = b.region(&types(&region.arguments), |b, arguments| self.splice(rule, b, region, arguments))?;
            regions.push(copy);
        }
        Ok(self.rebuild(b, op, operands, &types(&op.results), regions))
    }

    /// Copies `op` around regions that are copied already.
    pub fn with_regions(&self, b: &mut Builder, op: &Op, operands: &[Value], regions: Vec<Region>) -> Values {
        // Most ops have one result, and every pass copies them, so they are spared a list of types.
        match op.results[..] {
            [result] => self.rebuild(b, op, operands, &[self.source.ty(result)], regions),
            _ => self.rebuild(b, op, operands, &self.source.types(&op.results), regions),
        }
    }

    /// Appends an op with the kind, attribute, location and notes of `op`, whose results have these `types`.
    pub(crate) fn rebuild(
        &self,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
        types: &[Type],
        regions: Vec<Region>,
    ) -> Values {
        self.locate(b, op);
        let results = b.push(op.kind, operands, op.attr.clone(), types, regions);
        b.annotate(op.notes.clone());
        results
    }
}

/// The rule that changes nothing.
pub struct Keep;

impl Rewrite for Keep {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        copier.keep(self, b, op, operands)
    }
}

/// A copy of `function` in which `rule` has rewritten each op, in order.
pub fn rewrite(function: &Function, rule: &mut impl Rewrite) -> Result<Function> {
    rewrite_with_parameters(function, &function.types(&function.body.arguments), rule)
}

/// As [`rewrite`], for a rule that changes types. The copy's parameters have these `types`.
pub fn rewrite_with_parameters(function: &Function, types: &[Type], rule: &mut impl Rewrite) -> Result<Function> {
    let mut b = Builder::with_parameters(function, types);
    let parameters = b.body.arguments.clone();
    let results = Copier::new(function).splice(rule, &mut b, &function.body, &parameters)?;
    Ok(b.finish(&results))
}

/// A copy of `function` in which `replace` may replace each op that has one result and no regions.
///
/// It gets the op, its operands in the copy, and the type of its result. If it returns `None`, the op is kept.
pub fn expand(
    function: &Function,
    replace: impl FnMut(&mut Builder, &Op, &[Value], Type) -> Result<Option<Value>>,
) -> Result<Function> {
    struct Expand<F>(F);

    impl<F: FnMut(&mut Builder, &Op, &[Value], Type) -> Result<Option<Value>>> Rewrite for Expand<F> {
        fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
            if let ([result], []) = (&op.results[..], &op.regions[..]) {
                let replacement = (self.0)(b, op, operands, copier.source.ty(*result))?;
                if let Some(value) = replacement {
                    return Ok(Values::from_slice(&[value]));
                }
            }
            copier.keep(self, b, op, operands)
        }
    }

    rewrite(function, &mut Expand(replace))
}

impl Builder {
    /// Appends the body of `callee`, which makes no calls, and returns its results. Its ops take the current location.
    pub fn inline(&mut self, callee: &Function, arguments: &[Value]) -> Result<Values> {
        Copier::at(callee, &self.span).splice(&mut Keep, self, &callee.body, arguments)
    }
}
