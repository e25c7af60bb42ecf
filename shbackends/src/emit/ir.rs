//! A thin layer over LLVM's builder, in which values are [`Term`]s.
//!
//! A term is one scalar or a vector. An operation on both spreads the scalar. A `bool` is an `i1`,
//! and an `f16` is kept as its bits.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};

use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::module::Module;
use inkwell::types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum, VectorType};
use inkwell::values::{BasicValue, BasicValueEnum, CallSiteValue, FunctionValue, PointerValue};
use shcore::term::{Raw, Term};
use shcore::{Constant, Scalar};

/// The builder fails only if it is misused, which is a bug here.
pub trait Built<T> {
    fn built(self) -> T;
}

impl<T> Built<T> for Result<T, BuilderError> {
    #[track_caller]
    fn built(self) -> T {
        self.expect("the emitter builds well-formed IR")
    }
}

/// The choices of instruction that differ between targets.
#[derive(Clone, Copy, PartialEq)]
pub enum Flavor {
    X86,
    Arm,
    /// Vectors are only groups of scalars.
    Gpu,
}

pub struct Ir<'c> {
    pub context: &'c Context,
    pub module: Module<'c>,
    pub builder: Builder<'c>,
    pub flavor: Flavor,
    /// The size of a vector register.
    pub register_bytes: usize,
    /// Whether 32 words can be picked from two registers in one instruction.
    pub permutes: bool,
    /// Whether 128 bytes can be picked in that way too.
    pub permutes_bytes: bool,
    /// Where images are.
    pub space: AddressSpace,
    values: RefCell<Vec<BasicValueEnum<'c>>>,
    /// The current function's stack spaces of each type and count, the oldest first.
    spaces: RefCell<HashMap<(Scalar, usize), VecDeque<PointerValue<'c>>>>,
}

impl<'c> Ir<'c> {
    pub fn new(context: &'c Context, flavor: Flavor) -> Self {
        let space = AddressSpace::from(u16::from(flavor == Flavor::Gpu));
        Self {
            context,
            module: context.create_module("shpix"),
            builder: context.create_builder(),
            flavor,
            register_bytes: 16,
            permutes: false,
            permutes_bytes: false,
            space,
            values: RefCell::default(),
            spaces: RefCell::default(),
        }
    }

    /// Starts a function. It returns an `i32` if `status`, else nothing.
    pub fn function(
        &self,
        name: &str,
        parameters: &[BasicMetadataTypeEnum<'c>],
        status: bool,
    ) -> FunctionValue<'c> {
        let ty = if status {
            self.context.i32_type().fn_type(parameters, false)
        } else {
            self.context.void_type().fn_type(parameters, false)
        };
        let function = self.module.add_function(name, ty, None);
        self.spaces.take();
        function.add_attribute(
            AttributeLoc::Function,
            self.context.create_enum_attribute(Attribute::get_named_enum_kind_id("nounwind"), 0),
        );
        if self.flavor == Flavor::X86 {
            // Otherwise a spilled register crosses a cache line, and its reload has to wait.
            let kind = Attribute::get_named_enum_kind_id("alignstack");
            let aligned = self.context.create_enum_attribute(kind, self.register_bytes as u64);
            function.add_attribute(AttributeLoc::Function, aligned);
        }
        self.builder.position_at_end(self.context.append_basic_block(function, "entry"));
        function
    }

