// Scalars of 16 and 64 bits, alone in a buffer and among others.
// groups: 1 1 1
// words: 0.0=128 0.1=32 0.2=16 0.3=8

enable f16;
enable wgpu_f64;

struct Mixed {
    small: f16,
    word: u32,
    wide: i64,
    halves: vec3h,
    last_half: f16,
    real: f64,
    pair: vec2<u64>,
    after: vec2h,
}

@group(0) @binding(0) var<storage, read_write> mixed: array<Mixed>;
@group(0) @binding(1) var<storage, read_write> wide: array<vec2<i64>>;
@group(0) @binding(2) var<storage, read_write> halves: array<vec4h>;
@group(0) @binding(3) var<storage> edges: array<i32>;

struct Pair {
    count: u32,
    total: i64,
}

var<private> pairs: array<Pair, 12>;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) i: u32) {
    let edge = edges[i];
    let x = wide[i].x;
    pairs[i] = Pair(i, x);
    pairs[3].total += 1;
    // No conversion changes both width and sign: on Vulkan, wgpu would extend by the new type's sign.
    wide[i] = vec2(pairs[i].total / i64(edge), (x >> (11 * i)) + x % i64(edge) + i64(u64(u32(edge))) + i64(f32(edge) * 1e10));

    let h = f16(i) * 1.5h - 4;
    halves[i] = vec4(h, h * h, floor(h), f16(edge % 1000));
    halves[i][i % 4] += 0.5h;
    if i < 4 {
        let own = &mixed[i];
        own.small = h;
        own.word += u32(i32(h));
        own.wide = own.wide * 3 + i64(own.pair.y >> 40);
        own.halves = vec3(h, 1, 2);
        own.halves[i % 3] *= 2;
        own.real = f64(edge) * 0.5 + f64(own.halves.z);
        own.pair.x = u64(i64(i32(f64(edge) * 4)));
        own.after.y = own.small;
    }
}
