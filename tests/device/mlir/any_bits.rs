//! Seeded programs of float ops give the interpreter's bits for any operands, subnormals included.

use std::fmt::Write;

use fastrand::Rng;
use vulp::mlir::Array;
use vulp::{Device, DeviceOptions, Float64};

use super::numbers::Ty::{self, Int};
use super::numbers::{BF16, F16, F32, F64};
use super::{list, parse};
use crate::common::{gpu, options};
use crate::samples;

const ROWS: u64 = 2000;
const OPS: usize = 14;
const PARAMETERS: [Ty; 7] = [F32, F32, F32, F64, F64, BF16, BF16];

const UNARY: &str = "arith.negf math.absf math.sqrt math.floor math.ceil math.trunc math.round math.roundeven";
const BINARY: &str = "arith.addf arith.subf arith.mulf arith.divf arith.addf arith.mulf arith.remf arith.minnumf \
                      arith.maxnumf arith.minimumf arith.maximumf";
const PREDICATES: &str = "oeq ogt oge olt ole one ueq ult une uno";

fn word(rng: &mut Rng, words: &'static str) -> &'static str {
    rng.choice(words.split_whitespace().collect::<Vec<_>>()).unwrap()
}

/// A function that returns the result of every op, and the types of those. No op shows a NaN's sign or payload.
///
/// Only `strict` promises those bits for fast ops and, with any library, for math functions.
fn program(rng: &mut Rng, is_strict: bool) -> (String, Vec<Ty>) {
    let mut types = PARAMETERS.to_vec();
    let mut body = String::new();
    for next in PARAMETERS.len()..PARAMETERS.len() + OPS {
        let ty = types[rng.usize(..types.len())];
        let [a, b, c] =
            [(); 3].map(|()| rng.choice((0..next).filter(|&k| types[k] == ty).collect::<Vec<_>>()).unwrap());
        let flags = ["", " fastmath<fast>"][usize::from(rng.usize(..4) == 3 && is_strict)];
        let other = rng.choice([F16, BF16, F32, F64]).unwrap();
        let (helper, text, result) = match rng.u8(..16) {
            0..3 => (String::new(), format!("{} %v{a}{flags} : {ty}", word(rng, UNARY)), ty),
            3 => (String::new(), format!("math.fma %v{a}, %v{b}, %v{c} : {ty}"), ty),
            4 => (
                format!("arith.cmpf {}, %v{a}, %v{b} : {ty}", word(rng, PREDICATES)),
                format!("arith.select %h{next}, %v{c}, %v{a} : {ty}"),
                ty,
            ),
            5 => {
                let literal = ty.literal(rng.choice(ty.edges()).unwrap());
                let op = word(rng, BINARY);
                (format!("arith.constant {literal} : {ty}"), format!("{op} %v{a}, %h{next}{flags} : {ty}"), ty)
            }
            6 | 7 if other.bits() != ty.bits() => {
                let op = if other.bits() < ty.bits() { "truncf" } else { "extf" };
                (String::new(), format!("arith.{op} %v{a} : {ty} to {other}"), other)
            }
            8 => {
                let whole = [Int(32), Int(64)][rng.usize(..2)];
                let [there, back] = [["fptosi", "sitofp"], ["fptoui", "uitofp"]][rng.usize(..2)];
                (
                    format!("arith.{there} %v{a} : {ty} to {whole}"),
                    format!("arith.{back} %h{next} : {whole} to {other}"),
                    other,
                )
            }
            9 if rng.bool() && is_strict => {
                (String::new(), format!("{} %v{a}{flags} : {ty}", word(rng, "math.exp math.log")), ty)
            }
            _ => (String::new(), format!("{} %v{a}, %v{b}{flags} : {ty}", word(rng, BINARY)), ty),
        };
        if !helper.is_empty() {
            writeln!(body, "%h{next} = {helper}").unwrap();
        }
        writeln!(body, "%v{next} = {text}").unwrap();
        types.push(result);
    }
    let parameters = list(PARAMETERS.iter().enumerate().map(|(k, ty)| format!("%v{k}: {ty}")));
    let results = types.split_off(PARAMETERS.len());
    let names = list((0..OPS).map(|k| format!("%v{}", k + PARAMETERS.len())));
    (format!("func.func @main({parameters}) -> ({0}) {{\n{body}return {names} : {0}\n}}", list(&results)), results)
}

/// Any bits; or bits with the top of the exponent cleared, which are at or near the subnormals; or a number near 1.
fn operand(rng: &mut Rng, ty: Ty) -> u64 {
    match rng.u8(..5) {
        0 => rng.u64(..) & ty.mask(),
        1 | 2 => rng.u64(..) & (ty.sign_bit() | (ty.sign_bit() - 1) >> rng.u32(5..ty.bits())),
        3 => ty.nearest(rng.f64() * 4.0 - 2.0),
        _ => rng.choice(ty.edges()).unwrap(),
    }
}

#[test]
fn with_no_option_set() {
    compare_with_interpreter(options(), false, samples::count() as u64 / 2500);
}

#[test]
fn contracted_ops_are_still_the_devices_fma() {
    let text = "func.func @main(%x: f32, %y: f32, %z: f32) -> f32 {
        %product = arith.mulf %x, %y fastmath<contract> : f32
        %sum = arith.addf %product, %z fastmath<contract> : f32
        return %sum : f32
    }";
    let kernel = parse(text).main_kernel().unwrap();
    let x = gpu().upload(&[f32::from_bits(3)]).unwrap();
    let one = gpu().upload(&[1.0_f32]).unwrap();
    let mut sum = gpu().zeros::<f32>(1).unwrap();
    gpu().launch(1, kernel.call([(&x).into(), (&one).into(), (&x).into(), (&mut sum).into()]).unwrap()).unwrap();
    assert_eq!(sum.to_vec().unwrap(), [f32::from_bits(6)]);

    let listing = gpu().inspect(kernel.call([(&x).into(), (&one).into(), (&x).into(), (&mut sum).into()]).unwrap());
    let has_fma = !gpu().workarounds().unwrap().contains(&"soft-fma");
    assert_eq!(listing.unwrap().spirv.contains(" Fma "), has_fma);
}

