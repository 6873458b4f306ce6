//! Builds an entry's kernel: reads its parameters, copies its ops lane by lane, and stores its results.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use vulp_ir::{
    Attr, Attribute, Builder, Container, Error, Flags, Form, Function, IntPredicate, MAX_OPS, Op, OpKind, Region,
    Result, Table, Type, Value, Values,
};

use super::memory::Memories;
use super::{BufferRole, Entry, ScalarRole, Slot, Variant, grid, scalars};

/// The scalars that stand for one value of the text.
pub(super) type Lanes = Rc<[Value]>;

/// The most scalars that the values of a function may stand for. Most cost no op, as when a vector is only passed on.
const MAX_LANES_IN_ALL: usize = 16 * MAX_OPS;

pub(super) struct Flattener<'a> {
    pub source: &'a Function,
    pub variant: &'a Variant,
    lanes: Vec<Lanes>,
    lanes_made: usize,
    pub memories: Memories,
    scalars: FxHashMap<ScalarRole, Value>,
    /// The invocation's place in the launch.
    id: Value,
}

pub(super) fn kernel(entry: &Entry, variant: &Variant) -> Result<Function> {
    let source = &entry.function;
    let mut b = Builder::new(entry.name(), true);
    b.span = source.span();
    let group_size = u32::try_from(variant.group_size()).ok().filter(|&size| size > 0);
    let group_size = group_size
        .ok_or_else(|| Error::invalid(&b.span, format!("a workgroup cannot have the size {:?}", variant.group)))?;
    let mut memories = Memories::new(source);
    let buffer = |role: BufferRole| {
        let element = match role {
            BufferRole::Parameter(place) => memories.element(&entry.parameters[place], variant),
            BufferRole::Result(place) => variant.stored(&entry.results[place]),
            BufferRole::Results(element) => element,
        };
        (role, b.parameter(Type::buffer(element)))
    };
    let buffers: Vec<_> = entry.buffers(variant).into_iter().map(buffer).collect();
    let scalar = |role: ScalarRole| match role {
        ScalarRole::Parameter(place) => (role, b.parameter(variant.scalar(entry.parameters[place].element))),
        _ => (role, b.parameter(Type::I32)),
    };
    let scalars = entry.scalars(variant).into_iter().map(scalar).collect();
    let id = b.single(OpKind::GlobalId, &[], Attr::None, Type::I64);
    memories.declare(&mut b, source, entry, &buffers, variant)?;

    let lanes = vec![Lanes::default(); source.value_count()];
    let mut this = Flattener { source, variant, lanes, lanes_made: 0, memories, scalars, id };
    for (role, &value) in &this.scalars.clone() {
        if let ScalarRole::Parameter(place) = *role {
            this.set(&b, source.body.arguments[place], [value].into())?;
        }
    }
    for &(role, buffer) in &buffers {
        if let BufferRole::Parameter(place) = role {
            let lanes = this.parameter(&mut b, place, &entry.parameters[place], buffer)?;
            this.set(&b, source.body.arguments[place], lanes)?;
        }
    }
    this.clear_attributions(&mut b, &source.body.arguments[entry.parameters.len()..])?;
    source.ops_in(&source.body).try_for_each(|op| this.op(&mut b, op))?;

    b.span = source.span();
    for (place, (result, &value)) in
        entry.results.iter().zip(&source.body.yields).enumerate().filter(|(_, (result, _))| !result.ty.is_memref())
    {
        let role =
            if variant.packs_results { BufferRole::Results(variant.stored(result)) } else { BufferRole::Result(place) };
        let buffer = buffers.iter().find(|buffer| buffer.0 == role).expect("each result has a buffer").1;
        this.result(&mut b, place, value, buffer)?;
    }
    let mut kernel = b.finish(&[]);
    kernel.group_size = Some(group_size).filter(|_| entry.is_kernel || kernel.contains(OpKind::Barrier));
    Ok(kernel)
}

