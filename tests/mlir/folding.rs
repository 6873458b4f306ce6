//! Folding of every `math` and `index` op, against `mlir-opt --canonicalize`.

use vulp_ir::{Class, Form, OpKind, Type};

use crate::common::{after, mlir_opt, normal_forms, options, parse, pass};

const INDICES: [i64; 12] =
    [0, 1, -1, 2, -7, 31, 32, i32::MAX as i64, i32::MIN as i64, 1 << 32, (1 << 32) + 3, i64::MIN];

#[test]
fn index_ops_fold_just_where_mlirs_do() {
    let mut bodies = Vec::new();
    for name in OpKind::ALL
        .iter()
        .filter(|kind| matches!(kind.form(), Form::Uniform(..)))
        .filter_map(|kind| kind.index_name(&[], &[Type::Index]))
    {
        bodies.push((format!("{name} %a, %b"), "index"));
    }
    bodies.extend(["eq", "slt", "sge", "ule", "ugt"].map(|predicate| (format!("index.cmp {predicate}(%a, %b)"), "i1")));
    for (cast, ty) in ["casts", "castu"].into_iter().flat_map(|cast| ["i8", "i32", "i64"].map(|ty| (cast, ty))) {
        bodies.push((format!("index.{cast} %a : index to {ty}"), ty));
    }
    let cases = bodies.iter().flat_map(|body| INDICES.into_iter().flat_map(move |a| INDICES.map(|b| (body, a, b))));
    let function = |((op, ty), a, b): (&(String, &str), i64, i64)| {
        let name = format!("{} of {a} and {b}", op.replace(['%', ':'], ""));
        format!(
            "func.func @\"{name}\"() -> {ty} {{\n%a = index.constant {a}\n%b = index.constant {b}\n%r = {op}\nreturn %r : {ty}\n}}\n"
        )
    };
    let text: String = cases.map(function).collect();

    let value = |form: &String| {
        form.ends_with("\n0 ops").then(|| form.split("value = ").nth(1).unwrap().split('}').next().unwrap().to_owned())
    };
    let ours = after(&text, pass("canonicalize"));
    let mlirs = mlir_opt(&text, &["--canonicalize"]);
    let our_forms = normal_forms(&ours);
    let mlir_forms = normal_forms(&mlirs);
    let original = parse(&text);
    let interpreter = options().open().unwrap();
    let ours = parse(&ours);
    let mlirs = parse(&mlirs);
    let mut folded = 0;
    for (name, form) in &our_forms {
        if value(form) == value(&mlir_forms[name]) {
            folded += usize::from(value(form).is_some());
            continue;
        }
        // Ours must be right at both widths, and MLIR's must not be, unless ours has folded more.
        let at_each_width = |module: &vulp::mlir::Module| {
            [false, true].map(|wide| {
                module.kernel(name).unwrap().use_64bit_index(wide).run(&interpreter, &mut [], None).unwrap()
            })
        };
        assert_eq!(at_each_width(&ours), at_each_width(&original), "{name}");
        assert!(value(form).is_some() || at_each_width(&mlirs) != at_each_width(&original), "MLIR folds {name}");
    }
    assert!(folded > our_forms.len() / 2, "{folded}");
}

#[test]
fn every_math_op_folds_to_what_mlir_gets() {
    let interpreter = options().open().unwrap();
    for float in ["f32", "f64"] {
        let function = |kind: &OpKind| {
            let (arity, class) = kind.elementwise()?;
            let ty = if class == Class::Int { "i16" } else { float };
            let values = match (kind, class) {
                (OpKind::Acosh, _) => ["1.75"; 3],
                (_, Class::Float) => ["0.625", "0.25", "2.5"],
                _ => ["-12", "3", ""],
            };
            let constants: String =
                (0..arity).map(|k| format!("%{k} = arith.constant {} : {ty}\n", values[k])).collect();
            let operands = ["%0", "%1", "%2"][..arity].join(", ");
            let types = vec![ty; arity].join(", ");
            let name = kind.name();
            let result = if kind.form() == Form::Test { "i1" } else { ty };
            Some(format!(
                "func.func @{name}() -> {result} {{\n{constants}%r = \"{name}\"({operands}) : ({types}) -> {result}\nreturn %r : {result}\n}}\n"
            ))
        };
        let text: String =
            OpKind::ALL.iter().filter(|kind| kind.name().starts_with("math.")).filter_map(function).collect();
        let ours = after(&text, pass("canonicalize"));
        let mlirs = mlir_opt(&text, &["--canonicalize"]);
        assert!(!ours.contains("= math."), "{ours}");
        let [original, ours, mlirs] = [&text, &ours, &mlirs].map(|text| parse(text).kernels().unwrap());
        assert_eq!(original.len(), 44);
        for kernels in original.iter().zip(&ours).zip(&mlirs).map(|((original, ours), mlirs)| [original, ours, mlirs]) {
            let [computed, ours, mlirs] =
                kernels.map(|kernel| kernel.run(&interpreter, &mut [], None).unwrap()[0].bits()[0]);
            assert!(
                ours == computed && ours.abs_diff(mlirs) <= 2,
                "{:?}: {ours:#x}, {computed:#x}, {mlirs:#x}",
                kernels[0]
            );
        }
    }
}

#[test]
fn the_ops_with_two_results_or_two_types_fold() {
    let text = "func.func @f() -> (f32, f32, f64) {
        %zero = arith.constant -0.0 : f32
        %s, %c = math.sincos %zero : f32
        %x = arith.constant -1.5 : f64
        %n = arith.constant 3 : i8
        %p = math.fpowi %x, %n : f64, i8
        return %s, %c, %p : f32, f32, f64
    }";
    let right = "func.func @f() -> (f32, f32, f64) {
        %s = arith.constant -0.0 : f32
        %c = arith.constant 1.0 : f32
        %p = arith.constant -3.375 : f64
        return %s, %c, %p : f32, f32, f64
    }";
    assert_eq!(normal_forms(&after(text, pass("canonicalize"))), normal_forms(right));
}
