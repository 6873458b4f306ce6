//! Reads modules, functions, regions, types and names. `parser_ops` reads the ops.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lexer::{Token, Tokens, hex_byte, symbol, unquote};
use crate::Result;
use crate::ir::{Builder, Function, FunctionId, Module, Region, Table, Type, Value, Values, verify};

/// Parses and verifies a module. Errors give their place in `file`.
pub fn parse(source: &str, file: &str) -> Result<Module> {
    let tokens = Tokens::new(source, file)?;
    let mut parser =
        Parser { tokens, functions: FxHashMap::default(), tables: FxHashMap::default(), scopes: Vec::new() };
    parser.declare_functions()?;
    let module = parser.module()?;
    verify(&module)?;
    Ok(module)
}

pub(super) struct Parser<'a> {
    pub tokens: Tokens<'a>,
    pub functions: FxHashMap<String, FunctionId>,
    pub tables: FxHashMap<String, Arc<Table>>,
    /// The names that each open region has defined.
    scopes: Vec<FxHashMap<&'a str, Values>>,
}

/// A region's argument.
pub(super) type Declaration<'a> = (Token<'a>, Type);

impl<'a> Parser<'a> {
    /// A function may be called before it is defined.
    fn declare_functions(&mut self) -> Result<()> {
        let all = self.tokens.all();
        for (place, _) in all.iter().enumerate().filter(|(_, token)| token.text == "func.func") {
            let named = all[place..].iter().take(3).find_map(|token| Some((symbol(token.text)?, *token)));
            let id = FunctionId(self.functions.len() as u32);
            if let Some((name, token)) = named
                && self.functions.insert(name, id).is_some()
            {
                return Err(self.tokens.error_at(token, format!("`{}` is defined twice", token.text)));
            }
        }
        Ok(())
    }

    fn module(&mut self) -> Result<Module> {
        let wrapped = self.tokens.eat("module");
        if wrapped {
            self.tokens.expect("{")?;
        }
        let mut module = Module::default();
        loop {
            if self.tokens.eat("func.func") {
                module.functions.push(self.function()?);
            } else if self.tokens.eat("memref.global") {
                self.table()?;
            } else {
                break;
            }
        }
        if wrapped {
            self.tokens.expect("}")?;
        }
        self.tokens.take("`func.func` or `memref.global`", |text| text.is_empty().then_some(module))
    }

    fn table(&mut self) -> Result<()> {
        self.tokens.eat("\"private\"");
        self.tokens.expect("constant")?;
        let (token, name) = (self.tokens.peek(), self.tokens.take("a symbol", symbol)?);
        let Type::MemRef(element, Some(length @ 1..)) = self.colon_type()? else {
            return Err(self.tokens.error_at(token, "a global must be a memref with a fixed length above 0"));
        };
        ["=", "dense", "<"].into_iter().try_for_each(|text| self.tokens.expect(text))?;
        let bits = if self.tokens.eat("[") {
            self.list("]", |this| this.literal(element.ty()))?
        } else if self.tokens.peek().text.starts_with('"') {
            let bytes = |text| unquote(text)?.strip_prefix("0x")?.as_bytes().chunks(2).map(hex_byte).collect();
            let bytes: Vec<u8> = self.tokens.take("a string of hexadecimal digits", bytes)?;
            Table::from_bytes(element, &bytes).bits
        } else if length as usize <= crate::ir::MAX_OPS {
            vec![self.literal(element.ty())?; length as usize]
        } else {
            return Err(self.tokens.expected("a list, as one value may fill at most a million elements"));
        };
        self.tokens.expect(">")?;
        if bits.len() != length as usize {
            return Err(self
                .tokens
                .error_at(token, format!("its type has {length} elements, but it has {}", bits.len())));
        }
        match self.tables.insert(name, Arc::new(Table { element, bits })) {
            Some(_) => Err(self.tokens.error_at(token, format!("`{}` is defined twice", token.text))),
            None => Ok(()),
        }
    }

    fn function(&mut self) -> Result<Function> {
        self.tokens.eat("private");
        let (token, name) = (self.tokens.peek(), self.tokens.take("a symbol", symbol)?);
        let parameters = self.declarations()?;
        let results = self.arrow_types()?;
        let is_kernel = self.tokens.eat("attributes");
        if is_kernel {
            ["{", "vulp.kernel", "}"].into_iter().try_for_each(|text| self.tokens.expect(text))?;
        }
        let mut b = Builder::new(&name, is_kernel);
        let values: Values = parameters.iter().map(|&(_, ty)| b.parameter(ty)).collect();
        self.tokens.expect("{")?;
        let yields = self.body(&mut b, &parameters, &values, "func.return")?;
        if b.types(&yields)[..] != results {
            return Err(self.tokens.error_at(token, format!("`@{name}` does not return the types that it declares")));
        }
        Ok(b.finish(&yields))
    }

