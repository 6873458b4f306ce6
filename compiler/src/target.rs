//! What the compiler is told about a device and a launch.

use vulp_ir::{Element, Type};

use crate::{GridShape, InjectedFaults};

/// What a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub features: Features,
    pub limits: Limits,
    pub quirks: Quirks,
    pub tuning: Tuning,
    pub options: Options,
}

/// What a device can do. A property that has a field for f32 and one for f64 can differ between the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Features {
    pub float64: bool,
    pub int64: bool,
    /// Loads and stores of 8 and 16 bits in buffers.
    pub storage_8bit: bool,
    pub storage_16bit: bool,
    /// Integers of 8 and 16 bits. vulp does not compute with them, but some loads and stores need them.
    pub int8: bool,
    pub int16: bool,
    /// f16 arithmetic that can be asked to round to nearest and to keep special values. It comes with `int16`.
    pub float16: bool,
    /// Whether f64 must be given each mode that f16 is.
    pub ties_f64_to_f16: bool,
    pub buffer_atomics: Atomics,
    /// Those in a workgroup's memory.
    pub shared_atomics: Atomics,
    /// Arithmetic, ballots and shuffles in a subgroup.
    pub subgroups: bool,
    /// Whether `SubgroupSize` may be more than the lanes that run.
    pub overstates_subgroup_size: bool,
    /// Whether a module may ask for `SignedZeroInfNanPreserve`.
    pub preserves_specials_f16: bool,
    pub preserves_specials_f32: bool,
    pub preserves_specials_f64: bool,
    /// Whether a module may ask for `RoundingModeRTE`.
    pub rounds_to_nearest_f16: bool,
    pub rounds_to_nearest_f32: bool,
    pub rounds_to_nearest_f64: bool,
    /// Whether a module may ask for `DenormPreserve`.
    pub preserves_subnormals_f16: bool,
    pub preserves_subnormals_f32: bool,
    pub preserves_subnormals_f64: bool,
    /// Whether it has built-in functions of its own, as a driver does and the interpreter does not.
    pub has_builtins: bool,
}

/// Which atomics one kind of memory has, besides those on 32-bit integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atomics {
    pub int64: bool,
    pub add_f32: bool,
    pub add_f64: bool,
}

impl Atomics {
    pub const NONE: Self = Self { int64: false, add_f32: false, add_f64: false };
}

/// How much a device allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    pub max_push_constant_bytes: u32,
    /// The most invocations in a workgroup, for a kernel that states its own size.
    pub max_group_size: u32,
    /// The most bytes of workgroup memory.
    pub max_shared_bytes: u32,
}

/// What a device's driver gets wrong. Each switches a repair on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Quirks {
    /// The driver's `Fma` rounds twice.
    pub soft_fma_f32: bool,
    pub soft_fma_f64: bool,
    /// The driver's f16 sums, products or conversions are not correctly rounded, or lose subnormals.
    pub soft_float16: bool,
    /// The driver's f64 `Trunc` or `RoundEven` is wrong.
    pub soft_rounding: bool,
    /// The driver's square root or division is not correctly rounded.
    pub wide_sqrt_f32: bool,
    pub wide_sqrt_f64: bool,
    pub wide_division_f32: bool,
    pub wide_division_f64: bool,
    /// Its f64 one is little better than an f32's. The same repair serves, since that starts from an f32's.
    pub rough_sqrt_f64: bool,
    pub rough_division_f64: bool,
    /// The operands that it gets wrong.
    pub operands_f32: OperandQuirks,
    pub operands_f64: OperandQuirks,
    /// Its conversions between f32 and f64 are wrong for zeros, infinities or NaN.
    pub special_conversions: bool,
    /// They lose subnormals, though its arithmetic keeps them.
    pub subnormal_conversions: bool,
    /// It drops a conversion to f32 and back, in spite of `NoContraction`.
    pub hide_conversions: bool,
    /// A subgroup's own f32 sum or product loses an infinity or a NaN.
    pub soft_subgroup_sums: bool,
    /// A subgroup's lanes stay apart after a branch or a loop.
    pub single_lanes: bool,
    /// Keep negative numbers from `Sqrt`. This is off only to probe a driver.
    pub guards_roots: bool,
    /// Compute a signed remainder from its quotient, and not with `OpSRem`. This too is off only to probe.
    pub soft_remainder: bool,
    /// Give each rounded float its operand's sign, which a driver may lose from a zero. This too is off only to probe.
    pub copies_signs: bool,
    /// The driver takes subnormals for zero.
    pub flushes_f32: bool,
    pub flushes_f64: bool,
    /// The driver may fold arithmetic on a literal zero wrongly.
    pub hide_zeros: bool,
    /// The same, on a zero that it works out itself.
    pub hide_sources: bool,
    /// The driver may round a `u32` to the wrong f32.
    pub convert_in_halves: bool,
    /// The driver compares a sign-extended `i32` wrongly with a constant.
    pub unsigned_extension: bool,
    /// The driver ends long loops early, and says nothing.
    pub check_loops: bool,
    /// The driver goes on computing a loop's condition for the lanes that have left.
    pub carry_loop_exits: bool,
    /// The driver's compiler may hang on a loop with many branches in a row, so no probe can look for this.
    pub bypass_branch_runs: bool,
}

