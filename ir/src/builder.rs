use std::ops::Deref;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{
    Attr, Caption, Flags, FloatPredicate, Form, Function, IntPredicate, MAX_DEPTH, MAX_OPS, Notation, Notes, Op, OpId,
    OpKind, Region, Report, Span, Table, Type, Value, Values,
};
use crate::{Error, LOWERED_DEPTH, LOWERED_GROWTH, Result};

/// Appends ops to a function. It dereferences to the function built so far, for looking up types and definitions.
pub struct Builder {
    function: Function,
    /// The regions being filled, outermost first.
    open: Vec<(Scope, Vec<OpId>)>,
    scopes: u32,
    /// Each constant is made once and put at the top of the function, so it is visible everywhere.
    constants: FxHashMap<(Type, u64, Flags), Value>,
    constant_ops: Vec<OpId>,
    /// The place that new ops are given.
    pub span: Span,
    /// Whether new ops are spelled as the `index` dialect has them, where it does.
    pub in_index_dialect: bool,
}

/// Identifies a region while it is being built.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scope {
    depth: usize,
    serial: u32,
}

impl Deref for Builder {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}

impl Builder {
    pub fn new(name: &str, is_kernel: bool) -> Self {
        Self {
            function: Function { name: name.to_owned(), is_kernel, ..Function::default() },
            open: vec![(Scope { depth: 0, serial: 0 }, Vec::new())],
            scopes: 0,
            constants: FxHashMap::default(),
            constant_ops: Vec::new(),
            span: Span::default(),
            in_index_dialect: false,
        }
    }

    /// A builder for a function with the name and parameters of `model`.
    pub fn like(model: &Function) -> Self {
        let mut b = Self::without_parameters(model);
        for &parameter in &model.body.arguments {
            b.parameter(model.ty(parameter));
        }
        b
    }

    /// The same, but for the parameters.
    pub fn without_parameters(model: &Function) -> Self {
        let mut b = Self::new(&model.name, model.is_kernel);
        b.function.ops.reserve(model.op_count() * 9 / 8);
        b.function.values.reserve(model.value_count() * 9 / 8);
        b.function.group_size = model.group_size;
        b.function.prints = model.prints;
        b.function.addressing = model.addressing;
        b.function.is_lowered = model.is_lowered;
        b.function.header = model.header.clone();
        b.function.body.notes = model.body.notes.clone();
        b
    }

    pub fn parameter(&mut self, ty: Type) -> Value {
        let value = self.argument(ty);
        self.function.body.arguments.push(value);
        value
    }

    pub fn finish(mut self, results: &[Value]) -> Function {
        let ops = self.take_ops();
        self.function.body.ops = [self.constant_ops, ops].concat();
        self.function.body.yields = results.into();
        self.function
    }

    /// A value that no op defines.
    pub(super) fn argument(&mut self, ty: Type) -> Value {
        self.value(ty, None)
    }

    fn value(&mut self, ty: Type, definition: Option<OpId>) -> Value {
        self.function.values.push((ty, definition));
        Value(self.function.values.len() as u32 - 1)
    }

    fn current(&mut self) -> &mut Vec<OpId> {
        &mut self.open.last_mut().expect("the body stays open").1
    }

    /// Removes the ops that the current region has so far.
    pub(super) fn take_ops(&mut self) -> Vec<OpId> {
        std::mem::take(self.current())
    }

    pub(crate) fn scope(&self) -> Scope {
        self.open[self.open.len() - 1].0
    }

    /// Whether values defined in `scope` can be used here.
    pub(crate) fn sees(&self, scope: Scope) -> bool {
        self.open.get(scope.depth).is_some_and(|open| open.0 == scope)
    }

    /// Builds a region: `fill` gets its arguments and returns what it yields.
    pub fn region(
        &mut self,
        argument_types: &[Type],
        fill: impl FnOnce(&mut Self, &[Value]) -> Result<Values>,
    ) -> Result<Region> {
        let allowed = if self.is_lowered { MAX_DEPTH + LOWERED_DEPTH } else { MAX_DEPTH };
        if self.open.len() > allowed {
            return Err(self.too_deep());
        }
        let arguments: Values = argument_types.iter().map(|&ty| self.argument(ty)).collect();
        self.scopes += 1;
        self.open.push((Scope { depth: self.open.len(), serial: self.scopes }, Vec::new()));
        let yields = fill(self, &arguments);
        let ops = self.take_ops();
        self.open.pop();
        Ok(Region { arguments, ops, yields: yields?, notes: None })
    }

    pub fn too_deep(&self) -> Error {
        Error::invalid(&self.span, format!("branches, loops, early exits and calls nest more than {MAX_DEPTH} deep"))
    }

