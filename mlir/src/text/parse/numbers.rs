//! Numbers, and the attributes that hold many: `dense<…>` and `array<…>`.

use vulp_ir::{Attribute, Error, Result, Size, Type};

use super::{Parser, SQUARE};
use crate::text::lexer::{Token, hex_byte, unquote};

/// A number, before its type is known.
#[derive(Clone, Copy)]
struct Literal<'a> {
    start: Token<'a>,
    negative: bool,
    digits: &'a str,
}

impl Literal<'_> {
    /// `None` if it is not a value of `ty`. A float in hexadecimal is its bits.
    fn bits(self, ty: Type) -> Option<u64> {
        let hex = self.digits.strip_prefix("0x");
        if ty.is_float() && hex.is_none() {
            if !self.digits.contains('.') {
                return None;
            }
            // MLIR too reads it as an f64 first.
            let value: f64 = self.digits.parse().ok()?;
            return Some(ty.float_bits(if self.negative { -value } else { value }));
        }

        let magnitude = match (self.digits, hex) {
            ("true" | "false", _) if ty == Type::I1 => u64::from(self.digits == "true"),
            (_, Some(digits)) => u64::from_str_radix(digits, 16).ok()?,
            (digits, None) => digits.parse().ok()?,
        };
        if self.negative {
            (!ty.is_float() && magnitude <= ty.sign_bit()).then(|| magnitude.wrapping_neg() & ty.mask())
        } else {
            (magnitude <= ty.mask()).then_some(magnitude)
        }
    }
}

impl<'a> Parser<'a> {
    /// `1`, `2.5` or `3 : i32`.
    pub(super) fn number_attribute(&mut self) -> Result<Attribute> {
        let literal = self.literal()?;
        let text = self.text_since(literal.start);
        let default = if literal.digits.contains('.') { Type::F64 } else { Type::I64 };
        match self.optional_type()?.unwrap_or(default) {
            ty if ty.is_scalar() && ty.is_computable() => Ok(Attribute::Number(ty, self.bits_of(literal, ty)?)),
            ty if ty.shaped().is_some() => Err(self.not_a_value(literal, ty)),
            ty => Ok(Attribute::Verbatim(text.into(), Some(ty))),
        }
    }

    fn literal(&mut self) -> Result<Literal<'a>> {
        let start = self.tokens.peek();
        let negative = self.tokens.eat("-");
        let is_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit()) || matches!(text, "true" | "false");
        let digits = self.tokens.take("a number", |text| is_number(text).then_some(text))?;
        Ok(Literal { start, negative, digits })
    }

    fn not_a_value(&self, literal: Literal<'_>, ty: Type) -> Error {
        let sign = if literal.negative { "-" } else { "" };
        let hint =
            if ty.is_float() && ty.is_scalar() { "; a float has a `.`, or is its bits in hexadecimal" } else { "" };
        let message = format!("`{sign}{:.40}` is not a value of type `{ty}`{hint}", literal.digits);
        self.tokens.error_at(literal.start, message)
    }

    fn bits_of(&self, literal: Literal<'_>, ty: Type) -> Result<u64> {
        literal.bits(ty).ok_or_else(|| self.not_a_value(literal, ty))
    }

    /// Reads a number without a type after it, and returns its bits as a `ty`.
    pub(super) fn number(&mut self, ty: Type) -> Result<u64> {
        let literal = self.literal()?;
        self.bits_of(literal, ty)
    }

    /// `array<i64: 1, 2>`.
    pub(super) fn dense_array(&mut self) -> Result<Attribute> {
        let start = self.tokens.next();
        let at_bracket = self.tokens.clone();
        self.tokens.expect("<")?;
        let ty = self.ty()?;
        if !(ty.is_scalar() && ty.is_computable()) {
            self.tokens = at_bracket;
            self.skip_brackets(start)?;
            return Ok(Attribute::verbatim(self.text_since(start)));
        }

        let elements = if self.tokens.eat(":") { self.separated(|this| this.number(ty))? } else { Vec::new() };
        self.tokens.expect(">")?;
        Ok(Attribute::DenseArray(ty, elements.into()))
    }

    /// `dense<[1, 2]> : vector<2xi32>`. The elements are read once the type after them is known, unless it is
    /// `implied`.
    pub(super) fn dense(&mut self, implied: Option<Type>) -> Result<Attribute> {
        let start = self.tokens.next();
        let at_bracket = self.tokens.clone();
        self.skip_brackets(start)?;
        let text = self.text_since(start);
        let ty = match implied {
            Some(ty) => ty,
            None => self.colon_type()?,
        };
        let Some(shaped) =
            ty.shaped().filter(|shaped| shaped.shape.is_some() && !shaped.sizes().contains(&Size::Dynamic))
        else {
            return Err(self.tokens.error_at(start, format!("`dense` needs a type of fixed shape, not `{ty}`")));
        };
        if !ty.is_computable() || start.text != "dense" {
            return Ok(Attribute::Verbatim(text.into(), Some(ty)));
        }

        let after = std::mem::replace(&mut self.tokens, at_bracket);
        self.tokens.expect("<")?;
        let mut bits = Vec::new();
        match (self.tokens.peek().text.as_bytes(), shaped.fixed_shape()) {
            (b">", _) if ty.count() == Some(0) => {}
            (b"[", Some(shape)) => self.elements(&shape, ty.lane(), &mut bits)?,
            ([b'"', ..], _) => {
                let what = format!("the bytes of a `{ty}` in hexadecimal");
                bits = self.tokens.take(&what, |text| hexadecimal(text, ty))?;
            }
            _ => bits.push(self.number(ty.lane())?),
        }
        self.tokens.expect(">")?;
        self.tokens = after;

        // Elements that are all alike are kept as one: a splat.
        if bits.iter().all(|&element| element == bits[0]) {
            bits.truncate(usize::from(ty.count() != Some(0)));
        }
        Ok(Attribute::Dense(ty, bits.into()))
    }

    /// Reads nested lists of this `shape`, and appends their numbers to `bits`.
    fn elements(&mut self, shape: &[u64], ty: Type, bits: &mut Vec<u64>) -> Result<()> {
        let Some((&size, inner)) = shape.split_first() else {
            bits.push(self.number(ty)?);
            return Ok(());
        };
        let start = self.tokens.peek();
        let count = self.list(SQUARE, |this| this.elements(inner, ty, bits))?.len();
        if count as u64 != size {
            return Err(self.tokens.error_at(start, format!("its type has {size} elements here, but it has {count}")));
        }
        Ok(())
    }
}

/// The elements of a `ty` from their little-endian bytes, or from those of one. An `i1` takes a bit.
fn hexadecimal(token: &str, ty: Type) -> Option<Vec<u64>> {
    let text = unquote(token)?;
    let bytes: Vec<u8> = text.strip_prefix("0x")?.as_bytes().chunks(2).map(hex_byte).collect::<Option<_>>()?;
    let size = u64::from(ty.bits().div_ceil(8));
    let count = ty.count().unwrap_or(1);
    let length = bytes.len() as u64;
    if ty.bits() == 1 && length == count.div_ceil(8) {
        return Some((0..count as usize).map(|index| u64::from(bytes[index / 8] >> (index % 8) & 1)).collect());
    }
    if length != size && Some(length) != count.checked_mul(size) {
        return None;
    }
    let element = |chunk: &[u8]| chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) & ty.mask();
    Some(bytes.chunks(size as usize).map(element).collect())
}
