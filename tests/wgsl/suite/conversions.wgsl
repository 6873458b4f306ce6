// Conversions, packing, and the float built-ins whose results are exact.
// groups: 2 1 1
// words: 0.0=16 0.1=320

@group(0) @binding(0) var<storage> words: array<u32>;
@group(0) @binding(1) var<storage, read_write> out: array<array<u32, 20>>;

// None is a tie for the packing functions, which WGSL rounds up and lavapipe to even.
const FLOATS = array(0.0f, 0.31, -0.7, 1.5, 2.5, -3.5, 3.9, -3.9, 1000.25, 2147483520.0, 2147483648.0, -2147483904.0, 4294967040.0, 4294967296.0, 1e20, -1e20);

@compute @workgroup_size(8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let x = FLOATS[id.x];
    let word = words[id.x];
    let v = vec4(x, x * 0.125, 0.2 - x, -x * 0.25);
    let parts = frexp(x);
    let split = modf(vec2(x, 0.75 - x));
    let half = clamp(v.xz, vec2(-60000.0), vec2(60000.0));
    out[id.x] = array(
        u32(i32(x)),
        u32(x),
        bitcast<u32>(f32(i32(word))),
        bitcast<u32>(f32(word >> 1)),
        u32(dot(vec4i(vec4(floor(x), ceil(x), trunc(x), round(x))), vec4(1, 100, 10000, 1000000))),
        u32(dot(vec4i(vec4(sign(x), step(1.5, x), saturate(x) * 8, f32(bool(x)))), vec4(1, 100, 10000, 1000000))),
        u32(dot(vec4i(vec4(min(x, 2.0), max(x, -1.0), abs(x), clamp(x, -2.0, 3.0)) * 4), vec4(1, 100, 10000, 1000000))),
        bitcast<u32>(fract(x)),
        bitcast<u32>(parts.fract) + u32(parts.exp),
        u32(dot(vec4i(vec4(split.fract * 1024, split.whole)), vec4(1, 3001, 50021, 700001))),
        bitcast<u32>(ldexp(x, i32(id.x) - 8)),
        pack4x8snorm(v),
        pack4x8unorm(v),
        pack2x16snorm(v.yz),
        pack2x16unorm(v.wx),
        pack2x16float(trunc(half) % 64 + 0.25),
        pack4x8snorm(unpack4x8snorm(word).wzyx) ^ pack4x8unorm(unpack4x8unorm(word).yxwz),
        pack2x16snorm(unpack2x16snorm(word).yx) + pack2x16unorm(unpack2x16unorm(word).yx),
        dot(bitcast<vec2u>(unpack2x16float((word & 0xbfffbfff) | 0x04000400)), vec2u(1, 3)),
        bitcast<u32>(quantizeToF16(f32(id.x) + 1.0001)),
    );
}
