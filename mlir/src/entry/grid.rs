//! An invocation's coordinates in a grid of workgroups, from its linear id in the launch.

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Builder, Type, Value};

use super::{Groups, Variant};

/// What the `gpu` op `kind` gives along `axis`, as an `i64`. `id` is the invocation's `i64` linear id, and `groups` are
/// the `i32` numbers of workgroups.
pub(super) fn along_axis(
    b: &mut Builder,
    kind: OpKind,
    axis: usize,
    variant: &Variant,
    id: Value,
    groups: [Value; 3],
) -> Value {
    let group = variant.group;
    let groups = groups.map(|count| b.resize(count, Type::I64, false));

    let local = b.with_constant(RemUI, id, variant.group_size());
    let local = b.with_constant(DivUI, local, group[..axis].iter().product());
    let thread = if group[axis] == 1 { b.constant(Type::I64, 0) } else { b.with_constant(RemUI, local, group[axis]) };

    let group_id = b.with_constant(DivUI, id, variant.group_size());
    let block = match variant.groups {
        Groups::Line if axis == 0 => group_id,
        Groups::Line | Groups::One => b.constant(Type::I64, 0),
        Groups::Any => {
            let mut rest = group_id;
            for &count in &groups[..axis] {
                rest = b.apply(DivUI, &[rest, count]);
            }
            b.apply(RemUI, &[rest, groups[axis]])
        }
    };

    match kind {
        ThreadId => thread,
        BlockId => block,
        BlockDim => b.constant(Type::I64, group[axis]),
        GridDim => groups[axis],
        // The rest is `gpu.global_id`. Where it is just `id`, a launch's size can prove that it is in bounds.
        _ if variant.groups == Groups::Line && axis == 0 && group[1..] == [1, 1] => id,
        _ => {
            let first = b.with_constant(MulI, block, group[axis]);
            b.apply(AddI, &[first, thread])
        }
    }
}
