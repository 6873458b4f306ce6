// Switches, loops, early exits and the order of evaluation.
// groups: 2 1 1
// words: 0.0=256

@group(0) @binding(0) var<storage, read_write> out: array<array<u32, 8>>;

var<private> trace: u32 = 1;

fn note(digit: u32) -> bool {
    trace = trace * 5 + digit;
    return (trace & 2) == 0;
}

fn classify(x: i32) -> u32 {
    var result = 100u;
    switch x {
        case -3, 4: {
            return 1;
        }
        case 0: {
            if note(1) { break; }
            result = 2;
        }
        case 7, default, 9: {
            result += u32(x);
        }
        case 1: {}
        case 2, 3, 12: {
            switch u32(x) {
                case 3u: { break; }
                default: { result = 7; }
            }
            result *= 3;
        }
    }
    return result;
}

fn first_factor(n: u32) -> vec2u {
    for (var a = 2u; a < n; a++) {
        var b = 2u;
        while b <= a {
            if a * b == n { return vec2(a, b); }
            b++;
        }
    }
    return vec2(n, 1);
}

// `continuing` sees the body's `let`s, pointers among them, even after a `continue`.
fn continued(seed: u32) -> u32 {
    var sums = array<u32, 3>();
    var i = 0u;
    loop {
        if i > seed + 2 { break; }
        let step = i * seed + 1;
        let sum = &sums[i % 3];
        let is_even = note(i);
        if step % 3 == 0 { continue; }
        switch step & 3 {
            case 1: { continue; }
            case 2: { break; }
            default: { *sum ^= 0x100; }
        }
        *sum *= 3;
        continuing {
            *sum += step + u32(is_even);
            i++;
            break if step > 60;
        }
    }
    return sums[0] + sums[1] * 1000 + sums[2] * 1000000;
}

// A variable starts again at zero each time that its declaration is reached.
fn fresh(rounds: u32) -> u32 {
    var total = 0u;
    for (var i = 0u; i < rounds && !(i == 4 && note(3)); i++) {
        var count: u32;
        var many: array<u32, 20>;
        count += i + 1;
        many[i] += 2;
        many[0] += 1;
        total = total * 3 + count + many[0] + many[1];
    }
    return total;
}

@compute @workgroup_size(16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    out[i][0] = classify(i32(i) - 4);
    let factors = first_factor(i + 2);
    out[i][1] = factors.x * 100 + factors.y;
    out[i][2] = continued(i);
    out[i][3] = fresh(i % 7) + fresh(2);
    out[i][4] = u32((i > 8 && note(2)) || (note(4) && i % 2 == 0) || note(0));
    out[i][5] = trace;
    if i % 4 == 0 {
        return;
    } else if i % 4 == 1 {
        out[i][6] = 1;
    } else {
        var n = i;
        loop {
            n /= 2;
            continuing { break if n < 3; }
        }
        out[i][6] = n;
    }
    out[i][7] = 0;
}
