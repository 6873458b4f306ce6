//! A case for each op that maps numbers to a number, on each type, and who judges it.

use std::cmp::Ordering::{Equal, Greater, Less};

use rug::Float as Big;
use rug::float::Round;
use rug::ops::Pow;
use vulp_accuracy::Function;
use vulp_ir::OpKind;

use super::batch::{Batch, Case};
use super::numbers::Ty::{self, Index, Int};
use super::numbers::{Binary, EXTREMES, F32, F64, FLOATS, INTEGERS, ROUNDINGS, maximum, minimum};
use crate::accuracy::limit;

const INDICES: [Ty; 2] = [Index(32), Index(64)];
const INT_PREDICATES: &str = "eq ne slt sle sgt sge ult ule ugt uge";
const FLOAT_PREDICATES: &str = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true";

/// A case for each of `words`, which takes the place of `{}`.
fn each(words: &str, text: &str, result: Ty) -> Vec<Case> {
    words.split(' ').map(|word| Case::new(text.replace("{}", word), result)).collect()
}

fn big(ty: Ty, bits: u64) -> Big {
    Big::with_val(100, ty.value(bits))
}

/// For a function whose f64 result is exact, or close enough that rounding twice does no harm.
fn on_host(case: Case, right: Binary) -> Case {
    let ty = case.result;
    case.judged_by(move |row| ty.nearest(right(ty.value(row[0]), ty.value(row[row.len() - 1]))))
}

/// LLVM does not order the zeros, and APFloat tells a signalling NaN from a quiet one.
fn is_plainly_ordered(ty: Ty) -> impl Fn(&[u64]) -> bool {
    move |row| row.iter().all(|&bits| ty.value(bits) != 0.0 && !ty.is_signalling(bits))
}

/// The binary integer ops, as `arith` spells them, or as `index` does.
fn binary_integer_ops(ty: Ty, [prefix, suffix, ending]: [&str; 3]) -> Vec<Case> {
    let case = |name: &str| {
        let text = format!("{prefix}.{name}{suffix} %a, %b{ending}");
        let divides = move |row: &[u64]| row[1] != 0 && row != [ty.sign_bit(), ty.mask()];
        match name {
            "shl" | "shrs" | "shru" => Case::new(text, ty).judged_if(move |row| row[1] < u64::from(ty.bits())),
            "divu" | "remu" | "ceildivu" => Case::new(text, ty).judged_if(|row| row[1] != 0),
            "divs" | "rems" => Case::new(text, ty).judged_if(divides),
            // MLIR's lowering of the `index` dialect's two is wrong near the smallest integer.
            "ceildivs" | "floordivs" => {
                Case::new(text, ty).judged_as(&format!("arith.{name}i %a, %b : $A")).judged_if(divides)
            }
            _ => Case::new(text, ty),
        }
    };
    let names =
        "add sub mul divs divu rems remu ceildivs ceildivu floordivs and or xor shl shrs shru mins maxs minu maxu";
    names.split(' ').map(case).collect()
}

pub(super) fn integers(ty: Ty) -> Vec<Batch> {
    let mut cases = binary_integer_ops(ty, ["arith", "i", " : $A"]);
    cases.extend(each(INT_PREDICATES, "arith.cmpi {}, %a, %b : $A", Int(1)));
    cases.push(Case::new("%less = arith.cmpi ult, %a, %b : $A\n%r = arith.select %less, %b, %a : $P, $A", ty));
    let mut math = each("absi ctlz cttz ctpop", "math.{} %a : $A", ty);
    math.push(Case::new("math.ipowi %a, %b : $A", ty).judged_if(move |row| row[0] != 0 || ty.signed(row[1]) >= 0));
    if let Index(width) = ty {
        // MLIR cannot be told the width of `index` for these.
        cases.extend(math.into_iter().map(|case| {
            let op = case.text.replace("%r", "%z").replace("%a", "%x").replace("%b", "%y").replace("$A", "$I");
            let casts = "%x = index.casts %a : index to $I\n%y = index.casts %b : index to $I";
            let text = format!("{casts}\n{op}\n%r = index.casts %z : $I to index");
            case.judged_as(&text.replace("$I", &format!("i{width}")))
        }));
    } else {
        cases.extend(math);
        cases.extend(each("mulsi mului", "%r, %high = arith.{}_extended %a, %b : $A", ty));
        cases.extend(each("mulsi mului", "%low, %r = arith.{}_extended %a, %b : $A", ty));
        cases.push(Case::new("%r, %carry = arith.addui_extended %a, %b : $A, $P", ty));
        cases.push(Case::new("%sum, %r = arith.addui_extended %a, %b : $A, $P", Int(1)));
    }
    vec![Batch::new(&[ty; 2], cases)]
}

