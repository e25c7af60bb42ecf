//! The stand-in for `fma` on `f16`, for which LLVM would have the host call a math library.

use inkwell::AddressSpace;
use inkwell::module::{Linkage, Module};
use inkwell::types::VectorType;
use inkwell::values::{BasicMetadataValueEnum, FunctionValue};
use shcore::op::Op;
use shcore::{Constant, Scalar};

use crate::emit::Built;

/// Makes every `fma` on `f16` in `module` call [`fused`] for each lane.
pub fn replace_half_fma(module: &Module<'_>) {
    for intrinsic in Vec::from_iter(module.get_functions()) {
        let name = intrinsic.get_name().to_string_lossy();
        if name.starts_with("llvm.fma.") && name.ends_with("f16") {
            let [old, new] = [intrinsic, lane_by_lane(module, intrinsic)]
                .map(|function| function.as_global_value().as_pointer_value());
            old.replace_all_uses_with(new);
        }
    }
}

fn lane_by_lane<'c>(module: &Module<'c>, intrinsic: FunctionValue<'c>) -> FunctionValue<'c> {
    let context = module.get_context();
    let (builder, short, word) = (context.create_builder(), context.i16_type(), context.i32_type());
    let function = module.add_function("half_fma", intrinsic.get_type(), Some(Linkage::Private));
    builder.position_at_end(context.append_basic_block(function, "entry"));
    let address = (fused as *const ()).expose_provenance() as u64;
    let address = context.i64_type().const_int(address, false);
    let callee = address.const_to_pointer(context.ptr_type(AddressSpace::default()));

    let halves = function.get_params()[0].get_type();
    let lanes = VectorType::try_from(halves).map_or(1, VectorType::get_size);
    let mut results = word.vec_type(lanes).const_zero();
    for lane in (0..lanes).map(|lane| word.const_int(lane.into(), false)) {
        let in_lane = |operand| {
            let bits = builder.build_bit_cast(operand, short.vec_type(lanes), "").built();
            let bits = builder.build_extract_element(bits.into_vector_value(), lane, "").built();
            builder.build_int_z_extend(bits.into_int_value(), word, "").built().into()
        };
        let operands: Vec<BasicMetadataValueEnum<'c>> =
            function.get_param_iter().map(in_lane).collect();
        let ty = word.fn_type(&[word.into(); 3], false);
        let result = builder.build_indirect_call(ty, callee, &operands, "").built();
        let result = result.try_as_basic_value().unwrap_basic();
        results = builder.build_insert_element(results, result, lane, "").built();
    }
    let results = builder.build_int_truncate(results, short.vec_type(lanes), "").built();
    builder.build_return(Some(&builder.build_bit_cast(results, halves, "").built())).built();
    function
}

extern "C" fn fused(a: u32, b: u32, c: u32) -> u32 {
    let operands = [a, b, c].map(|bits| Constant::from_bits(Scalar::F16, bits.into()));
    Op::Fma.evaluate(&operands).bits() as u32
}
