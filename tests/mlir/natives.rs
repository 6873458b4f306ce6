//! What MLIR cannot judge: native functions, failures of rules, and `check`.

use std::sync::{Arc, Mutex};

use vulp::pdl::{Handle, Outcome, Rules};

use crate::common::{after, files, normal_forms, options, parse};

/// A pattern `@rule` whose root is `op(%x, %y)`.
fn rule(op: &str, constraints: &str, rewrite: &str) -> String {
    format!(
        "!v = !pdl.value\n!a = !pdl.attribute\n!o = !pdl.operation
         pdl.pattern @rule : benefit(1) {{
           %type = type\n%x = operand\n%y = operand
           %root = operation \"{op}\"(%x, %y : !v, !v) -> (%type : !pdl.type)
           {constraints}
           rewrite %root {rewrite}
         }}"
    )
}

fn rules(text: &str) -> Rules {
    Rules::parse(text, "rules.mlir").unwrap()
}

/// `op(%x, constant)`, or `op(%x, %x)`.
fn program(op: &str, constant: &str, ty: &str) -> String {
    let (definition, y) = if constant.is_empty() {
        (String::new(), "%x")
    } else {
        (format!("%c = arith.constant {constant} : {ty}"), "%c")
    };
    format!("func.func @f(%x: {ty}) -> {ty} {{\n{definition}\n%r = {op} %x, {y} : {ty}\nreturn %r : {ty}\n}}")
}

const TO_X: &str = "{ replace %root with (%x : !v) }";

#[test]
fn the_built_in_tests_hold_just_where_they_should() {
    let call = |name: &str, attribute: &str| {
        format!("%a = attribute = {attribute}\napply_native_constraint \"{name}\"(%y, %a : !v, !a)")
    };
    let unary = |name: &str| format!("apply_native_constraint \"{name}\"(%y : !v)");
    let cases = [
        (unary("is_constant"), "f32", "1.0", ""),
        (unary("is_constant") + " {isNegated = true}", "f32", "", "1.0"),
        (call("equal", "2"), "f16", "2.0", "2.5"),
        (call("equal", "-0.0"), "vector<2xf32>", "dense<-0.0>", "dense<0.0>"),
        (call("less", "0.5"), "f64", "0.25", "0x7FF8000000000000"),
        (unary("is_power_of_two"), "f32", "0.125", "-2.0"),
        (unary("has_one_use"), "f32", "1.0", ""),
        (
            unary("use_count").replace("apply", "%n = apply")
                + " : !a\n%two = attribute = 2\napply_native_constraint \"equal\"(%n, %two : !a, !a)",
            "f32",
            "",
            "1.0",
        ),
    ];
    for (constraint, ty, holds, fails) in cases {
        let fires = |constant| {
            !after(&program("arith.divf", constant, ty), rules(&rule("arith.divf", &constraint, TO_X))).contains("divf")
        };
        assert_eq!([holds, fails].map(fires), [true, false], "{constraint}");
    }
    for (name, floats, integers) in [("is_float", true, false), ("is_integer", false, true)] {
        let fires = |(op, ty)| !after(&program(op, "", ty), rules(&rule(op, &unary(name), TO_X))).contains(op);
        assert_eq!([("arith.addf", "f32"), ("arith.addi", "index")].map(fires), [floats, integers]);
    }
}

