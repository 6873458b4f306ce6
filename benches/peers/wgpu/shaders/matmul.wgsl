// Each invocation makes 4 × 4 elements, in workgroups of 16 × 16 invocations. A `mat4x4f` holds a row in each column.

fn block_of(at: Place) -> vec2u {
    let across = SIDE / 64;
    return vec2(at.group.x % across, at.group.x / across) * 16;
}

fn store(place: vec2u, sums: mat4x4f) {
    let first = place.y * SIDE + place.x;
    out[first] = sums[0];
    out[first + SIDE / 4] = sums[1];
    out[first + SIDE / 2] = sums[2];
    out[first + 3 * SIDE / 4] = sums[3];
}

@compute @workgroup_size(GROUP) fn matmul_direct(at: Place) {
    let place = block_of(at) + vec2(at.local % 16, at.local / 16);
    let row = SIDE / 4;
    var sums = mat4x4f();
    for (var k = 0u; k < row; k++) {
        let i = place.y * SIDE + k;
        let j = k * SIDE + place.x;
        sums += mat4x4(y[j], y[j + row], y[j + 2 * row], y[j + 3 * row]) * mat4x4(x[i], x[i + row], x[i + 2 * row], x[i + 3 * row]);
    }
    store(place, sums);
}

// 64 × 16 and 16 × 64 floats.
var<workgroup> a: array<vec4f, 256>;
var<workgroup> b: array<vec4f, 256>;

@compute @workgroup_size(GROUP) fn matmul_tiled(at: Place) {
    let block = block_of(at);
    let own = vec2(at.local % 16, at.local / 16);
    var sums = mat4x4f();
    for (var first = 0u; first < SIDE / 4; first += 4) {
        a[at.local] = x[(4 * block.y + at.local / 4) * (SIDE / 4) + first + at.local % 4];
        b[at.local] = y[(4 * first + own.y) * (SIDE / 4) + block.x + own.x];
        workgroupBarrier();
        for (var k = 0u; k < 4; k++) {
            let i = 16 * own.y + k;
            let j = 64 * k + own.x;
            sums += mat4x4(b[j], b[j + 16], b[j + 32], b[j + 48]) * mat4x4(a[i], a[i + 4], a[i + 8], a[i + 12]);
        }
        workgroupBarrier();
    }
    store(block + own, sums);
}
