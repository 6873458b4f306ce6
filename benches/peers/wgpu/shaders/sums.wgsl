// The sum of each workgroup's block.
@compute @workgroup_size(GROUP) fn totals(at: Place) {
    var sums = vec4f();
    for (var k = 0u; k < ITEMS; k++) {
        let i = (at.group.x * ITEMS + k) * GROUP + at.local;
        if i < arrayLength(&x) { sums += x[i]; }
    }
    let total = sum_before(dot(sums, vec4(1.0)), select(0, at.subgroups, at.local == 0), at);
    if at.local == 0 { out_floats[at.group.x] = total; }
}

// Scans each block. `y` has the inclusive scan of their totals.
@compute @workgroup_size(GROUP) fn scan(at: Place) {
    let first = at.global.x * ITEMS;
    let end = min(first + ITEMS, arrayLength(&x));
    var own = 0.0;
    for (var i = first; i < end; i++) { own += dot(x[i], vec4(1.0)); }
    var so_far = sum_before(own, at.subgroup, at) + subgroupExclusiveAdd(own);
    if at.group.x > 0 { so_far += y_floats[at.group.x - 1]; }
    for (var i = first; i < end; i++) {
        var v = x[i];
        v.y += v.x;
        v.z += v.y;
        v.w += v.z;
        out[i] = so_far + v;
        so_far += v.w;
    }
}
