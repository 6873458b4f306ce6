//! Reads an op by its [`Syntax`].

use vulp_ir::{Attr, Attribute, Dictionary, Flags, Result, Signature, Type, list};

use super::operations::{Use, Written};
use super::{ANGLED, Parser, SQUARE};
use crate::text::enumerations::{EXACT, Enumeration, FLAG_SETS, ROUNDING};
use crate::text::handles::SEGMENTS;
use crate::text::lexer::Token;
use crate::text::syntax::{Piece, Syntax};

impl<'a> Parser<'a> {
    pub(super) fn pieces(
        &mut self,
        syntax: &Syntax,
        attributes: &mut Dictionary,
        op: Token<'_>,
    ) -> Result<Written<'a>> {
        let mut uses = Vec::new();
        let mut types = [Type::I1; 3];
        for &piece in &syntax.pieces {
            match piece {
                Piece::Text(text) => self.tokens.expect(text)?,
                Piece::Operand => uses.push(self.operand()?),
                Piece::Operands => uses.extend(self.operands()?),
                Piece::TypedOperands => {
                    let operands = self.operands()?;
                    let typed =
                        (!operands.is_empty()).then(|| self.tokens.expect(":").and_then(|()| self.separated(Self::ty)));
                    types[0] =
                        Signature { parameters: typed.transpose()?.unwrap_or_default(), results: Vec::new() }.into();
                    uses.extend(operands);
                }
                Piece::Keyword(words) => self.keyword(words, attributes)?,
                Piece::Rounding if ROUNDING.place(self.tokens.peek().text).is_some() => {
                    self.keyword(&ROUNDING, attributes)?
                }
                Piece::Flags(allowed) => self.flags(allowed, attributes)?,
                Piece::Attributes => self.more_attributes(attributes)?,
                Piece::Attribute(name) => attributes.set(name, self.attribute()?),
                Piece::Constant => {
                    let start = self.tokens.peek();
                    let value = self.attribute()?;
                    types[0] = value
                        .ty()
                        .ok_or_else(|| self.tokens.error_at(start, "a constant needs a number or `dense<…>`"))?;
                    attributes.set("value", value);
                }
                Piece::Index(name) => attributes.set(name, Attribute::Number(Type::Index, self.number(Type::Index)?)),
                Piece::UpperBound if self.tokens.eat("upper_bound") => {
                    attributes.set("upper_bound", Attribute::Number(Type::Index, self.number(Type::Index)?))
                }
                Piece::Position => {
                    let position = self.list(SQUARE, |this| match this.tokens.starts_with('%') {
                        true => this.operand().map(|operand| uses.push(operand)).map(|()| Attr::DYNAMIC),
                        false => this.number(Type::I64),
                    })?;
                    attributes.set("static_position", Attribute::DenseArray(Type::I64, position.into()));
                }
                Piece::Symbols => {
                    let sizes = uses.len();
                    if self.tokens.is_at("[") {
                        uses.extend(self.list(SQUARE, Self::operand)?);
                    }
                    let segments = [sizes as u64, (uses.len() - sizes) as u64];
                    attributes.set(SEGMENTS, Attribute::DenseArray(Type::I32, segments.into()));
                }
                Piece::T => types[0] = self.ty()?,
                Piece::U => types[1] = self.ty()?,
                Piece::V => types[2] = self.ty()?,
                Piece::SelectTypes => {
                    types[0] = self.ty()?;
                    if self.tokens.eat(",") {
                        (types[1], types[0]) = (types[0], self.ty()?);
                    }
                }
                Piece::Rounding | Piece::UpperBound => {}
            }
        }
        let misfit = || self.tokens.error_at(op, format!("`{}` cannot have the type `{}`", op.text, types[0]));
        let signature = syntax.types(types, uses.len()).ok_or_else(misfit)?;
        Ok((uses, signature))
    }

    pub(super) fn operands(&mut self) -> Result<Vec<Use<'a>>> {
        if self.tokens.starts_with('%') { self.separated(Self::operand) } else { Ok(Vec::new()) }
    }

    fn keyword(&mut self, words: &Enumeration, attributes: &mut Dictionary) -> Result<()> {
        let Some(place) = words.place(self.tokens.peek().text.trim_matches('"')) else {
            return Err(self.tokens.expected(&format!("one of {}", list(words.words))));
        };
        self.tokens.next();
        attributes.set(words.attribute, words.encode(place));
        Ok(())
    }

    fn flags(&mut self, allowed: Flags, attributes: &mut Dictionary) -> Result<()> {
        if allowed.has(Flags::EXACT) && self.tokens.eat("exact") {
            attributes.set(EXACT, Attribute::Unit);
        }
        if let Some(set) = FLAG_SETS.iter().find(|set| allowed.has(set.all) && self.tokens.eat(set.keyword)) {
            let what = format!("one of {}", list(set.words.iter().map(|word| word.0)));
            let flags = self.list(ANGLED, |this| this.tokens.take(&what, |word| set.flag(word)))?;
            attributes.set(set.attribute, set.encode(flags.into_iter().fold(Flags::NONE, |all, flag| all | flag)));
        }
        Ok(())
    }
}
