// Pointers, and computed indices into variables, values and constants of each size.
// groups: 1 1 1
// words: 0.0=160

struct Entry {
    key: u32,
    is_set: bool,
    weights: vec2f,
}

struct Stack {
    depth: u32,
    entries: array<Entry, 6>,
}

@group(0) @binding(0) var<storage, read_write> out: array<array<u32, 10>>;

const SQUARES = array(0u, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225, 256, 289);
const GRID = array(vec4(1u, 2, 3, 4), vec4(5u), vec4u(), vec4(vec2(6u, 7), 8, 9), vec4(10u, 11, 12, 13));
const ENTRIES = array(Entry(1, true, vec2(2, 3)), Entry(), Entry(4, false, vec2(5)), Entry(6, true, vec2(7, 8)), Entry(9, true, vec2(1, 0)));

var<private> stack: Stack;
var<private> primes = array(2u, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59);
var<private> bias = vec3(1u, 2, 3);

fn push(entry: Entry) {
    stack.entries[stack.depth] = entry;
    stack.depth++;
}

fn swap(a: ptr<function, u32>, b: ptr<function, u32>) {
    let first = *a;
    *a = *b;
    *b = first;
}

fn bump(counts: ptr<function, array<u32, 24>>, place: u32) {
    counts[place] += place + 1;
}

fn strided_sum(values: array<u32, 24>, step: u32) -> u32 {
    var sum = 0u;
    var seen: array<bool, 24>;
    for (var i = 0u; i < 6; i++) {
        let place = i * step % 24;
        sum += select(values[place], 1000, seen[place]);
        seen[place] = true;
    }
    return sum;
}

fn weight(entry: Entry) -> u32 {
    return entry.key + 10 * u32(entry.is_set) + u32(dot(entry.weights, vec2(100, 1000)));
}

@compute @workgroup_size(16)
fn main(@builtin(local_invocation_index) i: u32) {
    out[i][0] = SQUARES[i + 2] + 1000 * primes[16 - i];
    out[i][1] = GRID[i % 5][i % 4] + 100 * GRID[i / 4].y;

    push(ENTRIES[i % 5]);
    push(Entry(i, i > 7, vec2(f32(i), 1)));
    out[i][2] = weight(stack.entries[i % 3]) + stack.depth;

    var counts: array<u32, 24>;
    bump(&counts, i);
    bump(&counts, 2 * i % 24);
    let before = counts;
    counts[i] = 77;
    out[i][3] = strided_sum(before, i);
    out[i][4] = strided_sum(counts, i / 2) + before[i];
    counts = array<u32, 24>();
    out[i][5] = counts[i];

    var a = i;
    var b = 50u;
    swap(&a, &b);
    bias[i % 3] += a;
    out[i][6] = dot(bias, vec3(1, 100, 10000)) * b;

    var small = array(array(1, 2, 3), array(4, 5, 6));
    small[i % 2][i32(i % 3)] = -1;
    let row = small[i / 8];
    out[i][7] = u32(row[i % 3] + 10 * small[0][i % 3] + 100 * small[i % 2][2]);

    var m = mat3x2f(1, 2, 3, 4, 5, 6);
    m[i % 3] = m[(i + 1) % 3].yx;
    m[i % 2][i / 8] = 9;
    let copy = m;
    out[i][8] = u32(dot(copy[i % 3], vec2(1, 10)) + 100 * copy[0][i % 2]);
    out[i][9] = vec4(i, 2 * i, 3 * i, 4 * i).wzxy[i % 4];
}
