// Structs, vec3, matrices and runtime-sized arrays in buffers. Their padding must stay as it was.
// groups: 4 1 1
// words: 0.0=32 0.3=130 1.0=21 1.1=48

struct Settings {
    scale: u32,
    origin: vec3<i32>,
    packed_after: u32,
    pair: vec2u,
    @align(16) table: array<vec4u, 2>,
    @size(32) roomy: i32,
    last: u32,
}

struct Particle {
    position: vec3f,
    id: u32,
    frame: mat2x3f,
    @align(8) tag: i32,
    spin: mat3x2f,
    flags: array<u32, 3>,
}

struct World {
    count: u32,
    centre: vec2i,
    particles: array<Particle>,
}

@group(1) @binding(1) var<storage, read_write> frames: array<mat3x3f, 4>;
@group(1) @binding(0) var<storage, read_write> points: array<vec3u>;
@group(0) @binding(3) var<storage, read_write> world: World;
@group(0) @binding(0) var<uniform> settings: Settings;

@compute @workgroup_size(1)
fn main(@builtin(workgroup_id) group: vec3u) {
    let i = group.x;
    let n = f32(i);
    let all = settings;
    points[i] = vec3u(settings.origin) + vec3(settings.table[i % 2][i], all.table[i / 2].z, u32(all.roomy)) * settings.last;
    points[i][i % 3] += arrayLength(&points) + settings.packed_after + settings.pair.y;

    frames[i] = mat3x3(1, 2, 3, 4, 5, 6, 7, 8, n);
    frames[i][i % 3] = vec3(-n - 1);
    frames[i][2][i % 3] *= 2;

    if i == 3 {
        world.count = arrayLength(&world.particles);
        world.centre.y = world.centre.x + 9;
        return;
    }
    let particle = &world.particles[i];
    let tag = particle.tag;
    *particle = Particle(vec3(n, 2, 3), particle.flags[i], mat2x3(vec3(n), vec3f(4, 5, 6)), ~tag, mat3x2f(), array(i, 7, 8));
    particle.spin[i][1] = 0.5;
    particle.frame[1].z = particle.position.y;
    particle.flags[2 - i]++;
}
