// Every shader starts with this. Sizes are overrides, so each pipeline is made for its own.
override GROUP: u32;
// How many vec4s an invocation takes.
override ITEMS: u32 = 1;
override SIDE: u32 = 4;
override FACTOR: f32 = 1;

@group(0) @binding(0) var<storage> x: array<vec4f>;
@group(0) @binding(1) var<storage> y: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> out: array<vec4f>;
// The same three, for the shaders that take one float at a time.
@group(0) @binding(0) var<storage> x_floats: array<f32>;
@group(0) @binding(1) var<storage> y_floats: array<f32>;
@group(0) @binding(2) var<storage, read_write> out_floats: array<f32>;

struct Place {
    @builtin(global_invocation_id) global: vec3u,
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) local: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(num_subgroups) subgroups: u32,
    @builtin(subgroup_invocation_id) lane: u32,
}

// One for each subgroup, which has at least four lanes.
var<workgroup> parts: array<f32, 64>;

// The sum of the subgroups before `end`.
fn sum_before(value: f32, end: u32, at: Place) -> f32 {
    let part = subgroupAdd(value);
    if at.lane == 0 { parts[at.subgroup] = part; }
    workgroupBarrier();
    var total = 0.0;
    for (var k = 0u; k < end; k++) { total += parts[k]; }
    return total;
}
