//! Turns the ops of a lowered kernel back into plain ones, so that its text is checked and launched like any other.

use vulp_ir::{Builder, IntPredicate, Op, OpKind, Result, Type, Value};

use super::flatten::Flattener;

impl Flattener<'_> {
    /// Replaces an op that only lowering makes. A binding's offset becomes 0.
    pub(super) fn raise(&mut self, b: &mut Builder, op: &Op) -> Result<()> {
        let bits = match op.kind {
            OpKind::BindingOffset => 0,
            OpKind::FailureCode => code_of(op),
            OpKind::Fail => return self.raise_failure(b, op),
            _ => return self.raise_vector(b, op),
        };
        let constant = b.constant(Type::I32, bits);
        self.set(b, op.results[0], [constant].into())
    }

    /// `vulp.fail` becomes an assertion for each failure that its code may stand for.
    fn raise_failure(&self, b: &mut Builder, op: &Op) -> Result<()> {
        let code = self.scalar(op.operands[0]);
        for site in self.source.all_ops().filter(|site| site.kind == OpKind::FailureCode) {
            b.span = site.span.clone();
            let is_another = b.cmpi_constant(IntPredicate::Ne, code, code_of(site));
            b.assert(is_another, site.attr.cause().map_or("", |cause| cause));
        }
        b.span = op.span.clone();

        // It must fail even if its code stands for no failure.
        let never = b.constant(Type::I1, 0);
        b.assert(never, "the code of the failure is unknown");
        b.check_size_with(0)
    }

    /// A load or store of a vector becomes one for each element. While each is copied, the op's index operand stands
    /// for that element's index.
    fn raise_vector(&mut self, b: &mut Builder, op: &Op) -> Result<()> {
        let is_load = op.kind == OpKind::LoadVector;
        let lanes: &[Value] = if is_load { &op.results } else { &op.operands[2..] };
        let index = op.operands[1];
        let index_lanes = self.get(index);
        // The access is aligned to its size.
        let first = b.with_constant(OpKind::AndI, index_lanes[0], !(lanes.len() as u64 - 1));

        for (offset, &lane) in (0..).zip(lanes) {
            let position = b.with_constant(OpKind::AddI, first, offset);
            self.set(b, index, [position].into())?;
            let mut scalar = Op { kind: OpKind::Load, operands: op.operands[..2].into(), ..op.clone() };
            if is_load {
                scalar.results = [lane][..].into();
            } else {
                scalar.kind = OpKind::Store;
                scalar.operands.insert(0, lane);
            }
            self.op(b, &scalar)?;
        }
        self.set(b, index, index_lanes)
    }
}

/// The code for a `vulp.failure_code`. Any number will do that is not 0 and no other op's.
fn code_of(site: &Op) -> u64 {
    site.results[0].index() as u64 + 1
}
