//! Formatted failures, `dbg!`, `debug_assert!`, overflow checks, and the calls that led to a failure.

use std::fmt;
use std::panic::catch_unwind;
use std::process::Command;

use half::f16;
use vulp::__private::{parameter, trace_kernel};
use vulp::bundle::{Bundle, Target};
use vulp::pdl::Rules;
use vulp::prelude::*;
use vulp::{Call, Compiled, ErrorKind};
use vulp_ir::OpKind;

use crate::common::{both_anew, gpu, interpreter, options};

/// The error of a launch, if it fails.
fn failure(device: &Device, invocations: usize, call: Call<'_>) -> Option<String> {
    device.launch(invocations, call).unwrap();
    let error = device.sync().err()?;
    assert_eq!(error.kind(), ErrorKind::KernelFailed, "{error}");
    Some(error.to_string())
}

/// What an error says after its location.
fn details(error: String) -> String {
    error.split_once(": ").unwrap().1.to_owned()
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Particle {
    charge: i8,
    position: [f64; 2],
    mass: f16,
}

impl fmt::Display for Particle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{} at {:?}>", self.charge, self.position)
    }
}

#[device]
impl Particle {
    fn check(&self) {
        assert!(self.charge > 0, "{self} is {self:#?}");
    }
}

const PARTICLE: Particle = Particle { charge: -3, position: [0.1, -2e300], mass: f16::from_bits(1) };
const UNIT: &str = "kg";

/// Fails in a different way for each case below 13.
#[device]
fn complain(case: u32, p: Particle, x: &[f32]) -> u32 {
    let width = case as usize + 9;
    let mut evaluated = 0;
    // Were these arguments evaluated, one would fail and the other would count.
    assert!(case < 99, "{} {}", x[99], {
        evaluated += 1;
        evaluated
    });
    match case {
        0 => assert!(x[0].is_finite(), "{{{:>width$.1e}}} {UNIT} {0:?} {n:#x} {}", x[1], x.len(), n = -2 - case as i64),
        1 => p.check(),
        2 => assert_eq!(p, Particle { charge: 4, ..p }, "in case {case}"),
        3 => assert_ne!(x[1], 2.5, "{} {}", p.mass, UNIT),
        4 => panic!("{:?}", (case == 4, [p.position[1]; 14])),
        5 => unreachable!("{case:03}"),
        6 => unreachable!("six"),
        7 => todo!(),
        8 => todo!("{} of {}", case, x.len()),
        9 => unimplemented!("{{nine}} {UNIT}"),
        // The first failure is the one to report, whichever has a format.
        10 => assert!(x[1] < 0.0 && case > 0, "first"),
        11 => {
            for k in 0..width {
                assert!(k < 3, "{k} is too far");
            }
        }
        12 => debug_assert_eq!(case, 0, "only if {}", cfg!(debug_assertions)),
        _ => return evaluated + 1,
    }
    assert!(case != 10 && case != 11, "second in case {case}");
    evaluated
}

#[kernel]
fn complain_once(case: u32, p: &[Particle], x: &[f32], out: &mut [u32]) {
    let i = global_id();
    out[i] = complain(if i == 70 { case } else { 13 }, p[0], x);
}

#[test]
fn a_failure_has_the_text_of_the_hosts_panic() {
    const X: [f32; 2] = [f32::NAN, 2.5];
    let host = |case| catch_unwind(|| complain(case, PARTICLE, &X)).err();
    let texts = Vec::from_iter((0..14).map(host).map(|payload| {
        let text = payload?.downcast::<String>().map_or_else(|it| it.downcast::<&str>().unwrap().to_string(), |it| *it);
        Some(format!("invocation 70: {text}"))
    }));
    assert_eq!(texts.iter().flatten().count(), 12 + usize::from(cfg!(debug_assertions)));

    // The second finds the kernel in the cache, and rules take it through MLIR's generic form.
    let rules = r#"pdl.pattern : benefit(1) { %op = operation "no.such" rewrite %op { erase %op } }"#;
    let rules = Rules::parse(rules, "rules.mlir").unwrap();
    let with_rules = options().device("interp").rules(rules);
    for options in [options(), options(), options().device("interp"), with_rules] {
        let device = options.open().unwrap();
        let p = device.upload(&[PARTICLE]).unwrap();
        let x = device.upload(&X).unwrap();
        for (case, text) in (0..).zip(&texts) {
            let mut out = device.upload(&[7; 100]).unwrap();
            let error = failure(&device, 100, complain_once(case, &p, &x, &mut out));
            assert_eq!(&error.map(details), text, "{device:?}");
            let out = out.to_vec().unwrap();
            assert_eq!((out[69], out[70] == 7), (1, text.is_some()), "case {case} on {device:?}");
        }
    }
}

