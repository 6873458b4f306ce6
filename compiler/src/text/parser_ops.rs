//! Reads one op, in the syntax that its [`Form`] has.

use super::lexer::{Token, symbol, unquote};
use super::parser::{Declaration, Parser, literal};
use crate::Result;
use crate::ir::{Attr, Builder, Class, FloatPredicate, Form, IntPredicate, OpKind, Region, Type, Value, Values};

/// An op as it was written.
struct Written {
    operands: Values,
    /// The types that the text gives the operands.
    operand_types: Vec<Type>,
    attr: Attr,
    results: Vec<Type>,
    regions: Vec<Region>,
}

impl Written {
    fn new(operands: &[Value], operand_types: &[Type], results: &[Type]) -> Self {
        let (operands, operand_types, results) = (operands.into(), operand_types.into(), results.into());
        Self { operands, operand_types, attr: Attr::None, results, regions: Vec::new() }
    }
}

impl<'a> Parser<'a> {
    pub(super) fn op(&mut self, b: &mut Builder) -> Result<()> {
        let mut names = Vec::new();
        if self.tokens.peek().text.starts_with('%') {
            names = self.separated(|this| {
                let (name, group) = (this.name()?, this.tokens.eat(":"));
                Ok((
                    name,
                    if group { this.tokens.take("a number", |text| text.parse::<u16>().ok())?.into() } else { 1 },
                ))
            })?;
            self.tokens.expect("=")?;
        }

        let token = self.tokens.next();
        let generic = unquote(token.text);
        let name = generic.as_deref().unwrap_or(if token.text == "call" { "func.call" } else { token.text });
        let kind = OpKind::from_name(name)
            .ok_or_else(|| self.tokens.error_at(token, format!("`{name:.40}` is not an op that vulp knows here")))?;
        b.span = self.tokens.span(token);
        b.check_size_with(0)?;
        let written = if generic.is_some() { self.parenthesized()? } else { self.custom(b, kind)? };
        self.check_types(b, token, &written.operands, &written.operand_types)?;

        b.span = self.tokens.span(token);
        let results = b.push(kind, &written.operands, written.attr, &written.results, written.regions);
        let named: usize = names.iter().map(|name| name.1).sum();
        if !names.is_empty() && named != results.len() {
            return Err(self
                .tokens
                .error_at(token, format!("`{name}` has {} results, but {named} are named", results.len())));
        }
        let mut rest = &results[..];
        names.into_iter().try_for_each(|(name, count)| self.define(name, rest.split_off(..count).unwrap_or_default()))
    }

    /// `(%a, %b) : (t, u) -> v`.
    fn parenthesized(&mut self) -> Result<Written> {
        self.tokens.expect("(")?;
        let operands = self.list(")", Self::value)?;
        self.signature(&operands)
    }

    fn signature(&mut self, operands: &[Value]) -> Result<Written> {
        [":", "("].into_iter().try_for_each(|text| self.tokens.expect(text))?;
        let types = self.list(")", Self::ty)?;
        Ok(Written::new(operands, &types, &self.arrow_types()?))
    }

    fn custom(&mut self, b: &mut Builder, kind: OpKind) -> Result<Written> {
        let form = kind.form();
        match form {
            _ if kind == OpKind::ClampF => {
                let mut operands = vec![self.value()?];
                ["to", "["].into_iter().try_for_each(|text| self.tokens.expect(text))?;
                operands.extend(self.list("]", Self::value)?);
                self.colon_type().map(|ty| Written::new(&operands, &[ty; 3], &[ty]))
            }
            Form::Constant => self.constant(),
            Form::Compare(class) => {
                let attr = self.tokens.take("a predicate", |text| match class {
                    Class::Float => FloatPredicate::all().find(|p| p.name() == text).map(Attr::Float),
                    _ => IntPredicate::ALL.into_iter().find(|p| p.name() == text).map(Attr::Int),
                })?;
                self.tokens.expect(",")?;
                Ok(Written { attr, ..self.operands_and_type(form)? })
            }
            Form::GetGlobal => {
                let table =
                    self.tokens.take("a global defined above", |text| self.tables.get(&symbol(text)?).cloned())?;
                Ok(Written { attr: Attr::Table(table), ..Written::new(&[], &[], &[self.colon_type()?]) })
            }
            Form::Load | Form::Store => {
                let mut operands = self.values()?;
                self.tokens.expect("[")?;
                operands.extend(self.list("]", Self::value)?);
                let memref = self.colon_type()?;
                let types = [memref.stored().ty(), memref, Type::Index];
                let stores = form == Form::Store;
                Ok(if stores {
                    Written::new(&operands, &types, &[])
                } else {
                    Written::new(&operands, &types[1..], &types[..1])
                })
            }
            Form::Assert => {
                let condition = self.value()?;
                self.tokens.expect(",")?;
                let message = self.tokens.take("a message", unquote)?;
                Ok(Written { attr: Attr::Message(message.into()), ..Written::new(&[condition], &[Type::I1], &[]) })
            }
            Form::Call => {
                let callee = self
                    .tokens
                    .take("a function of this module", |text| self.functions.get(&symbol(text)?).copied())?;
                Ok(Written { attr: Attr::Callee(callee), ..self.parenthesized()? })
            }
            Form::If => self.branch(b),
            Form::For => self.counted_loop(b),
            Form::While => self.while_loop(b),
            _ => self.operands_and_type(form),
        }
    }

