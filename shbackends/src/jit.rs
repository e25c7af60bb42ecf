//! Loads an object file into this process, and frees it when dropped.

use std::ffi::{CStr, CString};
use std::ptr::null_mut;

use inkwell::llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use inkwell::llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use inkwell::llvm_sys::orc2::lljit::*;
use shcore::Result;

use crate::failure;

/// Executable code.
pub struct Library(LLVMOrcLLJITRef);

// SAFETY: an LLJIT locks its own state, and is tied to no thread.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl Library {
    pub fn load(object: &[u8]) -> Result<Self> {
        let mut jit = null_mut();
        // SAFETY: a null builder asks for the defaults. The JIT takes over the buffer, which is a copy.
        unsafe {
            check(LLVMOrcCreateLLJIT(&mut jit, null_mut()))?;
            let library = Self(jit);
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                object.as_ptr().cast(),
                object.len(),
                c"shpix".as_ptr(),
            );
            check(LLVMOrcLLJITAddObjectFile(jit, LLVMOrcLLJITGetMainJITDylib(jit), buffer))?;
            Ok(library)
        }
    }

    /// The function called `name`.
    ///
    /// # Safety
    /// `F` must be the function's pointer type, and must not be called after this library is dropped.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        let (name, mut address) =
            (CString::new(name).map_err(|cause| failure("bad symbol", cause))?, 0);
        // SAFETY: the JIT is live, and the caller vouches for the type.
        unsafe {
            check(LLVMOrcLLJITLookup(self.0, &mut address, name.as_ptr()))?;
            Ok(std::mem::transmute_copy(&(address as usize)))
        }
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: the JIT is live, and nothing uses it or its code after this.
        _ = unsafe { check(LLVMOrcDisposeLLJIT(self.0)) };
    }
}

/// # Safety
/// `error` must be null or an error that nothing else consumes.
unsafe fn check(error: LLVMErrorRef) -> Result<()> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: taking the message consumes the error, and the message is copied before it is freed.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let error = failure("cannot load the kernel", CStr::from_ptr(message).to_string_lossy());
        LLVMDisposeErrorMessage(message);
        Err(error)
    }
}
