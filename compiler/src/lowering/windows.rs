//! Has each access to a buffer index its binding, as the kernel's [`Addressing`](vulp_ir::Addressing) says.
//!
//! A binding may start before its buffer does, so that offset is added. A large buffer may be cut into several bindings,
//! its *windows*. Choosing among bindings by a computed index would need a feature, so the access is copied into a branch for
//! each, and notes which window its element is in.

use std::ops::Range;

use vulp_ir::{
    Attr, Attribute, Builder, Copier, Function, IntPredicate, Op, OpKind, Result, Rewrite, Type, Value, Values, rewrite,
};

const WINDOW: &str = "vulp.window";

pub(crate) fn index_bindings(kernel: &Function) -> Result<Option<Function>> {
    let addressing = kernel.addressing;
    (addressing.has_offsets || (addressing.oversized != 0 && addressing.windows != 0))
        .then(|| rewrite(kernel, &mut Indexer))
        .transpose()
}

/// The window that holds the element which `op` reaches, if its buffer has windows.
pub(crate) fn window_of(op: &Op) -> Option<u32> {
    match op.notes.attributes.get(WINDOW) {
        Some(&Attribute::Number(_, window)) => Some(window as u32),
        _ => None,
    }
}

struct Indexer;

impl Rewrite for Indexer {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        // Where the memref is among the operands. The index comes next.
        let at = match op.kind {
            OpKind::Load => 0,
            OpKind::Store | OpKind::AtomicRmw | OpKind::CompareExchange => 1,
            _ => return copier.keep(self, b, op, operands),
        };
        let addressing = b.addressing;
        let buffer = operands[at];
        let Some(number) = b.buffer_number(buffer).filter(|&number| !addressing.is_addressed(number as usize)) else {
            return copier.keep(self, b, op, operands);
        };
        let size_bits = b.ty(buffer).stored().bytes().ilog2();
        let mut operands = Values::from_slice(operands);
        let mut position = b.convert(OpKind::IndexCastUI, operands[at + 1], Type::I32);
        if addressing.has_offsets {
            let bytes = b.single(OpKind::BindingOffset, &[buffer], Attr::None, Type::I32);
            let elements = b.with_constant(OpKind::ShrUI, bytes, size_bits.into());
            position = b.apply(OpKind::AddI, &[position, elements]);
            operands[at + 1] = b.convert(OpKind::IndexCastUI, position, Type::Index);
        }
        if !addressing.is_oversized(number as usize) {
            return copier.keep(self, b, op, &operands);
        }
        let window = b.with_constant(OpKind::ShrUI, position, (addressing.window_bits - size_bits).into());
        choose(b, window, 0..addressing.windows, &|b, window| {
            let results = copier.with_regions(b, op, &operands, Vec::new());
            let mut notes = op.notes.clone();
            notes.attributes.set(WINDOW, Attribute::Number(Type::I32, window.into()));
            b.annotate(notes);
            results
        })
    }
}

/// Appends a balanced tree of branches that runs `access` for the one of `windows` that `window` is.
fn choose(
    b: &mut Builder,
    window: Value,
    windows: Range<u32>,
    access: &impl Fn(&mut Builder, u32) -> Values,
) -> Result<Values> {
    if windows.len() == 1 {
        return Ok(access(b, windows.start));
    }
    let middle = windows.start.midpoint(windows.end);
    let is_low = b.cmpi_constant(IntPredicate::Ult, window, middle.into());
    let low = b.region(&[], |b, _| choose(b, window, windows.start..middle, access))?;
    let high = b.region(&[], |b, _| choose(b, window, middle..windows.end, access))?;
    Ok(b.branch(is_low, low, high))
}