/// The kinds of operand for which a driver gets an op wrong, in one float type. Each repair leaves the other kinds to
/// the device. *Special* operands are zeros, infinities and NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OperandQuirks {
    /// A product of −0 is +0.
    pub product_signs: bool,
    /// Sums, differences and products.
    pub special_sums: bool,
    pub special_quotients: bool,
    pub special_roots: bool,
    pub special_fmas: bool,
    pub special_roundings: bool,
    /// Negations and absolute values.
    pub special_signs: bool,
    pub special_comparisons: bool,
    /// These three are wrong although sums and products keep subnormals, or in a way that flushing does not explain.
    pub subnormal_quotients: bool,
    pub subnormal_roots: bool,
    pub subnormal_roundings: bool,
    /// `Floor`, or in f32 any rounding, is wrong for ordinary numbers.
    pub soft_floor: bool,
}

impl OperandQuirks {
    pub const NONE: Self = Self {
        product_signs: false,
        special_sums: false,
        special_quotients: false,
        special_roots: false,
        special_fmas: false,
        special_roundings: false,
        special_signs: false,
        special_comparisons: false,
        subnormal_quotients: false,
        subnormal_roots: false,
        subnormal_roundings: false,
        soft_floor: false,
    };
}

/// What runs fastest on a device. None of it changes a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tuning {
    /// Whether the driver runs on the CPU.
    pub is_cpu: bool,
    /// Whether f64 is so much slower than f32 that pairs of f32 are worth trying first.
    pub slow_float64: bool,
    /// The size of a workgroup, for a kernel that states none.
    pub group_size: u32,
    /// A workgroup whose shape is narrower than this is given to the driver as one row.
    pub min_group_width: u32,
    /// A kernel's tables go in a uniform buffer if they fit in this many bytes.
    pub uniform_table_bytes: u32,
    /// Whether a buffer may be declared as vectors too, to load and store neighbouring elements at once.
    pub vector_access: bool,
    /// The most elements that one invocation of an elementwise kernel takes on.
    pub max_coarsening: u32,
    /// The most ops that a coarsened kernel may have.
    pub coarse_ops: u32,
    /// An array that stays in an invocation's own memory is padded to this size.
    pub min_array_bytes: u32,
    /// From this many ops on, the copies of a function are rolled into loops.
    pub large_ops: u32,
    /// From this many words on, the copies that are left in a module become calls.
    pub large_words: u32,
}

/// Code of this size takes a driver seconds, and is past what a cache of instructions holds. Below it, lavapipe runs the
/// copies faster than a loop.
const LARGE_OPS: u32 = 16_384;

/// 64 KiB.
const LARGE_WORDS: u32 = 16_384;

/// What the user or the output asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// Whether to emulate f64 and 64-bit integers where the device lacks them. Otherwise that is an error.
    pub emulates: bool,
    /// How much of an f64 a kernel's own code computes with.
    pub precision: Precision,
    /// Whether a failure stores its invocation and its values too, and not only its code.
    pub explains_failures: bool,
    /// Leave f32 functions to the driver's built-ins, where it has one.
    pub device_math: bool,
    /// Keep subnormals in all arithmetic, and ignore fast-math flags. Set it with [`Target::strictly`].
    pub strict: bool,
    /// The faults to imitate, which only tests ask for.
    pub injected_faults: InjectedFaults,
}

/// What a kernel's f64 values are computed as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Full,
    /// The sum of two f32s.
    DoubleFloat,
    /// One f32.
    Single,
}

