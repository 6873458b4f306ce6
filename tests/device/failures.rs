//! Where Rust would panic, the launch fails, with the kernel's name and the line.

use vulp::prelude::*;
use vulp::{Call, ErrorKind};

use crate::common::{both_anew, interpreter, options};

#[track_caller]
fn assert_fails(device: &Device, invocations: usize, call: Call<'_>, kernel: &str, line: u32, cause: &str) {
    device.launch(invocations, call).unwrap();
    let error = device.sync().unwrap_err();
    let text = error.to_string();
    let start = format!("kernel `{kernel}` failed at {}:{line}:", file!());
    assert!(text.starts_with(&start) && text.ends_with(cause), "{text}, on {device:?}, for line {line}");
    assert_eq!((error.kind(), device.sync()), (ErrorKind::KernelFailed, Ok(())));
}

const SHIFT: u32 = line!();
#[kernel]
fn shift(from: &[i32], by: usize, to: &mut [i32]) {
    let value = from[global_id().wrapping_add(by)];
    to[global_id()] = value;
}

#[test]
fn a_read_out_of_bounds_fails_and_stores_nothing() {
    for device in both_anew() {
        let from = device.upload(&[1, 2, 3, 4]).unwrap();
        let mut to = device.upload(&[-1; 4]).unwrap();
        assert_fails(&device, 4, shift(&from, 1, &mut to), "shift", SHIFT + 3, "index out of bounds");
        assert_eq!(to.to_vec().unwrap(), [2, 3, 4, -1]);
        // The low 32 bits of these would be in bounds.
        for by in [1 << 32, usize::MAX] {
            assert_fails(&device, 1, shift(&from, by, &mut to), "shift", SHIFT + 3, "index out of bounds");
        }
        assert_fails(
            &device,
            1,
            shift(&device.zeros(0).unwrap(), 0, &mut to),
            "shift",
            SHIFT + 3,
            "index out of bounds",
        );
    }
}

#[test]
fn a_launch_longer_than_its_output_writes_nothing_outside_it() {
    for device in both_anew() {
        let from = device.upload(&[7; 5000]).unwrap();
        let mut neighbours = [(); 3].map(|()| device.upload(&[-1; 3]).unwrap());
        // The same kernel has run before with no need of checks.
        device.launch(3, shift(&from, 0, &mut neighbours[1])).unwrap();
        assert_fails(&device, 5000, shift(&from, 0, &mut neighbours[1]), "shift", SHIFT + 4, "index out of bounds");
        assert_eq!(neighbours.map(|buffer| buffer.to_vec().unwrap()), [[-1; 3], [7; 3], [-1; 3]]);
    }
}

#[test]
fn reading_a_buffer_reports_the_failure_once_and_the_device_goes_on() {
    for device in both_anew() {
        let from = device.upload(&[1, 2]).unwrap();
        let mut to = device.zeros(2).unwrap();
        device.launch(2, shift(&from, 5, &mut to)).unwrap();
        assert_eq!(to.to_vec().unwrap_err().kind(), ErrorKind::KernelFailed);
        device.launch(2, shift(&from, 0, &mut to)).unwrap();
        assert_eq!(to.to_vec().unwrap(), [1, 2]);
    }
}

#[test]
fn a_failure_reaches_whoever_reads_its_output_and_no_one_else() {
    for device in both_anew() {
        let from = device.upload(&[1, 2]).unwrap();
        let mut to = device.zeros(2).unwrap();
        std::thread::scope(|scope| _ = scope.spawn(|| device.launch(2, shift(&from, 5, &mut to)).unwrap()));
        let mut other = device.zeros(2).unwrap();
        device.launch(2, shift(&from, 0, &mut other)).unwrap();
        assert_eq!(other.to_vec().unwrap(), [1, 2]);
        assert_eq!(to.to_vec().unwrap_err().kind(), ErrorKind::KernelFailed);
    }
}

const CHECKED: u32 = line!();
#[device]
fn checked(case: u32, a: i32, b: i32) -> i32 {
    assert_ne!(case, 0);
    assert!(case != 1, "one is not allowed");
    debug_assert!(case < 100);
    let quotient = if case == 2 { a / b } else { 0 };
    let remainder = if case == 3 { a % b } else { 0 };
    let entry = if case == 4 { [1, 2, 3][a as usize] } else { a.clamp(b, 5) };
    if case == 5 { panic!("five") } else { quotient + remainder + entry }
}

#[kernel]
fn try_case(case: u32, a: i32, b: i32, out: &mut [i32]) {
    out[0] = checked(case, a, b);
}

#[test]
fn each_panic_has_its_message_and_its_line_in_the_callee() {
    let cases = [
        (0, 1, 1, 3, "assertion failed: case != 0"),
        (1, 1, 1, 4, "one is not allowed"),
        (2, 1, 0, 6, "attempt to divide by zero"),
        (2, i32::MIN, -1, 6, "attempt to divide with overflow"),
        (3, 1, 0, 7, "attempt to calculate the remainder with a divisor of zero"),
        (4, 3, 0, 8, "index out of bounds"),
        (4, -1, 0, 8, "index out of bounds"),
        (6, 0, 6, 8, "`clamp` was given min > max, or a NaN for one of them"),
        (5, 0, 0, 9, "five"),
    ];
    for device in both_anew() {
        let mut out = device.upload(&[-1]).unwrap();
        for (case, a, b, line, cause) in cases {
            assert_fails(&device, 1, try_case(case, a, b, &mut out), "try_case", CHECKED + line, cause);
        }
        assert_eq!(out.to_vec().unwrap(), [-1]);
        device.launch(1, try_case(2, 9, 2, &mut out)).unwrap();
        assert_eq!(out.to_vec().unwrap(), [9]);
    }
}

