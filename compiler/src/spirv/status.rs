//! How an invocation reports its failure to the host.
//!
//! The status is one word, which gets the failure's code. On a target that
//! [explains failures](crate::Options::explains_failures), the first invocation to set it goes on to store its position
//! in the dispatch, and then the words of the failure's values.

use rspirv::spirv::{Op as Core, Scope, Word};
use serde::{Deserialize, Serialize};
use vulp_ir::{Caption, Formatters, Op, Origin, STATUS_WORDS, Type, describe, failed_at};

use super::emitter::Emitter;
use super::module::ids;

/// One way in which a kernel can fail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    /// The start of its message, which names the kernel and the location in the source.
    pub prefix: String,
    /// The assertion's own message.
    pub cause: String,
    /// Each value that it reports, and where the host finds it.
    pub values: Vec<(Caption, Origin)>,
    /// Which of the kernel's formatters makes its message, if one does.
    pub formatter: Option<u32>,
}

impl Fault {
    /// The message, without what only a launch can tell.
    pub fn summary(&self) -> String {
        format!("{}: {}", self.prefix, self.cause)
    }

    /// The message for the `status` that this `invocation` of `grid` has written, on buffers of these `lengths`.
    pub fn describe(
        &self,
        status: &[u32; STATUS_WORDS],
        invocation: u64,
        grid: [u64; 3],
        lengths: &[u64],
        formatters: &Formatters,
    ) -> String {
        let bits = Vec::from_iter(self.values.iter().map(|&(_, origin)| match origin {
            Origin::Constant(bits) => bits,
            Origin::Length(buffer) => lengths[buffer as usize],
            Origin::Word(index) => status[index].into(),
            Origin::Pair(index) => u64::from(status[index]) | u64::from(status[index + 1]) << 32,
        }));
        if let Some(message) = formatters.message(self.formatter, &bits) {
            return describe(&self.prefix, invocation, grid, &[], &message);
        }
        let values = Vec::from_iter(self.values.iter().zip(bits).map(|((caption, _), bits)| caption.with(bits)));
        describe(&self.prefix, invocation, grid, &values, &self.cause)
    }
}

impl Emitter<'_> {
    /// Adds a `vulp.failure_code` to the kernel's faults, and gives its number.
    pub(super) fn failure_code(&mut self, op: &Op) -> Word {
        self.faults.push(Fault {
            prefix: failed_at(&self.kernel.name, &op.span),
            cause: op.attr.cause().map(|cause| cause.to_string()).unwrap_or_default(),
            values: op.attr.captions().iter().cloned().zip(Origin::of(self.kernel, &op.operands)).collect(),
            formatter: op.attr.formatter(),
        });
        self.module.word(self.faults.len() as u32)
    }

    /// Emits a `vulp.fail`, which writes the status.
    pub(super) fn fail(&mut self, code: Word, words: &[Word]) {
        let pointer = self.status_word(0);
        if !self.target.options.explains_failures {
            self.relaxed_atomic(Core::AtomicUMax, Type::I32, pointer, Scope::Device, &[code]);
            return;
        }

        let zero = self.module.word(0);
        let earlier =
            self.relaxed_atomic(Core::AtomicCompareExchange, Type::I32, pointer, Scope::Device, &[code, zero]);
        let is_first = self.module.value(Core::IEqual, Type::I1, &[earlier, zero]);
        self.only_if(is_first, |this| {
            let position = this.index_in_dispatch();
            for (index, &word) in (1..).zip([position].iter().chain(words)) {
                let pointer = this.status_word(index);
                this.module.statement(Core::Store, ids(&[pointer, word]));
            }
        });
    }
}