pub(super) fn index_dialect(ty: Ty) -> Vec<Batch> {
    let mut cases = binary_integer_ops(ty, ["index", "", ""]);
    cases.extend(each(INT_PREDICATES, "index.cmp {}(%a, %b)", Int(1)));
    cases.extend(each("sizeof", "index.{}", ty));
    cases.extend(each("0 -1 3000000000 -4294967295", "index.constant {}", ty));
    cases.extend(each("true false", "index.bool.constant {}", Int(1)));
    let cast = |to| each("casts castu", "index.{} %a : $A to $R", to);
    cases.extend(INTEGERS.into_iter().flat_map(cast));
    [Batch::new(&[ty; 2], cases)].into_iter().chain(INTEGERS.map(|from| Batch::new(&[from], cast(ty)))).collect()
}

pub(super) fn exact_floats(ty: Ty) -> Vec<Batch> {
    let mut unary = each("absf sqrt floor ceil trunc round roundeven", "math.{} %a : $A", ty);
    unary.extend(each("isnan isfinite", "math.{} %a : $A", Int(1)));
    // MLIR lowers these two only to APFloat.
    let [infinite, normal] = ["isinf", "isnormal"].map(|name| Case::new(format!("math.{name} %a : $A"), Int(1)));
    unary.extend(if ty.is_short_float() {
        [infinite, normal]
    } else {
        let is_normal = move |bits| ty.value(bits).is_normal() && !ty.is_tiny(bits);
        [
            infinite.judged_by(move |row| ty.value(row[0]).is_infinite().into()),
            normal.judged_by(move |row| is_normal(row[0]).into()),
        ]
    });
    // For a negative result in the float that has no sign, APFloat gives the magnitude and vulp NaN.
    let negation = Case::new("arith.negf %a : $A", ty);
    let has_sign = ty.sign_bit() != 0;
    unary.push(if has_sign { negation } else { on_host(negation, |x, _| -x) });

    let mut binary = each("addf mulf divf", "arith.{} %a, %b : $A", ty);
    let difference = Case::new("arith.subf %a, %b : $A", ty);
    binary.push(if has_sign { difference } else { on_host(difference, |x, y| x - y) });
    for (name, right) in EXTREMES {
        let case = Case::new(format!("arith.{name} %a, %b : $A"), ty);
        binary.extend([case.clone().judged_if(is_plainly_ordered(ty)), on_host(case, right)]);
    }
    // APFloat's is IEEE's remainder, which the op is not.
    let remainder = Case::new("arith.remf %a, %b : $A", ty);
    binary.push(if ty.is_short_float() { on_host(remainder, |x, y| x % y) } else { remainder });
    // A NaN that takes the place of −0 has no sign to copy.
    let is_signed = move |row: &[u64]| row[1] != ty.sign_bit() || ty.value(row[1]) == 0.0;
    binary.push(Case::new("math.copysign %a, %b : $A", ty).judged_if(is_signed));
    binary.extend(each(FLOAT_PREDICATES, "arith.cmpf {}, %a, %b : $A", Int(1)));

    // MLIR's expansion swaps the bounds.
    let clamp = Case::new("math.clampf %a to [%b, %c] : $A", ty)
        .judged_by(move |row| ty.nearest(maximum(minimum(ty.value(row[0]), ty.value(row[2])), ty.value(row[1]))));
    let fused = |mode: &'static str| {
        Case::new(format!("math.fma %a, %b, %c {mode} : $A"), ty).judged_by(move |row| {
            // This holds any sum exactly. The direction only gives a zero its sign.
            let mut sum = Big::with_val(4400, ty.value(row[0]));
            let direction = if mode == "downward" { Round::Down } else { Round::Nearest };
            sum.mul_add_round(&big(ty, row[1]), &big(ty, row[2]), direction);
            ty.round(&sum, mode)
        })
    };
    let ternary = [clamp, Case::new("math.fma %a, %b, %c : $A", ty)].into_iter().chain(ROUNDINGS.map(fused));
    vec![Batch::new(&[ty], unary), Batch::new(&[ty; 2], binary), Batch::new(&[ty; 3], ternary)]
}

