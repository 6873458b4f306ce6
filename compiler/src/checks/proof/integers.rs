//! Writes a kernel's integers as polynomials.
//!
//! A value of N bits equals its polynomial only modulo 2^N, so sums and products need no proof that they do not wrap.
//! That is needed where a value is *read* as a number: compared, extended or divided.
//!
//! Nothing is learnt from an assertion, since an invocation runs on after one has failed.

use rustc_hash::FxHashMap;
use vulp_ir::OpKind::*;
use vulp_ir::{Attr, Function, Op, Type, Value};

use super::needs::Needs;
use super::polynomial::{Polynomial, Symbol};
use super::prover::{Case, Conditional, Prover};

/// How the bits of an integer are read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sign {
    Unsigned,
    Signed,
}

impl Sign {
    pub(super) fn when(is_signed: bool) -> Self {
        if is_signed { Self::Signed } else { Self::Unsigned }
    }

    /// The least and the most that a `ty` can be.
    pub(super) fn range(self, ty: Type) -> (i128, i128) {
        let half = i128::from(ty.sign_bit());
        if self == Self::Signed { (-half, half - 1) } else { (0, 2 * half - 1) }
    }
}

/// What is known of the integers that have been met so far.
pub(super) struct Integers<'a> {
    pub kernel: &'a Function,
    pub prover: Prover,
    polynomials: FxHashMap<Value, Conditional>,
    /// A symbol for each value that has no polynomial, or whose polynomial may wrap. It is the value read as unsigned.
    unknowns: FxHashMap<Value, Symbol>,
    /// So that a remainder is known to go with the quotient of the same dividend and divisor.
    quotients: FxHashMap<[Polynomial; 2], Symbol>,
    /// What it takes for a comparison that is a check to have this outcome, where that has been proved.
    pub decided: FxHashMap<(Value, bool), Needs>,
}

/// Whether it is an integer whose width is fixed, as that of `index` is not.
pub(super) fn is_tracked(ty: Type) -> bool {
    ty.is_integer() && ty.is_scalar() && ty.is_computable() && !ty.is_index()
}

impl<'a> Integers<'a> {
    pub(super) fn new(kernel: &'a Function) -> Self {
        let mut prover = Prover::default();
        let mut polynomials = FxHashMap::default();
        for (number, scalar) in kernel.scalars().enumerate().filter(|&(_, scalar)| is_tracked(kernel.ty(scalar))) {
            polynomials.insert(scalar, prover.symbols.scalar(number, kernel.ty(scalar).mask()).into());
        }
        Self {
            kernel,
            prover,
            polynomials,
            unknowns: FxHashMap::default(),
            quotients: FxHashMap::default(),
            decided: FxHashMap::default(),
        }
    }

    /// The polynomial that `value` equals modulo 2^N.
    pub(super) fn wrapping(&mut self, value: Value) -> Conditional {
        if let Some(bits) = self.kernel.constant_bits(value) {
            return i128::from(self.kernel.ty(value).signed(bits)).into();
        }
        match self.polynomials.get(&value) {
            Some(known) => known.clone(),
            None => self.unknown(value).into(),
        }
    }

    pub(super) fn set(&mut self, value: Value, polynomial: Conditional) {
        self.polynomials.insert(value, polynomial);
    }

    /// Has later arithmetic on `value` use its own symbol, if it has needed one. What a branch tests is said of that.
    pub(super) fn prefer_symbol(&mut self, value: Value) {
        if self.unknowns.contains_key(&value) && self.exact(value, Sign::Unsigned).is_none() {
            self.polynomials.remove(&value);
        }
    }

    /// Gives a symbol to each of `values` that has no polynomial, so that symbols come in the kernel's order.
    pub(super) fn declare(&mut self, values: &[Value]) {
        for &value in values.iter().filter(|&&value| matches!(self.kernel.ty(value), Type::I32 | Type::I64)) {
            if !self.polynomials.contains_key(&value) {
                self.unknown(value);
            }
        }
    }

    fn unknown(&mut self, value: Value) -> Symbol {
        let most = self.kernel.ty(value).mask().into();
        *self.unknowns.entry(value).or_insert_with(|| self.prover.symbols.varying(most))
    }