    /// Fails if the ops so far and `extra` more are past the limit.
    pub fn check_size_with(&self, extra: usize) -> Result<()> {
        let allowed = if self.is_lowered { MAX_OPS * LOWERED_GROWTH } else { MAX_OPS };
        if self.op_count() + extra > allowed {
            let message = format!("`{}` has more than {MAX_OPS} operations once its calls are inlined", self.name);
            return Err(Error::invalid(&self.span, message));
        }
        Ok(())
    }

    fn create(&mut self, kind: OpKind, operands: &[Value], attr: Attr, types: &[Type], regions: Vec<Region>) -> OpId {
        let id = OpId(self.function.ops.len() as u32);
        let mut results = Values::new();
        types.iter().for_each(|&ty| results.push(self.value(ty, Some(id))));
        let span = self.span.clone();
        let notes = self.spelling(kind, operands, types).into();
        self.function.ops.push(Op {
            kind,
            operands: Values::from_slice(operands),
            results,
            attr,
            regions,
            span,
            notes,
        });
        id
    }

    fn spelling(&self, kind: OpKind, operands: &[Value], results: &[Type]) -> Flags {
        let spelled = self.in_index_dialect && kind.index_name(&self.types(operands), results).is_some();
        if spelled { Flags::INDEX_DIALECT } else { Flags::NONE }
    }

    /// Gives notes to the op that was appended last.
    pub fn annotate(&mut self, notes: Notes) {
        if let Some(&id) = self.current().last() {
            self.function.ops[id.index()].notes = notes;
        }
    }

    /// Appends any op, unchecked.
    pub fn push(
        &mut self,
        kind: OpKind,
        operands: &[Value],
        attr: Attr,
        types: &[Type],
        regions: Vec<Region>,
    ) -> Values {
        let id = self.create(kind, operands, attr, types, regions);
        self.current().push(id);
        Values::from_slice(&self.op(id).results)
    }

    /// Appends an op with one result and no regions.
    pub fn single(&mut self, kind: OpKind, operands: &[Value], attr: Attr, ty: Type) -> Value {
        let id = self.create(kind, operands, attr, &[ty], Vec::new());
        self.current().push(id);
        self.op(id).results[0]
    }

