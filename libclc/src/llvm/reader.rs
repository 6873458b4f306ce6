//! Parses bitcode, has LLVM inline and flatten the functions that are wanted, and copies those out as plain data.

use std::ffi::{CStr, c_char};
use std::iter::successors;
use std::ptr::null_mut;
use std::rc::Rc;

use llvm_sys::LLVMOpcode::{LLVMCall, LLVMFCmp, LLVMGetElementPtr, LLVMICmp, LLVMPHI, LLVMRet, LLVMUnreachable};
use llvm_sys::LLVMTypeKind::{
    LLVMArrayTypeKind, LLVMDoubleTypeKind, LLVMFloatTypeKind, LLVMIntegerTypeKind, LLVMVectorTypeKind,
};
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage};
use rustc_hash::FxHashMap;

use super::api::Api;
use super::{Block, Detail, Function, Instruction, Operand, Terminator, Ty};
use crate::Result;

/// Leaves no calls, stack slots, vector arithmetic or switches. None of these passes changes a result.
const PASSES: &CStr = c"globaldce,always-inline,function(sroa,scalarizer,early-cse,simplifycfg,lower-switch,dce)";

/// Calls a function of LLVM's.
macro_rules! llvm {
    ($reader:expr, $name:ident($($argument:expr),*)) => {
        // SAFETY: every handle in this file comes from LLVM and belongs to the reader's context, which lives until the
        // reader is dropped. Where a function needs a particular kind of value or type, the caller has tested for it.
        unsafe { ($reader.api.$name)($($argument),*) }
    };
}

/// Each of `symbols`, or why it cannot be had. The outer error means that this LLVM cannot read `bitcode`.
pub(super) fn read(api: &Api, bitcode: &[u8], symbols: &[String]) -> Result<Vec<Result<Function>>> {
    let mut reader = Reader { api, context: null_mut(), module: null_mut(), locals: FxHashMap::default() };
    reader.context = llvm!(reader, LLVMContextCreate());
    reader.parse(bitcode)?;
    reader.flatten(symbols)?;

    let defined: FxHashMap<_, _> = reader.definitions().map(|function| (reader.name(function), function)).collect();
    let function = |symbol| reader.function(*defined.get(symbol).ok_or("the file does not define it")?);
    Ok(symbols.iter().map(function).collect())
}

/// An LLVM context, which it owns, and the one module in it.
struct Reader<'a> {
    api: &'a Api,
    context: LLVMContextRef,
    module: LLVMModuleRef,
    /// The number of each parameter and instruction of the function being read.
    locals: FxHashMap<LLVMValueRef, usize>,
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        llvm!(self, LLVMContextDispose(self.context));
    }
}

/// The items of one of LLVM's linked lists.
fn list<T>(first: *mut T, next: impl Fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    successors(present(first), move |&item| present(next(item)))
}

/// Copies a message of LLVM's, and frees it.
fn take_message(message: *mut c_char, dispose: unsafe extern "C" fn(*mut c_char)) -> String {
    // SAFETY: LLVM gave this string for the caller to free with `dispose`, and it is not used afterwards.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().trim().to_owned();
        dispose(message);
        text
    }
}

