//! `println!` in a kernel: the log that the kernel writes, and the text that the host makes of it.
//!
//! The log is a buffer of words. The first counts those in use. Each record after it is the number of its
//! format, from 1, and then the invocation's id and each scalar as two words, the low one first.

use std::panic::RefUnwindSafe;
use std::sync::Arc;

use vulp_ir::{Attr, Element, Flow, IntPredicate, OpKind, Type, Value};

use super::node::{Code, Node};
use super::tracer::{Tracer, at_caller};
use super::{Val, unit};
use crate::types::Data;

/// How many words of records a launch can log.
const CAPACITY: usize = 1 << 20;

/// Makes a text from the bits of its scalars.
pub(super) type Format = Arc<dyn Fn(&mut dyn FnMut() -> u64) -> String + Send + Sync + RefUnwindSafe>;

/// `format`, as a function of its argument's scalars.
pub(super) fn erase<T: Data>(format: fn(T) -> String) -> Format {
    Arc::new(move |mut bits| format(T::__unflatten(&mut bits)))
}

/// Where printed text goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Output,
    Error,
}

/// The formats of a kernel's `println!`s, in the order that they were traced.
#[derive(Clone, Default)]
pub struct Printer(Vec<(Stream, Format)>);

impl Printer {
    /// How many words the log must have, all zeros at first.
    pub const LOG_WORDS: usize = 1 + CAPACITY;

    /// The pieces of text in `log`, in the order of the invocations, and whether that is all that was printed.
    pub fn text(&self, log: &[u32]) -> (Vec<(Stream, String)>, bool) {
        let mut words = log[1..].iter().map(|&word| u64::from(word));
        let mut records = Vec::new();
        let format_of = |number| self.0.get((number as usize).checked_sub(1)?);
        while let Some((stream, format)) = words.next().and_then(format_of) {
            let mut scalar = || words.next().unwrap_or(0) | words.next().unwrap_or(0) << 32;
            let invocation = scalar();
            records.push((invocation, *stream, format(&mut scalar)));
        }
        records.sort_by_key(|record| record.0);

        // Standard error has no buffer, so neighbours are written together.
        let runs = records.chunk_by(|first, second| first.1 == second.1);
        let pieces = runs.map(|run| (run[0].1, run.iter().map(|record| record.2.as_str()).collect()));
        let is_complete = log[0] as usize <= CAPACITY;
        (pieces.collect(), is_complete)
    }
}

/// Logs `values`, which the host will give to `format`.
#[track_caller]
pub fn print<T: Data>(stream: Stream, values: Val<T>, format: fn(T) -> String) -> Val<()> {
    at_caller(|tracer| {
        tracer.printer.0.push((stream, erase(format)));
        let mut scalars = vec![tracer.flow.single(OpKind::GlobalId, &[], Attr::None, Type::I64)];
        let values = tracer.node(values.id());
        push_scalars(&mut tracer.flow, &values, &mut scalars);
        append(tracer, &scalars);
    });
    unit()
}

pub(super) fn push_scalars(flow: &mut Code, node: &Node, scalars: &mut Vec<Value>) {
    match node.part_count() {
        Some(count) => (0..count).for_each(|index| push_scalars(flow, &node.part(index), scalars)),
        None => scalars.push(node.scalar(flow)),
    }
}

/// Logs a record of `scalars` for the newest format, if there is room for it.
fn append(tracer: &mut Tracer, scalars: &[Value]) {
    let b = &mut tracer.flow;
    let log = *tracer.log.get_or_insert_with(|| b.parameter(Type::buffer(Element::I32)));
    let mut words = vec![b.constant(Type::I32, tracer.printer.0.len() as u64)];
    for &scalar in scalars {
        let packed = b.pack(scalar);
        let bits = b.bits_of(packed);
        let high =
            if b.ty(bits) == Type::I64 { b.with_constant(OpKind::ShrUI, bits, 32) } else { b.constant(Type::I32, 0) };
        words.extend([bits, high].map(|half| b.resize(half, Type::I32, false)));
    }

    let update_count = |b: &mut Flow, kind, word: usize| {
        let operands = [b.constant(Type::I32, word as u64), log, b.constant(Type::Index, 0)];
        b.single(OpKind::AtomicRmw, &operands, Attr::Combine(Some(kind)), Type::I32)
    };
    let start = update_count(b, OpKind::AddI, words.len());
    let end = b.with_constant(OpKind::AddI, start, words.len() as u64);
    let fits = b.cmpi_constant(IntPredicate::Ule, end, CAPACITY as u64);

    b.open();
    for (offset, &word) in (1..).zip(&words) {
        let position = b.with_constant(OpKind::AddI, start, offset);
        b.store(word, log, position);
    }
    b.open();
    // The log is full. Pull the count back, so that it never wraps.
    update_count(b, OpKind::MinUI, CAPACITY + 1);
    b.close_if(fits);
}

/// The text of one of a macro's arguments. The brackets have a `_` for each argument before it.
#[doc(hidden)]
#[macro_export]
macro_rules! __argument_text {
    ([] $argument:expr $(, $($rest:tt)*)?) => {
        ::core::stringify!($argument)
    };
    ([_ $($earlier:tt)*] $skipped:expr, $($rest:tt)*) => {
        $crate::__argument_text!([$($earlier)*] $($rest)*)
    };
}
