// Vectors and matrices of small whole numbers, on which every product and sum is exact.
// groups: 1 1 1
// words: 0.0=32 0.1=192

@group(0) @binding(0) var<storage> seeds: array<vec4u, 8>;
@group(0) @binding(1) var<storage, read_write> out: array<array<vec4i, 12>>;

fn column(place: u32) -> vec4f {
    return vec4f(seeds[place % 8] % 11) - 5;
}

@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) i: u32) {
    let a = column(i);
    let b = column(i + 1);
    let c = column(i + 2);
    let d = column(i + 3);
    let square = mat4x4(a, b, c, d);
    let wide = mat4x2(a.xy, b.zw, c.yz, d.wx);
    let tall = mat3x4(d, b, a);
    let product = wide * tall;
    let scaled = (2 * square - transpose(square) * 3 + square * square)[i];
    out[i] = array(
        vec4i(square * a),
        vec4i(a * square),
        vec4i(vec4(wide * c, wide[3])),
        vec4i(b.xy * wide),
        vec4i(vec4(product[0], product[2] + 100 * product[1])),
        vec4i(transpose(wide)[1] + tall * c.xyz),
        vec4i(scaled),
        vec4i(vec4(determinant(square), determinant(mat3x3(a.xyz, b.yzw, c.xzw)), determinant(mat2x2(a.xy, d.zw)), dot(a, b))),
        vec4i(vec4(cross(a.xyz, b.xyz), length(c.x))),
        vec4i(reflect(a, b)),
        vec4i(faceForward(a, b, c)),
        vec4i(4 * mix(a, b, 0.25) + mix(c, d, a) + fma(a, b, c) + d % 4),
    );
}
