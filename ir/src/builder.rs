//! Builds a function op by op. Nothing here checks an op's types: [`verify`](crate::verify()) does that.

use std::mem;
use std::ops::Deref;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::OpKind::{self, *};
use crate::function::{ATOMIC, IN_RANGE, KEPT, TRANSIENT};
use crate::{
    Attr, Attribute, Caption, Element, Error, Flags, FloatPredicate, Form, Function, IntPredicate, MAX_DEPTH, MAX_OPS,
    Notation, Notes, Op, OpId, Region, Report, Result, Span, Table, Type, Value, Values,
};

/// How much deeper than [`MAX_DEPTH`] a [lowered](Function::is_lowered) kernel may nest.
const LOWERED_DEPTH: usize = 12;

/// How many times [`MAX_OPS`] a lowered kernel may have.
const LOWERED_GROWTH: usize = 8;

/// Appends ops to a function. It dereferences to the function built so far, for looking up types and definitions.
pub struct Builder {
    function: Function,
    /// The ops so far of the innermost region that is being built.
    current_ops: Vec<OpId>,
    /// The regions that are being built, outermost first.
    open_scopes: Vec<Scope>,
    newest_scope: Scope,
    /// Each constant is made once and put at the top of the function, so it is visible everywhere.
    constants: FxHashMap<(Type, u64, Flags), Value>,
    constant_ops: Vec<OpId>,
    /// The source location that new ops are given.
    pub span: Span,
    /// Whether new ops get the flag [`Flags::INDEX_DIALECT`], if that dialect has a name for them.
    pub(crate) in_index_dialect: bool,
}

/// Identifies a region while it is being built. They are numbered as they are opened, and the body is 0.
pub(crate) type Scope = u32;

impl Deref for Builder {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}

impl Builder {
    /// Starts a function with no parameters. See [`Function::is_kernel`].
    pub fn new(name: &str, is_kernel: bool) -> Self {
        Self::of(Function { name: name.to_owned(), is_kernel, ..Function::default() })
    }

    fn of(function: Function) -> Self {
        Self {
            function,
            current_ops: Vec::new(),
            open_scopes: vec![0],
            newest_scope: 0,
            constants: FxHashMap::default(),
            constant_ops: Vec::new(),
            span: Span::default(),
            in_index_dialect: false,
        }
    }

    /// Starts a function that is like `model` in all but its ops.
    pub fn like(model: &Function) -> Self {
        Self::with_parameters(model, &model.types(&model.body.arguments))
    }

    /// As [`like`](Self::like), with parameters of these `types`.
    pub(crate) fn with_parameters(model: &Function, types: &[Type]) -> Self {
        let mut b = Self::of(Function {
            name: model.name.clone(),
            header: model.header.clone(),
            premises: model.premises.clone(),
            formatters: model.formatters.clone(),
            body: Region { notes: model.body.notes.clone(), ..Region::default() },
            // Most passes change the size by little.
            ops: Vec::with_capacity(model.op_count() * 9 / 8),
            values: Vec::with_capacity(model.value_count() * 9 / 8),
            ..*model
        });
        for &ty in types {
            b.parameter(ty);
        }
        b
    }

    /// Adds a parameter after those that the function has.
    pub fn parameter(&mut self, ty: Type) -> Value {
        let value = self.argument(ty);
        self.function.body.arguments.push(value);
        value
    }

    /// Ends the function, which returns `results`.
    pub fn finish(mut self, results: &[Value]) -> Function {
        self.constant_ops.extend(self.current_ops);
        self.function.body.ops = self.constant_ops;
        self.function.body.yields = results.into();
        self.function
    }

    /// A value that no op defines.
    pub(crate) fn argument(&mut self, ty: Type) -> Value {
        self.value(ty, None)
    }

    fn value(&mut self, ty: Type, definition: Option<OpId>) -> Value {
        self.function.values.push((ty, definition));
        Value(self.function.values.len() as u32 - 1)
    }

    /// Removes the ops that the current region has so far.
    pub(crate) fn take_ops(&mut self) -> Vec<OpId> {
        mem::take(&mut self.current_ops)
    }

    /// Puts an op that it made at the top of the function too. The caller takes it out of where it was.
    pub(crate) fn put_at_top(&mut self, id: OpId) {
        self.constant_ops.push(id);
    }

