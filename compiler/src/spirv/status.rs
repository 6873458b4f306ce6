//! How an invocation keeps track of its first failure, and reports it.
//!
//! The status is one word, which gets the failure's code. On a target that
//! [explains failures](crate::Target::explains_failures), the first invocation to set it goes on to store its position
//! in the dispatch, and then the words of the failure's values.

use rspirv::spirv::{Op as Core, Scope, Word};
use serde::{Deserialize, Serialize};
use vulp_ir::{Attr, Caption, MAX_REPORTED, Op, OpKind, Result, Type, Value, describe, failed_at};

use super::emitter::Emitter;
use super::module::ids;

/// The code and the position.
const HEADER_WORDS: usize = 2;
pub const STATUS_WORDS: usize = HEADER_WORDS + 2 * MAX_REPORTED;

/// One way in which a kernel can fail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub start: String,
    pub cause: String,
    pub values: Vec<(Caption, Origin)>,
}

/// Where the host finds a value. What it knows already costs the kernel nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    Constant(u64),
    /// Of this buffer parameter.
    Length(u32),
    /// This word of the status.
    Word(usize),
    /// This word and the next, which is the high one.
    Pair(usize),
}

impl Fault {
    /// The message, without what only a launch can tell.
    pub fn summary(&self) -> String {
        format!("{}: {}", self.start, self.cause)
    }

    /// The message for the `status` of a dispatch that started at invocation `first` of `grid`, on buffers of these
    /// `lengths`.
    pub fn describe(&self, status: &[u32; STATUS_WORDS], first: u64, grid: [u64; 3], lengths: &[u64]) -> String {
        let value = |(caption, origin): &(Caption, Origin)| {
            caption.with(match *origin {
                Origin::Constant(bits) => bits,
                Origin::Length(buffer) => lengths[buffer as usize],
                Origin::Word(place) => status[place].into(),
                Origin::Pair(place) => u64::from(status[place]) | u64::from(status[place + 1]) << 32,
            })
        };
        let values: Vec<_> = self.values.iter().map(value).collect();
        describe(&self.start, first + u64::from(status[1]), grid, &values, &self.cause)
    }
}

impl Emitter<'_> {
    fn zeroed_word(&mut self) -> Word {
        let (word, zero) = (self.module.ty(Type::I32), self.module.word(0));
        self.module.local(word, Some(zero))
    }

    /// From here on the invocation may have failed.
    pub(super) fn status_variable(&mut self) -> Word {
        let variable = self.status.unwrap_or_else(|| self.zeroed_word());
        *self.status.insert(variable)
    }

    /// The status, and whether it is still clear.
    fn load_status(&mut self, variable: Word) -> (Word, Word) {
        let (code, zero) = (self.module.value(Core::Load, Type::I32, &[variable]), self.module.word(0));
        (code, self.module.value(Core::IEqual, Type::I1, &[code, zero]))
    }

    /// Whether the invocation has not failed, or `None` if it cannot have.
    pub(super) fn still_sound(&mut self) -> Option<Word> {
        self.status.map(|variable| self.load_status(variable).1)
    }

    /// Sets a flag, and does not branch: that keeps a check cheap and leaves control flow as it was.
    pub(super) fn assert(&mut self, op: &Op, holds: Word, cause: &str) {
        let (variable, this) = (self.status_variable(), self.module.word(self.faults.len() as u32 + 1));
        let (code, clear) = self.load_status(variable);
        let first = self.module.value(Core::Select, Type::I32, &[clear, this, code]);
        let code = self.module.value(Core::Select, Type::I32, &[holds, code, first]);
        self.module.statement(Core::Store, ids(&[variable, code]));

        let (mut values, mut words) = (Vec::new(), Vec::new());
        if let (Attr::Report(report), true) = (&op.attr, self.target.options.explains_failures) {
            for (caption, &value) in report.captions.iter().zip(&op.operands[1..]) {
                values.push((caption.clone(), self.origin(value, &mut words)));
            }
        }
        // Every check overwrites these until one fails.
        for (place, word) in words.into_iter().enumerate() {
            if place == self.evidence.len() {
                let variable = self.zeroed_word();
                self.evidence.push(variable);
            }
            let earlier = self.module.value(Core::Load, Type::I32, &[self.evidence[place]]);
            let kept = self.module.value(Core::Select, Type::I32, &[clear, word, earlier]);
            self.module.statement(Core::Store, ids(&[self.evidence[place], kept]));
        }
        self.faults.push(Fault { start: failed_at(&self.kernel.name, &op.span), cause: cause.to_owned(), values });
    }

    /// Adds to `words` whatever the kernel must store of `value`.
    fn origin(&mut self, value: Value, words: &mut Vec<Word>) -> Origin {
        let kernel = self.kernel;
        let memref =
            kernel.operands_of(value, OpKind::IndexCastUI).and_then(|cast| kernel.operands_of(cast[0], OpKind::Dim));
        if let Some(buffer) = memref.and_then(|operands| self.placement.buffer_number(operands[0])) {
            return Origin::Length(buffer);
        }
        if let Some(bits) = kernel.constant_bits(value) {
            return Origin::Constant(bits);
        }
        let (place, id) = (HEADER_WORDS + words.len(), self.get(&[value])[0]);
        if kernel.ty(value) != Type::I64 {
            words.push(id);
            return Origin::Word(place);
        }
        words.extend([OpKind::LowWord, OpKind::HighWord].map(|half| self.module.on_words(half, &[id])));
        Origin::Pair(place)
    }

    pub(super) fn report_failure(&mut self) -> Result<()> {
        let Some(variable) = self.status else { return Ok(()) };
        let (code, clear) = self.load_status(variable);
        let failed = self.module.value(Core::LogicalNot, Type::I1, &[clear]);
        self.only_if(failed, |this| {
            let pointer = this.status_word(0);
            if !this.target.options.explains_failures {
                this.relaxed_atomic(Core::AtomicUMax, Type::I32, pointer, Scope::Device, &[code]);
                return Ok(());
            }
            let zero = this.module.word(0);
            let earlier =
                this.relaxed_atomic(Core::AtomicCompareExchange, Type::I32, pointer, Scope::Device, &[code, zero]);
            let is_first = this.module.value(Core::IEqual, Type::I1, &[earlier, zero]);
            this.only_if(is_first, Self::store_evidence)
        })
    }

    fn store_evidence(&mut self) -> Result<()> {
        let mut words = vec![self.position];
        words.extend(self.evidence.iter().map(|&variable| self.module.value(Core::Load, Type::I32, &[variable])));
        for (place, word) in (1..).zip(words) {
            let pointer = self.status_word(place);
            self.module.statement(Core::Store, ids(&[pointer, word]));
        }
        Ok(())
    }
}
