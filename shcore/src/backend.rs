//! What a compiler offers to a kernel, which so needs to know nothing of LLVM.

use std::any::Any;

use crate::Result;
use crate::bind::Bindings;
use crate::plan::Tuning;

/// A program that is compiled for one set of formats.
pub trait Executable: Send + Sync {
    /// Whether it was compiled for what is bound.
    fn fits(&self, bindings: &Bindings<'_>) -> bool;

    /// Computes the outputs. Bindings that it does not [fit](Self::fits) are an error.
    fn run(&self, bindings: &mut Bindings<'_>) -> Result<()>;
}

/// Something that compiles programs.
pub trait Backend: Any + Send + Sync {
    /// What it runs on, for people.
    fn name(&self) -> String;

    /// Compiles the program of `bindings` for their formats.
    fn compile(&self, bindings: &Bindings<'_>, tuning: Tuning) -> Result<Box<dyn Executable>>;

    /// What [`compile`](Self::compile) makes at some step, as text.
    fn describe(&self, bindings: &Bindings<'_>, tuning: Tuning, form: Form) -> Result<String>;
}

/// A step of compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The graph after each step before the backend.
    Steps,
    /// The buffers and the simplified passes.
    Plan,
    /// LLVM IR, after its optimisation.
    Llvm,
    /// Assembly, or PTX for a GPU.
    Assembly,
}
