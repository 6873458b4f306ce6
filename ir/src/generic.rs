//! MLIR's generic form, which can hold any op: a name, operands, attributes and regions of blocks.
//!
//! Text is read into it and printed from it. The IR keeps it for whatever vulp does not interpret.

use std::sync::Arc;

use crate::{Span, Type};

/// An MLIR attribute: a constant in the text of an op.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    /// `unit`, which says something only by being there.
    Unit,
    /// The bits of a scalar that vulp can compute in.
    Number(Type, u64),
    /// `"text"`.
    String(Arc<str>),
    /// A type, such as a function's.
    Type(Type),
    /// `@name`.
    Symbol(Arc<str>),
    /// `[a, b]`.
    Array(Arc<[Attribute]>),
    /// `{name = value}`.
    Dictionary(Dictionary),
    /// `dense<…>`: the bits of every element, or of just one if they are all alike.
    Dense(Type, Arc<[u64]>),
    /// `array<i64: …>`, of this element type.
    DenseArray(Type, Arc<[u64]>),
    /// Any other attribute, as it was written, and its type if one follows it.
    Verbatim(Arc<str>, Option<Type>),
}

impl Attribute {
    /// An attribute that is printed as `text`, with no type.
    pub fn verbatim(text: impl Into<Arc<str>>) -> Self {
        Self::Verbatim(text.into(), None)
    }

    /// The type that is written after it, if any.
    pub fn ty(&self) -> Option<Type> {
        match *self {
            Self::Number(ty, _) | Self::Dense(ty, _) => Some(ty),
            Self::Verbatim(_, ty) => ty,
            _ => None,
        }
    }
}

/// Attributes, sorted by name. It is cheap to clone, and an empty one has no allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dictionary(Option<Arc<Vec<Entry>>>);

type Entry = (Arc<str>, Attribute);

impl Dictionary {
    /// Sorts `entries`. The error is a name that comes twice.
    pub fn new(mut entries: Vec<Entry>) -> Result<Self, Arc<str>> {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(pair[0].0.clone());
        }
        Ok(if entries.is_empty() { Self(None) } else { Self(Some(entries.into())) })
    }

    /// Each name and its attribute, in order.
    pub fn entries(&self) -> &[Entry] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    /// Whether it has no entries.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The index of `name`, or as the error, the index at which it belongs.
    fn search(&self, name: &str) -> Result<usize, usize> {
        self.entries().binary_search_by(|entry| (*entry.0).cmp(name))
    }

    /// The attribute called `name`.
    pub fn get(&self, name: &str) -> Option<&Attribute> {
        let index = self.search(name).ok()?;
        Some(&self.entries()[index].1)
    }

    /// Adds an attribute, or replaces the one of that name.
    pub fn set(&mut self, name: &str, value: Attribute) {
        let found = self.search(name);
        let entries = Arc::make_mut(self.0.get_or_insert_default());
        match found {
            Ok(index) => entries[index].1 = value,
            Err(index) => entries.insert(index, (name.into(), value)),
        }
    }

    /// Removes the attribute called `name`, and returns it.
    pub fn take(&mut self, name: &str) -> Option<Attribute> {
        let index = self.search(name).ok()?;
        let entries = Arc::make_mut(self.0.as_mut()?);
        let (_, value) = entries.remove(index);
        if entries.is_empty() {
            self.0 = None;
        }
        Some(value)
    }
}

/// An SSA value in the generic form.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name {
    /// A number that no other value in the same tree of operations has.
    pub id: u32,
    /// The value's type.
    pub ty: Type,
}

/// An op of any dialect, which owns the ops inside it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Operation {
    /// With its dialect, as in `arith.addi`.
    pub name: String,
    /// The values that it takes.
    pub operands: Vec<Name>,
    /// The values that it defines.
    pub results: Vec<Name>,
    /// The blocks that it may jump to, as indices into the region that holds it.
    pub successors: Vec<usize>,
    /// `<{…}>`. It is empty for an op whose syntax vulp knows: those are among its attributes, where MLIR accepts them.
    pub properties: Dictionary,
    /// `{…}`.
    pub attributes: Dictionary,
    /// The blocks of each of its regions.
    pub regions: Vec<Vec<Block>>,
    /// Where it is in the source.
    pub span: Span,
}

/// A basic block in the generic form.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Block {
    /// Each argument, and where it is declared.
    pub arguments: Vec<(Name, Span)>,
    /// Its ops, with the terminator.
    pub operations: Vec<Operation>,
}

impl Operation {
    /// Visits every use and definition of a value in its regions. The flag is true for a definition.
    pub fn visit_inner_names(&mut self, visit: &mut impl FnMut(&mut Name, bool)) {
        for block in self.regions.iter_mut().flatten() {
            for (argument, _) in &mut block.arguments {
                visit(argument, true);
            }
            for operation in &mut block.operations {
                for operand in &mut operation.operands {
                    visit(operand, false);
                }
                for result in &mut operation.results {
                    visit(result, true);
                }
                operation.visit_inner_names(visit);
            }
        }
    }
}

/// An op that vulp does not interpret. Passes see it as a `vulp.foreign`, which has effects and no regions.
///
/// The operands of the `vulp.foreign` are those of `operation`, and then one for each of `captured`.
#[derive(PartialEq, Eq, Hash)]
pub struct Foreign {
    /// The op as it was read.
    pub operation: Operation,
    /// The outer values that its regions use.
    pub captured: Vec<Name>,
}
