//! Turns a `math.sin` and a `math.cos` with one operand, one region and the same flags into a `math.sincos`.

use rustc_hash::FxHashMap;
use vulp_ir::{Attr, Function, OpKind, Result, Value, expand};

/// The results of the sines and the cosines of one value.
#[derive(Default)]
struct Group {
    sines: Vec<Value>,
    cosines: Vec<Value>,
}

/// The pass `math-sincos-fusion`.
pub(super) fn sincos_fusion(function: &Function) -> Result<Function> {
    // The `sincos` of each pair, once it is made, and the pair that each op belongs to, by its result.
    let mut fused = Vec::new();
    let mut pairs = FxHashMap::default();
    for region in function.all_ops().flat_map(|op| &op.regions).chain([&function.body]) {
        let mut groups = FxHashMap::<_, Group>::default();
        for op in function.ops_in(region).filter(|op| matches!(op.kind, OpKind::Sin | OpKind::Cos)) {
            let group = groups.entry((op.operands[0], op.notes.flags)).or_default();
            let results = if op.kind == OpKind::Sin { &mut group.sines } else { &mut group.cosines };
            results.push(op.results[0]);
        }
        for (&sine, &cosine) in groups.values().flat_map(|group| group.sines.iter().zip(&group.cosines)) {
            pairs.extend([(sine, fused.len()), (cosine, fused.len())]);
            fused.push(None);
        }
    }

    // Whichever of a pair comes first makes the `sincos`.
    expand(function, |b, op, operands, ty| {
        let Some(&pair) = pairs.get(&op.results[0]) else { return Ok(None) };
        let both = fused[pair].get_or_insert_with(|| {
            let both = b.push(OpKind::SinCos, operands, Attr::None, &[ty, ty], Vec::new());
            b.annotate(op.notes.flags.into());
            both
        });
        Ok(Some(if op.kind == OpKind::Sin { both[0] } else { both[1] }))
    })
}
