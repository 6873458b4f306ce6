//! How time and memory grow with the size of an MLIR program, and with the number of PDL patterns.

use std::time::{Duration, Instant};

use peak_alloc::PeakAlloc;
use vulp::Device;
use vulp::mlir::{Compiled, Module, Pass};
use vulp::pdl::Rules;

#[global_allocator]
static MEMORY: PeakAlloc = PeakAlloc;

/// A name, and about ten ops that take `%x` to `%y`. Each `#` becomes the number of the piece.
const SHAPES: [(&str, &str); 4] = [
    (
        "arithmetic",
        "%c# = arith.constant # : i32\n%a# = arith.addi %x, %c# : i32\n%b# = arith.muli %a#, %n : i32\n%d# = arith.xori %b#, %x : i32
         %e# = arith.sitofp %d# : i32 to f32\n%f# = math.sqrt %e# : f32\n%g# = arith.mulf %f#, %e# : f32\n%h# = arith.bitcast %g# : f32 to i32
         %i# = arith.shrui %h#, %n : i32\n%y = arith.subi %i#, %b# : i32",
    ),
    (
        "selects",
        "%a# = arith.muli %x, %n : i32\n%b# = arith.xori %a#, %x : i32\n%c# = arith.cmpi slt, %b#, %n : i32\n%d# = arith.constant # : i32
         %e# = arith.cmpi eq, %n, %d# : i32\n%f# = arith.muli %d#, %n : i32\n%g# = arith.muli %f#, %f# : i32\n%h# = arith.select %c#, %b#, %a# : i32
         %i# = arith.addi %g#, %n : i32\n%y = arith.select %e#, %i#, %h# : i32",
    ),
    (
        "branches and loops",
        "%c# = arith.cmpi slt, %x, %n : i32\n%y = scf.if %c# -> i32 {\n%r = scf.for %k = %x to %n step %n iter_args(%s = %x) -> i32 : i32 {
         %i = arith.index_cast %k : i32 to index\n%v = memref.load %m[%i] : memref<?xi32>\n%t = arith.addi %s, %v : i32
         memref.store %t, %m[%i] : memref<?xi32>\nscf.yield %t : i32\n}\nscf.yield %r : i32\n} else {\nscf.yield %x : i32\n}",
    ),
    (
        "calls",
        "%a# = func.call @g(%x, %n) : (i32, i32) -> i32\n%b# = func.call @g(%a#, %x) : (i32, i32) -> i32\n%c# = func.call @g(%b#, %n) : (i32, i32) -> i32
         %d# = arith.xori %c#, %a# : i32\n%e# = func.call @g(%d#, %b#) : (i32, i32) -> i32\n%y = arith.addi %e#, %x : i32",
    ),
];

/// A function that chains `ops / 10` copies of `piece`.
fn program(piece: &str, ops: usize) -> String {
    let pieces = ops / 10;
    let mut body = String::new();
    for k in 0..pieces {
        body +=
            &piece.replace("%x", &format!("%x{k}")).replace("%y", &format!("%x{}", k + 1)).replace('#', &k.to_string());
        body += "\n";
    }
    format!(
        "func.func private @g(%a: i32, %b: i32) -> i32 {{\n%p = arith.muli %a, %b : i32\nreturn %p : i32\n}}
         func.func @f(%x0: i32, %n: i32, %m: memref<?xi32>) -> i32 {{\n{body}return %x{pieces} : i32\n}}"
    )
}

/// What some work takes.
struct Cost {
    /// The least of five runs.
    time: Duration,
    peak_megabytes: f32,
}

fn measure<T>(work: impl Fn() -> T) -> Cost {
    let before = MEMORY.current_usage_as_mb();
    MEMORY.reset_peak_usage();
    let mut time = Duration::MAX;
    for _ in 0..5 {
        let start = Instant::now();
        std::hint::black_box(work());
        time = time.min(start.elapsed());
    }
    Cost { time, peak_megabytes: MEMORY.peak_usage_as_mb() - before }
}

/// Prints what `work` costs on a small input and on a large one.
fn report<I, T>(what: &str, inputs: &[I; 2], work: impl Fn(&I) -> T) {
    let [small, large] = inputs.each_ref().map(|input| measure(|| work(input)));
    let ratio = large.time.div_duration_f64(small.time);
    println!(
        "{what:32}{:>5} ms{:>6} ms{ratio:>6.1}×{:>7.0} MB{:>5.0} MB",
        small.time.as_millis(),
        large.time.as_millis(),
        small.peak_megabytes,
        large.peak_megabytes
    );
}

/// Pattern `k` of many with one root, which differ in the op or the constant below it. Each fires at most once.
fn pattern_by_shape(k: usize) -> String {
    let inner = if k.is_multiple_of(2) { "arith.constant".to_owned() } else { format!("other.op{k}") };
    format!(
            "pdl.pattern : benefit(1) {{\n%t = type\n%x = operand\n%k = attribute = {k} : i32
               %inner = operation \"{inner}\" {{\"value\" = %k}} -> (%t : !pdl.type)\n%y = result 0 of %inner
               %root = operation \"arith.addi\"(%x, %y : !pdl.value, !pdl.value) -> (%t : !pdl.type)
               rewrite %root {{\n%new = operation \"arith.ori\"(%x, %y : !pdl.value, !pdl.value)\nreplace %root with %new\n}}\n}}\n"
        )
}

/// Pattern `k` of many with one root, which a native constraint tells apart.
fn pattern_by_value(k: usize) -> String {
    format!(
        "pdl.pattern : benefit(1) {{\n%t = type\n%x = operand\n%y = operand\n%k = attribute = {k}
               %root = operation \"arith.addi\"(%x, %y : !pdl.value, !pdl.value) -> (%t : !pdl.type)
               apply_native_constraint \"equal\"(%y, %k : !pdl.value, !pdl.attribute)
               rewrite %root {{\nreplace %root with (%x : !pdl.value)\n}}\n}}\n"
    )
}

fn main() {
    let options = Device::options();
    let passes: [Pass; 1] = ["inline, cse, int-range-optimizations".parse().unwrap()];
    println!("10,000 ops and 100,000: time, its ratio, and peak memory");
    for (name, piece) in SHAPES {
        let texts = [10_000, 100_000].map(|ops| program(piece, ops));
        let parse = |text: &str| Module::parse(text, name).unwrap();
        report(&format!("opt, {name}"), &texts, |text| parse(text).optimized(&passes, &options).unwrap().to_string());
        report(&format!("compile, {name}"), &texts, |text| {
            Compiled::portable(&options, &parse(text).kernels().unwrap()).unwrap()
        });
    }

    println!("\n10 patterns and 1,000, on 100,000 ops: compiling them and applying them");
    let sums = "%c# = arith.constant # : i32\n%y = arith.addi %x, %c# : i32";
    let programs = [("a tenth are roots", program(SHAPES[0].1, 100_000)), ("half are roots", program(sums, 500_000))];
    for (name, text) in programs {
        let module = Module::parse(&text, name).unwrap();
        for (kind, pattern) in [("shape", pattern_by_shape as fn(usize) -> String), ("`equal`", pattern_by_value)] {
            report(&format!("{name}, by {kind}"), &[10, 1000], |&count| {
                let patterns: String = (0..count).map(pattern).collect();
                let rules = Rules::parse(&patterns, "rules").unwrap();
                module.optimized(&[rules.into()], &options).unwrap()
            });
        }
    }
}
