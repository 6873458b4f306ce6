//! Updates 64-bit scalars with atomics on their two words, for a device that has no 64-bit atomics.
//!
//! An element is right once all updates are done, but not at each moment. So this serves only updates whose old value is not
//! used, as those of `+=` are not.

use rustc_hash::FxHashSet;

use crate::ir::OpKind::{self, *};
use crate::ir::{Attr, Builder, Copier, Function, IntPredicate, Op, Region, Rewrite, Type, Value, Values};
use crate::{Result, Target};

/// The high word of an f64 while it is being updated. It is a signalling NaN's, which no sum gives.
const LOCKED: u64 = 0x7ff5_6c3b;

/// Vulkan does not promise that the holder of a lock gets to run, so nobody waits for ever.
const MAX_TRIES: u64 = 1 << 20;

const CONTENDED: &str = "too many invocations add to this f64 at once, and the device cannot do that with one atomic. \
                         Use f32, or a reduction from the crate `vulp-kernels`";

/// `None` if the device needs none of this. Other 64-bit atomics stay, and are refused later.
pub fn split_atomics(kernel: &Function, target: &Target) -> Result<Option<Function>> {
    let is_wide_atomic =
        |op: &&Op| matches!(op.kind, AtomicRmw | CompareExchange) && kernel.ty(op.results[0]).bits() == 64;
    let atomics = || kernel.walk(&kernel.body).filter(is_wide_atomic);
    if target.int64_atomics || atomics().next().is_none() {
        return Ok(None);
    }
    let mut used = FxHashSet::<Value>::default();
    for op in kernel.walk(&kernel.body) {
        used.extend(op.operands.iter().chain(op.regions.iter().flat_map(|region| &region.yields)));
    }
    let can_split = |op: &Op| {
        matches!(op.attr, Attr::Combine(Some(AddI | AndI | OrI | XorI | AddF))) && !used.contains(&op.results[0])
    };
    if !atomics().all(can_split) {
        return Ok(None);
    }

    let mut splitter = Splitter(atomics().map(|op| op.operands[1]).collect());
    let mut b = Builder::without_parameters(kernel);
    let parameters: Values = kernel.body.arguments.iter().map(|&old| b.parameter(splitter.ty(kernel, old))).collect();
    Copier::new(kernel).splice(&mut splitter, &mut b, &kernel.body, &parameters)?;
    Ok(Some(b.finish(&[])))
}

/// The memrefs that become words. A buffer's length, which the launch passes, still counts its 64-bit elements.
struct Splitter(FxHashSet<Value>);

impl Splitter {
    fn ty(&self, kernel: &Function, value: Value) -> Type {
        let ty = kernel.ty(value);
        let word = Type::I32.stored();
        match ty.count() {
            _ if !self.0.contains(&value) => ty,
            Some(count) => Type::array(word, 2 * count, ty.is_shared()),
            None => Type::buffer(word),
        }
    }
}

impl Rewrite for Splitter {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let source = copier.source;
        let is_split = |operand: usize| self.0.contains(&op.operands[operand]);
        let result = match (op.kind, operands, &op.attr) {
            (Alloca, ..) => b.single(Alloca, operands, Attr::None, self.ty(source, op.results[0])),
            (Dim, ..) if is_split(0) => match source.ty(op.operands[0]).count() {
                Some(count) => b.constant(Type::Index, count),
                None => return copier.keep(self, b, op, operands),
            },
            (Load, &[memref, index], _) if is_split(0) => {
                let words = word_indices(b, index).map(|index| b.load(memref, index));
                join(b, words, source.ty(op.results[0]))
            }
            (Store, &[value, memref, index], _) if is_split(1) => {
                for (word, index) in split(b, value).into_iter().zip(word_indices(b, index)) {
                    b.store(word, memref, index);
                }
                return Ok(Values::new());
            }
            (AtomicRmw, &[value, memref, index], &Attr::Combine(Some(kind))) if is_split(1) => {
                let indices = word_indices(b, index);
                update_words(b, kind, value, memref, indices)?;
                // Nothing uses it.
                value
            }
            _ => return copier.keep(self, b, op, operands),
        };
        Ok([result][..].into())
    }
}

