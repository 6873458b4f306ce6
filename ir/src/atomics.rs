//! Builds atomic updates from the atomics on 32-bit integers that every device has.

use crate::OpKind::{self, *};
use crate::{Attr, Builder, IntPredicate, Region, Result, Type, Value, Values};

/// The high word of an f64 while it is being updated. It is a signalling NaN's, which no sum gives.
const LOCKED: u64 = 0x7ff5_6c3b;

/// Vulkan does not promise that the holder of a lock gets to run, so nobody waits for ever.
const MAX_TRIES: u64 = 1 << 20;

const CONTENDED: &str = "too many invocations add to this f64 at once, and the device cannot do that with one atomic. \
                         Use f32, or a reduction from the crate `vulp-kernels`";

/// Replaces an integer in memory with what `update` makes of it, trying until no other invocation has come between.
/// Returns what it held.
pub fn update_by_swapping(
    b: &mut Builder,
    memref: Value,
    position: Value,
    update: impl FnOnce(&mut Builder, Value) -> Value,
) -> Result<Value> {
    let index = b.convert(IndexCastUI, position, Type::Index);
    let guess = b.load(memref, index);
    let word = b.ty(guess);
    let attempt = b.region(&[word], |b, expected| {
        let new = update(b, expected[0]);
        let found = b.single(CompareExchange, &[new, memref, index, expected[0]], Attr::None, word);
        Ok([b.cmpi(IntPredicate::Ne, found, expected[0]), found][..].into())
    })?;
    let again = b.region(&[word], |_, found| Ok(found.into()))?;
    Ok(b.push(While, &[guess], Attr::None, &[word], vec![attempt, again])[0])
}

/// The low and the high word of a 64-bit scalar.
pub fn to_words(b: &mut Builder, value: Value) -> [Value; 2] {
    let bits = b.bits_of(value);
    let high = b.with_constant(ShrUI, bits, 32);
    [bits, high].map(|word| b.resize(word, Type::I32, false))
}

/// The reverse, for a scalar of type `ty`.
pub fn from_words(b: &mut Builder, words: [Value; 2], ty: Type) -> Value {
    let [low, high] = words.map(|word| b.resize(word, Type::I64, false));
    let high = b.with_constant(ShlI, high, 32);
    let bits = b.apply(OrI, &[high, low]);
    b.convert(Bitcast, bits, ty)
}

/// Combines the 64-bit `value` into the low and the high word at `indices`. `kind` is an addition or a bitwise op.
pub fn update_words(b: &mut Builder, kind: OpKind, value: Value, memref: Value, indices: [Value; 2]) -> Result<()> {
    if kind == AddF {
        return add_under_lock(b, value, memref, indices);
    }
    let [low, mut high] = to_words(b, value);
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
            let old = from_words(b, [low, high], Type::F64);
            let sum = b.apply(AddF, &[old, value]);
            let [low, high] = to_words(b, sum);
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
