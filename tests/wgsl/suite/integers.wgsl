// Division, shifts and the built-ins on bits, on every pair of eight edge cases.
// groups: 1 1 1
// words: 0.0=8 0.1=1024

@group(0) @binding(0) var<storage> edges: array<u32, 8>;
@group(0) @binding(1) var<storage, read_write> out: array<array<u32, 16>>;

fn mixed(v: vec4u) -> u32 {
    return dot(v, vec4u(1, 0x9e3779b1, 0x85ebca6b, 0xc2b2ae35));
}

fn signed_mixed(v: vec4i) -> u32 {
    return mixed(vec4u(v));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(local_invocation_id) id: vec3u, @builtin(local_invocation_index) index: u32) {
    let a = edges[id.x];
    let b = edges[id.y];
    let x = i32(a);
    let y = bitcast<i32>(b);
    let offset = 5 * id.x;
    let count = 6 * id.y;
    let bytes = unpack4xI8(a) * 3 - unpack4xI8(b);
    let tests = vec4u(vec2u((vec2i(x, y) < vec2(y, x)) | (vec2(a, 7) >= vec2(b))), u32(all(vec2(x <= y, a > b))), u32(!any(vec2(a, b) != vec2(1u))));
    out[index] = array(
        u32(x / y),
        u32(x % y),
        a / b,
        a % b,
        signed_mixed(vec4(x << b, x >> b, -x, abs(y))),
        mixed(vec4(a << b, a >> b, ~a ^ b, (a & b) | 8)),
        signed_mixed(vec4(x, y, 1, x * y) / vec4(y, y, x, x) + vec4(x - y) % y),
        signed_mixed(vec4(min(x, y), max(x, y), clamp(x, -5, 40), sign(x))),
        mixed(vec4(min(a, b), max(a, b), clamp(a, 2, 40), u32(bool(x)))),
        mixed(tests) + mixed(select(vec4(a), vec4(b), vec4(a < b, true, x == y, bool(b)))),
        mixed(vec4(countOneBits(a), countLeadingZeros(a), countTrailingZeros(b), reverseBits(a + b))),
        signed_mixed(vec4(firstLeadingBit(x), firstTrailingBit(x), i32(firstLeadingBit(b)), i32(firstTrailingBit(b)))),
        signed_mixed(extractBits(vec4(x, y, -2, 0x5a5a5a5a), offset, count)),
        mixed(insertBits(vec4(a, b, 0, 0xffffffff), vec4(b, a, 0xffffffff, 0), offset, count)) + extractBits(~a, offset, count),
        mixed(vec4(pack4xI8(bytes), pack4xI8Clamp(bytes), pack4xU8(unpack4xU8(a) * 3), pack4xU8Clamp(unpack4xU8(b) * 3))),
        u32(dot4I8Packed(a, b)) + 3 * dot4U8Packed(a, b),
    );
}