impl Features {
    /// The atomics in the memory of a `memref`.
    pub fn atomics_in(&self, memref: Type) -> Atomics {
        if memref.is_shared() { self.shared_atomics } else { self.buffer_atomics }
    }

    /// Gives both kinds of memory these atomics.
    pub fn set_atomics(&mut self, atomics: Atomics) {
        self.buffer_atomics = atomics;
        self.shared_atomics = atomics;
    }

    /// Whether a buffer's `element`s can be loaded and stored one by one.
    pub fn has_storage(&self, element: Element) -> bool {
        match element {
            Element::I8 => self.storage_8bit,
            Element::I16 => self.storage_16bit,
            _ => true,
        }
    }

    /// Whether it has `element` as a type like any other, which it must in a workgroup's memory.
    pub fn has_type(&self, element: Element) -> bool {
        match element {
            Element::I8 => self.int8,
            Element::I16 => self.int16,
            _ => true,
        }
    }

    /// Adds loads and stores of 8 and 16 bits, in buffers and in a workgroup's memory.
    pub fn add_short_storage(&mut self) {
        self.storage_8bit = true;
        self.storage_16bit = true;
        self.int8 = true;
        self.int16 = true;
    }
}

impl Tuning {
    /// What suits most GPUs.
    pub fn for_gpu(group_size: u32) -> Self {
        Self {
            is_cpu: false,
            // Most GPUs run f64 at 1/32 or 1/64 of their f32 rate. A device that is at hand is timed.
            slow_float64: true,
            group_size,
            min_group_width: 1,
            // A GPU serialises scattered loads from a uniform buffer.
            uniform_table_bytes: 0,
            vector_access: true,
            // A GPU gains from coarsening only up to one vector in each invocation, and only in a memory-bound kernel.
            max_coarsening: 4,
            coarse_ops: 128,
            // RADV turns each access to an array of up to 256 bytes into a search among its elements.
            min_array_bytes: 260,
            large_ops: LARGE_OPS,
            large_words: LARGE_WORDS,
        }
    }

    /// What suits a driver that runs on the CPU, whose uniform buffers may have `uniform_bytes`. lavapipe gathers
    /// faster from one of those, and pays to start each invocation.
    pub fn for_cpu(group_size: u32, uniform_bytes: u32) -> Self {
        Self {
            is_cpu: true,
            slow_float64: false,
            group_size,
            // Mesa 22 fills a vector's lanes from one row only.
            min_group_width: 8,
            uniform_table_bytes: uniform_bytes,
            vector_access: true,
            max_coarsening: 8,
            coarse_ops: 1024,
            min_array_bytes: 0,
            large_ops: LARGE_OPS,
            large_words: LARGE_WORDS,
        }
    }
}

impl Target {
    /// A device with every feature that vulp cannot do without, a desktop GPU's limits and no faults.
    pub const FAULTLESS: Self = Self {
        features: Features {
            float64: true,
            int64: true,
            storage_8bit: false,
            storage_16bit: false,
            int8: false,
            int16: false,
            float16: false,
            ties_f64_to_f16: false,
            buffer_atomics: Atomics { int64: true, ..Atomics::NONE },
            shared_atomics: Atomics { int64: true, ..Atomics::NONE },
            subgroups: true,
            overstates_subgroup_size: false,
            preserves_specials_f16: false,
            preserves_specials_f32: true,
            preserves_specials_f64: true,
            rounds_to_nearest_f16: false,
            rounds_to_nearest_f32: true,
            rounds_to_nearest_f64: true,
            preserves_subnormals_f16: false,
            preserves_subnormals_f32: false,
            preserves_subnormals_f64: false,
            has_builtins: true,
        },
        limits: Limits { max_push_constant_bytes: 128, max_group_size: 1024, max_shared_bytes: 48 << 10 },
        quirks: Quirks {
            soft_fma_f32: false,
            soft_fma_f64: false,
            soft_float16: false,
            soft_rounding: false,
            wide_sqrt_f32: false,
            wide_sqrt_f64: false,
            wide_division_f32: false,
            wide_division_f64: false,
            rough_sqrt_f64: false,
            rough_division_f64: false,
            operands_f32: OperandQuirks::NONE,
            operands_f64: OperandQuirks::NONE,
            special_conversions: false,
            subnormal_conversions: false,
            hide_conversions: false,
            soft_subgroup_sums: false,
            single_lanes: false,
            guards_roots: true,
            soft_remainder: true,
            copies_signs: true,
            flushes_f32: false,
            flushes_f64: false,
            hide_zeros: false,
            hide_sources: false,
            convert_in_halves: false,
            unsigned_extension: false,
            check_loops: false,
            carry_loop_exits: false,
            bypass_branch_runs: false,
        },
        tuning: Tuning {
            is_cpu: false,
            slow_float64: false,
            group_size: 128,
            min_group_width: 1,
            uniform_table_bytes: 0,
            vector_access: false,
            max_coarsening: 1,
            coarse_ops: 0,
            min_array_bytes: 0,
            large_ops: LARGE_OPS,
            large_words: LARGE_WORDS,
        },
        options: Options {
            emulates: false,
            precision: Precision::Full,
            explains_failures: false,
            device_math: false,
            strict: false,
            injected_faults: InjectedFaults::NONE,
        },
    };

