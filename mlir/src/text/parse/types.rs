//! Types. One that vulp does not interpret is kept as its text, and called opaque.

use vulp_ir::{Attribute, Container, FunctionType, Result, Shaped, Size, Type, list};

use super::{ANGLED, Parser, ROUND};
use crate::text::print::attribute;

const MAX_RANK: usize = 64;

/// Whether it is `si32`, `ui8` or the like.
fn has_signedness(name: &str) -> bool {
    name.strip_prefix(['s', 'u']).and_then(Type::from_name).is_some_and(|ty| ty.is_integer() && ty != Type::Index)
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Whether `layout` is the one that a memref of this shape would have anyway.
fn is_identity(layout: &str, shape: &Option<Vec<Size>>) -> bool {
    let layout = without_spaces(layout);
    let map = layout.strip_prefix("affine_map<").and_then(|map| map.strip_suffix('>')?.split_once("->"));
    let (Some((from, to)), Some(shape)) = (map, shape) else { return false };
    let rank = if from == "()" { 0 } else { from.split(',').count() };
    from == to && rank == shape.len()
}

/// Whether MLIR lets its container have these sizes and elements.
fn is_valid(shaped: &Shaped) -> bool {
    let is_vector = shaped.container == Container::Vector;
    let is_allowed = |size: &Size| match *size {
        Size::Fixed(0) | Size::Dynamic => !is_vector,
        Size::Fixed(_) => true,
        Size::Scalable(size) => is_vector && size != 0,
    };
    let holds_element = match shaped.element {
        Type::Shaped(inner) if inner.container == Container::Vector => !is_vector,
        Type::Shaped(_) => shaped.container == Container::MemRef && shaped.element.is_memref(),
        element => !matches!(element, Type::Function(_)),
    };
    holds_element && shaped.sizes().iter().all(is_allowed)
}

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Result<Type> {
        let token = self.tokens.peek();
        if let Some(ty) = Type::from_name(token.text) {
            self.tokens.next();
            return Ok(ty);
        }
        self.nested(|this| match token.text {
            "(" => Ok(this.signature()?.into()),
            "vector" => this.shaped(Container::Vector),
            "tensor" => this.shaped(Container::Tensor),
            "memref" => this.shaped(Container::MemRef),
            "complex" | "tuple" => {
                this.tokens.next();
                let members = this.list(ANGLED, Self::ty)?;
                Ok(Type::opaque(format!("{}<{}>", token.text, list(members))))
            }
            name if name == "none" || has_signedness(name) => Ok(Type::opaque(this.tokens.next().text.to_owned())),
            name if name.starts_with('!') => match this.alias_or_dialect_item()? {
                Some(Attribute::Type(ty)) => Ok(ty),
                _ => Ok(Type::opaque(this.text_since(token))),
            },
            _ => Err(this.tokens.expected("a type")),
        })
    }

    /// `: t`.
    pub(super) fn colon_type(&mut self) -> Result<Type> {
        self.tokens.expect(":")?;
        self.ty()
    }

    /// `: t`, or nothing.
    pub(super) fn optional_type(&mut self) -> Result<Option<Type>> {
        if self.tokens.eat(":") { self.ty().map(Some) } else { Ok(None) }
    }

    /// `(t, u) -> v`.
    pub(super) fn signature(&mut self) -> Result<FunctionType> {
        let parameters = self.list(ROUND, Self::ty)?;
        self.tokens.expect_ahead("->")?;
        Ok(FunctionType { parameters, results: self.arrow_types()? })
    }

    /// `-> t`, `-> (t, u)`, or nothing.
    pub(super) fn arrow_types(&mut self) -> Result<Vec<Type>> {
        match self.tokens.eat("->") {
            false => Ok(Vec::new()),
            true if self.tokens.is_at("(") => self.list(ROUND, Self::ty),
            true => Ok(vec![self.ty()?]),
        }
    }

    /// A vector, tensor or memref. Its layout and memory space are normalised, so that equal types have equal text.
    fn shaped(&mut self, container: Container) -> Result<Type> {
        let start = self.tokens.next();
        self.tokens.expect("<")?;
        let is_vector = container == Container::Vector;
        let is_memref = container == Container::MemRef;
        let shape = if !is_vector && self.tokens.eat("*") {
            self.times()?;
            None
        } else {
            Some(self.sizes()?)
        };
        let element = self.ty()?;

        let mut attributes = Vec::new();
        while !is_vector && self.tokens.eat(",") {
            match self.attribute()? {
                Attribute::Number(_, 0) if is_memref => {}
                Attribute::Number(Type::I64, space) if is_memref => attributes.push(space.to_string()),
                Attribute::Verbatim(map, None) if is_memref && is_identity(&map, &shape) => {}
                Attribute::Verbatim(layout, None) if layout.starts_with("strided") && !layout.contains('/') => {
                    attributes.push(without_spaces(&layout).replace(',', ", ").replace(':', ": "))
                }
                other => attributes.push(attribute(&other)),
            }
        }
        self.tokens.expect(">")?;

        let shaped = Shaped { container, shape, element, attributes };
        if !is_valid(&shaped) {
            return Err(self.tokens.error_at(start, format!("a {} cannot have these sizes or elements", start.text)));
        }
        Ok(shaped.into())
    }

    /// `4x?x[2]x`. The lexer knows nothing of this syntax, so its tokens are taken apart.
    fn sizes(&mut self) -> Result<Vec<Size>> {
        let mut sizes = Vec::new();
        loop {
            let start = self.tokens.peek();
            sizes.push(match start.text.as_bytes() {
                b"?" => {
                    self.tokens.next();
                    Size::Dynamic
                }
                b"[" => {
                    self.tokens.next();
                    let size = self.size()?;
                    self.tokens.expect("]")?;
                    Size::Scalable(size)
                }
                [b'0'..=b'9', ..] => Size::Fixed(self.size()?),
                _ => return Ok(sizes),
            });
            if sizes.len() > MAX_RANK {
                return Err(self.tokens.error_at(start, format!("a type can have at most {MAX_RANK} dimensions")));
            }
            self.times()?;
        }
    }

    /// The digits that the next token starts with.
    fn size(&mut self) -> Result<u64> {
        let text = self.tokens.peek().text;
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        let size: i64 = text[..digits].parse().map_err(|_| self.tokens.expected("a size below 2^63"))?;
        self.tokens.skip(digits);
        Ok(size as u64)
    }

    /// The `x` that the next token starts with.
    fn times(&mut self) -> Result<()> {
        if !self.tokens.starts_with('x') {
            return Err(self.tokens.expected("`x`"));
        }
        self.tokens.skip(1);
        Ok(())
    }
}