#[test]
fn a_failure_ends_a_loop_that_would_never_end() {
    const LINE: u32 = line!();
    #[kernel]
    fn search(values: &[i32], found: &mut [usize]) {
        let mut k = 0;
        while values[k] != 0 {
            k += 1;
        }
        found[0] = k;
    }

    for device in both_anew() {
        let values = device.upload(&[1, 2, 3]).unwrap();
        let mut found = device.zeros(1).unwrap();
        assert_fails(&device, 1, search(&values, &mut found), "search", LINE + 4, "index out of bounds");
    }
}

/// Mesa 22 ends every loop after 65,535 iterations.
#[test]
fn a_long_loop_gives_the_right_answer_or_an_error() {
    #[device]
    fn scramble(rounds: u32, counted: bool) -> u32 {
        let mut state = 1_u32;
        let mut left = rounds;
        if counted {
            for k in 0..rounds {
                state = state.wrapping_mul(69_069).wrapping_add(k);
            }
            return state;
        }
        loop {
            state = state.wrapping_mul(69_069) ^ left;
            left -= 1;
            if left == 0 {
                break state;
            }
        }
    }

    #[kernel]
    fn long(rounds: u32, counted: bool, out: &mut [u32]) {
        out[global_id()] = scramble(rounds + global_id() as u32, counted);
    }

    let device = options().open().unwrap();
    let is_limited = device.workarounds().unwrap().contains(&"check-loops");
    for (rounds, counted) in [(20_000, true), (20_000, false), (100_000, true), (100_000, false)] {
        let mut out = device.zeros(2).unwrap();
        device.launch(2, long(rounds, counted, &mut out)).unwrap();
        let outcome = out.to_vec();
        assert_eq!(outcome.is_err(), is_limited && rounds > 65_535, "the probe misjudged the driver");
        match outcome {
            Ok(got) => {
                assert_eq!(got, [scramble(rounds, counted), scramble(rounds + 1, counted)], "{rounds} {counted}")
            }
            Err(error) => assert!(rounds > 65_535 && error.to_string().contains("ended this loop early"), "{error}"),
        }
    }
}

/// Only WGSL can be run on lavapipe.
#[cfg(feature = "export")]
#[test]
fn an_exported_loop_is_checked_only_in_wgsl() {
    use vulp::export::{Language, Shader};

    #[kernel]
    fn square(rounds: u32, x: &mut [u32]) {
        for _ in 0..rounds {
            x[global_id()] = x[global_id()].wrapping_mul(x[global_id()]);
        }
    }

    let is_checked = |language| {
        let shader = Shader::new(&options(), language, square(0, &mut Buffer::placeholder())).unwrap();
        shader.text().contains("lavapipe")
    };
    assert_eq!([Language::Wgsl, Language::Msl, Language::Hlsl].map(is_checked), [true, false, false]);
}

#[cfg(feature = "export")]
#[test]
fn an_exported_atomic_may_take_a_loops_result() {
    use vulp::export::{Language, Shader};

    #[kernel]
    fn total(rounds: u32, sum: &mut [u32]) {
        let mut own = global_id() as u32;
        for _ in 0..rounds {
            own = own.wrapping_mul(own);
        }
        vulp::atomic::add(sum, 0, own);
    }

    let shader = Shader::new(&options(), Language::Wgsl, total(0, &mut Buffer::placeholder())).unwrap();
    assert!(shader.text().contains("atomicAdd"), "{}", shader.text());
}

#[test]
fn a_kernel_too_large_to_inline_is_refused() {
    macro_rules! quadrupling {
        ($last:ident) => {
            #[device]
            fn $last(x: f32) -> f32 {
                x + 1.0
            }
        };
        ($name:ident $next:ident $($rest:ident)*) => {
            #[device]
            fn $name(x: f32) -> f32 {
                $next($next($next($next(x))))
            }

            quadrupling!($next $($rest)*);
        };
    }
    quadrupling!(a b c d e f g h i j k l m n o p q r s t);

    #[kernel]
    fn huge(out: &mut [f32]) {
        out[0] = a(out[0]);
    }

    let device = interpreter();
    let error = device.launch(1, huge(&mut device.zeros(1).unwrap())).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Compile);
    assert!(
        error.to_string().ends_with("`huge` has more than 1000000 operations once its calls are inlined"),
        "{error}"
    );
}

/// The `use` hides the cycle from the check that `#[device]` makes.
#[test]
fn recursion_that_compiles_is_refused_at_launch() {
    #[kernel]
    fn recurse(out: &mut [u32]) {
        out[0] = again(3);
    }

    let device = interpreter();
    let error = device.launch(1, recurse(&mut device.zeros(1).unwrap())).unwrap_err();
    assert!(error.to_string().ends_with("nest more than 64 deep"), "{error}");
}

#[device]
fn again(n: u32) -> u32 {
    use self::again as next;
    if n == 0 { 0 } else { next(n - 1) + 1 }
}
