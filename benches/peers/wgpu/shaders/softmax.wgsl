// A workgroup for each row.
@compute @workgroup_size(GROUP) fn softmax(at: Place) {
    let first = at.group.x * (SIDE / 4) + at.local;
    let end = (at.group.x + 1) * (SIDE / 4);
    var tops = vec4(-3.0e38f);
    for (var i = first; i < end; i += GROUP) { tops = max(tops, x[i]); }
    var top = subgroupMax(max(max(tops.x, tops.y), max(tops.z, tops.w)));
    if at.lane == 0 { parts[at.subgroup] = top; }
    workgroupBarrier();
    for (var k = 0u; k < at.subgroups; k++) { top = max(top, parts[k]); }
    workgroupBarrier();
    var sums = vec4f();
    for (var i = first; i < end; i += GROUP) { sums += exp(x[i] - top); }
    let scale = 1.0 / sum_before(dot(sums, vec4(1.0)), at.subgroups, at);
    for (var i = first; i < end; i += GROUP) { out[i] = exp(x[i] - top) * scale; }
}