    /// The region that new ops go into.
    pub(crate) fn scope(&self) -> Scope {
        self.open_scopes[self.open_scopes.len() - 1]
    }

    /// How many regions new ops go inside, without the body.
    pub fn depth(&self) -> usize {
        self.open_scopes.len() - 1
    }

    /// Whether values defined in `scope` can be used here.
    pub(crate) fn sees(&self, scope: Scope) -> bool {
        self.open_scopes.contains(&scope)
    }

    /// Builds a region, for an op that is appended afterwards. `fill` gets its arguments and returns what it yields.
    ///
    /// Fails if `fill` does, or if regions nest past [`MAX_DEPTH`].
    pub fn region(
        &mut self,
        argument_types: &[Type],
        fill: impl FnOnce(&mut Self, &[Value]) -> Result<Values>,
    ) -> Result<Region> {
        let allowed = if self.is_lowered { MAX_DEPTH + LOWERED_DEPTH } else { MAX_DEPTH };
        if self.open_scopes.len() > allowed {
            return Err(self.too_deep());
        }
        let arguments: Values = argument_types.iter().map(|&ty| self.argument(ty)).collect();

        let outer_ops = self.take_ops();
        self.newest_scope += 1;
        self.open_scopes.push(self.newest_scope);
        let yields = fill(self, &arguments);
        self.open_scopes.pop();
        let ops = mem::replace(&mut self.current_ops, outer_ops);

        Ok(Region { arguments, ops, yields: yields?, notes: None })
    }

    /// The error for nesting past [`MAX_DEPTH`].
    pub(crate) fn too_deep(&self) -> Error {
        Error::invalid(&self.span, format!("branches, loops and calls nest more than {MAX_DEPTH} deep"))
    }

    /// Fails if the ops so far and `extra` more are past [`MAX_OPS`].
    #[inline]
    pub fn check_size_with(&self, extra: usize) -> Result<()> {
        let allowed = if self.is_lowered { MAX_OPS * LOWERED_GROWTH } else { MAX_OPS };
        if self.op_count() + extra > allowed {
            return Err(self.too_large(&self.span));
        }
        Ok(())
    }

    /// Makes an op that no region holds yet.
    fn create(&mut self, kind: OpKind, operands: &[Value], attr: Attr, types: &[Type], regions: Vec<Region>) -> OpId {
        let id = OpId(self.op_count() as u32);
        let mut results = Values::new();
        for &ty in types {
            results.push(self.value(ty, Some(id)));
        }
        let span = self.span.clone();
        let notes = self.dialect_flag(kind, operands, types).into();
        let operands = Values::from_slice(operands);
        self.function.ops.push(Op { kind, operands, results, attr, regions, span, notes });
        id
    }

    /// The flag that says which dialect a new op is spelled in.
    fn dialect_flag(&self, kind: OpKind, operands: &[Value], results: &[Type]) -> Flags {
        if self.in_index_dialect && kind.index_name(&self.types(operands), results).is_some() {
            return Flags::INDEX_DIALECT;
        }
        Flags::NONE
    }

    /// Replaces the notes of the last op in the current region.
    pub fn annotate(&mut self, notes: Notes) {
        if let Some(&id) = self.current_ops.last() {
            self.function.ops[id.index()].notes = notes;
        }
    }

    /// Replaces those notes with one attribute, which has no value.
    fn mark(&mut self, attribute: &str) {
        let mut notes = Notes::default();
        notes.attributes.set(attribute, Attribute::Unit);
        self.annotate(notes);
    }

    /// Says that the last array of the current region is a shared one whose elements are written before they are read,
    /// anew in each round of a loop that holds all its uses. So it is not cleared, and is dead between those rounds.
    pub fn make_last_array_transient(&mut self) {
        let last = self.current_ops.iter().rfind(|&&id| self.op(id).kind == Alloca);
        if let Some(&id) = last {
            self.function.ops[id.index()].notes.attributes.set(TRANSIENT, Attribute::Unit);
        }
    }

    /// Says that one arm of the last op, a branch, is seldom taken. It then stays a branch, however short that is.
    pub fn keep_branch(&mut self) {
        self.mark(KEPT);
    }