#[test]
fn arithmetic_on_attributes_is_done_in_their_type() {
    let cases = [
        ("add", "i8", "100", "-53", "103"),
        ("sub", "f32", "0.5", "-2.5", "3"),
        ("mul", "vector<2xi32>", "dense<7>", "dense<-21>", "-3"),
        ("div", "f32", "1.0", "0.333333343", "3.0"),
        ("rem", "index", "-7", "-1", "3"),
        ("neg", "f64", "0.0", "-0.0", ""),
        ("log2", "i64", "1024", "10", ""),
        ("constant_value", "i32", "5", "5", ""),
    ];
    for (name, ty, constant, right, other) in cases {
        let (op, new) = if ty.contains('f') { ("arith.addf", "arith.mulf") } else { ("arith.addi", "arith.muli") };
        let arguments = if other.is_empty() { "%y : !v" } else { "%y, %a : !v, !a" };
        let constraint = format!(
            "%a = attribute = {}\n%n = apply_native_constraint \"{name}\"({arguments}) : !a",
            if other.is_empty() { "0" } else { other }
        );
        let rewrite = format!(
            "{{ %c = operation \"arith.constant\" {{\"value\" = %n}}\n%v = result 0 of %c
               %new = operation \"{new}\"(%x, %v : !v, !v)\nreplace %root with %new }}"
        );
        let got = after(&program(op, constant, ty), rules(&rule(op, &constraint, &rewrite)));
        assert_eq!(normal_forms(&got), normal_forms(&program(new, right, ty)), "{name}");
    }
}

#[test]
fn closures_constrain_and_rewrite() {
    let text = rule(
        "arith.muli",
        "apply_native_constraint \"is_odd\"(%y : !v)\n%half = apply_native_constraint \"half\"(%y : !v) : !a",
        "with \"shift\"(%x, %half : !v, !a)",
    );
    let fired = Arc::new(Mutex::new(Vec::new()));
    let log = fired.clone();
    let rules = rules(&text)
        .constraint("is_odd", |program, arguments| program.integer(&arguments[0]).is_some_and(|n| n % 2 == 1))
        .constraint_with_results("half", |program, arguments| {
            Some(vec![
                format!("{} : {}", program.integer(&arguments[0])? / 2, program.type_of(&arguments[0])?)
                    .parse()
                    .ok()?,
            ])
        })
        .rewrite("shift", |program, arguments| {
            let [root, x, half] = arguments else { return Err("it takes three arguments".to_owned()) };
            let constant = program.create("arith.constant", &[], &[("value", half.clone())], &[])?;
            let operands = [x.clone(), program.results(&constant).remove(0)];
            let shift = program.create("arith.shli", &operands, &[], &[Handle::parse_type("i16").unwrap()])?;
            program.replace(root, &program.results(&shift)).map(|()| Vec::new())
        })
        .on_firing(move |firing| log.lock().unwrap().push(firing.to_string()));
    let applied = |constant| normal_forms(&after(&program("arith.muli", constant, "i16"), rules.clone()));
    assert_eq!(applied("7"), normal_forms(&program("arith.shli", "3", "i16")));
    assert_eq!(applied("6"), normal_forms(&program("arith.muli", "6", "i16")));
    assert_eq!(*fired.lock().unwrap(), ["case.mlir:3:6: `@rule` (rules.mlir:4:10) rewrote `arith.muli`"]);
}

#[test]
fn a_rule_that_fails_is_named() {
    let new = |op: &str| format!("{{ %new = operation {op}\nreplace %root with %new }}");
    let cases = [
        (new("\"arith.addf\"(%y, %x : !v, !v)"), "never settle"),
        (new("\"math.coss\"(%x : !v)"), "there is no op `math.coss`"),
        ("{ %more = operation \"t.more\" }".to_owned(), "never settle"),
        (new("\"arith.addi\"(%x, %y : !v, !v)"), "the program is invalid: `arith.addi` needs 2 integers"),
        (new("\"arith.cmpf\"(%x, %y : !v, !v)"), "needs a valid attribute `predicate`"),
        ("{ %t = type : f64\n%new = operation \"arith.extf\"(%x : !v) -> (%t : !pdl.type)\nreplace %root with %new }".to_owned(), "returns `(f64)`"),
        ("{ %r = result 0 of %root\n%new = operation \"arith.negf\"(%r : !v)\nreplace %root with %new }".to_owned(), "before it is defined"),
        ("{ erase %root }".to_owned(), "whose result is still used"),
        ("{ replace %root with (%x, %y : !v, !v) }".to_owned(), "has 1 results, but is replaced with 2 values"),
        ("{ %n = apply_native_rewrite \"neg\"(%x : !v) : !a }".to_owned(), "\"neg\" failed"),
    ];
    let error = |rewrite: &str| {
        let passes = [rules(&rule("arith.addf", "", rewrite)).into()];
        parse(&program("arith.addf", "1.0", "f32")).optimized(&passes, &options()).unwrap_err().to_string()
    };
    for (rewrite, reason) in cases {
        let error = error(&rewrite);
        assert!(
            error.contains(reason) && error.contains("`@rule` (rules.mlir:4:10)") && error.starts_with("case.mlir:"),
            "{error}"
        );
    }
    assert!(error("with \"missing\"").contains("no native rewrite \"missing\" is registered"));
    assert!(
        error("with \"add\"").contains("\"add\" takes `(!pdl.value or !pdl.attribute, !pdl.value or !pdl.attribute)`")
    );
}