    /// The interpreter, which has no faults and no built-in functions.
    pub const INTERPRETER: Self =
        Self { features: Features { has_builtins: false, ..Self::FAULTLESS.features }, ..Self::FAULTLESS };

    /// The same target, but for what `change` sets.
    #[must_use]
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Whether it is the interpreter, which alone has no built-in functions.
    pub fn is_interpreter(&self) -> bool {
        !self.features.has_builtins
    }

    /// Whether `fma` on a `ty` must come from the library.
    pub fn soft_fma(&self, ty: Type) -> bool {
        if ty == Type::F64 { self.quirks.soft_fma_f64 || !self.features.float64 } else { self.quirks.soft_fma_f32 }
    }

    /// Whether the device's own instruction adds a float `ty` to an element of a `memref`, atomically.
    pub fn adds_atomically(&self, ty: Type, memref: Type) -> bool {
        let atomics = self.features.atomics_in(memref);
        let has_instruction = match ty {
            Type::F32 => atomics.add_f32,
            Type::F64 => atomics.add_f64 && self.features.float64,
            _ => false,
        };
        // The instruction may flush subnormals. Its guard needs a view of the element as a word.
        let is_guarded = ty == Type::F32 && !memref.is_shared();
        has_instruction && !self.options.strict && (is_guarded || !self.flushes(ty))
    }

    /// The operands that the driver gets wrong in a `ty`. `None` unless that is f32, or an f64 that it computes itself.
    pub fn operand_quirks(&self, ty: Type) -> Option<OperandQuirks> {
        match ty {
            Type::F32 => Some(self.quirks.operands_f32),
            Type::F64 if self.features.float64 => Some(self.quirks.operands_f64),
            _ => None,
        }
    }

    /// Whether the device's own f16 sums, products and conversions are used.
    pub fn computes_float16(&self) -> bool {
        self.features.float16 && !self.quirks.soft_float16
    }

    /// The same device, with subnormals kept in software where it flushes them, and with fast-math flags ignored.
    pub fn strictly(mut self) -> Self {
        self.options.strict = true;
        self.options.emulates = true;
        self.features.float64 &= !self.quirks.flushes_f64;
        self
    }

    /// Whether f32 arithmetic is done in f64, to keep its subnormals.
    pub fn soft_f32(&self) -> bool {
        self.options.strict && self.quirks.flushes_f32
    }

    /// Whether arithmetic on a `ty` takes subnormals for zero. Emulated f64 does not.
    pub fn flushes(&self, ty: Type) -> bool {
        if ty == Type::F64 { self.quirks.flushes_f64 && self.features.float64 } else { self.quirks.flushes_f32 }
    }

    /// Whether a kernel can have f64 and 64-bit integers, in hardware or emulated.
    pub fn takes_64_bits(&self) -> bool {
        self.options.emulates || (self.features.float64 && self.features.int64)
    }
}

/// What a launch's size proves. A kernel is compiled once for each shape that it is launched with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LaunchShape {
    /// Invocation ids may not fit 31 bits.
    pub wide: bool,
    /// Each invocation does the work of as many as [`coarsening`](crate::spirv::CompiledKernel::coarsening) says.
    pub coarse: bool,
    pub grid: GridShape,
}

impl LaunchShape {
    /// The largest launch that is not `wide`. Half the range of a `u32` leaves room for `2 * id + 1`.
    pub const NARROW_INVOCATIONS: u64 = 1 << 31;

    /// The shape of a launch of this size, over such a grid. It is not `coarse`.
    #[inline]
    pub fn new(invocations: u64, grid: GridShape) -> Self {
        Self { wide: invocations > Self::NARROW_INVOCATIONS, coarse: false, grid }
    }
}
