//! MLIR's `cf.assert` has one operand, so the values that an assertion reports are written in an op just before it:
//!
//! ```text
//! "vulp.report"(%inside, %index, %length) {vulp.captions = "index:u length:u"} : (i1, i64, i32) -> ()
//! cf.assert %inside, "index out of bounds"
//! ```

use std::sync::Arc;

use vulp_ir::{Attr, Attribute, Caption, MAX_REPORTED, OpKind, Operation, Report};

use crate::generic::{as_string, new_op, string};

const REPORT: &str = "vulp.report";
/// The attribute that names the reported values, and says how each is shown.
pub(super) const CAPTIONS: &str = "vulp.captions";
/// Comes before the number of the formatter, which is the first word of that attribute if there is one.
const FORMATTER: &str = "formatter=";

/// Moves the values of an exported op, if it has any, to the op that goes before it.
pub(super) fn split(assertion: &mut Operation, attr: &Attr) -> Option<Operation> {
    let Attr::Report(report) = attr else { return None };
    let mut words = Vec::from_iter(report.formatter.map(|number| format!("{FORMATTER}{number}")));
    words.extend(report.captions.iter().map(Caption::to_string));
    let captions = string(&words.join(" "));
    // An op of vulp's own can hold its values itself.
    if assertion.name != OpKind::Assert.name() {
        assertion.attributes.set(CAPTIONS, captions);
        return None;
    }

    let mut values = Operation { operands: assertion.operands.clone(), span: assertion.span.clone(), ..new_op(REPORT) };
    values.attributes.set(CAPTIONS, captions);
    assertion.operands.truncate(1);
    Some(values)
}

/// Gives each assertion its values back. Those whose assertion a rule or a pass has removed are dropped.
pub(super) fn join(mut operations: Vec<Operation>) -> Vec<Operation> {
    let mut pending: Option<Operation> = None;
    operations.retain_mut(|operation| {
        if operation.name == REPORT && operation.results.is_empty() && operation.regions.is_empty() {
            pending = Some(std::mem::take(operation));
            return false;
        }
        if let Some(mut values) = pending.take()
            && operation.name == OpKind::Assert.name()
            && matches!((&operation.operands[..], &values.operands[..]), ([own], [other, ..]) if own.id == other.id)
            && let Some(captions) = values.attributes.take(CAPTIONS)
        {
            operation.operands = values.operands;
            operation.attributes.set(CAPTIONS, captions);
        }
        true
    });
    operations
}

/// The report of an assertion with this message and this value of [`CAPTIONS`]. `None` if that is malformed.
pub(super) fn read(cause: Arc<str>, captions: &Attribute) -> Option<Attr> {
    let text = as_string(captions)?;
    let mut words = text.split_whitespace().peekable();
    let formatter = words.peek().and_then(|word| word.strip_prefix(FORMATTER)?.parse().ok());
    let words = words.skip(usize::from(formatter.is_some()));
    let captions: Vec<_> = words.map(Caption::parse).collect::<Option<_>>()?;
    (captions.len() <= MAX_REPORTED).then(|| Attr::Report(Arc::new(Report { cause, captions, formatter })))
}