pub(super) fn inexact_floats(ty: Ty) -> Vec<Batch> {
    // A shorter float is computed in f32, whose error can only tip the rounding.
    let in_type = |ulp: f64| if ty == F32 || ty == F64 { ulp as u64 } else { 1 };
    let mut unary = Vec::new();
    let mut binary = Vec::new();
    // vulp has `nextafter` for the four types that the accuracy tests cover, and its value depends on the type.
    for function in Function::all().filter(|function| function.name() != "nextafter") {
        let name = function.name();
        let op =
            OpKind::ALL.iter().find(|op| op.c_name() == Some(name) || op.name() == format!("vulp.{name}")).unwrap();
        let (cases, operands, types) = match op.elementwise().unwrap().0 {
            1 => (&mut unary, "%a", "$A"),
            _ => (&mut binary, "%a, %b", "$A, $A"),
        };
        let mut case =
            Case::new(format!("\"{}\"({operands}) : ({types}) -> $A", op.name()), ty).within(in_type(limit(function)));
        // The C library has no `rsqrt`, and its `cbrt` is further off than the limit. APFloat loses the NaN of the
        // float that has no sign.
        if op.name().starts_with("vulp.") || matches!(name, "rsqrt" | "cbrt") || ty.sign_bit() == 0 {
            let right = move |row: &[u64]| function.exact(big(ty, row[0]), &big(ty, row[row.len() - 1]));
            case = case.judged_by(move |row| ty.round(&right(row), ROUNDINGS[0]));
        }
        if let Some(results) = [("sin", "%r, %cosine"), ("cos", "%sine, %r")].iter().find(|part| part.0 == name) {
            cases.push(Case { text: format!("{} = math.sincos %a : $A", results.1), ..case.clone() });
        }
        cases.push(case.judged_if(move |row| match (name, ty.value(row[0])) {
            // It crosses zero there.
            ("lgamma", x) => !(-11.0..-2.0).contains(&x),
            // The C library tells a signalling NaN from a quiet one, and MLIR does not.
            ("pow", _) => !row.iter().any(|&bits| ty.is_signalling(bits)),
            _ => true,
        }));
    }
    vec![Batch::new(&[ty], unary), Batch::new(&[ty; 2], binary)]
}

/// MLIR's own lowering squares and multiplies, with no limit to its error.
pub(super) fn integer_powers(ty: Ty) -> Vec<Batch> {
    let exponents = match ty.bits() {
        32 => [&INTEGERS[..], &INDICES].concat(),
        8 => vec![Int(32)],
        _ => vec![Int(32), Int(64)],
    };
    let batch = |exponent: Ty| {
        let right = move |row: &[u64]| ty.round(&big(ty, row[0]).pow(exponent.signed(row[1])), ROUNDINGS[0]);
        Batch::new(&[ty, exponent], [Case::new("math.fpowi %a, %b : $A, $B", ty).within(1).judged_by(right)])
    };
    exponents.into_iter().map(batch).collect()
}

