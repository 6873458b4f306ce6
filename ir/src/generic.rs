//! MLIR's generic form, which can hold any op: a name, operands, attributes and regions of blocks.
//!
//! Text is read into it and printed from it. The IR keeps it for whatever vulp does not interpret.

use std::sync::Arc;

use super::{Span, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    Unit,
    /// The bits of a scalar that vulp can compute in.
    Number(Type, u64),
    String(Arc<str>),
    Type(Type),
    Symbol(Arc<str>),
    Array(Arc<[Attribute]>),
    Dictionary(Dictionary),
    /// `dense<…>`: the bits of every element, or of just one if they are all alike.
    Dense(Type, Arc<[u64]>),
    /// `array<i64: …>`, of this element type.
    DenseArray(Type, Arc<[u64]>),
    /// Any other attribute, as it was written, and its type if one follows it.
    Verbatim(Arc<str>, Option<Type>),
}

impl Attribute {
    pub fn verbatim(text: impl Into<Arc<str>>) -> Self {
        Self::Verbatim(text.into(), None)
    }

    pub fn ty(&self) -> Option<Type> {
        match *self {
            Self::Number(ty, _) | Self::Dense(ty, _) => Some(ty),
            Self::Verbatim(_, ty) => ty,
            _ => None,
        }
    }
}

/// Attributes, sorted by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dictionary(Option<Arc<Vec<Entry>>>);

type Entry = (Arc<str>, Attribute);

impl Dictionary {
    pub fn entries(&self) -> &[(Arc<str>, Attribute)] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    fn place(&self, name: &str) -> Result<usize, usize> {
        self.entries().binary_search_by(|entry| (*entry.0).cmp(name))
    }

    pub fn get(&self, name: &str) -> Option<&Attribute> {
        Some(&self.entries()[self.place(name).ok()?].1)
    }

    pub fn set(&mut self, name: &str, value: Attribute) {
        let place = self.place(name);
        let entries = Arc::make_mut(self.0.get_or_insert_default());
        match place {
            Ok(place) => entries[place].1 = value,
            Err(place) => entries.insert(place, (name.into(), value)),
        }
    }

    pub fn take(&mut self, name: &str) -> Option<Attribute> {
        let place = self.place(name).ok()?;
        let (_, value) = Arc::make_mut(self.0.as_mut()?).remove(place);
        self.0.take_if(|entries| entries.is_empty());
        Some(value)
    }

    /// The error is a name that comes twice.
    pub fn new(mut entries: Vec<(Arc<str>, Attribute)>) -> Result<Self, Arc<str>> {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        match entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(pair[0].0.clone()),
            None => Ok(Self((!entries.is_empty()).then(|| Arc::new(entries)))),
        }
    }
}

/// A value, with a number that no other in its tree has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub id: u32,
    pub ty: Type,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Operation {
    pub name: String,
    pub operands: Vec<Name>,
    pub results: Vec<Name>,
    /// Places among the blocks of the region that holds the op.
    pub successors: Vec<usize>,
    /// Empty for an op whose syntax vulp knows. MLIR takes those from among the attributes too.
    pub properties: Dictionary,
    pub attributes: Dictionary,
    pub regions: Vec<Vec<Block>>,
    pub span: Span,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Block {
    pub arguments: Vec<(Name, Span)>,
    pub operations: Vec<Operation>,
}

impl Operation {
    /// Visits every use and definition of a value in its regions. The flag is true for a definition.
    pub fn visit_inner_names(&mut self, visit: &mut impl FnMut(&mut Name, bool)) {
        for block in self.regions.iter_mut().flatten() {
            block.arguments.iter_mut().for_each(|(name, _)| visit(name, true));
            for operation in &mut block.operations {
                operation.operands.iter_mut().for_each(|name| visit(name, false));
                operation.results.iter_mut().for_each(|name| visit(name, true));
                operation.visit_inner_names(visit);
            }
        }
    }
}

/// An op that vulp does not interpret. Passes see an op with effects and no regions.
///
/// That op's operands are this one's, and then the outer values that its regions use.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Foreign {
    pub operation: Operation,
    pub captured: Vec<Name>,
}
