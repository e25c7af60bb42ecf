//! Turns a module of GPU kernels into one for the host, leaving the kernels' own code as it is.

use inkwell::AddressSpace;
use inkwell::module::{Linkage, Module};
use inkwell::values::BasicMetadataValueEnum;
use shcore::Result;

use super::half_fma::replace_half_fma;
use super::intrinsics::stand_in;
use crate::emit::{Built, SHARED};
use crate::failure;
use crate::nvptx::kernel;

pub struct Ported {
    /// Whether threads wait for each other.
    pub cooperative: bool,
    /// The name and size of each variable in shared memory.
    pub shared: Vec<(String, usize)>,
}

/// Adds a function `run{n}` for each kernel, which takes its parameters in an array.
pub fn to_host(module: &Module<'_>, kernels: usize) -> Result<Ported> {
    let context = module.get_context();
    let (word, pointer) = (context.i64_type(), context.ptr_type(AddressSpace::default()));
    let mut ported = Ported { cooperative: false, shared: Vec::new() };
    for function in module.get_functions() {
        let name = function.get_name().to_string_lossy();
        let Some(name) = name.strip_prefix("llvm.nvvm.") else { continue };
        let (address, waits) =
            stand_in(name).ok_or_else(|| failure("the simulator lacks an instruction", name))?;
        let address = word.const_int(address.expose_provenance() as u64, false);
        let intrinsic = function.as_global_value().as_pointer_value();
        intrinsic.replace_all_uses_with(address.const_to_pointer(pointer));
        ported.cooperative |= waits;
    }
    replace_half_fma(module);
    for global in module.get_globals() {
        if global.as_pointer_value().get_type().get_address_space() == AddressSpace::from(SHARED) {
            global.set_linkage(Linkage::External);
            let bytes = global.get_value_type().into_array_type().len() as usize;
            ported.shared.push((global.get_name().to_string_lossy().into(), bytes));
        }
    }

    let builder = context.create_builder();
    for number in 0..kernels {
        let kernel = (module.get_function(&kernel::name(number)))
            .ok_or_else(|| failure("a kernel is missing", number))?;
        kernel.set_call_conventions(0);
        let ty = context.void_type().fn_type(&[pointer.into()], false);
        let entry = module.add_function(&format!("run{number}"), ty, None);
        builder.position_at_end(context.append_basic_block(entry, "entry"));
        let all = word.array_type(kernel.count_params());
        let all = builder.build_load(all, entry.get_params()[0].into_pointer_value(), "").built();
        let parameters: Vec<BasicMetadataValueEnum<'_>> = (0..kernel.count_params())
            .map(|index| {
                builder.build_extract_value(all.into_array_value(), index, "").built().into()
            })
            .collect();
        builder.build_call(kernel, &parameters, "").built();
        builder.build_return(None).built();
    }
    Ok(ported)
}