pub(super) fn conversions(from: Ty) -> Vec<Batch> {
    if let Index(_) = from {
        let casts = |to| each("index_cast index_castui", "arith.{} %a : $A to $R", to);
        let outward = Batch::new(&[from], INTEGERS.into_iter().flat_map(casts));
        return [outward].into_iter().chain(INTEGERS.map(|other| Batch::new(&[other], casts(from)))).collect();
    }
    let cases = INTEGERS.into_iter().chain(FLOATS).flat_map(|to| {
        let names = match (from.is_float(), to.is_float(), from.bits().cmp(&to.bits())) {
            (false, false, Less) => "extsi extui",
            (false, false, Greater) => "trunci",
            (true, true, Less) => "extf",
            (true, true, Greater) => "truncf",
            (false, true, _) => "sitofp uitofp",
            (true, false, _) => "fptosi fptoui",
            (.., Equal) => "",
        };
        let modes = ROUNDINGS.into_iter().filter(move |_| names == "truncf");
        let plain = names.split_whitespace().chain((from.bits() == to.bits()).then_some("bitcast"));
        let all = plain.map(|name| (name, "")).chain(modes.map(|mode| ("truncf", mode)));
        all.map(move |(name, mode)| conversion(name, mode, from, to))
    });
    let (short, plain): (Vec<_>, Vec<_>) =
        cases.partition(|case| from.is_short_float() || case.result.is_short_float());
    [short, plain].into_iter().filter(|cases| !cases.is_empty()).map(|cases| Batch::new(&[from], cases)).collect()
}

fn conversion(name: &'static str, mode: &'static str, from: Ty, to: Ty) -> Case {
    let mut case = Case::new(format!("arith.{name} %a {mode} : $A to $R"), to);
    if name.starts_with("fpto") {
        let lowest = if name == "fptosi" { -(to.sign_bit() as f64) } else { 0.0 };
        let range = lowest..lowest + 2.0 * to.sign_bit() as f64;
        case = case.judged_if(move |row| range.contains(&from.value(row[0]).trunc()));
    }
    // MLIR's lowering to APFloat ignores the mode, fails on 64 bits, rounds to the nearest integer where it should
    // truncate, and mishandles the float that has no sign.
    let is_beyond = |short: Ty, other: Ty| short.is_short_float() && (other.bits() == 64 || short.sign_bit() == 0);
    if mode.is_empty() && !is_beyond(from, to) && !is_beyond(to, from) && (to.is_float() || !from.is_short_float()) {
        return case;
    }
    case.judged_by(move |row| match name {
        "bitcast" => row[0],
        "fptosi" | "fptoui" => from.value(row[0]) as i128 as u64 & to.mask(),
        "sitofp" => to.round(&Big::with_val(64, from.signed(row[0])), ROUNDINGS[0]),
        "uitofp" => to.round(&Big::with_val(64, row[0]), ROUNDINGS[0]),
        _ => to.round(&big(from, row[0]), if mode.is_empty() { ROUNDINGS[0] } else { mode }),
    })
}

pub(super) fn vectors(ty: Ty) -> Vec<Batch> {
    let whole = "%v = vector.from_elements %a, %b, %c : vector<3x$A>";
    let reductions = |kinds: &str| {
        let text = |start| format!("{whole}\n%r = vector.reduction <{{}}>, %v{start} : vector<3x$A> into $A");
        ["", ", %b"].into_iter().flat_map(|start| each(kinds, &text(start), ty)).collect::<Vec<_>>()
    };
    let mut cases = reductions(if ty.is_float() { "add mul" } else { "add mul minui minsi maxui maxsi and or xor" });
    if ty.is_float() {
        let extremes = reductions("minimumf maximumf minnumf maxnumf");
        cases.extend(extremes.into_iter().map(|case| case.judged_if(is_plainly_ordered(ty))));
    }
    let moved = format!(
        "{whole}
        %rows = vector.broadcast %v : vector<3x$A> to vector<2x3x$A>
        %same = vector.broadcast %c : $A to vector<3x$A>
        %column = vector.from_elements %a, %b : vector<2x1x$A>
        %stretched = vector.broadcast %column : vector<2x1x$A> to vector<2x3x$A>
        %one = vector.insert %a, %rows[1, 2] : $A into vector<2x3x$A>
        %row = vector.insert %same, %stretched[0] : vector<3x$A> into vector<2x3x$A>
        %part = vector.extract %one[1] : vector<3x$A> from vector<2x3x$A>
        %again = vector.insert %part, %row[0] : vector<3x$A> into vector<2x3x$A>
        %r = vector.extract {{}} : $A from vector<2x3x$A>"
    );
    cases.extend(each("%one[0,2] %one[1,2] %row[0,1] %row[1,2] %again[0,1] %again[0,2] %stretched[0,1]", &moved, ty));
    vec![Batch::new(&[ty; 3], cases)]
}

