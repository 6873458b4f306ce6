//! Gives arrays offsets, so that no two which are alive together have a byte in common.

use std::cmp::Reverse;
use std::ops::Range;

use vulp_ir::Element;

use super::lifetimes::Array;

/// A smaller array is not worth the barriers that sharing costs, unless memory is short.
const WORTH_SHARING: u64 = 512;

/// Which arrays may share.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Packing {
    /// Large ones of one element type. An atomic can slow all the accesses to its memory, so those that have any keep
    /// to themselves.
    Fast,
    /// Any, as words, since SPIR-V gives memory one type. Only those with 64-bit atomics keep their own.
    Tight,
}

impl Packing {
    /// What arrays must have in common to share: the block's element, and whether they are apart for their atomics.
    fn class(self, array: &Array) -> (Element, bool) {
        let has_wide_atomics = array.has_atomics && array.element.bytes() == 8;
        if self == Self::Fast || has_wide_atomics { (array.element, array.has_atomics) } else { (Element::I32, false) }
    }
}

/// An array, at an offset in bytes.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub array: &'a Array,
    pub offset: u64,
}

impl Member<'_> {
    fn bytes(&self) -> Range<u64> {
        self.offset..self.offset + self.array.size
    }
}

/// The memory of two or more arrays that overlap.
pub(super) struct Block<'a> {
    pub element: Element,
    /// In bytes.
    pub size: u64,
    pub members: Vec<Member<'a>>,
}

impl Block<'_> {
    /// The time at which the last earlier array in the memory of `member` dies, if there is one.
    pub(super) fn freed_for(&self, member: &Member<'_>) -> Option<usize> {
        let overlaps = |other: &&Member<'_>| other.offset < member.bytes().end && member.offset < other.bytes().end;
        let ends = self.members.iter().filter(overlaps).map(|other| other.array.lifetime.times.end);
        ends.filter(|&end| end <= member.array.lifetime.times.start).max()
    }
}

/// An array that overlaps no other is in no block.
pub(super) fn lay_out(arrays: &[Array], packing: Packing) -> Vec<Block<'_>> {
    let mut chosen =
        Vec::from_iter(arrays.iter().filter(|array| packing == Packing::Tight || array.size >= WORTH_SHARING));
    // Small arrays fill the gaps that large ones leave.
    chosen.sort_by_key(|array| (Reverse(array.size), array.lifetime.times.start));

    let mut classes = Vec::<((Element, bool), Vec<Member<'_>>)>::new();
    for array in chosen {
        let class = packing.class(array);
        match classes.iter_mut().find(|(other, _)| *other == class) {
            Some((_, members)) => place(members, array),
            None => classes.push((class, vec![Member { array, offset: 0 }])),
        }
    }
    let blocks = classes.into_iter().flat_map(|((element, _), members)| split(element, members));
    blocks.filter(|block| block.members.len() > 1).collect()
}

/// Adds `array` at the lowest offset that is free throughout its life. The `members` are in the order of their offsets.
fn place<'a>(members: &mut Vec<Member<'a>>, array: &'a Array) {
    let mut offset = 0;
    for rival in members.iter().filter(|member| member.array.lifetime.meets(&array.lifetime)) {
        if rival.offset >= offset + array.size {
            break;
        }
        offset = offset.max(rival.bytes().end);
    }
    let position = members.partition_point(|member| member.offset <= offset);
    members.insert(position, Member { array, offset });
}

/// Cuts the memory wherever no array lies across, so that drivers still see which accesses cannot meet.
fn split(element: Element, members: Vec<Member<'_>>) -> Vec<Block<'_>> {
    let mut blocks = Vec::<Block<'_>>::new();
    // Where the last block starts.
    let mut start = 0;
    for Member { array, offset } in members {
        match blocks.last_mut() {
            Some(block) if offset < start + block.size => {
                let member = Member { array, offset: offset - start };
                block.size = block.size.max(member.bytes().end);
                block.members.push(member);
            }
            _ => {
                start = offset;
                blocks.push(Block { element, size: array.size, members: vec![Member { array, offset: 0 }] });
            }
        }
    }
    blocks
}
