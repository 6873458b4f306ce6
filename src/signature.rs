//! What a kernel takes, and how often it runs. This is a part of a bundle: see `bundle/format.rs`.

use std::any::TypeId;
use std::fmt;

use serde::{Deserialize, Serialize};
use vulp_ir::{Form, OpKind, Type};
use vulp_lang::__private::{Data, Shape};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Signature {
    pub parameters: Vec<Parameter>,
    /// What the code takes besides its buffers, in order.
    pub scalars: Vec<Scalar>,
    pub launch: Launch,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Parameter {
    /// The scalars of the value, or of one element. Each has Rust's name, or is `intN`, which takes either sign, or
    /// `indexN`, which takes any integer that fits.
    pub types: Vec<String>,
    /// Only a buffer has one.
    pub shape: Option<Vec<Size>>,
    pub written: bool,
    /// A shader does not check its accesses to this many elements at a buffer's start.
    #[serde(default)]
    pub min_length: u64,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Size {
    Fixed(u64),
    /// The same wherever this name is.
    Named(String),
    Any,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(tag = "holds", rename_all = "snake_case")]
pub(crate) enum Scalar {
    Parameter {
        number: usize,
        part: usize,
    },
    Size {
        parameter: usize,
        dimension: usize,
    },
    /// How many workgroups the grid has along this axis.
    Groups {
        axis: usize,
    },
    /// How many invocations it has.
    Side {
        axis: usize,
    },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "over", rename_all = "snake_case")]
pub(crate) enum Launch {
    /// A grid of invocations, as for a Rust kernel. If they would all store to one place, only one may run.
    Invocations { multiple_of: u64, races_at: Option<String> },
    /// A grid of workgroups, or a line of threads, which may have to fill `whole` workgroups.
    Groups { size: [u64; 3], whole: bool },
    /// Once for each element of the largest of these shapes.
    Elements { of_largest: Vec<Vec<Size>> },
}

/// The name of a type whose sign is not known.
pub(crate) fn signless(ty: Type) -> String {
    match ty {
        Type::I1 => "bool".to_owned(),
        Type::F16 | Type::BF16 | Type::F32 | Type::F64 => ty.to_string(),
        _ => format!("int{}", ty.bits()),
    }
}

/// The names of the scalars of a `T`.
pub(crate) fn types_of<T: Data>() -> Vec<String> {
    fn flatten(shape: Shape, names: &mut Vec<String>) {
        match shape {
            Shape::Scalar(ty) => names.push(signless(ty)),
            Shape::Group(parts) => parts.into_iter().for_each(|part| flatten(part, names)),
        }
    }
    macro_rules! among {
        ($($ty:ty),*) => { [$(TypeId::of::<$ty>()),*].contains(&TypeId::of::<T>()) };
    }
    let mut names = Vec::new();
    flatten(T::__shape(), &mut names);
    if among!(i8, i16, i32, i64, isize) {
        names[0] = names[0].replace("int", "i");
    } else if among!(u8, u16, u32, u64, usize) {
        names[0] = names[0].replace("int", "u");
    }
    names
}

impl Parameter {
    pub(crate) fn value<T: Data>() -> Self {
        Self { types: types_of::<T>(), shape: None, written: false, min_length: 0 }
    }

    pub(crate) fn buffer<T: Data>() -> Self {
        Self::list(types_of::<T>())
    }

    fn list(types: Vec<String>) -> Self {
        Self { types, shape: Some(vec![Size::Any]), written: false, min_length: 0 }
    }

    /// The inputs and the output of an [`Operation`](crate::Operation) on `ty`.
    pub(crate) fn of_operation(op: OpKind, ty: Type, buffers: usize) -> Vec<Self> {
        let result = if op.form() == Form::Test { Type::I1 } else { ty };
        (1..buffers).map(|_| ty).chain([result]).map(|ty| Self::list(vec![signless(ty)])).collect()
    }

    /// Of a pointwise expression, whose integers are signed and whose buffers have one length.
    pub(crate) fn of_operand(ty: Type, is_buffer: bool) -> Self {
        let shape = is_buffer.then(|| vec![Size::Named("n".to_owned())]);
        Self { shape, ..Self::list(vec![signless(ty).replace("int", "i")]) }
    }

    pub(crate) fn is_buffer(&self) -> bool {
        self.shape.is_some()
    }
}

/// One type, or a tuple of several.
pub(crate) fn spelled(types: &[String]) -> String {
    if let [only] = types { only.clone() } else { format!("({})", types.join(", ")) }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(size) => size.fmt(f),
            Self::Named(_) | Self::Any => f.write_str("?"),
        }
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ty, borrow) = (spelled(&self.types), if self.written { "&mut " } else { "&" });
        match self.shape.as_deref() {
            None => f.write_str(&ty),
            Some([Size::Named(_) | Size::Any]) => write!(f, "{borrow}[{ty}]"),
            Some([]) => write!(f, "{borrow}[{ty}; 1]"),
            Some(shape) => write!(f, "{borrow}[{ty}; {}]", Vec::from_iter(shape.iter().map(Size::to_string)).join("x")),
        }
    }
}