/// Positions that only the launch knows.
pub(super) fn dynamic_positions(ty: Ty) -> Vec<Batch> {
    let text = "%i = arith.index_castui %a : $A to index
        %j = arith.index_castui %b : $A to index
        %v = arith.constant dense<[10, 11, 12, 13, 14]> : vector<5xi32>
        %new = arith.constant 99 : i32
        %changed = vector.insert %new, %v[%j] : i32 into vector<5xi32>
        %r = vector.extract {}[%i] : i32 from vector<5xi32>";
    let cases = each("%v %changed", text, Int(32)).into_iter();
    vec![Batch::new(&[ty; 2], cases.map(|case| case.judged_if(|row| row[0] < 5 && row[1] < 5)))]
}

pub(super) fn control_flow(ty: Ty) -> Vec<Batch> {
    let constants = "%zero = arith.constant 0 : $A\n%three = arith.constant 3 : $A\n%few = arith.constant 31 : $A";
    let branch = "%less = arith.cmpi slt, %a, %b : $A
        %r = scf.if %less -> $A {
          %difference = arith.subi %b, %a : $A
          scf.yield %difference : $A
        } else {
          scf.yield %b : $A
        }";
    let counted = |sign: &str, step: u64| {
        let text = format!(
            "{constants}
            %length = arith.andi %b, %few : $A
            %end = arith.addi %a, %length : $A
            %step = arith.constant {step} : $A
            %other, %r = scf.for {sign} %i = %a to %end step %step iter_args(%x = %a, %y = %b) -> ($A, $A) : $A {{
              %scaled = arith.muli %x, %three : $A
              %sum = arith.addi %scaled, %i : $A
              scf.yield %y, %sum : $A, $A
            }}"
        );
        // MLIR's counter may not pass the largest integer.
        let bias = if sign.is_empty() { ty.sign_bit() } else { 0 };
        Case::new(text, ty)
            .judged_if(move |row| (row[0].wrapping_add(row[1] & 31) & ty.mask()) ^ bias <= ty.mask() - (step - 1))
    };
    let euclid = format!(
        "{constants}
        %r, %last = scf.while (%x = %a, %y = %b) : ($A, $A) -> ($A, $A) {{
          %goes_on = arith.cmpi ne, %y, %zero : $A
          scf.condition(%goes_on) %x, %y : $A, $A
        }} do {{
        ^bb0(%x: $A, %y: $A):
          %rest = arith.remui %x, %y : $A
          scf.yield %y, %rest : $A, $A
        }}"
    );
    let mut cases = vec![Case::new(branch, ty), Case::new(euclid, ty)];
    cases.extend(["", "unsigned"].into_iter().flat_map(|sign| [1, 3].map(|step| counted(sign, step))));
    if let Index(_) = ty {
        let switch = format!(
            "{constants}
            %r = scf.index_switch %a -> index
            case 2 {{ scf.yield %b : index }}
            case -1 {{ scf.yield %three : index }}
            case 0 {{ scf.yield %few : index }}
            default {{ scf.yield %a : index }}"
        );
        // MLIR's lowering cuts the operand to 32 bits.
        cases.push(Case::new(switch, ty).judged_if(move |row| i32::try_from(ty.signed(row[0])).is_ok()));
    }
    vec![Batch::new(&[ty; 2], cases)]
}
