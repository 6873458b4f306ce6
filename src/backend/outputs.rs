//! Finds the buffers whose old contents a launch replaces, so that an earlier failure no longer marks them.
//!
//! It proves the common case, `y[global_id()] = …` with no load from `y`, and misses what it is not sure of. Only a
//! launch that does not fail need be judged rightly, since one that does marks the buffer anew.

use vulp_compiler::ir::{Attr, Function, IntPredicate, Op, OpKind, Region, Value};

/// Indices are short expressions, and a limit keeps the search short too.
const MAX_DEPTH: u32 = 10;

/// The buffers that a kernel only stores to, with each invocation setting its own element.
#[derive(Default)]
pub(crate) struct Outputs(Vec<Output>);

struct Output {
    /// Its place among the kernel's buffers, which is under 64.
    buffer: usize,
    /// How many scalars an element has.
    stride: u64,
}

impl Outputs {
    pub(super) fn of(kernel: &Function) -> Self {
        let buffers = kernel.body.arguments.iter().filter(|&&parameter| !kernel.ty(parameter).is_scalar());
        let output = |(buffer, &memref)| Some(Output { buffer, stride: stride_of_output(kernel, memref)? });
        Self(buffers.take(64).enumerate().filter_map(output).collect())
    }

    /// A bit for each buffer that so many invocations replace. `whole_len` gives a buffer's length in scalars, unless
    /// it is a slice of a longer one.
    pub(super) fn replaced(&self, invocations: u64, whole_len: impl Fn(usize) -> Option<u64>) -> u64 {
        let is_replaced = |&&Output { buffer, stride }: &&Output| {
            let fits = |len: u64| len <= invocations.saturating_mul(stride);
            // Most elements are scalars, and a division costs a warm launch time.
            whole_len(buffer).is_some_and(|len| fits(len) && (stride == 1 || len.is_multiple_of(stride)))
        };
        self.0.iter().filter(is_replaced).fold(0, |bits, output| bits | 1 << output.buffer)
    }
}

fn stride_of_output(kernel: &Function, memref: Value) -> Option<u64> {
    let mut stride = 0;
    for op in kernel.walk(&kernel.body) {
        let is_used = op.operands.contains(&memref) || op.regions.iter().any(|region| region.yields.contains(&memref));
        match op.kind {
            OpKind::Store if is_used => stride += 1,
            OpKind::Dim => {}
            _ if is_used => return None,
            _ => {}
        }
    }
    if stride == 0 {
        return None;
    }
    let mut offsets = Vec::new();
    Search { kernel, memref, stride }.collect_offsets(&kernel.body, &mut offsets);
    offsets.sort_unstable();
    offsets.into_iter().eq(0..stride).then_some(stride)
}

/// Looks at a kernel from the invocations that have an element in `memref`, if each has `stride` scalars.
struct Search<'a> {
    kernel: &'a Function,
    memref: Value,
    stride: u64,
}

/// `scale * global_id() + offset`.
#[derive(Clone, Copy, PartialEq)]
struct Affine {
    scale: u64,
    offset: u64,
}

const ID: Affine = Affine { scale: 1, offset: 0 };

impl Search<'_> {
    /// Where within its own element each of those invocations is sure to store, in a region that they all run.
    fn collect_offsets(&self, region: &Region, offsets: &mut Vec<u64>) {
        for op in self.kernel.ops_in(region) {
            match op.operands[..] {
                [_, memref, index] if op.kind == OpKind::Store && memref == self.memref => {
                    let own = self.affine(index, MAX_DEPTH).filter(|index| index.scale == self.stride);
                    offsets.extend(own.map(|index| index.offset));
                }
                [condition] if op.kind == OpKind::If => {
                    if let Some(holds) = self.truth(condition, MAX_DEPTH) {
                        self.collect_offsets(&op.regions[usize::from(!holds)], offsets);
                    }
                }
                _ => {}
            }
        }
    }

    /// The op behind a value, past the casts that keep any index.
    fn source(&self, mut value: Value) -> Option<&Op> {
        loop {
            let op = self.kernel.definition(value)?;
            let is_cast = matches!(op.kind, OpKind::TruncI | OpKind::ExtUI | OpKind::IndexCastUI);
            if !is_cast || self.kernel.ty(value).bits() < 32 {
                return Some(op);
            }
            value = op.operands[0];
        }
    }

    fn affine(&self, value: Value, depth: u32) -> Option<Affine> {
        let depth = depth.checked_sub(1)?;
        let op = self.source(value)?;
        let operand = |place: usize| self.affine(op.operands[place], depth);
        match (op.kind, &op.attr) {
            (OpKind::GlobalId, _) => Some(ID),
            (OpKind::Constant, &Attr::Bits(offset)) => Some(Affine { scale: 0, offset }),
            // A narrower sum or product may wrap.
            _ if self.kernel.ty(op.results[0]).bits() < 32 => None,
            (OpKind::AddI, _) => {
                let [left, right] = [operand(0)?, operand(1)?];
                let scale = left.scale.checked_add(right.scale)?;
                Some(Affine { scale, offset: left.offset.checked_add(right.offset)? })
            }
            (OpKind::MulI, _) => {
                let left = operand(0)?;
                let factor = operand(1).filter(|right| right.scale == 0)?.offset;
                Some(Affine { scale: left.scale.checked_mul(factor)?, offset: left.offset.checked_mul(factor)? })
            }
            (OpKind::Select, _) => operand(if self.truth(op.operands[0], depth)? { 1 } else { 2 }),
            _ => None,
        }
    }

    /// The value of a comparison of the id with the buffer's length.
    fn truth(&self, condition: Value, depth: u32) -> Option<bool> {
        let test = self.kernel.definition(condition)?;
        let holds = match test.attr {
            Attr::Int(IntPredicate::Ult) => true,
            Attr::Int(IntPredicate::Uge) => false,
            _ => return None,
        };
        (self.is_length(test.operands[1]) && self.affine(test.operands[0], depth) == Some(ID)).then_some(holds)
    }

    /// Whether it is the buffer's length, in scalars or in elements.
    fn is_length(&self, value: Value) -> bool {
        let is_dim = |op: &Op| op.kind == OpKind::Dim && op.operands[0] == self.memref;
        self.source(value).is_some_and(|op| match op.kind {
            OpKind::DivUI => {
                self.source(op.operands[0]).is_some_and(is_dim)
                    && self.kernel.constant_bits(op.operands[1]) == Some(self.stride)
            }
            _ => is_dim(op),
        })
    }
}