    /// The polynomial that `value` equals here when it is read with this sign, if its own can be shown not to wrap.
    pub(super) fn exact(&mut self, value: Value, sign: Sign) -> Option<Conditional> {
        if let (Some(bits), Sign::Unsigned) = (self.kernel.constant_bits(value), sign) {
            return Some(i128::from(bits).into());
        }
        let (least, most) = sign.range(self.kernel.ty(value));
        let own = self.wrapping(value);
        let needs = self.within(&own, least, most)?;
        Some(Conditional { needs, ..own })
    }

    /// The same, or for an unsigned value that may wrap, a symbol of its own.
    pub(super) fn read(&mut self, value: Value, sign: Sign) -> Option<Conditional> {
        let exact = self.exact(value, sign);
        exact.or_else(|| (sign == Sign::Unsigned).then(|| self.unknown(value).into()))
    }

    /// What it takes for `number` to be from `least` to `most`.
    pub(super) fn within(&mut self, number: &Conditional, least: i128, most: i128) -> Option<Needs> {
        let needs = self.proved(&self.at_most(&least.into(), number)?)?;
        let fits = self.proved(&self.at_most(number, &most.into())?)?;
        needs.and(&fits, &self.prover.symbols)
    }

    /// What it takes for a statement, which has the form of a fact, to be true here.
    pub(super) fn proved(&mut self, statement: &Conditional) -> Option<Needs> {
        self.prover.non_negative(&statement.polynomial)?.and(&statement.needs, &self.prover.symbols)
    }

    /// Combines two polynomials, and their needs.
    pub(super) fn combine(
        &self,
        left: &Conditional,
        right: &Conditional,
        combine: impl Fn(&Polynomial, &Polynomial) -> Option<Polynomial>,
    ) -> Option<Conditional> {
        let polynomial = combine(&left.polynomial, &right.polynomial)?.if_small()?;
        Some(Conditional { polynomial, needs: left.needs.clone().and(&right.needs, &self.prover.symbols)? })
    }

    /// The statement `left <= right`.
    pub(super) fn at_most(&self, left: &Conditional, right: &Conditional) -> Option<Conditional> {
        self.combine(left, right, |left, right| Some(right.minus(left)))
    }

    /// The statement `left < right`.
    pub(super) fn below(&self, left: &Conditional, right: &Conditional) -> Option<Conditional> {
        self.combine(left, right, |left, right| Some(right.minus(left).plus_constant(-1)))
    }

    /// Adds what a statement says of `symbol`, if the statement could be made.
    fn bound(&mut self, symbol: Symbol, statement: Option<Conditional>) {
        if let Some(fact) = statement {
            self.prover.bound(symbol, fact);
        }
    }

    /// Learns the result of an op that has one result and no regions.
    pub(super) fn define(&mut self, op: &Op) {
        let result = op.results[0];
        if is_tracked(self.kernel.ty(result))
            && let Some(polynomial) = self.result_of(op)
        {
            self.set(result, polynomial);
        }
    }

