//! Refuses code that could overflow a thread's stack. Only LLVM knows how much it spills there.

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use inkwell::attributes::AttributeLoc;
use inkwell::llvm_sys::LLVMDiagnosticSeverity::LLVMDSError;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;
use shcore::limits::STACK_BYTES;
use shcore::{Error, Result};

use crate::failure;
use crate::machine::Optimized;

/// The module's object file, unless a function needs more than [`STACK_BYTES`].
pub fn bounded_object(module: &Optimized<'_, '_>) -> Result<Vec<u8>> {
    let context = module.module().get_context();
    let warning = context.create_string_attribute("warn-stack-size", &STACK_BYTES.to_string());
    for function in module.module().get_functions().filter(|each| each.count_basic_blocks() > 0) {
        function.add_attribute(AttributeLoc::Function, warning);
    }
    let (context, refusal) = (context.raw(), Cell::new(None::<Error>));
    // SAFETY: the context is live and this thread's, and the handler is removed before `refusal` goes.
    let object = unsafe {
        LLVMContextSetDiagnosticHandler(
            context,
            Some(note),
            (&raw const refusal).cast_mut().cast(),
        );
        let object = module.object();
        LLVMContextSetDiagnosticHandler(context, None, null_mut());
        object
    };
    refusal.take().map_or(object, Err)
}

extern "C" fn note(diagnostic: LLVMDiagnosticInfoRef, refusal: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic and the cell above. The text is copied before it is freed.
    let (text, severity, refusal) = unsafe {
        let message = LLVMGetDiagInfoDescription(diagnostic);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        (text, LLVMGetDiagInfoSeverity(diagnostic), &*refusal.cast::<Cell<Option<Error>>>())
    };
    if text.contains("stack frame size") {
        refusal.set(Some(Error::TooLarge(format!(
            "the program needs more than {STACK_BYTES} bytes of stack for the values that it holds \
             at once; keep some in a stage or a texture"
        ))));
    } else if severity == LLVMDSError {
        refusal.set(Some(failure("LLVM failed", text)));
    }
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;
    use shcore::Scalar::U8;

    use super::*;
    use crate::emit::{Built, Flavor, Ir};
    use crate::machine::Machine;

    #[test]
    fn a_frame_past_the_limit_is_refused() {
        let object = |bytes| {
            let context = Context::create();
            let ir = Ir::new(&context, Flavor::Arm);
            ir.function("large", &[], false);
            let store = ir.builder.build_store(ir.stack(U8, bytes), ir.value(ir.int(U8, 0)));
            store.built().set_volatile(true).unwrap();
            ir.builder.build_return(None).built();
            bounded_object(&Machine::host().optimize(&ir.module, "verify").unwrap())
        };
        assert!(object(STACK_BYTES / 2).is_ok());
        assert!(matches!(object(2 * STACK_BYTES), Err(Error::TooLarge(_))));
    }
}