/// Where the low and the high word of an element are.
fn word_indices(b: &mut Builder, index: Value) -> [Value; 2] {
    let element = b.convert(IndexCastUI, index, Type::I32);
    let low = b.with_constant(MulI, element, 2);
    let high = b.with_constant(AddI, low, 1);
    [low, high].map(|position| b.convert(IndexCastUI, position, Type::Index))
}

fn split(b: &mut Builder, value: Value) -> [Value; 2] {
    let bits = b.bits_of(value);
    let high = b.with_constant(ShrUI, bits, 32);
    [bits, high].map(|word| b.resize(word, Type::I32, false))
}

fn join(b: &mut Builder, words: [Value; 2], ty: Type) -> Value {
    let [low, high] = words.map(|word| b.resize(word, Type::I64, false));
    let high = b.with_constant(ShlI, high, 32);
    let bits = b.apply(OrI, &[high, low]);
    b.convert(Bitcast, bits, ty)
}

/// Combines the 64-bit `value` into the low and the high word at `indices`. `kind` is an addition or a bitwise op.
pub(super) fn update_words(
    b: &mut Builder,
    kind: OpKind,
    value: Value,
    memref: Value,
    indices: [Value; 2],
) -> Result<()> {
    if kind == AddF {
        return add_under_lock(b, value, memref, indices);
    }
    let [low, mut high] = split(b, value);
    let old = atomic(b, Some(kind), low, memref, indices[0]);
    if kind == AddI {
        let new = b.apply(AddI, &[old, low]);
        let has_wrapped = b.cmpi(IntPredicate::Ult, new, old);
        let carry = b.resize(has_wrapped, Type::I32, false);
        high = b.apply(AddI, &[high, carry]);
    }
    atomic(b, Some(kind), high, memref, indices[1]);
    Ok(())
}

/// The words of a sum of floats depend on each other, so the high one serves as a lock on both.
///
/// The lock is taken and given back in one round of the loop, since lanes that run in step cannot wait for each other.
fn add_under_lock(b: &mut Builder, value: Value, memref: Value, indices: [Value; 2]) -> Result<()> {
    let [zero, locked] = [0, LOCKED].map(|bits| b.constant(Type::I32, bits));
    let attempt = b.region(&[Type::I32], |b, tries| {
        let high = atomic(b, None, locked, memref, indices[1]);
        let has_lock = b.cmpi(IntPredicate::Ne, high, locked);
        let add = b.region(&[], |b, _| {
            let low = atomic(b, None, zero, memref, indices[0]);
            let old = join(b, [low, high], Type::F64);
            let sum = b.apply(AddF, &[old, value]);
            let [low, high] = split(b, sum);
            // This gives back the zero from above. Using it keeps the lock until the low word is in place.
            let placeholder = atomic(b, None, low, memref, indices[0]);
            let high = b.apply(OrI, &[high, placeholder]);
            atomic(b, None, high, memref, indices[1]);
            Ok(Values::new())
        })?;
        b.branch(has_lock, add, Region::default());

        let tries = b.with_constant(AddI, tries[0], 1);
        let has_patience = b.cmpi_constant(IntPredicate::Ult, tries, MAX_TRIES);
        let must_wait = b.not(has_lock);
        Ok([b.apply(AndI, &[must_wait, has_patience]), has_lock, tries][..].into())
    })?;
    let again = b.region(&[Type::I1, Type::I32], |_, passed| Ok(passed[1..].into()))?;
    let has_added = b.push(While, &[zero], Attr::None, &[Type::I1, Type::I32], vec![attempt, again])[0];
    b.assert(has_added, CONTENDED);
    Ok(())
}

/// With no `combiner`, it is an exchange.
fn atomic(b: &mut Builder, combiner: Option<OpKind>, word: Value, memref: Value, index: Value) -> Value {
    b.single(AtomicRmw, &[word, memref, index], Attr::Combine(combiner), Type::I32)
}
