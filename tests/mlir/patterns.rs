//! PDL against MLIR's own: its verifier, its rewriting, and its running of our matcher.

use vulp::mlir::Module;
use vulp::pdl::Rules;

use crate::common::{after, assert_round_trips, files, mlir_opt, parse, pass, read, try_mlir_opt};

const APPLY: [&str; 1] = ["--test-pdl-bytecode-pass"];

/// The program of a file that also has patterns, as `mlir-opt` prints it.
fn program(text: &str) -> String {
    let printed = mlir_opt(text, &[]);
    let lines = printed.lines().skip_while(|line| !line.contains("module @ir")).map(str::trim);
    let mut depth = 0;
    let is_inside = |line: &&str| {
        let was = depth;
        depth += line.matches('{').count() as isize - line.matches('}').count() as isize;
        was > 0 || depth > 0
    };
    lines.take_while(is_inside).flat_map(|line| [line, "\n"]).collect()
}

#[test]
fn patterns_rewrite_as_mlirs_do() {
    for path in files("tests/mlir/pdl", ".mlir") {
        let text = read(&path);
        assert_round_trips(&text);
        let right = program(&mlir_opt(&text, &APPLY));
        assert_ne!(right, program(&text));
        assert_eq!(program(&after(&program(&text), Rules::open(&path).unwrap())), right, "{}", path.display());

        let lowered = after(&text, pass("convert-pdl-to-pdl-interp"));
        assert!(
            lowered.contains("pdl_interp.func @matcher")
                && !lowered.contains("pdl.pattern")
                && !lowered.contains("\"pdl"),
            "{lowered}"
        );
        assert_round_trips(&lowered);
        assert_eq!(program(&mlir_opt(&lowered, &APPLY)), right, "{}", path.display());
    }
}

#[test]
fn patterns_that_differ_in_one_answer_share_a_switch() {
    let pattern = |k: usize| {
        let name = ["t.a", "t.b"][k % 2];
        let ty = ["i8", "i16"][k / 2 % 2];
        let operands = ["", "(%x : !pdl.value)"][k / 4 % 2];
        let operand = if operands.is_empty() { "" } else { "%x = operand" };
        format!(
            "pdl.pattern : benefit(1) {{ %k = attribute = {k}\n %t = type : {ty}\n {operand}
               %root = operation \"{name}\"{operands} {{\"k\" = %k}} -> (%t : !pdl.type)
               rewrite %root {{ %new = operation \"t.matched\" {{\"k\" = %k}}\n replace %root with %new }} }}\n"
        )
    };
    let text = format!(
        "module @patterns {{ {} }} module @ir {{ %0 = \"t.b\"() {{k = 19}} : () -> i16\n %1 = \"t.b\"(%0) {{k = 19}} : (i16) -> i16 }}",
        (0..64).map(pattern).collect::<String>()
    );
    let lowered = after(&text, pass("convert-pdl-to-pdl-interp"));
    let count = |op: &str| lowered.matches(&format!("pdl_interp.{op} ")).count();
    assert_eq!(
        ["switch_operation_name", "switch_operand_count", "switch_attribute", "check_attribute"].map(count),
        [1, 2, 4, 0]
    );
    let applied = mlir_opt(&lowered, &APPLY);
    assert!(applied == mlir_opt(&text, &APPLY) && applied.matches("t.matched").count() == 1, "{applied}");
}

#[test]
fn each_of_mlirs_verifier_rules_is_an_error_at_the_same_op() {
    const ROOT: &str = "%root = operation \"t.op\"";
    const END: &str = "rewrite %root with \"w\"";
    let cases = [
        vec![ROOT, "\"pdl.apply_native_constraint\"() {name = \"c\"} : () -> ()", END],
        vec![ROOT, "%r = apply_native_constraint \"c\"(%root : !pdl.operation) : !pdl.operation", END],
        vec![ROOT, "rewrite %root {", "apply_native_rewrite \"w\"", "}"],
        vec![ROOT, "rewrite %root {", "%a = attribute", "}"],
        vec![ROOT, "%t = type", "%a = attribute : %t = 1", "rewrite %root with \"w\"(%a : !pdl.attribute)"],
        vec![ROOT, "%a = attribute", END],
        vec![ROOT, "%x = operand", END],
        vec![ROOT, "%x = operands", END],
        vec![ROOT, "%t = type", END],
        vec![ROOT, "%t = types", END],
        vec![ROOT, "%unused = operation \"t.other\"", "%r = result 0 of %unused", END],
        vec![ROOT, "rewrite %root {", "%new = operation", "}"],
        vec![
            "%root = \"pdl.operation\"() {attributeValueNames = [\"a\"], operandSegmentSizes = array<i32: 0, 0, 0>} : () -> !pdl.operation",
            END,
        ],
        vec![ROOT, "rewrite %root {", "%t = type", "%new = operation \"arith.extf\" -> (%t : !pdl.type)", "}"],
        vec![ROOT, "rewrite %root {", "%new = operation \"arith.extf\"", "}"],
        vec![ROOT, "\"t.end\"(%root) : (!pdl.operation) -> ()"],
        vec![ROOT, "rewrite %root {}"],
        vec!["%t = type : i32", "rewrite with \"w\"(%t : !pdl.type)"],
        vec![ROOT, "%apart = operation \"t.other\"", "rewrite %root with \"w\"(%apart : !pdl.operation)"],
        vec![
            ROOT,
            "rewrite %root {",
            "%t = type : i32",
            "%r = \"pdl.range\"(%t) : (!pdl.type) -> !pdl.range<value>",
            "}",
        ],
        vec![
            ROOT,
            "rewrite %root {",
            "%r = result 0 of %root",
            "\"pdl.replace\"(%root, %root, %r) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pdl.operation, !pdl.operation, !pdl.value) -> ()",
            "}",
        ],
        vec![ROOT, "%r = \"pdl.results\"(%root) : (!pdl.operation) -> !pdl.value", END],
        vec![ROOT, "rewrite %root with \"w\" { erase %root }"],
        vec![ROOT, "rewrite %root"],
        vec![ROOT, "erase %root", END],
        vec![ROOT, "rewrite %root {", "%x = operand", "}"],
    ];
    for lines in cases {
        // The first line loads `arith`, or MLIR would take it for an unknown dialect.
        let text = format!("%c = arith.constant 0 : i8\npdl.pattern : benefit(1) {{\n{}\n}}", lines.join("\n"));
        let line = |errors: &str| errors.split(':').nth(1).unwrap().to_owned();
        let ours = Module::parse(&text, "rules").unwrap_err().to_string();
        let mlirs = try_mlir_opt(&text, &[]).unwrap_err();
        // MLIR reports a disconnected op at its pattern, and then in a note.
        let mlirs = mlirs.lines().find(|line| line.contains("note: see a disconnected")).unwrap_or(&mlirs);
        assert_eq!(line(&ours), line(mlirs), "{ours}\n{mlirs}");
    }
    let foreign =
        "pdl.pattern : benefit(1) {\n%root = operation \"t.root\"\n\"t.op\"() : () -> ()\nrewrite %root with \"w\"\n}";
    try_mlir_opt(foreign, &[]).unwrap_err();
    assert!(
        Module::parse(foreign, "rules")
            .unwrap_err()
            .to_string()
            .starts_with("rules:3:1: `t.op` cannot stand in a pattern")
    );
    parse(&foreign.replace("\"t.op\"() : () -> ()", ""));
}
