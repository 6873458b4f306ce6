//! One operation as a kernel, chosen by its name.

use std::any::type_name;
use std::fmt;
use std::str::FromStr;

use vulp_ir::{Form, OpKind, Type};

use crate::kernel::Elementwise;
use crate::launch::Callee;
use crate::{Buffer, Call, Element, Error, Result};

/// An elementwise operation chosen by name at run time: a C library name such as `pow`, or an op's full name such as
/// `math.powf` or `arith.remsi`.
///
/// ```
/// use vulp::{Device, Operation};
///
/// let gpu = Device::open()?;
/// let x = gpu.upload(&[-2.0, 9.0])?;
/// let y = gpu.upload(&[3.0, 0.5])?;
/// let mut powers = gpu.zeros::<f64>(2)?;
/// let pow: Operation = "pow".parse()?;
/// gpu.launch(2, pow.call(&[&x, &y], &mut powers)?)?;
/// assert_eq!(powers.to_vec()?, [-8.0, 3.0]);
/// # Ok::<(), vulp::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operation {
    op: OpKind,
    arity: usize,
}

impl Operation {
    /// Every operation.
    pub fn all() -> impl Iterator<Item = Self> {
        // Whether `vulp.muladd` is fused, and where an estimate will do, are the compiler's business.
        let ops = OpKind::ALL.iter().filter(|&&op| op != OpKind::MulAdd && !op.is_estimate());
        // Its third operand cannot be chosen freely.
        let ops = ops.filter(|&&op| op != OpKind::ProductError);
        ops.filter_map(|&op| op.elementwise().map(|(arity, _)| Self { op, arity }))
    }

    /// Its C library name if it has one, and otherwise its full name.
    pub fn name(&self) -> &str {
        match self.op {
            OpKind::Fraction | OpKind::Exponent => self.op.name().trim_start_matches("vulp."),
            op => op.c_name().unwrap_or(op.name()),
        }
    }

    /// How many inputs it takes.
    pub fn arity(&self) -> usize {
        self.arity
    }

    /// Whether its result is a `bool`, and not of its inputs' type.
    pub fn is_test(&self) -> bool {
        self.op.form() == Form::Test
    }

    /// A call that applies it to element `i` of each input and stores to element `i` of `output`, for each
    /// invocation `i`. The operation, not the Rust type, says whether integers are signed.
    ///
    /// # Errors
    ///
    /// If it does not take that many inputs, or these types.
    pub fn call<'a, T: Element, R: Element>(
        &self,
        inputs: &[&'a Buffer<T>],
        output: &'a mut Buffer<R>,
    ) -> Result<Call<'a>> {
        let name = self.name();
        let input = type_name::<T>();
        if inputs.len() != self.arity {
            return Err(Error::invalid(format!("`{name}` takes {} inputs, not {}", self.arity, inputs.len())));
        }
        if T::IR_TYPE == Type::I1 || self.op.elementwise().is_none_or(|(_, class)| !class.contains(T::IR_TYPE)) {
            return Err(Error::invalid(format!("`{name}` does not take {input}")));
        }
        let result = if self.is_test() { Type::I1 } else { T::IR_TYPE };
        if R::IR_TYPE != result {
            return Err(Error::invalid(format!("`{name}` on {input} does not give {}", type_name::<R>())));
        }

        let mut call = Call::new(Callee::Elementwise(Elementwise(self.op, T::IR_TYPE)));
        for input in inputs {
            call.__buffer(input);
        }
        call.__buffer(output);
        Ok(call)
    }
}

impl FromStr for Operation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let two_results = |parts| Error::invalid(format!("`{name}` has two results. They are the operations {parts}"));
        let name = match name {
            "sincos" => return Err(two_results("`sin` and `cos`")),
            "frexp" => return Err(two_results("`frexp_fraction` and `frexp_exponent`")),
            // In the default rounding mode, which is the only one, these are the same function.
            "rint" | "nearbyint" => "roundeven",
            _ => name,
        };
        Self::all().find(|operation| operation.name() == name || operation.op.name() == name).ok_or_else(|| {
            let known: Vec<_> = Self::all().map(|operation| operation.name().to_owned()).collect();
            Error::invalid(format!("there is no operation `{name}`. There are: {}", known.join(", ")))
        })
    }
}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Operation").field(&self.name()).finish()
    }
}
