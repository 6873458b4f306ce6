//! A place that is one of several. Each access to it is a branch on its tag.

use vulp_ir::{IntPredicate, Type, Value};

use super::{Code, Node};

/// What to trace for one of the places.
type Action<'a> = &'a mut dyn FnMut(&mut Code, &Node);

impl Node {
    /// Traces `action` for each place that this may be, under the test that it is that one.
    pub(super) fn for_each_option(&self, code: &mut Code, action: Action<'_>) {
        match self.halves(code) {
            None => action(code, self.only_option()),
            Some((is_low, low, high)) => {
                code.open();
                low.for_each_option(code, action);
                code.open();
                high.for_each_option(code, action);
                code.close_if(is_low);
            }
        }
    }

    /// Splits a choice in two, so that its branches do not nest deep. Gives the test for the first half too.
    pub(in crate::trace) fn halves(&self, code: &mut Code) -> Option<(Value, Self, Self)> {
        let Self::Choice(tag, options) = self.only_option() else { return None };
        let (low, high) = options.split_at(options.len() / 2);
        let is_low = code.cmpi_constant(IntPredicate::Ult, *tag, low.len() as u64);
        let high_tag = code.with_constant(vulp_ir::OpKind::SubI, *tag, low.len() as u64);
        Some((is_low, Self::Choice(*tag, low.into()), Self::Choice(high_tag, high.into())))
    }

    /// The place itself, if it is a choice of one.
    pub(in crate::trace) fn only_option(&self) -> &Self {
        match self {
            Self::Choice(_, options) if options.len() == 1 => options[0].only_option(),
            _ => self,
        }
    }

    /// Whether indexing it only notes the index, and reads nothing.
    fn is_in_memory(&self) -> bool {
        match self {
            Self::Subslice(whole, ..) => whole.is_in_memory(),
            _ => matches!(self, Self::Buffer(..) | Self::Records(_) | Self::Record(_)),
        }
    }
}

/// The length of the chosen slice.
pub(super) fn length(code: &mut Code, tag: Value, options: &[Node]) -> Value {
    let mut length = options[0].length(code);
    for (index, option) in (1..).zip(&options[1..]) {
        let is_chosen = code.cmpi_constant(IntPredicate::Eq, tag, index);
        let own = option.length(code);
        length = code.select(is_chosen, own, length);
    }
    length
}

/// An element of the chosen slice, as [`Node::element_at`] gives it.
pub(super) fn element_at(
    code: &mut Code,
    tag: Value,
    options: &[Node],
    position: Value,
    in_bounds: &dyn Fn(&mut Code) -> Value,
) -> Option<Node> {
    let mut elements = Vec::new();
    for (index, option) in (0..).zip(options) {
        if option.is_in_memory() {
            elements.push(option.element_at(code, position, in_bounds));
            continue;
        }
        // The position may be outside an array that is not the chosen one.
        let is_chosen = code.cmpi_constant(IntPredicate::Eq, tag, index);
        let first = code.constant(Type::I32, 0);
        let position = code.select(is_chosen, position, first);
        let is_meant = |code: &mut Code| {
            let is_in_bounds = in_bounds(code);
            code.apply(vulp_ir::OpKind::AndI, &[is_chosen, is_in_bounds])
        };
        elements.push(option.element_at(code, position, &is_meant));
    }

    // An empty array has failed its check, and any value will do for it.
    let stand_in = elements.iter().flatten().next()?.form(code).zeros();
    Some(Node::Choice(tag, elements.into_iter().map(|element| element.unwrap_or_else(|| stand_in.clone())).collect()))
}