    /// Makes the float ops that were built after the first `count` ops [exempt](Flags::EXEMPT) from fast-math.
    pub fn exempt_after(&mut self, count: usize) {
        for op in &mut self.function.ops[count..] {
            if op.kind.flags() == Flags::FAST {
                op.notes.flags = op.notes.flags | Flags::EXEMPT;
            }
        }
    }

    /// Gives the flag `afn` to the exact float ops after the first `count` ops, which then get no guard for subnormals. A root
    /// is left out, since the flag would let it be rough.
    pub fn let_flush_after(&mut self, count: usize) {
        for op in &mut self.function.ops[count..] {
            if op.kind.flags() == Flags::FAST && op.kind != Sqrt && !op.kind.is_inexact() {
                op.notes.flags = op.notes.flags | Flags::AFN;
            }
        }
    }

    /// Appends any op, whose results have these `types`, and returns those results.
    pub fn push(
        &mut self,
        kind: OpKind,
        operands: &[Value],
        attr: Attr,
        types: &[Type],
        regions: Vec<Region>,
    ) -> Values {
        let id = self.create(kind, operands, attr, types, regions);
        self.current_ops.push(id);
        Values::from_slice(&self.op(id).results)
    }

    /// Appends an op with one result and no regions.
    pub fn single(&mut self, kind: OpKind, operands: &[Value], attr: Attr, ty: Type) -> Value {
        let id = self.create(kind, operands, attr, &[ty], Vec::new());
        self.current_ops.push(id);
        self.op(id).results[0]
    }

