// Ids in three dimensions, workgroup memory, barriers, atomics and overrides.
// groups: 2 1 2
// words: 0.0=384 0.1=12
// overrides: width=4 7=3 is_doubled=1

override width: u32 = 1;
@id(7) override offset: i32;
override is_doubled = false;
override ratio = 0.5;
override size = width * 6;

struct Totals {
    sum: atomic<u32>,
    smallest: atomic<i32>,
    largest: atomic<i32>,
    unsigned: array<atomic<u32>, 6>,
    plain: u32,
    winners: atomic<u32>,
    latest: atomic<i32>,
}

struct Local {
    histogram: array<atomic<u32>, 4>,
    corner: vec3f,
    lock: atomic<u32>,
    is_done: bool,
}

struct Ids {
    @builtin(local_invocation_id) local: vec3u,
    @builtin(local_invocation_index) index: u32,
}

@group(0) @binding(0) var<storage, read_write> out: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> totals: Totals;

var<workgroup> sums: array<u32, size>;
var<workgroup> local: Local;
var<workgroup> rounds: u32;

fn digits(v: vec3u) -> u32 {
    return dot(v, vec3u(1, 16, 256));
}

@compute @workgroup_size(width, 3, 2)
fn main(ids: Ids, @builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let i = ids.index;
    let first = (group.x + groups.x * group.z) * size;
    let untouched = sums[size - 1 - i] + u32(local.corner.z) + u32(local.is_done) + atomicLoad(&local.lock);
    workgroupBarrier();

    sums[i] = select(i, 2 * i, is_doubled) + u32(offset) + u32(f32(first) * ratio);
    atomicAdd(&local.histogram[i * i % 4], i);
    if i == 0 { rounds = 5; }
    for (var round = 0u; round < workgroupUniformLoad(&rounds); round++) {
        let step = 1u << round;
        var earlier = 0u;
        if i >= step { earlier = sums[i - step]; }
        workgroupBarrier();
        sums[i] += earlier;
    }
    out[first + i].x = digits(id) + (digits(ids.local) << 12) + untouched;
    out[first + i].y = digits(group) + (digits(groups) << 12) + (atomicLoad(&local.histogram[i % 4]) << 24);
    out[first + i].z = sums[i];
    storageBarrier();
    out[first + i].w = out[first + (i + 1) % size].z;

    atomicAdd(&totals.sum, sums[i]);
    atomicMin(&totals.smallest, 10 - i32(i));
    atomicMax(&totals.largest, i32(first + i) - 50);
    atomicSub(&totals.unsigned[0], i);
    atomicMin(&totals.unsigned[1], i + 3);
    atomicMax(&totals.unsigned[2], 0x80000000 + i);
    atomicAnd(&totals.unsigned[3], ~(1u << i));
    atomicOr(&totals.unsigned[4], 1u << (i % 8));
    atomicXor(&totals.unsigned[5], (first + i) * 77);
    loop {
        let attempt = atomicCompareExchangeWeak(&local.lock, 0, i + 1);
        if attempt.exchanged { atomicAdd(&totals.winners, 1); }
        if attempt.exchanged || attempt.old_value != 0 { break; }
    }
    if first + i == 5 {
        atomicStore(&totals.latest, -4);
        totals.plain = u32(atomicExchange(&totals.latest, 8));
    }
}
