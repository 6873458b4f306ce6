//! The part of LLVM's C interface that the reader uses, loaded at run time.

use std::ffi::{c_char, c_int, c_uint};

use libloading::Library;
use llvm_sys::error::LLVMErrorRef;
use llvm_sys::prelude::*;
use llvm_sys::target::LLVMTargetDataRef;
use llvm_sys::target_machine::LLVMTargetMachineRef;
use llvm_sys::transforms::pass_builder::LLVMPassBuilderOptionsRef;
use llvm_sys::{LLVMAttributeIndex, LLVMLinkage};

use crate::Result;

macro_rules! api {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        /// Pointers to LLVM's functions. Enums that it returns are declared as integers, since a newer version may have
        /// more cases.
        #[allow(non_snake_case)]
        pub(super) struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Api {
            /// Loads the library `name`. `None` if there is none, and an error if it lacks a function.
            pub(super) fn load(name: &str) -> Option<Result<Self>> {
                // SAFETY: libLLVM's initialisers have no preconditions. Its symbols stay local to this handle, apart
                // from those of a driver's own copy.
                let library = unsafe { Library::new(name) }.ok()?;
                // It registers handlers that would outlive it, so it is never unloaded.
                let library = &*Box::leak(Box::new(library));
                let symbols = || Ok(Self {
                    // SAFETY: the signatures are those of LLVM's C interface, which does not change them.
                    $($name: *unsafe { library.get(concat!(stringify!($name), "\0").as_bytes()) }
                        .map_err(|_| concat!("it has no ", stringify!($name)).to_owned())?,)*
                });
                Some(symbols())
            }
        }
    };
}

api! {
    LLVMContextCreate() -> LLVMContextRef;
    LLVMContextDispose(LLVMContextRef);
    LLVMCreateMemoryBufferWithMemoryRangeCopy(*const c_char, usize, *const c_char) -> LLVMMemoryBufferRef;
    LLVMParseIRInContext(LLVMContextRef, LLVMMemoryBufferRef, *mut LLVMModuleRef, *mut *mut c_char) -> LLVMBool;
    LLVMDisposeMessage(*mut c_char);
    LLVMGetErrorMessage(LLVMErrorRef) -> *mut c_char;
    LLVMDisposeErrorMessage(*mut c_char);

    LLVMCreatePassBuilderOptions() -> LLVMPassBuilderOptionsRef;
    LLVMDisposePassBuilderOptions(LLVMPassBuilderOptionsRef);
    LLVMRunPasses(LLVMModuleRef, *const c_char, LLVMTargetMachineRef, LLVMPassBuilderOptionsRef) -> LLVMErrorRef;
    LLVMSetLinkage(LLVMValueRef, LLVMLinkage);
    LLVMGetEnumAttributeKindForName(*const c_char, usize) -> c_uint;
    LLVMCreateEnumAttribute(LLVMContextRef, c_uint, u64) -> LLVMAttributeRef;
    LLVMAddAttributeAtIndex(LLVMValueRef, LLVMAttributeIndex, LLVMAttributeRef);
    LLVMRemoveEnumAttributeAtIndex(LLVMValueRef, LLVMAttributeIndex, c_uint);

    LLVMGetFirstFunction(LLVMModuleRef) -> LLVMValueRef;
    LLVMGetNextFunction(LLVMValueRef) -> LLVMValueRef;
    LLVMIsDeclaration(LLVMValueRef) -> LLVMBool;
    LLVMGetValueName2(LLVMValueRef, *mut usize) -> *const c_char;
    LLVMCountParams(LLVMValueRef) -> c_uint;
    LLVMGetParam(LLVMValueRef, c_uint) -> LLVMValueRef;
    LLVMGetFirstBasicBlock(LLVMValueRef) -> LLVMBasicBlockRef;
    LLVMGetNextBasicBlock(LLVMBasicBlockRef) -> LLVMBasicBlockRef;
    LLVMGetFirstInstruction(LLVMBasicBlockRef) -> LLVMValueRef;
    LLVMGetNextInstruction(LLVMValueRef) -> LLVMValueRef;

    LLVMGetInstructionOpcode(LLVMValueRef) -> c_uint;
    LLVMGetNumOperands(LLVMValueRef) -> c_int;
    LLVMGetOperand(LLVMValueRef, c_uint) -> LLVMValueRef;
    LLVMGetICmpPredicate(LLVMValueRef) -> c_uint;
    LLVMGetFCmpPredicate(LLVMValueRef) -> c_uint;
    LLVMGetGEPSourceElementType(LLVMValueRef) -> LLVMTypeRef;
    LLVMGetIncomingBlock(LLVMValueRef, c_uint) -> LLVMBasicBlockRef;
    LLVMGetNumSuccessors(LLVMValueRef) -> c_uint;
    LLVMGetSuccessor(LLVMValueRef, c_uint) -> LLVMBasicBlockRef;

    LLVMIsAConstantInt(LLVMValueRef) -> LLVMValueRef;
    LLVMIsAConstantFP(LLVMValueRef) -> LLVMValueRef;
    LLVMIsAConstantExpr(LLVMValueRef) -> LLVMValueRef;
    LLVMIsAGlobalVariable(LLVMValueRef) -> LLVMValueRef;
    LLVMIsUndef(LLVMValueRef) -> LLVMBool;
    LLVMGetConstOpcode(LLVMValueRef) -> c_uint;
    LLVMConstIntGetZExtValue(LLVMValueRef) -> u64;
    LLVMConstRealGetDouble(LLVMValueRef, *mut LLVMBool) -> f64;
    LLVMGetInitializer(LLVMValueRef) -> LLVMValueRef;
    LLVMGetAggregateElement(LLVMValueRef, c_uint) -> LLVMValueRef;

    LLVMTypeOf(LLVMValueRef) -> LLVMTypeRef;
    LLVMGetTypeKind(LLVMTypeRef) -> c_uint;
    LLVMGetIntTypeWidth(LLVMTypeRef) -> c_uint;
    LLVMGetElementType(LLVMTypeRef) -> LLVMTypeRef;
    LLVMGetModuleDataLayout(LLVMModuleRef) -> LLVMTargetDataRef;
    LLVMABISizeOfType(LLVMTargetDataRef, LLVMTypeRef) -> u64;
}
