//! Translates an LLVM function into vulp's IR.
//!
//! What LLVM leaves undefined gets the IR's meaning: `fptosi` saturates, and a table's index is clamped.

mod blocks;
mod instructions;
mod intrinsics;
mod tables;

use rustc_hash::FxHashMap;
use vulp_ir::passes::{cse, dce, simplify};
use vulp_ir::{Flow, Function, Type, Value, Variable};

use self::tables::Pointer;
use crate::Result;
use crate::llvm::{self, Operand, Ty};

/// What an LLVM value has become.
#[derive(Clone)]
enum Local {
    Scalar(Value),
    Pointer(Pointer),
    /// An integer that has been cast to a vector, to take a lane from.
    Lanes(Value),
}

/// The state of one function's translation.
struct Importer<'a> {
    source: &'a llvm::Function,
    flow: Flow,
    /// By the number of each parameter and instruction.
    locals: FxHashMap<usize, Local>,
    /// The variable that each predecessor writes for a phi.
    phis: FxHashMap<usize, Variable>,
}

/// `source` in vulp's IR, simplified, or why it cannot be translated.
pub(crate) fn translate(source: &llvm::Function) -> Result<Function> {
    let flow = Flow::new(&source.name, false);
    let mut importer = Importer { source, flow, locals: FxHashMap::default(), phis: FxHashMap::default() };
    for (local, &ty) in source.parameters.iter().enumerate() {
        let parameter = importer.flow.parameter(scalar_type(ty)?);
        importer.locals.insert(local, Local::Scalar(parameter));
    }

    let result_type = source.parameters.first().copied().unwrap_or(Ty::Other);
    let result = importer.flow.variable(scalar_type(result_type)?);
    importer.body(result)?;
    finish(importer.flow, result).map_err(|error| error.to_string())
}

fn finish(flow: Flow, result: Variable) -> vulp_ir::Result<Function> {
    let function = flow.finish(&[result])?;
    let function = simplify(&function)?;
    let function = cse(&function)?;
    dce(&function)
}

fn scalar_type(ty: Ty) -> Result<Type> {
    match ty {
        Ty::Int(1) => Ok(Type::I1),
        Ty::Int(8) => Ok(Type::I8),
        Ty::Int(16) => Ok(Type::I16),
        Ty::Int(32) => Ok(Type::I32),
        Ty::Int(64) => Ok(Type::I64),
        Ty::Float => Ok(Type::F32),
        Ty::Double => Ok(Type::F64),
        Ty::Int(bits) => Err(format!("it computes with `i{bits}`")),
        Ty::Other => Err("it computes with something other than scalars".to_owned()),
    }
}

impl Importer<'_> {
    fn local(&mut self, operand: &Operand) -> Result<Local> {
        Ok(match operand {
            Operand::Local(local) => self.locals.get(local).cloned().ok_or("it uses a value before defining it")?,
            &Operand::Constant(ty, bits) => Local::Scalar(self.flow.constant(scalar_type(ty)?, bits)),
            Operand::Global(bytes, offset) => Local::Pointer(Pointer::new(bytes.clone(), *offset)),
        })
    }

    fn scalar(&mut self, operand: &Operand) -> Result<Value> {
        match self.local(operand)? {
            Local::Scalar(value) => Ok(value),
            _ => Err("it computes with a pointer or a vector".to_owned()),
        }
    }
}