    fn result_of(&mut self, op: &Op) -> Option<Conditional> {
        let kernel = self.kernel;
        let result = op.results[0];
        let ty = kernel.ty(result);
        if let Some(buffer) = kernel.measured_buffer(result)
            && kernel.buffers().nth(buffer as usize).is_some_and(|memref| kernel.ty(memref).count().is_none())
        {
            return Some(self.prover.symbols.length(buffer as usize).into());
        }
        if ty == Type::I1 || !op.operands.iter().all(|&operand| is_tracked(kernel.ty(operand))) {
            return None;
        }

        // A shift by a constant multiplies or divides by this.
        let power_of_two = |count| Some(1_i128 << (kernel.constant_bits(count)? % u64::from(ty.bits())));
        match (op.kind, &op.operands[..]) {
            (GlobalId, _) => {
                let invocations = self.prover.symbols.invocations();
                Some(self.id_below(result, invocations))
            }
            (Coordinate | GridSide, _) => {
                let Attr::Axis(axis) = op.attr else { return None };
                let side = self.prover.symbols.side(axis);
                Some(if op.kind == GridSide { side.into() } else { self.id_below(result, side) })
            }
            (AddI, &[x, y]) => self.arithmetic(x, y, |x, y| Some(x.plus(y))),
            (SubI, &[x, y]) => self.arithmetic(x, y, |x, y| Some(x.minus(y))),
            (MulI, &[x, y]) => self.arithmetic(x, y, Polynomial::times),
            (ShlI, &[x, count]) => {
                let x = self.wrapping(x);
                self.combine(&x, &power_of_two(count)?.into(), Polynomial::times)
            }
            (TruncI, &[x]) => Some(self.wrapping(x)),
            (ExtUI, &[x]) if kernel.ty(x) == Type::I1 => {
                self.choice(result, x, |_, holds| Some(i128::from(holds).into()))
            }
            (ExtUI, &[x]) => self.read(x, Sign::Unsigned),
            (ExtSI, &[x]) => self.exact(x, Sign::Signed),
            (ShrUI, &[x, count]) => {
                let dividend = self.read(x, Sign::Unsigned)?;
                self.quotient(&dividend, &power_of_two(count)?.into())
            }
            (DivUI | CeilDivUI, &[x, y]) => {
                let mut dividend = self.read(x, Sign::Unsigned)?;
                let divisor = self.divisor(y)?;
                if op.kind == CeilDivUI {
                    dividend = self.combine(&dividend, &divisor, |x, y| Some(x.plus(y).plus_constant(-1)))?;
                }
                self.quotient(&dividend, &divisor)
            }
            (RemUI, &[x, y]) => {
                let divisor = self.divisor(y)?;
                self.remainder(result, x, &divisor)
            }
            (AndI, &[x, mask]) => match kernel.constant_bits(mask).map(|bits| u128::from(bits) + 1) {
                Some(modulus) if modulus.is_power_of_two() => self.remainder(result, x, &(modulus as i128).into()),
                _ => Some(self.masked(result, [x, mask])),
            },
            (MinUI | MaxUI, &[x, y]) => self.extreme(op, x, y, Sign::Unsigned),
            (MinSI | MaxSI, &[x, y]) => self.extreme(op, x, y, Sign::Signed),
            (Select, &[condition, x, y]) => {
                self.choice(result, condition, |this, holds| this.read(if holds { x } else { y }, Sign::Unsigned))
            }
            _ => None,
        }
    }

    fn arithmetic(
        &mut self,
        x: Value,
        y: Value,
        combine: impl Fn(&Polynomial, &Polynomial) -> Option<Polynomial>,
    ) -> Option<Conditional> {
        let x = self.wrapping(x);
        let y = self.wrapping(y);
        self.combine(&x, &y, combine)
    }

    /// A new symbol for an id or a coordinate, which counts up to `end`.
    fn id_below(&mut self, id: Value, end: Symbol) -> Conditional {
        let most = self.prover.symbols.most(end) - 1;
        let symbol = self.prover.symbols.varying(most);
        self.unknowns.insert(id, symbol);
        self.bound(symbol, self.below(&symbol.into(), &end.into()));
        symbol.into()
    }

    /// `value` as a divisor, which must not be 0.
    fn divisor(&mut self, value: Value) -> Option<Conditional> {
        let divisor = self.read(value, Sign::Unsigned)?;
        let needs = self.proved(&self.below(&0.into(), &divisor)?)?;
        Some(Conditional { needs, ..divisor })
    }

    fn quotient(&mut self, dividend: &Conditional, divisor: &Conditional) -> Option<Conditional> {
        let needs = dividend.needs.clone().and(&divisor.needs, &self.prover.symbols)?;
        if let Some(given) = self.prover.symbols.quotient(&dividend.polynomial, &divisor.polynomial) {
            return Some(Conditional { polynomial: given.into(), needs });
        }

        let most = self.prover.symbols.most_quotient(&dividend.polynomial, &divisor.polynomial);
        let key = [dividend.polynomial.clone(), divisor.polynomial.clone()];
        let quotient = *self.quotients.entry(key).or_insert_with(|| self.prover.symbols.varying(most));

        // `quotient * divisor <= dividend < quotient * divisor + divisor`.
        let multiple = self.combine(&quotient.into(), divisor, Polynomial::times)?;
        let next_multiple = self.combine(&multiple, divisor, |multiple, divisor| Some(multiple.plus(divisor)))?;
        self.bound(quotient, self.at_most(&multiple, dividend));
        self.bound(quotient, self.below(dividend, &next_multiple));
        // That much does not show that the last id's quotient is rounded down.
        let largest = self.largest_quotient(dividend, divisor);
        self.bound(quotient, largest.and_then(|largest| self.at_most(&quotient.into(), &largest)));
        Some(Conditional { polynomial: quotient.into(), needs })
    }

