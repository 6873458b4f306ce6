//! Turns a `math.sin` and a `math.cos` with one operand, one region and the same flags into a `math.sincos`.

use rustc_hash::FxHashMap;
use vulp_ir::{Attr, Function, OpKind, Result, Value, Values, expand};

pub(super) fn sincos_fusion(function: &Function) -> Result<Function> {
    // The pair that each op belongs to, by its result.
    let mut pairs = FxHashMap::<Value, usize>::default();
    let mut fused: Vec<Option<Values>> = Vec::new();
    for region in function.walk(&function.body).flat_map(|op| &op.regions).chain([&function.body]) {
        let mut groups = FxHashMap::<_, [Vec<Value>; 2]>::default();
        for op in function.ops_in(region).filter(|op| matches!(op.kind, OpKind::Sin | OpKind::Cos)) {
            groups.entry((op.operands[0], op.notes.flags)).or_default()[usize::from(op.kind == OpKind::Cos)]
                .push(op.results[0]);
        }
        for (&sine, &cosine) in groups.values().flat_map(|[sines, cosines]| sines.iter().zip(cosines)) {
            pairs.extend([(sine, fused.len()), (cosine, fused.len())]);
            fused.push(None);
        }
    }
    expand(function, |b, op, operands, ty| {
        Ok(pairs.get(&op.results[0]).map(|&pair| {
            let both = fused[pair].get_or_insert_with(|| {
                let both = b.push(OpKind::SinCos, operands, Attr::None, &[ty, ty], Vec::new());
                b.annotate(op.notes.flags.into());
                both
            });
            both[usize::from(op.kind == OpKind::Cos)]
        }))
    })
}