#[test]
fn check_finds_counterexamples_and_respects_flags() {
    let is = |number: &str| format!("%a = attribute = {number}\napply_native_constraint \"equal\"(%y, %a : !v, !a)\n");
    let flags = |names: &str| {
        format!(
            "%f = attribute = #arith.fastmath<{names}>\napply_native_constraint \"has_fastmath\"(%root, %f : !o, !a)"
        )
    };
    let to_y = "{ replace %root with (%y : !v) }";
    let flagged_sum = "{ %f = attribute = #arith.overflow<nsw>
        %new = operation \"arith.addi\"(%y, %x : !v, !v) {\"overflowFlags\" = %f}\nreplace %root with %new }";
    let strictly_less = "{ %p = attribute = 2
        %new = operation \"arith.cmpi\"(%x, %y : !v, !v) {\"predicate\" = %p}\nreplace %root with %new }";
    let at_most = rule("arith.cmpi", &is("1000"), strictly_less)
        .replace("%root =", "%sle = attribute = 3\n%root =")
        .replace("-> (%type", "{\"predicate\" = %sle} -> (%type");
    let cases = [
        (rule("arith.addf", &is("0.0"), TO_X), Some("at %arg0 = -0.0 : ")),
        (rule("arith.addf", &is("-0.0"), TO_X), None),
        (rule("arith.addf", &(is("0.0") + &flags("nsz")), TO_X), None),
        (rule("arith.mulf", &(is("0.0") + &flags("nsz")), to_y), Some("this gives NaN")),
        (rule("arith.mulf", &(is("0.0") + &flags("nnan,nsz")), to_y), None),
        (rule("arith.mulf", &(is("2.0") + &flags("fast")), TO_X), Some("and its rewrite gives")),
        (rule("arith.addi", "", "{ %new = operation \"arith.addi\"(%y, %x : !v, !v)\nreplace %root with %new }"), None),
        (rule("arith.addi", "", flagged_sum), Some("its rewrite gives poison")),
        (rule("arith.addf", &(is("0.0") + &flags("contract")), TO_X), Some("at %arg0 = -0.0 : ")),
        (rule("arith.addf", &(is("0x3EB0000000000000 : f64") + &flags("fast")), TO_X), Some("and its rewrite gives")),
        (rule("arith.minimumf", &(is("100.0") + &flags("fast")), TO_X), Some("and its rewrite gives")),
        (rule("arith.mulf", &(is("0.0") + &flags("contract,nsz")), to_y), Some("this gives NaN")),
        (
            rule(
                "arith.subi",
                &is("0"),
                &format!("{{ {}\nreplace %root with %new }}", r#"%new = operation "arith.remui"(%x, %y : !v, !v)"#),
            ),
            Some("its rewrite gives poison"),
        ),
        (
            rule(
                "arith.addf",
                "",
                &flagged_sum
                    .replace("overflow<nsw>", "fastmath<afn>")
                    .replace("overflowFlags", "fastmath")
                    .replace("addi", "addf"),
            ),
            Some("adds fast-math flags"),
        ),
        (at_most, Some("at %arg0 = 1000")),
        (rule("index.and", &is("4294967295"), TO_X), Some("with a 64-bit index")),
        (
            rule("arith.addf", "", "{ %new = operation \"arith.addi\"(%y, %x : !v, !v)\nreplace %root with %new }"),
            Some("is invalid"),
        ),
    ];
    for (text, counterexample) in cases {
        match (rules(&text).check(&options()).unwrap().remove(0).outcome, counterexample) {
            (Outcome::Differs(report), Some(part)) => assert!(report.contains(part), "{report}"),
            (Outcome::Agrees { inputs, .. }, None) => assert!(inputs > 1000, "{text}"),
            (outcome, _) => panic!("{outcome:?} for {text}"),
        }
    }
    assert_eq!(rules(&rule("t.unknown", "", TO_X)).check(&options()).unwrap()[0].outcome, Outcome::Unchecked);
}

#[test]
fn check_tries_the_attributes_that_a_pattern_leaves_open() {
    let text = |constraint: &str| {
        format!(
            r#"!v = !pdl.value
            pdl.pattern : benefit(1) {{
              %t = type %x = operand %y = operand %z = operand %one = attribute = 1
              %root = operation "math.fma"(%x, %y, %z : !v, !v, !v) -> (%t : !pdl.type)
              apply_native_constraint "equal"(%y, %one : !v, !pdl.attribute)
              {constraint}
              rewrite %root {{ %new = operation "arith.addf"(%x, %z : !v, !v) replace %root with %new }}
            }}"#
        )
    };
    let outcome = |constraint| rules(&text(constraint)).check(&options()).unwrap().remove(0).outcome;
    assert!(matches!(outcome(""), Outcome::Differs(_)));
    let to_nearest = r#"%name = attribute = "roundingmode"
        apply_native_constraint "has_attribute"(%root, %name : !pdl.operation, !pdl.attribute) {isNegated = true}"#;
    assert!(matches!(outcome(to_nearest), Outcome::Agrees { .. }), "{:?}", outcome(to_nearest));
}

/// MLIR 22 takes any two ranges of types to be equal.
#[test]
fn a_repeated_range_of_types_must_be_the_same() {
    let forward = rules(
        r#"pdl.pattern : benefit(1) { %types = types %inputs = operands : %types
          %root = operation "t.forward"(%inputs : !pdl.range<value>) -> (%types : !pdl.range<type>)
          rewrite %root { replace %root with (%inputs : !pdl.range<value>) } }"#,
    );
    for (results, stays) in [("i32, f32", false), ("f32, i32", true)] {
        let text = format!(
            r#"func.func @f(%x: i32, %y: f32) {{ %0:2 = "t.forward"(%x, %y) : (i32, f32) -> ({results}) return }}"#
        );
        assert_eq!(after(&text, forward.clone()).contains("t.forward"), stays);
    }
}

#[test]
fn a_long_chain_of_rewrites_settles() {
    let links = (1..=12_000).map(|k| format!("%{k} = math.absf %{} : f32\n", k - 1)).collect::<String>();
    let text = format!("func.func @f(%0: f32) -> f32 {{\n{links}return %12000 : f32 }}");
    let once = r#"pdl.pattern : benefit(1) { %t = type %x = operand
        %inner = operation "math.absf"(%x : !pdl.value) -> (%t : !pdl.type) %y = result 0 of %inner
        %root = operation "math.absf"(%y : !pdl.value) -> (%t : !pdl.type)
        rewrite %root { %new = operation "math.absf"(%x : !pdl.value) replace %root with %new } }"#;
    assert_eq!(after(&text, rules(once)).matches("math.absf").count(), 1);
}

#[test]
fn every_built_in_rule_passes_check() {
    for path in files("mlir/rules", ".mlir") {
        for check in Rules::open(path).unwrap().check(&options()).unwrap() {
            assert!(matches!(check.outcome, Outcome::Agrees { inputs: 1000.., .. }), "{check}");
        }
    }
}
