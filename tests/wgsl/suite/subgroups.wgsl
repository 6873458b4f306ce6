// Subgroups differ in size between drivers, so each bit of the result says whether an operation gave what a loop does.
// groups: 1 1 1
// words: 0.0=32

@group(0) @binding(0) var<storage, read_write> out: array<u32>;

var<private> passed: u32;

fn record(holds: bool) {
    passed = 2 * passed + u32(holds);
}

fn of_lane(lane: u32) -> i32 {
    return i32((lane * 7 + 3) % 11) - 4;
}

@compute @workgroup_size(32)
fn main(
    @builtin(local_invocation_index) i: u32,
    @builtin(subgroup_size) size: u32,
    @builtin(subgroup_invocation_id) lane: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(num_subgroups) subgroups: u32,
) {
    let count = min(size, 32);
    let own = of_lane(lane);
    var sum = 0;
    var before = 0;
    var product = 1;
    var range = vec2(own);
    var bits = vec3(-1, 0, 0);
    var votes = 0u;
    for (var other = 0u; other < count; other++) {
        let x = of_lane(other);
        sum += x;
        before += select(0, x, other < lane);
        product *= select(1, x | 1, other <= lane);
        range = vec2(min(range.x, x), max(range.y, x));
        bits = vec3(bits.x & (x | 48), bits.y | x, bits.z ^ x);
        votes |= u32(x > 0) << other;
    }
    record(subgroup < subgroups && subgroups * count == 32 && lane < size);
    record(all(subgroupAdd(vec2(own, 1)) == vec2(sum, i32(count))));
    record(subgroupAdd(f32(own)) == f32(sum));
    record(subgroupExclusiveAdd(own) == before);
    record(subgroupInclusiveAdd(own) == before + own);
    record(subgroupInclusiveMul(own | 1) == product);
    record(subgroupMin(own) == range.x);
    record(subgroupMax(f32(own)) == f32(range.y));
    record(subgroupMax(u32(own)) == 0xffffffff);
    record(all(vec3(subgroupAnd(own | 48), subgroupOr(own), subgroupXor(own)) == bits));
    record(subgroupAll(own > -5) & !subgroupAll(own > 0) & subgroupAny(own > 0) & !subgroupAny(own > 6));
    record(all(subgroupBallot(own > 0) == vec4(votes, 0, 0, 0)));
    record(subgroupBroadcast(own, 2u) == of_lane(2));
    record(subgroupShuffle(own, count - 1 - lane) == of_lane(count - 1 - lane));
    record(subgroupShuffleXor(own, 3u) == of_lane(lane ^ 3));
    record(subgroupShuffleUp(own, 1u) == of_lane(lane - 1) || lane == 0);
    record(subgroupShuffleDown(own, 2u) == of_lane(lane + 2) || lane + 2 >= count);
    record(quadBroadcast(own, 1u) == of_lane((lane & 0xfc) + 1));
    record(all(vec3(quadSwapX(lane), quadSwapY(lane), quadSwapDiagonal(lane)) == (vec3(lane) ^ vec3u(1, 2, 3))));
    if lane % 2 == 1 {
        record((subgroupBroadcastFirst(own) == of_lane(1)) & (subgroupAdd(1u) == count / 2));
    }
    out[i] = passed;
}