impl Reader<'_> {
    fn parse(&mut self, bitcode: &[u8]) -> Result<()> {
        let bytes = bitcode.as_ptr().cast();
        let mut message = null_mut();
        let buffer = llvm!(self, LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes, bitcode.len(), c"libclc".as_ptr()));
        // This frees the buffer. Unlike `LLVMParseBitcodeInContext2`, it does not end the process on an error.
        match llvm!(self, LLVMParseIRInContext(self.context, buffer, &mut self.module, &mut message)) {
            0 => Ok(()),
            _ => Err(take_message(message, self.api.LLVMDisposeMessage)),
        }
    }

    fn definitions(&self) -> impl Iterator<Item = LLVMValueRef> {
        let first = llvm!(self, LLVMGetFirstFunction(self.module));
        let functions = list(first, |function| llvm!(self, LLVMGetNextFunction(function)));
        functions.filter(|&function| llvm!(self, LLVMIsDeclaration(function)) == 0)
    }

    fn blocks(&self, function: LLVMValueRef) -> Vec<LLVMBasicBlockRef> {
        let first = llvm!(self, LLVMGetFirstBasicBlock(function));
        list(first, |block| llvm!(self, LLVMGetNextBasicBlock(block))).collect()
    }

    fn instructions(&self, block: LLVMBasicBlockRef) -> Vec<LLVMValueRef> {
        let first = llvm!(self, LLVMGetFirstInstruction(block));
        list(first, |value| llvm!(self, LLVMGetNextInstruction(value))).collect()
    }

    /// Drops what `symbols` do not need, and inlines the rest into them.
    fn flatten(&self, symbols: &[String]) -> Result<()> {
        let kind = |name: &str| llvm!(self, LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
        let never = [kind("noinline"), kind("optnone")];
        let always = kind("alwaysinline");
        let always = llvm!(self, LLVMCreateEnumAttribute(self.context, always, 0));
        for function in self.definitions() {
            let wanted = symbols.contains(&self.name(function));
            let linkage = if wanted { LLVMLinkage::LLVMExternalLinkage } else { LLVMLinkage::LLVMInternalLinkage };
            llvm!(self, LLVMSetLinkage(function, linkage));
            for kind in never {
                llvm!(self, LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind));
            }
            llvm!(self, LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, always));
        }

        let options = llvm!(self, LLVMCreatePassBuilderOptions());
        let error = llvm!(self, LLVMRunPasses(self.module, PASSES.as_ptr(), null_mut(), options));
        llvm!(self, LLVMDisposePassBuilderOptions(options));
        if error.is_null() {
            return Ok(());
        }
        Err(take_message(llvm!(self, LLVMGetErrorMessage(error)), self.api.LLVMDisposeErrorMessage))
    }

    fn name(&self, value: LLVMValueRef) -> String {
        let mut length = 0;
        let start = llvm!(self, LLVMGetValueName2(value, &mut length));
        if length == 0 {
            return String::new();
        }
        // SAFETY: LLVM has just returned this many bytes, which last as long as the value.
        String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into_owned()
    }

    fn ty(&self, value: LLVMValueRef) -> Ty {
        let ty = llvm!(self, LLVMTypeOf(value));
        match llvm!(self, LLVMGetTypeKind(ty)) {
            kind if kind == LLVMIntegerTypeKind as u32 => Ty::Int(llvm!(self, LLVMGetIntTypeWidth(ty))),
            kind if kind == LLVMFloatTypeKind as u32 => Ty::Float,
            kind if kind == LLVMDoubleTypeKind as u32 => Ty::Double,
            _ => Ty::Other,
        }
    }

    fn has_elements(&self, ty: LLVMTypeRef) -> bool {
        [LLVMArrayTypeKind as u32, LLVMVectorTypeKind as u32].contains(&llvm!(self, LLVMGetTypeKind(ty)))
    }

    fn size_of(&self, ty: LLVMTypeRef) -> u64 {
        let layout = llvm!(self, LLVMGetModuleDataLayout(self.module));
        llvm!(self, LLVMABISizeOfType(layout, ty))
    }

    fn operands(&self, user: LLVMValueRef) -> Vec<LLVMValueRef> {
        let count = llvm!(self, LLVMGetNumOperands(user)) as u32;
        (0..count).map(|index| llvm!(self, LLVMGetOperand(user, index))).collect()
    }

    fn function(&mut self, function: LLVMValueRef) -> Result<Function> {
        let count = llvm!(self, LLVMCountParams(function));
        let parameters: Vec<_> = (0..count).map(|index| llvm!(self, LLVMGetParam(function, index))).collect();
        let blocks = self.blocks(function);
        let contents: Vec<_> = blocks.iter().map(|&block| self.instructions(block)).collect();
        self.locals = parameters.iter().chain(contents.iter().flatten()).copied().zip(0..).collect();

        let block = |values: &Vec<LLVMValueRef>| {
            let (&last, rest) = values.split_last().ok_or("it has an empty block")?;
            let instructions = rest.iter().map(|&value| self.instruction(value, &blocks)).collect::<Result<_>>()?;
            Ok(Block { instructions, terminator: self.terminator(last, &blocks)? })
        };
        Ok(Function {
            name: self.name(function),
            parameters: parameters.iter().map(|&parameter| self.ty(parameter)).collect(),
            blocks: contents.iter().map(block).collect::<Result<_>>()?,
        })
    }

    fn instruction(&self, value: LLVMValueRef, blocks: &[LLVMBasicBlockRef]) -> Result<Instruction> {
        let opcode = llvm!(self, LLVMGetInstructionOpcode(value));
        let mut operands = self.operands(value);
        let detail = match opcode {
            _ if opcode == LLVMICmp as u32 => Detail::Predicate(llvm!(self, LLVMGetICmpPredicate(value))),
            _ if opcode == LLVMFCmp as u32 => Detail::Predicate(llvm!(self, LLVMGetFCmpPredicate(value))),
            _ if opcode == LLVMGetElementPtr as u32 => Detail::Strides(self.strides(value)?),
            _ if opcode == LLVMCall as u32 => {
                let callee = operands.pop();
                Detail::Callee(callee.map(|callee| self.name(callee)).unwrap_or_default())
            }
            _ if opcode == LLVMPHI as u32 => {
                let incoming = (0..operands.len() as u32).map(|index| llvm!(self, LLVMGetIncomingBlock(value, index)));
                Detail::Incoming(incoming.map(|block| index_of(block, blocks)).collect())
            }
            _ => Detail::None,
        };

        let ty = self.ty(value);
        // Hints to the optimiser, whose operands may be metadata.
        if matches!(&detail, Detail::Callee(name) if name.starts_with("llvm.")) && ty == Ty::Other {
            operands.clear();
        }
        let operands = operands.into_iter().map(|operand| self.operand(operand)).collect::<Result<_>>()?;
        Ok(Instruction { opcode, local: self.locals[&value], ty, operands, detail })
    }

    fn terminator(&self, value: LLVMValueRef, blocks: &[LLVMBasicBlockRef]) -> Result<Terminator> {
        let opcode = llvm!(self, LLVMGetInstructionOpcode(value));
        let operands = self.operands(value);
        let successor = |index| index_of(llvm!(self, LLVMGetSuccessor(value, index)), blocks);
        // LLVM 23 splits `br` into two opcodes, so a branch is known by its operands.
        Ok(match (llvm!(self, LLVMGetNumSuccessors(value)), &operands[..]) {
            (0, &[result]) if opcode == LLVMRet as u32 => Terminator::Return(self.operand(result)?),
            (0, []) if opcode == LLVMUnreachable as u32 => Terminator::Unreachable,
            (1, [_]) => Terminator::Jump(successor(0)),
            (2, &[condition, _, _]) if self.ty(condition) == Ty::Int(1) => {
                Terminator::Branch(self.operand(condition)?, successor(0), successor(1))
            }
            _ => return Err(format!("it ends a block with LLVM's opcode {opcode}")),
        })
    }

    /// The bytes that each index of a `getelementptr` steps by.
    fn strides(&self, address: LLVMValueRef) -> Result<Vec<u64>> {
        let inner = |&ty: &LLVMTypeRef| self.has_elements(ty).then(|| llvm!(self, LLVMGetElementType(ty)));
        let types = successors(Some(llvm!(self, LLVMGetGEPSourceElementType(address))), inner);
        let count = self.operands(address).len() - 1;
        let strides: Vec<u64> = types.take(count).map(|ty| self.size_of(ty)).collect();
        if strides.len() == count { Ok(strides) } else { Err("it indexes a struct".to_owned()) }
    }

    fn operand(&self, value: LLVMValueRef) -> Result<Operand> {
        if let Some(&local) = self.locals.get(&value) {
            return Ok(Operand::Local(local));
        }
        if let Some(bits) = self.scalar(value) {
            return Ok(Operand::Constant(self.ty(value), bits));
        }
        let address = self.table_address(value)?;
        let (bytes, offset) = address.ok_or("it has a constant that is neither a number nor the address of a table")?;
        Ok(Operand::Global(bytes, offset))
    }

    /// The bytes of a table and an offset in it, if `value` is a global or a constant `getelementptr` on one.
    fn table_address(&self, value: LLVMValueRef) -> Result<Option<(Rc<[u8]>, u64)>> {
        if !llvm!(self, LLVMIsAGlobalVariable(value)).is_null() {
            return Ok(self.table(value).map(|bytes| (bytes, 0)));
        }
        let is_expression = !llvm!(self, LLVMIsAConstantExpr(value)).is_null();
        if !is_expression || llvm!(self, LLVMGetConstOpcode(value)) != LLVMGetElementPtr as u32 {
            return Ok(None);
        }

        let operands = self.operands(value);
        let Some((bytes, mut offset)) = self.table_address(operands[0])? else { return Ok(None) };
        for (&index, stride) in operands[1..].iter().zip(self.strides(value)?) {
            let Some(index) = self.scalar(index) else { return Ok(None) };
            offset = offset.wrapping_add(index.wrapping_mul(stride));
        }
        Ok(Some((bytes, offset)))
    }

    /// The bytes of a global, if it is initialised with numbers.
    fn table(&self, global: LLVMValueRef) -> Option<Rc<[u8]>> {
        let initializer = llvm!(self, LLVMGetInitializer(global));
        if initializer.is_null() {
            return None;
        }
        let mut bytes = Vec::new();
        self.append_bytes(initializer, &mut bytes)?;
        Some(bytes.into())
    }

    /// The bits of a constant number.
    fn scalar(&self, value: LLVMValueRef) -> Option<u64> {
        let float = || llvm!(self, LLVMConstRealGetDouble(value, &mut 0));
        match self.ty(value) {
            Ty::Other => None,
            _ if llvm!(self, LLVMIsUndef(value)) != 0 => Some(0),
            Ty::Int(bits) if bits > 64 || llvm!(self, LLVMIsAConstantInt(value)).is_null() => None,
            Ty::Int(_) => Some(llvm!(self, LLVMConstIntGetZExtValue(value))),
            _ if llvm!(self, LLVMIsAConstantFP(value)).is_null() => None,
            Ty::Float => Some((float() as f32).to_bits().into()),
            Ty::Double => Some(float().to_bits()),
        }
    }

    /// Lays a constant out as little-endian memory would hold it.
    fn append_bytes(&self, value: LLVMValueRef, bytes: &mut Vec<u8>) -> Option<()> {
        let ty = llvm!(self, LLVMTypeOf(value));
        let end = bytes.len() + self.size_of(ty) as usize;
        if self.has_elements(ty) {
            let elements = (0..).map(|index| llvm!(self, LLVMGetAggregateElement(value, index)));
            for element in elements.take_while(|element| !element.is_null()) {
                self.append_bytes(element, bytes)?;
            }
        } else {
            bytes.extend(self.scalar(value)?.to_le_bytes());
        }
        bytes.resize(end, 0);
        Some(())
    }
}

fn index_of(block: LLVMBasicBlockRef, blocks: &[LLVMBasicBlockRef]) -> usize {
    blocks.iter().take_while(|&&other| other != block).count()
}
