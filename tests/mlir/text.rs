use vulp::mlir::{Compiled, Module, Pass};

use crate::common::{assert_round_trips, generic, mlir_opt, options, parse, pass, read};

const EVERY_OP: &str = include_str!("text/every_op.mlir");

#[test]
fn every_op_round_trips() {
    assert_round_trips(EVERY_OP);
}

#[test]
fn every_pass_keeps_other_dialects_ops() {
    let foreign = |text: &str| text.lines().filter(|line| line.contains("\"other.")).count();
    for name in Pass::names() {
        let printed = parse(EVERY_OP).optimized(&[pass(name)], &options()).unwrap().to_string();
        assert_eq!(foreign(&generic(&printed)), foreign(EVERY_OP), "{name}");
    }
}

#[test]
fn a_byte_order_mark_line_ends_and_comments_change_nothing() {
    let saved = format!("\u{feff}{}", EVERY_OP.replace('\n', " // 注释 تعليق \" { %x\r\n"));
    assert_eq!(parse(&saved).to_string(), parse(EVERY_OP).to_string());
}

#[test]
fn locations_are_kept() {
    let with_locations = |text: &str| mlir_opt(text, &["--mlir-print-debuginfo", "--mlir-print-local-scope"]);
    let aliased = mlir_opt(
        "func.func @f(%x: f32 loc(\"x\"), %c: i1 loc(unknown)) -> f32 {
           %y = math.exp %x : f32 loc(callsite(\"inner\"(\"a.py\":1:2) at fused<\"why\">[\"b.py\":3:4, \"c.py\":5:6 to :9]))
           scf.if %c { scf.yield loc(\"yield\") } loc(\"if\")
           return %y : f32 loc(\"return\")
         } loc(\"f\")",
        &["--mlir-print-debuginfo"],
    );
    let printed = parse(&aliased).to_string();
    // MLIR itself leaves out a `scf.yield` of nothing, and its location with it.
    assert_eq!(with_locations(&printed), with_locations(&aliased));
    assert!(printed.contains("loc(#loc"), "{printed}");

    let placed = parse("func.func @f() {\n  return\n}").printed().debug_info(true).to_string();
    assert!(with_locations(&placed).contains("return loc(\"case.mlir\":2:3)"), "{placed}");
}

/// `VULP_BLESS=1` rewrites the expected text.
#[test]
fn each_error_underlines_its_place() {
    let error = |case: &str| {
        Module::parse(case, "case.mlir").and_then(|module| module.kernels()).unwrap_err().to_string() + "\n\n"
    };
    let errors: String = include_str!("text/errors.mlir").split("// -----\n").map(error).collect();
    if std::env::var_os("VULP_BLESS").is_some() {
        std::fs::write("tests/mlir/text/errors.expected", &errors).unwrap();
    }
    assert_eq!(errors, read("tests/mlir/text/errors.expected"));
}

#[test]
fn the_text_of_the_first_release_is_still_read() {
    assert_round_trips(include_str!("text/first_release.mlir"));
}

#[test]
fn mutated_text_never_panics() {
    let sources = [
        EVERY_OP,
        include_str!("passes/canonicalize.mlir"),
        include_str!("text/first_release.mlir"),
        include_str!("pdl/ranges.mlir"),
    ];
    // The generic form reaches what no custom form can say.
    let sources: Vec<String> = sources
        .into_iter()
        .flat_map(|source| [source.to_owned(), parse(source).printed().generic(true).to_string()])
        .collect();
    let passes: Vec<_> = Pass::names().map(pass).collect();
    let mut rng = fastrand::Rng::with_seed(3);
    let mut accepted = 0;
    let mut refused = 0;
    for round in 0..6000 {
        let source = &sources[round % sources.len()];
        let words: Vec<&str> = source.split_inclusive([' ', '\n', '(', ')', '<', '>', '[', ']', ',', 'x']).collect();
        let mut mutant = words.clone();
        let place = rng.usize(..words.len());
        match rng.u8(..8) {
            0 => mutant.truncate(place),
            1 | 2 => _ = mutant.remove(place),
            3 => {
                mutant[place] =
                    ["é", "\"", "%", "@", "-", "0x", "99999999999999999999 ", "0 ", "-1 ", "i0 ", "^bb1 ", "{", "?"]
                        [rng.usize(..13)]
            }
            _ => mutant[place] = words[(place + rng.usize(..60)).saturating_sub(30).min(words.len() - 1)],
        }
        let Ok(module) = Module::parse(&mutant.concat(), "mutant") else {
            refused += 1;
            continue;
        };
        accepted += 1;
        let printed = module.to_string();
        assert_eq!(parse(&printed).to_string(), printed);
        if let Ok(optimized) = module.optimized(&passes[round % passes.len()..][..1], &options()) {
            parse(&optimized.to_string());
        }
        if round % 16 < 8 {
            _ = module.main_kernel().and_then(|kernel| Compiled::portable(&options(), &[kernel]));
        }
    }
    assert!(accepted > 300 && refused > 3000, "{accepted} accepted, {refused} refused");
}