    /// The most that a quotient can be, in given symbols, if its dividend is one symbol with such a bound.
    fn largest_quotient(&mut self, dividend: &Conditional, divisor: &Conditional) -> Option<Conditional> {
        let largest = self.prover.given_upper_bound(dividend.polynomial.as_symbol()?)?;
        let quotient = self.prover.symbols.quotient(&largest.polynomial, &divisor.polynomial)?;
        Some(Conditional { polynomial: quotient.into(), ..largest })
    }

    fn remainder(&mut self, result: Value, value: Value, divisor: &Conditional) -> Option<Conditional> {
        let exactly = self.less_multiples(value, divisor);
        let modulus = divisor.polynomial.as_constant().filter(|_| divisor.needs.is_empty());
        let most = modulus.map_or(self.kernel.ty(result).mask().into(), |modulus| modulus - 1);
        let remainder = self.prover.symbols.varying(most);
        if let Some(exactly) = exactly {
            if self.prover.symbols.is_given(&exactly.polynomial) {
                return Some(exactly);
            }
            self.prover.choose(remainder, vec![Case { value: exactly, facts: Vec::new(), ruled_out_by: None }]);
        }
        self.bound(remainder, self.below(&remainder.into(), divisor));
        Some(remainder.into())
    }

    /// `value - value / divisor * divisor`.
    fn less_multiples(&mut self, value: Value, divisor: &Conditional) -> Option<Conditional> {
        let dividend = self.read(value, Sign::Unsigned)?;
        let quotient = self.quotient(&dividend, divisor)?;
        let multiple = self.combine(&quotient, divisor, Polynomial::times)?;
        self.combine(&dividend, &multiple, |dividend, multiple| Some(dividend.minus(multiple)))
    }

    /// A bitwise `and`, which is no larger than either operand.
    fn masked(&mut self, result: Value, operands: [Value; 2]) -> Conditional {
        let operands = operands.map(|operand| self.exact(operand, Sign::Unsigned));
        let symbol = self.unknown(result);
        for operand in operands.iter().flatten() {
            self.bound(symbol, self.at_most(&symbol.into(), operand));
        }
        symbol.into()
    }

    /// A minimum or a maximum.
    fn extreme(&mut self, op: &Op, x: Value, y: Value, sign: Sign) -> Option<Conditional> {
        let is_minimum = matches!(op.kind, MinUI | MinSI);
        let x = self.read(x, sign)?;
        let y = self.read(y, sign)?;
        // No symbol is negative, so that of a signed result is its distance from the least that it could be.
        let (least, _) = sign.range(self.kernel.ty(op.results[0]));
        let symbol = self.unknown_within(op.results[0], sign);
        let result = Conditional::from(Polynomial::from(symbol).plus_constant(least));

        let mut cases = Vec::new();
        for (chosen, other) in [(&x, &y), (&y, &x)] {
            let beats = |own, other| if is_minimum { self.at_most(own, other) } else { self.at_most(other, own) };
            let bound = beats(&result, chosen);
            let facts = beats(chosen, other).into_iter().collect();
            cases.push(Case { value: self.at_most(&least.into(), chosen)?, facts, ruled_out_by: None });
            self.bound(symbol, bound);
        }
        self.prover.choose(symbol, cases);
        Some(result)
    }

    /// A symbol with the range of `value`'s type. It is the value's own only if that is read as unsigned.
    fn unknown_within(&mut self, value: Value, sign: Sign) -> Symbol {
        match sign {
            Sign::Unsigned => self.unknown(value),
            Sign::Signed => self.prover.symbols.varying(self.kernel.ty(value).mask().into()),
        }
    }

    /// `result`, which read as unsigned is what `arm` gives for the outcome of `condition`.
    pub(super) fn choice(
        &mut self,
        result: Value,
        condition: Value,
        arm: impl Fn(&mut Self, bool) -> Option<Conditional>,
    ) -> Option<Conditional> {
        let mut cases = Vec::new();
        for holds in [true, false] {
            let facts = self.facts_of(condition, holds);
            let mark = self.prover.mark();
            self.prover.assume(&facts);
            let value = arm(self, holds);
            self.prover.forget(mark);
            // A range that fails its check is empty, which says nothing of its length in a launch that proves the check.
            cases.push(Case { value: value?, facts, ruled_out_by: self.settled(condition, !holds) });
        }
        let symbol = self.unknown(result);
        self.prover.choose(symbol, cases);
        Some(symbol.into())
    }
}
