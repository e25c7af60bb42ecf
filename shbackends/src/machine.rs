//! Optimises LLVM modules and generates their code.

use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{
    CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple,
};
use shcore::Result;

use crate::{Form, failure};

/// A processor, as LLVM names it.
#[derive(Clone, Debug)]
pub struct Machine {
    pub triple: String,
    pub cpu: String,
    pub features: String,
}

impl Machine {
    pub fn host() -> Self {
        Self {
            triple: TargetMachine::get_default_triple().as_str().to_string_lossy().into(),
            cpu: TargetMachine::get_host_cpu_name().to_string(),
            features: TargetMachine::get_host_cpu_features().to_string(),
        }
    }

    pub fn has(&self, feature: &str) -> bool {
        self.features.split(',').any(|each| each.strip_prefix('+') == Some(feature))
    }

    /// Runs the LLVM `passes` on `module`, which is then ready for code generation.
    pub fn optimize<'m, 'c>(
        &self,
        module: &'m Module<'c>,
        passes: &str,
    ) -> Result<Optimized<'m, 'c>> {
        static TARGETS: Once = Once::new();
        TARGETS.call_once(|| {
            let parts = InitializationConfig::default();
            Target::initialize_x86(&parts);
            Target::initialize_aarch64(&parts);
            Target::initialize_nvptx(&parts);
        });
        let triple = TargetTriple::create(&self.triple);
        let machine = (Target::from_triple(&triple)
            .map_err(|cause| failure("LLVM lacks the target", cause))?)
        .create_target_machine(
            &triple,
            &self.cpu,
            &self.features,
            OptimizationLevel::Default,
            RelocMode::PIC,
            CodeModel::Small,
        )
        .ok_or_else(|| failure("LLVM lacks the processor", &self.cpu))?;
        module.set_triple(&triple);
        module.set_data_layout(&machine.get_target_data().get_data_layout());
        module
            .verify()
            .map_err(|cause| failure("shpix generated invalid IR", cause.to_string()))?;
        module
            .run_passes(passes, &machine, PassBuilderOptions::create())
            .map_err(|cause| failure("LLVM failed", cause))?;
        Ok(Optimized { machine, module })
    }
}

pub struct Optimized<'m, 'c> {
    machine: TargetMachine,
    module: &'m Module<'c>,
}

impl<'c> Optimized<'_, 'c> {
    pub fn module(&self) -> &Module<'c> {
        self.module
    }

    pub fn object(&self) -> Result<Vec<u8>> {
        self.generate(FileType::Object)
    }

    /// The IR for [`Form::Llvm`], else the assembly.
    pub fn text(&self, form: Form) -> Result<String> {
        if form == Form::Llvm {
            return Ok(self.module.to_string());
        }
        Ok(String::from_utf8_lossy(&self.generate(FileType::Assembly)?)
            .trim_end_matches('\0')
            .into())
    }

    fn generate(&self, kind: FileType) -> Result<Vec<u8>> {
        let code = self
            .machine
            .write_to_memory_buffer(self.module, kind)
            .map_err(|cause| failure("LLVM failed", cause))?;
        Ok(code.as_slice().to_vec())
    }
}
