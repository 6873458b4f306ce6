//! Reads an op by its [`Syntax`].

use vulp_ir::{Attr, Attribute, Dictionary, Flags, FunctionType, Result, Type, list};

use super::operations::TypedUses;
use super::regions::Use;
use super::{ANGLED, Parser, SQUARE};
use crate::generic::{OPERAND_SEGMENTS, segment_sizes};
use crate::text::enumerations::{EXACT, Enumeration, ROUNDING, flag_sets};
use crate::text::lexer::Token;
use crate::text::syntax::{Piece, Syntax};

impl<'a> Parser<'a> {
    /// Reads what follows the op's name, which is the token `op`.
    pub(super) fn pieces(
        &mut self,
        syntax: &Syntax,
        attributes: &mut Dictionary,
        op: Token<'_>,
    ) -> Result<TypedUses<'a>> {
        let mut uses = Vec::new();
        let [mut t, mut u, mut v] = [Type::I1; 3];
        for &piece in &syntax.pieces {
            match piece {
                Piece::Text(text) => self.tokens.expect(text)?,
                Piece::Operand => uses.push(self.operand()?),
                Piece::Operands => uses.extend(self.operands()?),
                Piece::TypedOperands => {
                    let operands = self.operands()?;
                    let mut parameters = Vec::new();
                    if !operands.is_empty() {
                        self.tokens.expect(":")?;
                        parameters = self.separated(Self::ty)?;
                    }
                    t = FunctionType { parameters, results: Vec::new() }.into();
                    uses.extend(operands);
                }
                Piece::Keyword(enumeration) => self.keyword(enumeration, attributes)?,
                Piece::Rounding if ROUNDING.case(self.tokens.peek().text).is_some() => {
                    self.keyword(&ROUNDING, attributes)?
                }
                Piece::Flags(allowed) => self.flags(allowed, attributes)?,
                Piece::Attributes => self.more_attributes(attributes)?,
                Piece::Attribute(name) => attributes.set(name, self.attribute()?),
                Piece::Constant => {
                    let start = self.tokens.peek();
                    let value = self.attribute()?;
                    t = value
                        .ty()
                        .ok_or_else(|| self.tokens.error_at(start, "a constant needs a number or `dense<…>`"))?;
                    attributes.set("value", value);
                }
                Piece::Index(name) => attributes.set(name, Attribute::Number(Type::Index, self.number(Type::Index)?)),
                Piece::UpperBound if self.tokens.eat("upper_bound") => {
                    attributes.set("upper_bound", Attribute::Number(Type::Index, self.number(Type::Index)?))
                }
                Piece::Position => {
                    let position = self.list(SQUARE, |this| {
                        if !this.tokens.starts_with('%') {
                            return this.number(Type::I64);
                        }
                        uses.push(this.operand()?);
                        Ok(Attr::DYNAMIC)
                    })?;
                    attributes.set("static_position", Attribute::DenseArray(Type::I64, position.into()));
                }
                Piece::Symbols => {
                    let sizes = uses.len();
                    if self.tokens.is_at("[") {
                        uses.extend(self.list(SQUARE, Self::operand)?);
                    }
                    attributes.set(OPERAND_SEGMENTS, segment_sizes(&[sizes, uses.len() - sizes]));
                }
                Piece::T => t = self.ty()?,
                Piece::U => u = self.ty()?,
                Piece::V => v = self.ty()?,
                Piece::SelectTypes => {
                    t = self.ty()?;
                    if self.tokens.eat(",") {
                        u = t;
                        t = self.ty()?;
                    }
                }
                Piece::Rounding | Piece::UpperBound => {}
            }
        }

        match syntax.signature([t, u, v], uses.len()) {
            Some(signature) => Ok((uses, signature)),
            None => Err(self.tokens.error_at(op, format!("`{}` cannot have the type `{t}`", op.text))),
        }
    }

    /// Any number of operands, with commas between.
    pub(super) fn operands(&mut self) -> Result<Vec<Use<'a>>> {
        if self.tokens.starts_with('%') { self.separated(Self::operand) } else { Ok(Vec::new()) }
    }

    /// Reads a case of `enumeration`, which may be in quotes.
    fn keyword(&mut self, enumeration: &Enumeration, attributes: &mut Dictionary) -> Result<()> {
        let Some(case) = enumeration.case(self.tokens.peek().text.trim_matches('"')) else {
            return Err(self.tokens.expected(&format!("one of {}", list(enumeration.keywords))));
        };
        self.tokens.next();
        attributes.set(enumeration.attribute, enumeration.encode(case));
        Ok(())
    }

    /// Reads whichever of the `allowed` flags come next.
    fn flags(&mut self, allowed: Flags, attributes: &mut Dictionary) -> Result<()> {
        if allowed.has(Flags::EXACT) && self.tokens.eat("exact") {
            attributes.set(EXACT, Attribute::Unit);
        }
        if let Some(set) = flag_sets(allowed).find(|set| self.tokens.is_at(set.keyword)) {
            self.tokens.next();
            let what = format!("one of {}", list(set.words.iter().map(|word| word.0)));
            let listed = self.list(ANGLED, |this| this.tokens.take(&what, |word| set.flag(word)))?;
            let flags = listed.into_iter().fold(Flags::NONE, |all, flag| all | flag);
            attributes.set(set.attribute, set.encode(flags));
        }
        Ok(())
    }
}