#[kernel]
fn require_finite(x: &[f64], tag: (i8, bool)) {
    let v = x[global_id()];
    assert!(v.is_finite(), "blew up: {v} at {:+}, {tag:?}", -(global_id() as i32));
}

#[test]
fn a_formatted_failure_is_recorded_and_in_a_bundle_names_its_values() {
    let device = options().open().unwrap();
    let x = device.upload(&[1.0, 2.0, f64::INFINITY]).unwrap();
    let call = || require_finite(&x, (-1, true));
    let recording = device.record(|recorder| recorder.launch(3, call())).unwrap();
    recording.replay().unwrap();
    assert_eq!(details(device.sync().unwrap_err().to_string()), "invocation 2: blew up: inf at -2, (-1, true)");

    let format = "blew up: {v} at {:+}, {tag:?}";
    let bundle = Bundle::compile(&options(), &[Target::Cautious], [call().into()]).unwrap();
    let kernel = Bundle::from_bytes(bundle.as_bytes()).unwrap().kernel("require_finite").unwrap();
    let error = failure(&device, 3, kernel.call([(&x).into(), (-1_i8, true).into()]).unwrap()).unwrap();
    let values = "-(global_id() as i32) -2, v inf, tag.0 0xff, tag.1 true";
    assert_eq!(details(error), format!("invocation 2, {values}: {format}"));
    assert!(Compiled::compile_for(&device, [call().into()]).unwrap().mlir().contains(format));
}

#[test]
fn a_message_is_computed_and_reported_in_branches() {
    #[device]
    fn limit(x: f32, y: f32) {
        assert!(x < 9.0, "{y}");
        assert!(y < 9.0, "{x} {}", x.to_bits().count_ones());
    }

    let (kernel, _) = trace_kernel("limit", || _ = limit::trace(parameter(), parameter())).unwrap();
    let (lowered, _) = vulp::bundle::__lower(&options(), Target::Faultless, kernel).unwrap();
    let always = |kind| lowered.ops_in(&lowered.body).filter(|op| op.kind == kind).count();
    // As with plain assertions, one select picks the code of the first failure.
    assert_eq!((always(OpKind::CtPop), always(OpKind::Select)), (0, 1));
    assert!(lowered.contains(OpKind::CtPop));
}

#[test]
fn a_message_past_the_limits_is_refused_or_cut_down() {
    #[kernel]
    fn too_many(x: [u32; 16]) {
        assert!(x[0] == 0, "{x:?}");
    }

    #[kernel]
    fn large(x: [u32; 8], width: usize) {
        assert!(width < 9, "{:width$}", x[0]);
        assert_eq!(x, [0; 8], "at {width}");
    }

    let error = gpu().launch(1, too_many([0; 16])).unwrap_err().to_string();
    assert!(error.contains(file!()) && error.contains("can report 15 scalars, but this message has 16"), "{error}");
    for device in both_anew() {
        let error = |width| details(failure(&device, 1, large([5; 8], width)).unwrap());
        assert_eq!(error(1), "invocation 0: assertion `left == right` failed: at 1");
        // Formatting panics for such a width.
        assert_eq!(error(1 << 20), "invocation 0, x[0] 5, width 1048576: {:width$}");
    }
}

#[device]
trait Scale {
    fn scale(&self, by: u32) -> u32;
}

const CALLS: u32 = line!();
#[device]
fn lookup(x: &[u32], i: u32) -> u32 {
    x[i as usize]
}

#[device]
impl Scale for Particle {
    fn scale(&self, by: u32) -> u32 {
        lookup(&[1, 2, 3], by)
    }
}

#[device]
impl std::ops::Mul<u32> for Particle {
    type Output = u32;

    fn mul(self, by: u32) -> u32 {
        self.scale(by)
    }
}

#[kernel]
fn by_several_ways(i: [u32; 4], out: &mut [u32]) {
    let first = lookup(out, i[0]);
    let second = PARTICLE * i[1];
    let third = Particle::scale(&PARTICLE, i[2]);
    out[i[3] as usize] = first + second + third;
}