    pub fn ty(&self, scalar: Scalar, lanes: Option<usize>) -> BasicTypeEnum<'c> {
        let context = self.context;
        let ty = match scalar {
            Scalar::F32 => context.f32_type().into(),
            Scalar::F64 => context.f64_type().into(),
            Scalar::Bool => context.bool_type().into(),
            Scalar::I8 | Scalar::U8 => context.i8_type().into(),
            Scalar::I16 | Scalar::U16 | Scalar::F16 => context.i16_type().into(),
            Scalar::I32 | Scalar::U32 => context.i32_type().into(),
            Scalar::I64 | Scalar::U64 => context.i64_type().into(),
        };
        shaped(ty, lanes)
    }

    pub fn term(&self, ty: Scalar, value: impl BasicValue<'c>) -> Term<'_> {
        let mut values = self.values.borrow_mut();
        values.push(value.as_basic_value_enum());
        Term::new(self, Raw { ty, id: values.len() as u64 - 1 })
    }

    pub fn value(&self, term: Term<'_>) -> BasicValueEnum<'c> {
        self.values.borrow()[term.raw().id as usize]
    }

    pub fn int(&self, ty: Scalar, value: impl TryInto<i128>) -> Term<'_> {
        Term::from_constant(self, Constant::int(ty, value.try_into().unwrap_or_default()))
    }

    /// The number of lanes, or `None` for a scalar.
    pub fn lanes(&self, term: Term<'_>) -> Option<usize> {
        VectorType::try_from(self.value(term).get_type()).ok().map(|ty| ty.get_size() as usize)
    }

    /// `term` as a vector of `lanes`, if that is given and it is not one already.
    pub fn spread<'a>(&'a self, term: Term<'a>, lanes: Option<usize>) -> Term<'a> {
        match (lanes, self.lanes(term)) {
            (Some(lanes), None) => {
                let one = self.vector(&[term]);
                self.shuffle(one, one, std::iter::repeat_n(0, lanes))
            }
            _ => term,
        }
    }

    /// The vector of the given scalars.
    pub fn vector(&self, lanes: &[Term<'_>]) -> Term<'_> {
        let ty = lanes[0].ty();
        let mut vector = self.ty(ty, Some(lanes.len())).into_vector_type().get_poison();
        for (index, &lane) in lanes.iter().enumerate() {
            vector = self
                .builder
                .build_insert_element(
                    vector,
                    self.value(lane),
                    self.context.i32_type().const_int(index as u64, false),
                    "",
                )
                .built();
        }
        self.term(ty, vector)
    }

    /// The lane of `term` at an `i32` index. A scalar is the same in all.
    pub fn lane<'a>(&'a self, term: Term<'a>, index: Term<'_>) -> Term<'a> {
        let BasicValueEnum::VectorValue(vector) = self.value(term) else { return term };
        self.term(
            term.ty(),
            self.builder
                .build_extract_element(vector, self.value(index).into_int_value(), "")
                .built(),
        )
    }

    /// Every lane of `term`.
    pub fn scalars<'a>(&'a self, term: Term<'a>) -> Vec<Term<'a>> {
        (0..self.lanes(term).unwrap_or(1))
            .map(|index| self.lane(term, self.int(Scalar::I32, index)))
            .collect()
    }

    /// The lanes at `picks` of two vectors of one length, put end to end.
    pub fn shuffle(
        &self,
        a: Term<'_>,
        b: Term<'_>,
        picks: impl IntoIterator<Item = usize>,
    ) -> Term<'_> {
        let picks: Vec<_> = picks
            .into_iter()
            .map(|pick| self.context.i32_type().const_int(pick as u64, false))
            .collect();
        let [first, second] = [a, b].map(|term| self.value(term).into_vector_value());
        self.term(
            a.ty(),
            self.builder
                .build_shuffle_vector(first, second, VectorType::const_vector(&picks), "")
                .built(),
        )
    }

    /// Vectors of one length end to end, with repeats after them up to a power of two of them.
    pub fn concatenate<'a>(&'a self, mut vectors: Vec<Term<'a>>) -> Term<'a> {
        while vectors.len() > 1 {
            let double = 2 * self.lanes(vectors[0]).unwrap_or(1);
            vectors = vectors
                .chunks(2)
                .map(|pair| self.shuffle(pair[0], pair[pair.len() - 1], 0..double))
                .collect();
        }
        vectors[0]
    }

    /// The bytes of a vector as a vector of another type.
    pub fn reinterpret(&self, vector: Term<'_>, ty: Scalar) -> Term<'_> {
        let lanes = self.lanes(vector).map(|lanes| lanes * vector.ty().bytes() / ty.bytes());
        self.term(
            ty,
            self.builder.build_bit_cast(self.value(vector), self.ty(ty, lanes), "").built(),
        )
    }

    /// `floats`, of whose origin LLVM then knows nothing, so that it cannot undo a choice.
    pub fn hidden(&self, floats: Term<'_>) -> Term<'_> {
        let value = self.value(floats);
        self.term(
            floats.ty(),
            self.intrinsic("llvm.arithmetic.fence", &[value.get_type()], &[value]),
        )
    }

    /// Whether any lane of `mask` is true.
    pub fn any<'a>(&'a self, mask: Term<'a>) -> Term<'a> {
        let value = self.value(mask);
        if self.flavor == Flavor::Gpu || !value.is_vector_value() {
            return self.scalars(mask).into_iter().reduce(|a, b| a | b).unwrap_or(mask);
        }
        self.term(
            Scalar::Bool,
            self.intrinsic("llvm.vector.reduce.or", &[value.get_type()], &[value]),
        )
    }

    pub fn intrinsic(
        &self,
        name: &str,
        types: &[BasicTypeEnum<'c>],
        arguments: &[BasicValueEnum<'c>],
    ) -> BasicValueEnum<'c> {
        self.call(name, types, arguments).try_as_basic_value().unwrap_basic()
    }

    /// An intrinsic that may have no result.
    pub fn call(
        &self,
        name: &str,
        types: &[BasicTypeEnum<'c>],
        arguments: &[BasicValueEnum<'c>],
    ) -> CallSiteValue<'c> {
        let function = Intrinsic::find(name)
            .and_then(|intrinsic| intrinsic.get_declaration(&self.module, types));
        let arguments: Vec<_> = arguments.iter().map(|&argument| argument.into()).collect();
        self.builder.build_call(function.expect("LLVM has this intrinsic"), &arguments, "").built()
    }

    /// The pointer to image memory whose address is `address`.
    pub fn pointer(&self, address: Term<'_>) -> PointerValue<'c> {
        self.builder
            .build_int_to_ptr(
                self.value(address).into_int_value(),
                self.context.ptr_type(self.space),
                "",
            )
            .built()
    }

    /// The address of `pointer`, as an `i64`.
    pub fn address(&self, pointer: PointerValue<'c>) -> Term<'_> {
        let address = self.builder.build_ptr_to_int(pointer, self.context.i64_type(), "");
        self.term(Scalar::I64, address.built())
    }

    /// `base` moved by a signed scalar number of bytes.
    pub fn offset(&self, base: PointerValue<'c>, bytes: Term<'_>) -> PointerValue<'c> {
        // SAFETY: this builds an instruction, with an index that suits its type.
        unsafe {
            self.builder
                .build_gep(self.context.i8_type(), base, &[self.value(bytes).into_int_value()], "")
                .built()
        }
    }

    pub fn load(
        &self,
        pointer: PointerValue<'c>,
        ty: Scalar,
        lanes: Option<usize>,
        alignment: usize,
    ) -> Term<'_> {
        let loaded = self.builder.build_load(self.ty(ty, lanes), pointer, "").built();
        loaded.as_instruction_value().map(|load| load.set_alignment(alignment as u32));
        self.term(ty, loaded)
    }

    /// A load that, if `fixed`, may go through a GPU's read-only cache.
    pub fn load_fixed(
        &self,
        pointer: PointerValue<'c>,
        ty: Scalar,
        lanes: Option<usize>,
        alignment: usize,
        fixed: bool,
    ) -> Term<'_> {
        let loaded = self.load(pointer, ty, lanes, alignment);
        let is_global =
            self.flavor == Flavor::Gpu && pointer.get_type().get_address_space() == self.space;
        if let Some(load) = self.value(loaded).as_instruction_value().filter(|_| fixed && is_global)
        {
            _ = load.set_metadata(
                self.context.metadata_node(&[]),
                self.context.get_kind_id("invariant.load"),
            );
        }
        loaded
    }

    pub fn store(&self, pointer: PointerValue<'c>, value: Term<'_>, alignment: usize) {
        _ = self
            .builder
            .build_store(pointer, self.value(value))
            .built()
            .set_alignment(alignment as u32);
    }

    /// Stack space for `count` values of `ty`, to be used at once: later fetches take it over.
    pub fn stack(&self, ty: Scalar, count: usize) -> PointerValue<'c> {
        // A few of each size let neighbouring fetches overlap.
        const TAKING_TURNS: usize = 16;
        let mut spaces = self.spaces.borrow_mut();
        let alike = spaces.entry((ty, count)).or_default();
        if alike.len() < TAKING_TURNS {
            alike.push_back(self.new_space(ty, count));
        } else {
            alike.rotate_left(1);
        }
        alike[alike.len() - 1]
    }

    fn new_space(&self, ty: Scalar, count: usize) -> PointerValue<'c> {
        let builder = self.context.create_builder();
        let entry = self
            .current()
            .get_parent()
            .and_then(|function| function.get_first_basic_block())
            .expect("a function is being built");
        match entry.get_first_instruction() {
            Some(first) => builder.position_before(&first),
            None => builder.position_at_end(entry),
        }
        let space = builder.build_alloca(self.ty(ty, None).array_type(count as u32), "").built();
        if self.flavor != Flavor::Gpu {
            // A load must wait for a store that crosses a cache line.
            space.as_instruction().map(|space| space.set_alignment(self.register_bytes as u32));
        }
        space
    }
}

pub fn shaped(ty: BasicTypeEnum<'_>, lanes: Option<usize>) -> BasicTypeEnum<'_> {
    match (ty, lanes) {
        (BasicTypeEnum::IntType(ty), Some(lanes)) => ty.vec_type(lanes as u32).into(),
        (BasicTypeEnum::FloatType(ty), Some(lanes)) => ty.vec_type(lanes as u32).into(),
        _ => ty,
    }
}