#[test]
fn under_strict() {
    compare_with_interpreter(options().strict(true), true, samples::count() as u64 / 5000);
}

fn compare_with_interpreter(options: DeviceOptions, is_strict: bool, seeds: u64) {
    let [driver, interpreter] = [options.clone(), options.device("interp")].map(|options| options.open().unwrap());
    for seed in 0..seeds {
        let mut rng = Rng::with_seed(seed);
        let (text, types) = program(&mut rng, is_strict);
        let columns = PARAMETERS.map(|ty| (0..ROWS).map(|_| operand(&mut rng, ty)).collect::<Vec<_>>());
        let run = |device: &Device| -> Vec<Array> {
            let mut inputs: Vec<_> =
                PARAMETERS.iter().zip(&columns).map(|(ty, bits)| ty.array(&[ROWS], bits.clone())).collect();
            parse(&text).kernel("main").and_then(|kernel| kernel.run(device, &mut inputs, None)).unwrap()
        };
        for (op, ((got, right), ty)) in run(&driver).iter().zip(run(&interpreter)).zip(types).enumerate() {
            let differs = |&row: &usize| !ty.agree(got.bits()[row] & ty.mask(), right.bits()[row] & ty.mask(), 0);
            if let Some(row) = (0..ROWS as usize).find(differs) {
                let operands = list(PARAMETERS.iter().zip(&columns).map(|(ty, column)| ty.show(column[row])));
                let [got, right] = [got, &right].map(|array| ty.show(array.bits()[row] & ty.mask()));
                panic!("seed {seed}: %v{} is {got}, not {right}, for {operands} in\n{text}", op + PARAMETERS.len());
            }
        }
    }
}

#[test]
fn a_mode_that_is_not_exact_is_refused() {
    let error = options().strict(true).float64(Float64::DoubleFloat).open().unwrap_err();
    assert_eq!(error.to_string(), "`strict` makes f64 exact, so it cannot go with the f64 mode `double-float`");
}