/// The lines in the location of `error`, counted from `base`, with the names of the functions between them.
fn backtrace(error: &str, base: u32) -> String {
    let location = error.split_once(" failed at ").unwrap().1.split_once(": ").unwrap().0;
    let frames = location.split(", called at ").map(|frame| {
        let (line, rest) = frame.strip_prefix(concat!(file!(), ":")).expect(error).split_once(':').unwrap();
        format!("{}{}", line.parse::<u32>().unwrap() - base, rest.trim_start_matches(char::is_numeric))
    });
    Vec::from_iter(frames).join(", ")
}

#[test]
fn a_failure_shows_the_calls_that_led_to_it() {
    let cases = [
        ([9, 0, 0, 0], "3 in `lookup`, 24"),
        ([0, 9, 0, 0], "3 in `lookup`, 9 in `scale`, 18 in `mul`, 25"),
        ([0, 0, 9, 0], "3 in `lookup`, 9 in `scale`, 26"),
        ([0, 0, 0, 9], "27"),
    ];
    for device in both_anew() {
        let mut out = device.zeros(1).unwrap();
        for (indices, calls) in cases {
            let error = failure(&device, 1, by_several_ways(indices, &mut out)).unwrap();
            assert_eq!(backtrace(&error, CALLS), calls, "{error}");
        }
    }
}

#[test]
fn copies_that_share_a_loop_show_only_the_calls_that_they_share() {
    const LINE: u32 = line!();
    #[device]
    fn step(x: &[u32], i: u32) -> u32 {
        let mixed = lookup(x, i.swap_halves().swap_halves().swap_halves().swap_halves() % 2 + i / 2);
        mixed.swap_halves().swap_halves().swap_halves().swap_halves() % 2
    }

    #[kernel]
    fn chase(x: &[u32], i: [u32; 3], out: &mut [u32]) {
        let first = step(x, out[0] + i[0]);
        let second = step(x, first + i[1]);
        out[0] = step(x, second + i[2]);
    }

    #[device]
    trait Mix {
        fn swap_halves(self) -> Self;
    }

    #[device]
    impl Mix for u32 {
        fn swap_halves(self) -> u32 {
            (self.wrapping_mul(69_069) ^ self >> 7).rotate_left(16)
        }
    }

    let lookup_in_step = format!("3 in `lookup`, {}", LINE + 3 - CALLS);
    let whole = format!("{lookup_in_step} in `step`, {}", LINE + 11 - CALLS);
    // Nothing is rolled for a driver whose loops must be checked.
    let shared = if gpu().workarounds().unwrap().contains(&"check-loops") { &whole } else { &lookup_in_step };
    for (options, calls) in [(options(), &whole), (options().__large_from(64), shared)] {
        let device = options.open().unwrap();
        let x = device.upload(&[1, 2]).unwrap();
        let error = failure(&device, 1, chase(&x, [0, 0, 9], &mut device.zeros(1).unwrap())).unwrap();
        assert_eq!(&backtrace(&error, CALLS), calls, "{error}");
    }
}

#[device]
fn traced(x: &[f64], i: usize) -> f64 {
    dbg!();
    eprint!("{i} ");
    eprintln!("of {}", x.len());
    let (p, sum) = dbg!(PARTICLE, dbg!(x[i]) + 1.0);
    dbg!(&p);
    sum * p.position[0]
}

#[kernel]
fn trace_all(x: &mut [f64]) {
    print!("out{}", global_id());
    x[global_id()] = traced(x, global_id());
}

/// The test runs again in a process of its own, whose output can be read.
#[test]
fn dbg_writes_what_the_host_would_to_standard_error() {
    const CHILD: &str = "VULP_TEST_DBG";
    const X: [f64; 2] = [0.5, -1e-9];
    if std::env::var_os(CHILD).is_some() {
        eprintln!("<<");
        let right = [0, 1].map(|i| traced(&X, i));
        for device in both_anew() {
            eprintln!("<<");
            let mut x = device.upload(&X).unwrap();
            device.launch(2, trace_all(&mut x)).unwrap();
            assert_eq!(x.to_vec().unwrap(), right);
        }
        return eprintln!("<<");
    }
    let arguments = ["debugging::dbg_writes", "--nocapture"];
    let output = Command::new(std::env::current_exe().unwrap()).args(arguments).env(CHILD, "1").output().unwrap();
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && printed.contains("out0out1out0out1"), "{printed}{errors}");
    let parts = Vec::from_iter(errors.split("<<\n"));
    assert!(parts[1].contains("] x[i] = -1e-9\n"), "{errors}");
    assert_eq!(parts[2..4], [parts[1]; 2]);
}