    /// A region after its `{`.
    pub(super) fn region(
        &mut self,
        b: &mut Builder,
        arguments: &[Declaration<'a>],
        terminator: &str,
    ) -> Result<Region> {
        let types: Vec<Type> = arguments.iter().map(|argument| argument.1).collect();
        b.region(&types, |b, values| self.body(b, arguments, values, terminator))
    }

    fn body(
        &mut self,
        b: &mut Builder,
        arguments: &[Declaration<'a>],
        values: &[Value],
        terminator: &str,
    ) -> Result<Values> {
        self.scopes.push(FxHashMap::default());
        arguments.iter().zip(values).try_for_each(|(argument, &value)| self.define(argument.0, &[value]))?;
        let mut yields = Values::new();
        loop {
            if self.tokens.eat(terminator) || (terminator == "func.return" && self.tokens.eat("return")) {
                if terminator == "scf.condition" {
                    self.tokens.expect("(")?;
                    yields.push(self.value()?);
                    self.tokens.expect(")")?;
                }
                yields.extend(self.typed_values(b)?);
                break;
            }
            match self.tokens.peek().text {
                "}" if terminator == "scf.yield" => break,
                "}" | "" => return Err(self.tokens.expected(&format!("`{terminator}`"))),
                _ => self.op(b)?,
            }
        }
        self.tokens.expect("}")?;
        self.scopes.pop();
        Ok(yields)
    }

    /// `%a, %b : t, u`, or nothing.
    fn typed_values(&mut self, b: &Builder) -> Result<Values> {
        let start = self.tokens.peek();
        if !start.text.starts_with('%') {
            return Ok(Values::new());
        }
        let values = self.values()?;
        self.tokens.expect(":")?;
        let types = self.separated(Self::ty)?;
        self.check_types(b, start, &values, &types)?;
        Ok(values)
    }

    pub(super) fn check_types(&self, b: &Builder, at: Token<'_>, values: &[Value], written: &[Type]) -> Result<()> {
        if b.types(values)[..] == *written {
            return Ok(());
        }
        let list = |types: &[Type]| types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
        Err(self.tokens.error_at(
            at,
            format!("the operands are written as `{}`, but are `{}`", list(written), list(&b.types(values))),
        ))
    }

    pub(super) fn define(&mut self, name: Token<'a>, values: &[Value]) -> Result<()> {
        if self.scopes.iter().any(|scope| scope.contains_key(name.text)) {
            return Err(self.tokens.error_at(name, format!("`{}` is defined twice", name.text)));
        }
        self.scopes.last_mut().expect("a name is defined inside a region").insert(name.text, values.into());
        Ok(())
    }

    pub(super) fn name(&mut self) -> Result<Token<'a>> {
        let token = self.tokens.peek();
        self.tokens.take("a value", |text| (text.len() > 1 && text.starts_with('%')).then_some(token))
    }

    pub(super) fn value(&mut self) -> Result<Value> {
        let token = self.name()?;
        let (name, number) = token.text.split_once('#').unwrap_or((token.text, "0"));
        let values = self.scopes.iter().rev().find_map(|scope| scope.get(name));
        let value = values.zip(number.parse::<usize>().ok()).and_then(|(values, number)| values.get(number).copied());
        value.ok_or_else(|| self.tokens.error_at(token, format!("`{}` is not defined here", token.text)))
    }

    pub(super) fn values(&mut self) -> Result<Values> {
        Ok(self.separated(Self::value)?.into())
    }

    /// One item or more, with commas between.
    pub(super) fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.tokens.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items, and then `close`.
    pub(super) fn list<T>(&mut self, close: &str, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let items = if self.tokens.peek().text == close { Vec::new() } else { self.separated(item)? };
        self.tokens.expect(close)?;
        Ok(items)
    }

    /// `(%a: t, %b: u)`.
    pub(super) fn declarations(&mut self) -> Result<Vec<Declaration<'a>>> {
        self.tokens.expect("(")?;
        self.list(")", |this| Ok((this.name()?, this.colon_type()?)))
    }

    pub(super) fn ty(&mut self) -> Result<Type> {
        let scalar = |text: &str| Type::SCALARS.into_iter().find(|ty| ty.to_string() == text);
        if !self.tokens.eat("memref") {
            return self.tokens.take(
                "a type: an integer of 1, 8, 16, 32 or 64 bits, `index`, `f16`, `bf16`, `f32`, `f64` or a memref",
                scalar,
            );
        }
        self.tokens.expect("<")?;
        let dynamic = self.tokens.eat("?");
        let ty = self.tokens.take("one dimension of `i32`, `i64`, `f32` or `f64`", |text| {
            let (length, element) = text.split_once('x')?;
            let element = scalar(element).filter(|ty| ty.stored().ty() == *ty)?.stored();
            let length = if dynamic { length.is_empty().then_some(None)? } else { Some(length.parse().ok()?) };
            Some(Type::MemRef(element, length))
        })?;
        self.tokens.expect(">").map(|()| ty)
    }

    pub(super) fn colon_type(&mut self) -> Result<Type> {
        self.tokens.expect(":")?;
        self.ty()
    }

    /// `-> t`, `-> (t, u)`, or nothing.
    pub(super) fn arrow_types(&mut self) -> Result<Vec<Type>> {
        if !self.tokens.eat("->") {
            return Ok(Vec::new());
        }
        if self.tokens.eat("(") { self.list(")", Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    fn literal(&mut self, ty: Type) -> Result<u64> {
        self.tokens.take(&format!("a value of type `{ty}`"), |text| literal(text, ty))
    }
}

pub(super) fn literal(text: &str, ty: Type) -> Option<u64> {
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok().filter(|&bits| bits <= ty.mask());
    }
    if ty.is_float() {
        return text.parse().ok().filter(|_| text.contains('.')).map(|value| ty.float_bits(value));
    }
    let range = -i128::from(ty.sign_bit())..=i128::from(ty.mask());
    text.parse().ok().filter(|value| range.contains(value)).map(|value: i128| value as u64 & ty.mask())
}