    /// A constant with the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & ty.mask();
        let key = (ty, bits, self.spelling(OpKind::Constant, &[], &[ty]));
        if let Some(&value) = self.constants.get(&key) {
            return value;
        }
        let id = self.create(OpKind::Constant, &[], Attr::Bits(bits), &[ty], Vec::new());
        self.constant_ops.push(id);
        let value = self.op(id).results[0];
        self.constants.insert(key, value);
        value
    }

    /// A constant vector or tensor.
    pub fn elements(&mut self, ty: Type, elements: Arc<[u64]>) -> Value {
        match Attr::elements(elements) {
            Attr::Bits(bits) => self.constant(ty, bits),
            attr => self.single(OpKind::Constant, &[], attr, ty),
        }
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.constant(ty, ty.float_bits(value))
    }

    /// Appends an elementwise op.
    pub fn apply(&mut self, kind: OpKind, operands: &[Value]) -> Value {
        let ty = self.ty(operands[0]);
        self.single(kind, operands, Attr::None, if kind.form() == Form::Test { ty.like(Type::I1) } else { ty })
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

    /// Truncates or extends an integer.
    pub fn resize(&mut self, value: Value, to: Type, signed: bool) -> Value {
        let extension = if signed { OpKind::ExtSI } else { OpKind::ExtUI };
        self.convert(if to.bits() < self.ty(value).bits() { OpKind::TruncI } else { extension }, value, to)
    }

    /// A float's bits, as an integer.
    pub fn bits_of(&mut self, value: Value) -> Value {
        self.convert(OpKind::Bitcast, value, self.ty(value).as_int())
    }

    pub fn cmpi(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.single(OpKind::CmpI, &[left, right], Attr::Int(predicate), self.ty(left).like(Type::I1))
    }

    pub fn cmpi_constant(&mut self, predicate: IntPredicate, value: Value, bits: u64) -> Value {
        let constant = self.constant(self.ty(value), bits);
        self.cmpi(predicate, value, constant)
    }

    pub fn cmpf(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.single(OpKind::CmpF, &[left, right], Attr::Float(predicate), self.ty(left).like(Type::I1))
    }

    pub fn cmpf_constant(&mut self, predicate: FloatPredicate, value: Value, constant: f64) -> Value {
        let constant = self.float(self.ty(value), constant);
        self.cmpf(predicate, value, constant)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.single(OpKind::Select, &[condition, then, otherwise], Attr::None, self.ty(then))
    }

    /// Flips every bit.
    pub fn not(&mut self, value: Value) -> Value {
        self.with_constant(OpKind::XorI, value, u64::MAX)
    }

    pub fn global(&mut self, table: Arc<Table>) -> Value {
        let ty = table.ty();
        self.single(OpKind::GetGlobal, &[], Attr::Table(table), ty)
    }

    /// A memref's length, as an `i32`.
    pub fn length(&mut self, memref: Value) -> Value {
        let dimension = self.constant(Type::Index, 0);
        let length = self.single(OpKind::Dim, &[memref, dimension], Attr::None, Type::Index);
        self.convert(OpKind::IndexCastUI, length, Type::I32)
    }

    /// A scalar as memory holds it.
    pub fn pack(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let value = if ty.is_short() { self.bits_of(value) } else { value };
        self.convert(OpKind::ExtUI, value, ty.stored().ty())
    }

    /// The `ty` that memory holds as `stored`.
    pub fn unpack(&mut self, stored: Value, ty: Type) -> Value {
        let narrow = self.convert(OpKind::TruncI, stored, if ty.is_short() { ty.as_int() } else { ty });
        self.convert(OpKind::Bitcast, narrow, ty)
    }

    /// Loads at `position`, which may be of any integer type.
    pub fn load(&mut self, memref: Value, position: Value) -> Value {
        let index = self.convert(OpKind::IndexCastUI, position, Type::Index);
        self.single(OpKind::Load, &[memref, index], Attr::None, self.ty(memref).stored().ty())
    }

    pub fn store(&mut self, value: Value, memref: Value, position: Value) {
        let index = self.convert(OpKind::IndexCastUI, position, Type::Index);
        self.push(OpKind::Store, &[value, memref, index], Attr::None, &[], Vec::new());
    }

    pub fn assert(&mut self, condition: Value, message: &str) {
        self.push(OpKind::Assert, &[condition], Attr::Message(message.into()), &[], Vec::new());
    }

    /// An assertion that reports up to [`MAX_REPORTED`](super::MAX_REPORTED) scalars, each with its name and whether
    /// it is a signed integer.
    pub fn assert_about(&mut self, condition: Value, cause: &str, values: &[(&str, Value, bool)]) {
        let mut operands = vec![condition];
        let mut captions = Vec::new();
        for &(name, value, signed) in values {
            let (notation, value) = match self.ty(value) {
                Type::I1 => (Notation::Bool, value),
                Type::F64 => (Notation::F64, value),
                ty if ty.is_float() => (Notation::F32, self.convert(OpKind::ExtF, value, Type::F32)),
                ty => (if signed { Notation::Signed(ty.bits()) } else { Notation::Unsigned }, value),
            };
            let bits = if self.ty(value).is_float() { self.bits_of(value) } else { value };
            operands.push(self.resize(bits, if self.ty(bits).bits() > 32 { Type::I64 } else { Type::I32 }, false));
            captions.push(Caption { name: name.to_owned(), notation });
        }
        let report = Attr::Report(Arc::new(Report { cause: cause.into(), captions }));
        self.push(OpKind::Assert, &operands, report, &[], Vec::new());
    }

    /// Asserts that the `i64` `position` is below the `i32` `length`. Returns it as an `i32` that is safe to load at
    /// either way.
    pub fn checked_position(&mut self, position: Value, length: Value) -> Value {
        let bound = self.resize(length, Type::I64, false);
        let inside = self.cmpi(IntPredicate::Ult, position, bound);
        self.assert_about(inside, "index out of bounds", &[("index", position, false), ("length", length, false)]);
        let position = self.resize(position, Type::I32, false);
        let first = self.constant(Type::I32, 0);
        self.select(inside, position, first)
    }

    /// Appends an `scf.if` with the two given arms.
    pub fn branch(&mut self, condition: Value, then: Region, otherwise: Region) -> Values {
        let types = self.types(&then.yields);
        self.push(OpKind::If, &[condition], Attr::None, &types, vec![then, otherwise])
    }
}

impl Builder {
    /// Whether the subgroup's lane with this `i32` number, which is below 128, runs this too.
    pub fn is_lane_active(&mut self, lane: Value) -> Value {
        let always = self.constant(Type::I1, 1);
        let word = self.with_constant(OpKind::ShrUI, lane, 5);
        let active = self.single(OpKind::SubgroupBallot, &[always, word], Attr::None, Type::I32);
        let bit = self.apply(OpKind::ShrUI, &[active, lane]);
        self.resize(bit, Type::I1, false)
    }
}