fn checking() -> Device {
    options().device("interp").overflow_checks(true).open().unwrap()
}

/// Compares each operation with its `checked_` form, on each pair of some numbers near the ends of the type.
macro_rules! overflows_as_on_the_host {
    ($ty:ty: $($verb:literal |$a:ident, $b:ident| $operation:expr, $checked:expr;)*) => {{
        #[kernel]
        fn apply(case: u32, a: $ty, b: $ty, out: &mut [$ty]) {
            let mut number = 0;
            $(
                number += 1;
                if case == number {
                    let ($a, $b) = (a, b);
                    out[0] = $operation;
                }
            )*
        }

        let device = checking();
        let mut out = device.zeros(1).unwrap();
        let bits = <$ty>::BITS as $ty;
        let root = 1 << (bits / 2);
        let numbers = [0, 1, 2, !0, !1, bits - 1, bits, root / 2, root - 1, root, !root + 1, <$ty>::MAX, <$ty>::MIN];
        let cases = [$(($verb, (|$a, $b| $checked) as fn($ty, $ty) -> Option<$ty>)),*];
        for (case, (verb, checked)) in (1..).zip(cases) {
            for (a, b) in numbers.into_iter().flat_map(|a| numbers.map(|b| (a, b))) {
                let error = failure(&device, 1, apply(case, a, b, &mut out));
                let cause = error.as_ref().map(|error| error.rsplit_once(": ").unwrap().1.to_owned());
                let got = cause.map_or_else(|| Ok(out.to_vec().unwrap()[0]), Err);
                let right = checked(a, b).ok_or(format!("attempt to {verb} with overflow"));
                assert_eq!(got, right, "case {case} of {a} and {b}");
            }
        }
    }};
}

#[test]
fn the_interpreter_can_report_an_overflow() {
    macro_rules! with_common_cases {
        ($ty:ty: $($more:tt)*) => {
            overflows_as_on_the_host! {
                $ty:
                "add" |a, b| a + b, a.checked_add(b);
                "subtract" |a, b| { let mut rest = a; rest -= b; rest }, a.checked_sub(b);
                "multiply" |a, b| a * b, a.checked_mul(b);
                "multiply" |a, b| a.pow(b as u32), a.checked_pow(b as u32);
                "shift left" |a, b| a << b, u32::try_from(b).ok().and_then(|count| a.checked_shl(count));
                "shift right" |a, b| a >> b as i16, a.checked_shr(b as i16 as u32);
                "not" |a, b| a.wrapping_mul(b).wrapping_pow(3).wrapping_shl(99).wrapping_neg().saturating_add(b),
                    Some(a.wrapping_mul(b).wrapping_pow(3).wrapping_shl(99).wrapping_neg().saturating_add(b));
                "not" |a, b| { let mut last = a; for k in (a..=b).rev().take(2) { last = k; } last },
                    Some((a..=b).rev().take(2).fold(a, |_, k| k));
                $($more)*
            }
        };
    }
    with_common_cases!(u64:);
    with_common_cases! {
        i8:
        "negate" |a, _b| -a, a.checked_neg();
        "negate" |a, _b| a.abs(), a.checked_abs();
        "not" |a, b| a.wrapping_abs() ^ b.unsigned_abs() as i8, Some(a.wrapping_abs() ^ b.unsigned_abs() as i8);
    }
}

#[test]
fn an_atomic_update_overflows_only_when_asked_and_the_math_library_never() {
    #[kernel]
    fn count(angles: &[f64], bins: &mut [u8]) {
        bins[usize::from(angles[global_id()].sin() > 2.0)] += 1;
    }

    let run = |device: Device, invocations| {
        let angles = device.upload(&vec![1e300; invocations]).unwrap();
        let mut bins = device.upload(&[250, 0]).unwrap();
        let error = failure(&device, invocations, count(&angles, &mut bins));
        error.map_or_else(|| Ok(bins.to_vec().unwrap()[0]), |error| Err(details(error)))
    };
    assert_eq!(run(checking(), 5), Ok(255));
    assert_eq!(run(checking(), 6), Err("invocation 5, left 255, right 1: attempt to add with overflow".into()));
    assert_eq!(run(interpreter(), 6), Ok(0));
}