impl Flattener<'_> {
    pub(super) fn get(&self, value: Value) -> Lanes {
        self.lanes[value.index()].clone()
    }

    pub(super) fn scalar(&self, value: Value) -> Value {
        self.lanes[value.index()][0]
    }

    pub(super) fn set(&mut self, b: &Builder, value: Value, lanes: Lanes) -> Result<()> {
        self.lanes_made += lanes.len();
        self.lanes[value.index()] = lanes;
        b.check_size_with(if self.lanes_made > MAX_LANES_IN_ALL { MAX_OPS } else { 0 })
    }

    /// The types of the scalars that stand for `value`.
    pub(super) fn lane_types(&self, b: &Builder, value: Value) -> Result<Vec<Type>> {
        let ty = self.source.ty(value);
        if ty.is_scalar() && ty.is_computable() {
            return Ok(vec![self.variant.scalar(ty)]);
        }
        let slot = Slot::of(ty).map_err(|why| Error::invalid(&b.span, why))?;
        Ok(match slot.container {
            Some(Container::MemRef) => vec![Type::I32; 1 + slot.shape.iter().filter(|size| size.is_none()).count()],
            _ => vec![self.variant.scalar(slot.element); slot.lanes() as usize],
        })
    }

    fn parameter(&mut self, b: &mut Builder, place: usize, slot: &Slot, buffer: Value) -> Result<Lanes> {
        let length = b.length(buffer);
        if slot.container == Some(Container::MemRef) {
            let size = |axis| self.scalars.get(&ScalarRole::Size(place, axis)).copied().unwrap_or(length);
            let sizes = (0..slot.shape.len()).filter(|&axis| slot.shape[axis].is_none()).map(size);
            return Ok([self.memories.tag(b, self.source.body.arguments[place])].into_iter().chain(sizes).collect());
        }
        let ty = self.variant.scalar(slot.element);
        let load = |b: &mut Builder, first: Value| {
            let lane = |lane| {
                let position = b.with_constant(OpKind::AddI, first, lane);
                let stored = b.load(buffer, position);
                b.unpack(stored, ty)
            };
            Ok((0..slot.lanes()).map(lane).collect())
        };
        // A vector that no array stands for is the same for every invocation.
        if slot.container == Some(Container::Vector) && !self.variant.mapped[place] {
            let first = b.constant(Type::I32, 0);
            return load(b, first).map(|lanes: Values| lanes[..].into());
        }
        Ok(self.for_own_part(b, slot.lanes(), length, load)?[..].into())
    }

    /// Runs `inside` with the position of the invocation's `lanes` elements, if an array of `length` reaches that far.
    /// What it gives is otherwise zeros.
    fn for_own_part(
        &self,
        b: &mut Builder,
        lanes: u64,
        length: Value,
        inside: impl FnOnce(&mut Builder, Value) -> Result<Values>,
    ) -> Result<Values> {
        let first = b.with_constant(OpKind::MulI, self.id, lanes);
        let length = b.resize(length, Type::I64, false);
        let reaches = b.cmpi(IntPredicate::Ult, first, length);
        let first = b.resize(first, Type::I32, false);
        let then = b.region(&[], |b, _| inside(b, first))?;
        let zeros = b.types(&then.yields).into_iter().map(|ty| b.constant(ty, 0)).collect();
        Ok(b.branch(reaches, then, Region { yields: zeros, ..Region::default() }))
    }

    fn result(&self, b: &mut Builder, place: usize, value: Value, buffer: Value) -> Result<()> {
        let lanes = self.get(value);
        let start = self.scalars.get(&ScalarRole::Start(place)).copied().unwrap_or_else(|| b.constant(Type::I32, 0));
        let length = self.scalars.get(&ScalarRole::Length(place)).copied().unwrap_or_else(|| b.length(buffer));
        let store = |b: &mut Builder, first: Value| {
            let first = b.apply(OpKind::AddI, &[first, start]);
            for (lane, &value) in (0..).zip(&*lanes) {
                let stored = b.pack(value);
                let position = b.with_constant(OpKind::AddI, first, lane);
                b.store(stored, buffer, position);
            }
            Ok(Values::new())
        };
        self.for_own_part(b, lanes.len() as u64, length, store).map(drop)
    }

    pub(super) fn op(&mut self, b: &mut Builder, op: &Op) -> Result<()> {
        b.span = op.span.clone();
        let types: Vec<Vec<Type>> =
            op.results.iter().map(|&result| self.lane_types(b, result)).collect::<Result<_>>()?;
        let lanes = match op.kind.form() {
            Form::If | Form::For | Form::While | Form::Switch => {
                let results = self.control(b, op, &types.concat())?;
                return self.bind(b, &op.results, &results);
            }
            Form::VectorAccess | Form::BindingOffset | Form::FailureCode | Form::Fail => return self.raise(b, op),
            Form::Query if op.kind == OpKind::GroupId => {
                let size = self.source.group_size.map_or(self.variant.group_size(), u64::from);
                let group = b.with_constant(OpKind::DivUI, self.id, size);
                [b.resize(group, types[0][0], false)].into()
            }
            _ if op.kind.is_lanewise() => return self.lanewise(b, op, &types),
            Form::Constant => self.constant(b, op, &types[0])?,
            Form::Count => [b.constant(types[0][0], types[0][0].bits().into())].into(),
            Form::Axis => {
                let number = self.along_axis(b, op);
                // The passes rely on this promise.
                if let Some(&Attribute::Number(_, bound)) = op.notes.attributes.get("upper_bound") {
                    let is_size = matches!(op.kind, OpKind::BlockDim | OpKind::GridDim);
                    let holds =
                        b.cmpi_constant(if is_size { IntPredicate::Ule } else { IntPredicate::Ult }, number, bound);
                    b.assert(holds, "the launch is larger than this op's `upper_bound` allows");
                }
                [b.resize(number, types[0][0], false)].into()
            }
            Form::Broadcast | Form::Extract | Form::Insert | Form::FromElements | Form::Reduction => {
                self.on_vectors(b, op)
            }
            Form::GetGlobal
            | Form::Alloca
            | Form::Dim
            | Form::Load
            | Form::Store
            | Form::Atomic
            | Form::CompareExchange => self.on_memory(b, op)?,
            _ => {
                let operands: Values = op.operands.iter().map(|&operand| self.scalar(operand)).collect();
                b.push(op.kind, &operands, op.attr.clone(), &types.concat(), Vec::new())[..].into()
            }
        };
        op.results.first().map_or(Ok(()), |&result| self.set(b, result, lanes))
    }

    /// Shares `scalars` out among `values`, in order.
    pub(super) fn bind(&mut self, b: &Builder, values: &[Value], mut scalars: &[Value]) -> Result<()> {
        values.iter().try_for_each(|&value| {
            let count = self.lane_types(b, value)?.len();
            self.set(b, value, scalars.split_off(..count).unwrap_or_default().into())
        })
    }

    fn lanewise(&mut self, b: &mut Builder, op: &Op, types: &[Vec<Type>]) -> Result<()> {
        self.memories.check_merged(
            b,
            self.source,
            op.operands.iter().map(|&operand| (operand, self.scalar(operand))),
        )?;
        let operands: Vec<Lanes> = op.operands.iter().map(|&operand| self.get(operand)).collect();
        let mut results = vec![Vec::new(); types.len()];
        for lane in 0..types[0].len() {
            // A select may have one condition for all its lanes.
            let operands: Values = operands.iter().map(|lanes| lanes[lane.min(lanes.len() - 1)]).collect();
            let values = scalars::build(
                b,
                op.kind,
                &op.attr,
                op.notes.flags.without(Flags::INDEX_DIALECT),
                &operands,
                types[0][lane],
            );
            results.iter_mut().zip(values).for_each(|(lanes, value)| lanes.push(value));
        }
        op.results.iter().zip(results).try_for_each(|(&result, lanes)| self.set(b, result, lanes.into()))
    }

    fn constant(&mut self, b: &mut Builder, op: &Op, types: &[Type]) -> Result<Lanes> {
        let result = op.results[0];
        let ty = types[0];
        Ok(match &op.attr {
            Attr::Opaque(_) => {
                return Err(Error::invalid(&op.span, "vulp compiles only constants that are numbers or `dense<…>`"));
            }
            Attr::Elements(elements) if self.source.ty(result).as_a(Container::Tensor).is_some() => {
                let table = Table {
                    element: ty.stored(),
                    bits: elements.iter().map(|bits| bits & ty.mask()).chain([0]).collect(),
                };
                let table = b.global(Arc::new(table));
                let last = elements.len() as u64;
                let position = b.with_constant(OpKind::MinUI, self.id, last);
                let position = b.resize(position, Type::I32, false);
                let stored = b.load(table, position);
                [b.unpack(stored, ty)].into()
            }
            _ => (0..types.len())
                .map(|lane| b.constant(ty, self.source.constant_lane(result, lane).unwrap_or(0)))
                .collect(),
        })
    }

    /// The invocation's place in its workgroup.
    pub(super) fn local_id(&self, b: &mut Builder) -> Value {
        b.with_constant(OpKind::RemUI, self.id, self.variant.group_size())
    }

    /// An id or a size, as an `i64`.
    fn along_axis(&self, b: &mut Builder, op: &Op) -> Value {
        let Attr::Axis(axis) = op.attr else { unreachable!("it has an axis") };
        let groups = [0, 1, 2].map(|axis| self.scalars[&ScalarRole::Groups(axis)]);
        grid::along_axis(b, op.kind, axis, self.variant, self.id, groups)
    }
}
