//! `accuracy`.

use serde_json::{Value, json};

use crate::{assert_fails, line, output};

fn rows(text: &str) -> Vec<Value> {
    let report: Value = serde_json::from_str(&output(&mut line(text))).unwrap();
    assert_eq!(report["version"], json!(1));
    report["functions"].as_array().unwrap().clone()
}

#[test]
fn a_correctly_rounded_function_is_a_quarter_of_an_ulp_off_on_average() {
    let row = &rows("accuracy log --type f16 --exhaustive --math native --json")[0];
    assert_eq!([&row["inputs"], &row["misrounded"], &row["limit_ulp"]], [&json!(65536), &json!(0), &json!(0.5)]);
    assert!((0.499..=0.5).contains(&row["max_ulp"].as_f64().unwrap()), "{row}");
    assert!((0.24..0.26).contains(&row["mean_ulp"].as_f64().unwrap()), "{row}");
}

#[test]
fn the_worst_input_is_as_far_off_as_reported() {
    let row = &rows("accuracy sin --type f32 --samples 500 --math device --json")[0];
    assert_eq!([&row["limit_ulp"], &row["within_limit"]], [&Value::Null, &json!(true)]);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let x = text(&row["worst"]["arguments"][0]);
    let got = text(&row["worst"]["got"]);
    assert_eq!(output(&mut line(&format!("eval sin {x} --type f32 --math device"))).trim(), got);

    let right = f64::from(x.parse::<f32>().unwrap()).sin();
    let error = (f64::from(got.parse::<f32>().unwrap()) - right).abs() / (right.abs().log2().floor() - 23.0).exp2();
    assert!(error > 1.0 && (error / row["max_ulp"].as_f64().unwrap() - 1.0).abs() < 1e-6, "{error} for {row}");
}

/// Without its workaround, a driver whose FMA rounds twice loses the low parts of products.
#[test]
fn an_error_past_the_limit_fails() {
    let is_faulty = output(&mut line("probe")).lines().any(|row| row.starts_with("fma.f64") && row.contains("wrong"));
    let outcome =
        line("accuracy pow --type f64 --samples 500 --math native").env("VULP_SOFT_FMA", "0").output().unwrap();
    let [table, errors] = [&outcome.stdout, &outcome.stderr].map(|text| String::from_utf8_lossy(text));
    assert_eq!(outcome.status.code(), Some(is_faulty.into()), "{errors}");
    assert_eq!(
        [table.contains("PAST THE LIMIT"), errors.contains("past the limit: native pow in f64")],
        [is_faulty; 2]
    );
}

#[test]
fn the_page_has_every_library_and_needs_no_other_file() {
    let folder = tempfile::tempdir().unwrap();
    let table = output(line("accuracy exp frexp --type f32 --samples 300 --html page.html").current_dir(&folder));
    let page = std::fs::read_to_string(folder.path().join("page.html")).unwrap();
    assert_eq!([page.matches("<svg").count(), page.matches("<td>libclc</td>").count()], [3, 3]);
    assert!(["native", "libclc", "device"].iter().all(|library| table.contains(&format!("f32  {library}"))), "{table}");
    assert!(!page.contains("src=") && !page.contains("<link"));
}

#[test]
fn the_host_has_two_types() {
    let types: Vec<_> =
        rows("accuracy sincos --host --samples 10 --json").iter().map(|row| row["type"].clone()).collect();
    assert_eq!(types, ["f32", "f64", "f32", "f64"]);
    assert_fails(&mut line("accuracy --host --type f16"), 2, "the host has no functions in f16");
}

#[test]
fn what_cannot_be_done_is_refused_at_once() {
    assert_fails(&mut line("accuracy sine"), 2, "expected one of sin, cos");
    assert_fails(&mut line("accuracy sin --type i32"), 2, "expected `f16`");
    assert_fails(&mut line("accuracy --type f64 --exhaustive"), 2, "too many inputs in f64");
    assert_fails(&mut line("accuracy sin pow --type f32 --exhaustive"), 2, "`pow` has too many inputs in f32");
    assert_fails(&mut line("accuracy --exhaustive --html absent/page.html"), 1, "cannot write absent/page.html");
}