    /// The constant with the low bits of `bits`, in every element if `ty` is a vector or tensor.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & ty.mask();
        let key = (ty, bits, self.dialect_flag(Constant, &[], &[ty]));
        if let Some(&value) = self.constants.get(&key) {
            return value;
        }
        let id = self.create(Constant, &[], Attr::Bits(bits), &[ty], Vec::new());
        self.constant_ops.push(id);
        let value = self.op(id).results[0];
        self.constants.insert(key, value);
        value
    }

    /// An array of the invocation's own, for values that are not needed for long. Like a constant, it is made once and
    /// put at the top of the function, so all who ask for this size share it.
    pub fn scratch_array(&mut self, element: Element, length: u64) -> Value {
        let ty = Type::array(element, length, false);
        let key = (ty, 0, Flags::NONE);
        if let Some(&array) = self.constants.get(&key) {
            return array;
        }
        let id = self.create(Alloca, &[], Attr::None, &[ty], Vec::new());
        self.constant_ops.push(id);
        let array = self.op(id).results[0];
        self.constants.insert(key, array);
        array
    }

    /// A constant vector or tensor.
    pub(crate) fn elements(&mut self, ty: Type, elements: Arc<[u64]>) -> Value {
        match Attr::elements(elements) {
            Attr::Bits(bits) => self.constant(ty, bits),
            attr => self.single(Constant, &[], attr, ty),
        }
    }

    /// The constant of the float type `ty` that is nearest to `value`.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.constant(ty, ty.float_bits(value))
    }

    /// Appends an [elementwise](OpKind::elementwise) op. The type of its result follows from its first operand's.
    pub fn apply(&mut self, kind: OpKind, operands: &[Value]) -> Value {
        let ty = self.ty(operands[0]);
        let ty = if kind.form() == Form::Test { ty.like(Type::I1) } else { ty };
        self.single(kind, operands, Attr::None, ty)
    }

    /// Appends a binary op whose second operand is a constant.
    pub fn with_constant(&mut self, kind: OpKind, value: Value, bits: u64) -> Value {
        let constant = self.constant(self.ty(value), bits);
        self.apply(kind, &[value, constant])
    }

    /// Converts `value` with `kind`, unless it has type `to` already.
    pub fn convert(&mut self, kind: OpKind, value: Value, to: Type) -> Value {
        if self.ty(value) == to { value } else { self.single(kind, &[value], Attr::None, to) }
    }

    /// Converts a float to a signed integer type that is known to hold it, so that the device need not saturate.
    pub fn convert_in_range(&mut self, value: Value, to: Type) -> Value {
        let converted = self.convert(FPToSI, value, to);
        self.mark(IN_RANGE);
        converted
    }

    /// Truncates an integer to `to`, or extends it: with its sign if `signed`, and otherwise with zeros.
    pub fn resize(&mut self, value: Value, to: Type, signed: bool) -> Value {
        let extension = if signed { ExtSI } else { ExtUI };
        let kind = if to.bits() < self.ty(value).bits() { TruncI } else { extension };
        self.convert(kind, value, to)
    }

    /// A float's bits, as an integer.
    pub fn bits_of(&mut self, value: Value) -> Value {
        self.convert(Bitcast, value, self.ty(value).as_int())
    }

    /// Compares two integers.
    pub fn cmpi(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.single(CmpI, &[left, right], Attr::Int(predicate), self.ty(left).like(Type::I1))
    }

    /// Compares an integer with a constant, which is on the right.
    pub fn cmpi_constant(&mut self, predicate: IntPredicate, value: Value, bits: u64) -> Value {
        let constant = self.constant(self.ty(value), bits);
        self.cmpi(predicate, value, constant)
    }

    /// Compares two floats.
    pub fn cmpf(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.single(CmpF, &[left, right], Attr::Float(predicate), self.ty(left).like(Type::I1))
    }

    /// Compares a float with a constant, which is on the right.
    pub fn cmpf_constant(&mut self, predicate: FloatPredicate, value: Value, constant: f64) -> Value {
        let constant = self.float(self.ty(value), constant);
        self.cmpf(predicate, value, constant)
    }

    /// Picks `then` where `condition` holds, and `otherwise` where it does not.
    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.single(Select, &[condition, then, otherwise], Attr::None, self.ty(then))
    }

    /// Flips every bit.
    pub fn not(&mut self, value: Value) -> Value {
        self.with_constant(XorI, value, u64::MAX)
    }

    /// A memref that holds `table`.
    pub fn global(&mut self, table: Arc<Table>) -> Value {
        let ty = table.ty();
        self.single(GetGlobal, &[], Attr::Table(table), ty)
    }

    /// A memref's length, as an `i32`.
    pub fn length(&mut self, memref: Value) -> Value {
        let dimension = self.constant(Type::Index, 0);
        let length = self.single(Dim, &[memref, dimension], Attr::None, Type::Index);
        self.convert(IndexCastUI, length, Type::I32)
    }

    /// Converts a scalar to the type that [a register holds it in](Type::stored).
    pub fn pack(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let value = if ty.is_short() { self.bits_of(value) } else { value };
        self.convert(ExtUI, value, ty.stored().ty())
    }

    /// Undoes [`pack`](Self::pack), for a scalar of type `ty`. It also takes what a short element holds.
    pub fn unpack(&mut self, stored: Value, ty: Type) -> Value {
        let narrow_type = if ty.is_short() { ty.as_int() } else { ty };
        let narrow = self.convert(TruncI, stored, narrow_type);
        self.convert(Bitcast, narrow, ty)
    }

    /// Loads at `position`, which may be of any integer type. It is not checked.
    pub fn load(&mut self, memref: Value, position: Value) -> Value {
        let index = self.convert(IndexCastUI, position, Type::Index);
        self.single(Load, &[memref, index], Attr::None, self.ty(memref).stored().ty())
    }

    /// The same, for an element in which other invocations may be changing other bytes.
    pub fn load_atomically(&mut self, memref: Value, position: Value) -> Value {
        let loaded = self.load(memref, position);
        self.mark(ATOMIC);
        loaded
    }

    /// A [view](OpKind::View) of `memref`, unless it has such elements itself.
    pub fn view(&mut self, memref: Value, element: Element) -> Value {
        let ty = self.ty(memref);
        if ty.stored() == element { memref } else { self.single(View, &[memref], Attr::None, ty.viewed_as(element)) }
    }

    /// Stores at `position`, which may be of any integer type. It is not checked.
    pub fn store(&mut self, value: Value, memref: Value, position: Value) {
        let index = self.convert(IndexCastUI, position, Type::Index);
        self.push(Store, &[value, memref, index], Attr::None, &[], Vec::new());
    }

    /// Atomically combines `value` into an element, and returns the old one. With no `combiner`, it is an exchange.
    pub fn atomic(&mut self, combiner: Option<OpKind>, value: Value, memref: Value, index: Value) -> Value {
        self.single(AtomicRmw, &[value, memref, index], Attr::Combine(combiner), self.ty(value))
    }

    /// Fails the launch with `message` unless `condition` holds.
    pub fn assert(&mut self, condition: Value, message: &str) {
        self.push(Assert, &[condition], Attr::Message(message.into()), &[], Vec::new());
    }

    /// As [`assert`](Self::assert), and the message shows up to [`MAX_REPORTED`](crate::MAX_REPORTED) scalars.
    ///
    /// Each of `values` is a name, a scalar, and whether that is a signed integer.
    pub fn assert_about(&mut self, condition: Value, cause: &str, values: &[(&str, Value, bool)]) {
        let mut words = Vec::new();
        let mut captions = Vec::new();
        for &(name, value, signed) in values {
            let notation = Notation::of(self.ty(value), signed);
            words.push(self.reportable(value));
            captions.push(Caption { name: name.to_owned(), notation });
        }
        self.assert_reporting(condition, Report { cause: cause.into(), captions, formatter: None }, &words);
    }

    /// The bits of a scalar as an assertion reports them, in an `i32` or an `i64`. A short float becomes an f32 first.
    pub fn reportable(&mut self, value: Value) -> Value {
        let bits = match self.ty(value) {
            Type::F64 => self.bits_of(value),
            ty if ty.is_float() => {
                let single = self.convert(ExtF, value, Type::F32);
                self.bits_of(single)
            }
            _ => value,
        };
        let word_type = self.ty(bits).stored().ty();
        self.resize(bits, word_type, false)
    }

    /// Fails the launch with `report` unless `condition` holds. Each of `values` is [reportable](Self::reportable).
    pub fn assert_reporting(&mut self, condition: Value, report: Report, values: &[Value]) {
        self.push(Assert, &[&[condition], values].concat(), Attr::Report(Arc::new(report)), &[], Vec::new());
    }

    /// A bounds check: asserts that the `i64` `position` is below the `i32` `length`.
    ///
    /// Returns the position as an `i32`, or 0 if it is out of bounds, so that it is safe to load at either way.
    pub fn checked_position(&mut self, position: Value, length: Value) -> Value {
        let bound = self.resize(length, Type::I64, false);
        let inside = self.cmpi(IntPredicate::Ult, position, bound);
        self.assert_about(inside, "index out of bounds", &[("index", position, false), ("length", length, false)]);
        let position = self.resize(position, Type::I32, false);
        let first = self.constant(Type::I32, 0);
        self.select(inside, position, first)
    }

    /// Fails unless `start..end`, or `start..=end` if it `is_inclusive`, is inside `length`. All three are `i64`s.
    ///
    /// Returns its start and its length as `i32`s. That length is 0 if it is not inside.
    pub fn checked_range(&mut self, start: Value, end: Value, is_inclusive: bool, length: Value) -> [Value; 2] {
        let after = self.with_constant(AddI, end, is_inclusive.into());
        let within = if is_inclusive { IntPredicate::Ult } else { IntPredicate::Ule };
        let fits = self.cmpi(within, end, length);
        let is_ordered = self.cmpi(IntPredicate::Ule, start, after);
        let inside = self.apply(AndI, &[fits, is_ordered]);
        let values = [("start", start, false), ("end", end, false), ("length", length, false)];
        self.assert_about(inside, "range out of bounds", &values);

        let [start, after] = [start, after].map(|bound| self.resize(bound, Type::I32, false));
        let count = self.apply(SubI, &[after, start]);
        let zero = self.constant(Type::I32, 0);
        [start, self.select(inside, count, zero)]
    }

    /// Appends an `scf.if` with these arms, and returns its results.
    pub fn branch(&mut self, condition: Value, then: Region, otherwise: Region) -> Values {
        let types = self.types(&then.yields);
        self.push(If, &[condition], Attr::None, &types, vec![then, otherwise])
    }

    /// Whether a lane of the subgroup is active here. `lane` is its number: an `i32` below 128.
    pub fn is_lane_active(&mut self, lane: Value) -> Value {
        let always = self.constant(Type::I1, 1);
        let word = self.with_constant(ShrUI, lane, 5);
        let active = self.single(SubgroupBallot, &[always, word], Attr::None, Type::I32);
        let bit = self.apply(ShrUI, &[active, lane]);
        self.resize(bit, Type::I1, false)
    }
}