    /// `%a, %b : t`, and `to u` after a conversion.
    fn operands_and_type(&mut self, form: Form) -> Result<Written> {
        let (operands, ty) = (self.values()?, self.colon_type()?);
        let uniform = vec![ty; operands.len()];
        Ok(match form {
            Form::Test | Form::Compare(_) => Written::new(&operands, &uniform, &[Type::I1]),
            Form::Select => Written::new(&operands, &[Type::I1, ty, ty], &[ty]),
            Form::Dim => Written::new(&operands, &[ty, Type::Index], &[Type::Index]),
            Form::Convert(_) => {
                Written::new(&operands, &uniform, &[self.tokens.expect("to").and_then(|()| self.ty())?])
            }
            _ => Written::new(&operands, &uniform, &[ty]),
        })
    }

    fn constant(&mut self) -> Result<Written> {
        let token = self.tokens.next();
        let (ty, bits) = match token.text {
            "true" | "false" => (Type::I1, Some(u64::from(token.text == "true"))),
            text => self.colon_type().map(|ty| (ty, literal(text, ty)))?,
        };
        let bits = bits.ok_or_else(|| {
            self.tokens.error_at(token, format!("`{:.40}` is not a value of type `{ty}`", token.text))
        })?;
        Ok(Written { attr: Attr::Bits(bits), ..Written::new(&[], &[], &[ty]) })
    }

    fn braced(&mut self, b: &mut Builder, arguments: &[Declaration<'a>], terminator: &str) -> Result<Region> {
        self.tokens.expect("{")?;
        self.region(b, arguments, terminator)
    }

    fn branch(&mut self, b: &mut Builder) -> Result<Written> {
        let written = Written::new(&[self.value()?], &[Type::I1], &self.arrow_types()?);
        let then = self.braced(b, &[], "scf.yield")?;
        let otherwise = if self.tokens.eat("else") { self.braced(b, &[], "scf.yield")? } else { Region::default() };
        Ok(Written { regions: vec![then, otherwise], ..written })
    }

    /// `%a = %x, %b = %y)`.
    fn assignments(&mut self) -> Result<(Vec<Token<'a>>, Values)> {
        let pairs = self.list(")", |this| Ok((this.name()?, this.tokens.expect("=").and_then(|()| this.value())?)))?;
        Ok(pairs.into_iter().unzip())
    }

    fn counted_loop(&mut self, b: &mut Builder) -> Result<Written> {
        let attr = if self.tokens.eat("unsigned") { Attr::Unsigned } else { Attr::None };
        let (mut names, mut operands) = (vec![self.name()?], Values::new());
        for keyword in ["=", "to", "step"] {
            self.tokens.expect(keyword)?;
            operands.push(self.value()?);
        }
        if self.tokens.eat("iter_args") {
            let (state, initial) = self.tokens.expect("(").and_then(|()| self.assignments())?;
            names.extend(state);
            operands.extend(initial);
        }
        let results = self.arrow_types()?;
        let ty = if self.tokens.eat(":") { self.ty()? } else { Type::Index };
        let types = [&[ty; 3][..], &results].concat();
        self.check_types(b, names[0], &operands, &types)?;
        let arguments: Vec<_> = names.into_iter().zip(types[2..].iter().copied()).collect();
        let regions = vec![self.braced(b, &arguments, "scf.yield")?];
        Ok(Written { attr, regions, ..Written::new(&operands, &types, &results) })
    }

    fn while_loop(&mut self, b: &mut Builder) -> Result<Written> {
        let (names, operands) = if self.tokens.eat("(") { self.assignments()? } else { Default::default() };
        let written = self.signature(&operands)?;
        let arguments: Vec<_> = names.into_iter().zip(b.types(&operands)).collect();
        let before = self.braced(b, &arguments, "scf.condition")?;
        ["do", "{"].into_iter().try_for_each(|text| self.tokens.expect(text))?;
        let mut arguments = Vec::new();
        if self.tokens.peek().text.starts_with('^') {
            self.tokens.next();
            arguments = self.declarations()?;
            self.tokens.expect(":")?;
        }
        Ok(Written { regions: vec![before, self.region(b, &arguments, "scf.yield")?], ..written })
    }
}
