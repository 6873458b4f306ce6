//! Builds atomic updates from the atomics on 32-bit integers that every device has.

use crate::OpKind::{self, *};
use crate::{Attr, Builder, IntPredicate, Region, Result, Type, Value, Values};

/// The high word of an f64 while it is being updated. It is a signalling NaN's, which no sum gives.
const LOCKED: u64 = 0x7ff5_6c3b;

/// How often to try for a lock. Vulkan does not promise that its holder gets to run, so nobody waits for ever.
const MAX_TRIES: u64 = 1 << 20;

const CONTENDED: &str = "too many invocations add to this f64 at once, and the device cannot do that with one atomic. \
                         Use f32, or a reduction from the crate `vulp-kernels`";

/// Atomically replaces an integer in memory with what `update` makes of it, in a loop of compare-and-swap.
///
/// Returns the old value. `position` may be of any integer type.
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
        let must_retry = b.cmpi(IntPredicate::Ne, found, expected[0]);
        Ok(Values::from_slice(&[must_retry, found]))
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

/// The 64-bit scalar of type `ty` that has this low and this high word.
pub fn from_words(b: &mut Builder, words: [Value; 2], ty: Type) -> Value {
    let [low, high] = words.map(|word| b.resize(word, Type::I64, false));
    let high = b.with_constant(ShlI, high, 32);
    let bits = b.apply(OrI, &[high, low]);
    b.convert(Bitcast, bits, ty)
}

/// Atomically combines the 64-bit `value` into the low and the high word at `indices`.
///
/// `kind` is an addition or a bitwise op. The words end up right, but a load in the meantime may see half an update.
pub fn update_words(b: &mut Builder, kind: OpKind, value: Value, memref: Value, indices: [Value; 2]) -> Result<()> {
    if kind == AddF {
        return add_under_lock(b, value, memref, indices);
    }
    let [low, mut high] = to_words(b, value);
    let old = b.atomic(Some(kind), low, memref, indices[0]);
    if kind == AddI {
        let new = b.apply(AddI, &[old, low]);
        let has_wrapped = b.cmpi(IntPredicate::Ult, new, old);
        let carry = b.resize(has_wrapped, Type::I32, false);
        high = b.apply(AddI, &[high, carry]);
    }
    b.atomic(Some(kind), high, memref, indices[1]);
    Ok(())
}

/// Adds to an f64. The words of a sum of floats depend on each other, so the high one serves as a lock on both.
///
/// The lock is taken and released in one iteration, since lanes that run in step cannot wait for each other.
fn add_under_lock(b: &mut Builder, value: Value, memref: Value, [low_index, high_index]: [Value; 2]) -> Result<()> {
    let zero = b.constant(Type::I32, 0);
    let locked = b.constant(Type::I32, LOCKED);
    let exchange = |b: &mut Builder, index, word| b.atomic(None, word, memref, index);

    let attempt = b.region(&[Type::I32], |b, tries| {
        let high = exchange(b, high_index, locked);
        let has_lock = b.cmpi(IntPredicate::Ne, high, locked);
        let add = b.region(&[], |b, _| {
            let low = exchange(b, low_index, zero);
            let old = from_words(b, [low, high], Type::F64);
            let sum = b.apply(AddF, &[old, value]);
            let [low, high] = to_words(b, sum);
            // This gives back the zero from above. Using it keeps the lock until the low word is stored.
            let placeholder = exchange(b, low_index, low);
            let high = b.apply(OrI, &[high, placeholder]);
            exchange(b, high_index, high);
            Ok(Values::new())
        })?;
        b.branch(has_lock, add, Region::default());

        let tries = b.with_constant(AddI, tries[0], 1);
        let has_tries_left = b.cmpi_constant(IntPredicate::Ult, tries, MAX_TRIES);
        let must_wait = b.not(has_lock);
        let must_retry = b.apply(AndI, &[must_wait, has_tries_left]);
        Ok(Values::from_slice(&[must_retry, has_lock, tries]))
    })?;
    let again = b.region(&[Type::I1, Type::I32], |_, passed| Ok(passed[1..].into()))?;

    let has_added = b.push(While, &[zero], Attr::None, &[Type::I1, Type::I32], vec![attempt, again])[0];
    b.assert(has_added, CONTENDED);
    Ok(())
}
