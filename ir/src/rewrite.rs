//! Passes work by copying a function op by op, so each takes linear time and needs no use lists.

use super::{Builder, Flags, Function, Op, OpId, Region, Span, Type, Value, Values};
use crate::Result;

/// Decides what becomes of each op.
pub trait Rewrite {
    /// Returns the values that replace the results of `op`. `operands` are its operands in the new function.
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values>;

    /// Whether to pass over an op without a call to `rewrite`.
    fn skips(&self, _id: OpId) -> bool {
        false
    }
}

/// Maps the values of one function to their copies.
pub struct Copier<'a> {
    pub source: &'a Function,
    copies: Vec<Value>,
    /// Overrides the places of the copies.
    span: Option<Span>,
}

impl<'a> Copier<'a> {
    pub fn new(source: &'a Function) -> Self {
        Self { source, copies: vec![Value(u32::MAX); source.value_count()], span: None }
    }

    /// A copier whose copies all have the place `span`.
    pub fn at(source: &'a Function, span: &Span) -> Self {
        Self { span: Some(span.clone()), ..Self::new(source) }
    }

    pub fn get(&self, value: Value) -> Value {
        self.copies[value.index()]
    }

    pub fn get_all(&self, values: &[Value]) -> Values {
        let mut copies = Values::from_slice(values);
        copies.iter_mut().for_each(|value| *value = self.get(*value));
        copies
    }

    pub fn bind(&mut self, originals: &[Value], copies: &[Value]) {
        for (original, &copy) in originals.iter().zip(copies) {
            self.copies[original.index()] = copy;
        }
    }

    pub fn visit(&mut self, rule: &mut impl Rewrite, b: &mut Builder, op: &Op) -> Result<()> {
        self.locate(b, op);
        b.check_size_with(0)?;
        let results = rule.rewrite(self, b, op, &self.get_all(&op.operands))?;
        self.bind(&op.results, &results);
        Ok(())
    }

    pub fn locate(&self, b: &mut Builder, op: &Op) {
        let span = self.span.as_ref().unwrap_or(&op.span);
        if b.span != *span {
            b.span = span.clone();
        }
        b.in_index_dialect = op.notes.flags.has(Flags::INDEX_DIALECT);
    }

    /// Rewrites the ops of `region` into the builder's current region, and returns what they yield.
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

    pub(crate) fn region(&mut self, rule: &mut impl Rewrite, b: &mut Builder, region: &Region) -> Result<Region> {
        let types = self.source.types(&region.arguments);
        let copy = b.region(&types, |b, arguments| self.splice(rule, b, region, arguments))?;
        Ok(Region { notes: region.notes.clone(), ..copy })
    }

    /// Copies `op` as it is, and rewrites the ops that it holds.
    pub fn keep(&mut self, rule: &mut impl Rewrite, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let mut regions = Vec::with_capacity(op.regions.len());
        for region in &op.regions {
            regions.push(self.region(rule, b, region)?);
        }
        Ok(self.with_regions(b, op, operands, regions))
    }

    /// Like [`keep`](Self::keep), for a rule that holds each value in the type that `held` gives.
    pub fn retype(
        &mut self,
        rule: &mut impl Rewrite,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
        held: impl Fn(Type) -> Type,
    ) -> Result<Values> {
        let source = self.source;
        let types = |values: &[Value]| values.iter().map(|&value| held(source.ty(value))).collect::<Vec<_>>();
        let copy =
            |region: &Region| b.region(&types(&region.arguments), |b, inside| self.splice(rule, b, region, inside));
        let regions = op.regions.iter().map(copy).collect::<Result<_>>()?;
        self.locate(b, op);
        let results = b.push(op.kind, operands, op.attr.clone(), &types(&op.results), regions);
        b.annotate(op.notes.clone());
        Ok(results)
    }

    /// Copies `op` around regions that are copied already.
    pub fn with_regions(&self, b: &mut Builder, op: &Op, operands: &[Value], regions: Vec<Region>) -> Values {
        self.locate(b, op);
        // Most ops have one result, and every pass copies them, so they are spared a list of types.
        let results = match op.results[..] {
            [result] => b.push(op.kind, operands, op.attr.clone(), &[self.source.ty(result)], regions),
            _ => b.push(op.kind, operands, op.attr.clone(), &self.source.types(&op.results), regions),
        };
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

pub fn rewrite(function: &Function, rule: &mut impl Rewrite) -> Result<Function> {
    rewrite_with_parameters(function, &function.types(&function.body.arguments), rule)
}

/// The same, for a rule that changes types. The copy's parameters have these `types`.
pub fn rewrite_with_parameters(function: &Function, types: &[Type], rule: &mut impl Rewrite) -> Result<Function> {
    let mut b = Builder::without_parameters(function);
    let parameters: Values = types.iter().map(|&ty| b.parameter(ty)).collect();
    let results = Copier::new(function).splice(rule, &mut b, &function.body, &parameters)?;
    Ok(b.finish(&results))
}

/// Offers `replace` each op with one result and no regions, with its new operands and its result's type. An op is
/// kept if `replace` returns `None`.
pub fn expand(
    function: &Function,
    replace: impl FnMut(&mut Builder, &Op, &[Value], Type) -> Result<Option<Value>>,
) -> Result<Function> {
    struct Expand<F>(F);

    impl<F: FnMut(&mut Builder, &Op, &[Value], Type) -> Result<Option<Value>>> Rewrite for Expand<F> {
        fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
            if let ([result], []) = (&op.results[..], &op.regions[..])
                && let Some(value) = (self.0)(b, op, operands, copier.source.ty(*result))?
            {
                return Ok([value][..].into());
            }
            copier.keep(self, b, op, operands)
        }
    }

    rewrite(function, &mut Expand(replace))
}

impl Builder {
    /// Appends the body of `callee`, which makes no calls. Its ops take the builder's current place.
    pub fn inline(&mut self, callee: &Function, arguments: &[Value]) -> Result<Values> {
        Copier::at(callee, &self.span).splice(&mut Keep, self, &callee.body, arguments)
    }
}
