//! `devices` and `probe`.

use serde_json::{Value, json};

use crate::{assert_fails, line, output};

fn json_of(text: &str) -> Value {
    serde_json::from_str(&output(&mut line(text))).unwrap()
}

#[test]
fn a_listed_device_can_be_chosen_by_its_index_or_name() {
    let listing = json_of("devices --json");
    let name = listing["devices"][0]["name"].as_str().unwrap();
    let libclc = listing["libclc"].as_str().unwrap();
    assert_eq!((&listing["version"], &listing["devices"][0]["index"]), (&json!(1), &json!(0)));
    let text = output(&mut line("devices"));
    assert!(text.starts_with(&format!("0: {name}\n")) && text.ends_with(&format!("libclc: {libclc}\n")), "{text}");

    for choice in ["0", name] {
        let report: Value = serde_json::from_str(&output(line("probe --json").env("VULP_DEVICE", choice))).unwrap();
        assert_eq!(report["device"], json!({"name": name, "driver": listing["devices"][0]["driver"]}));
    }
}

/// The verdicts must match what the bare driver is seen to compute.
#[test]
fn each_wrong_result_is_found_and_repaired() {
    let cases = [
        ("fma.f32", "soft-fma", "fma 1.0000001,1.0000001 0.9999999 -1 --type f32", "-1.4210855e-14\n-1.4210855e-14\n"),
        ("fma.f64", "soft-fma", "fma 1.0000000000000002,1 0.9999999999999998,1 -1", "-4.930380657631324e-32\n0.0\n"),
        ("trunc.f64", "soft-rounding", "trunc 16777216.5,2.5", "16777216.0\n2.0\n"),
        ("roundeven.f64", "soft-rounding", "roundeven 1.5,3.5", "2.0\n4.0\n"),
    ];
    let report = json_of("probe --refresh --json");
    assert_eq!((&report["version"], &report), (&json!(1), &json_of("probe --json")));
    let table = output(&mut line("probe"));
    let has_float64 = json_of("devices --json")["devices"][0]["float64"] == true;
    for (place, (name, workaround, case, right)) in cases.into_iter().enumerate() {
        let mut command = line(&format!("eval {case}"));
        assert_eq!(output(&mut command), right);
        let verdict = match output(command.env("VULP_SOFT_FMA", "0").env("VULP_SOFT_ROUNDING", "0")) == right {
            true if place > 0 && !has_float64 => {
                json!({"name": name, "status": "unsupported", "workaround": null, "repaired": false})
            }
            true => json!({"name": name, "status": "ok", "workaround": null, "repaired": false}),
            false => json!({"name": name, "status": "wrong", "workaround": workaround, "repaired": true}),
        };
        let mut found = report["probes"][place].clone();
        let example = found.as_object_mut().unwrap().remove("example");
        assert_eq!((found, example.is_some()), (verdict.clone(), verdict["status"] == "wrong"));
        for part in
            example.iter().flat_map(|example| ["formula", "expected", "got"].map(|key| example[key].as_str().unwrap()))
        {
            assert!(table.lines().any(|row| row.ends_with(&format!(" {part}"))), "{part} is not in\n{table}");
        }
        let row = table.lines().find(|row| row.starts_with(name)).unwrap();
        assert_eq!(row.split_whitespace().nth(1), verdict["status"].as_str());
    }
}

#[test]
fn strict_keeps_subnormals() {
    assert_eq!(output(&mut line("eval arith.mulf 1e-310,-5e-324 0.5,3 --strict")), "5e-311\n-1.5e-323\n");
    assert_eq!(output(line("eval arith.addf 1e-45 2e-45 --type f32").env("VULP_STRICT", "1")), "3e-45\n");
    assert!(output(&mut line("probe --strict")).ends_with("strict\n"));
}

#[test]
fn a_probe_is_saved_with_all_that_it_takes_to_run_it() {
    let folder = tempfile::tempdir().unwrap();
    let save = |text| {
        let mut command = line(text);
        command.current_dir(&folder);
        command
    };
    assert_eq!(output(&mut save("probe --reproduce fma.f32")).lines().count(), 8);
    let read = |name: &str| std::fs::read(folder.path().join("probe-fma.f32").join(name)).unwrap();
    output(std::process::Command::new("spirv-val").arg(folder.path().join("probe-fma.f32/shader.spv")));

    let floats = |name| bytemuck::pod_collect_to_vec::<u8, f32>(&read(name));
    let [a, b, c, expected, got] = ["input0.bin", "input1.bin", "input2.bin", "expected.bin", "got.bin"].map(floats);
    assert_eq!(expected, (0..a.len()).map(|k| a[k].mul_add(b[k], c[k])).collect::<Vec<_>>());
    assert_eq!(got != expected, json_of("probe --json")["probes"][0]["status"] == "wrong");
    let assembly = String::from_utf8(read("shader.spvasm")).unwrap();
    assert!(assembly.matches(" Fma ").count() == 1 && assembly.lines().count() < 120, "{assembly}");

    assert_fails(&mut save("probe --reproduce fma.f32"), 1, "probe-fma.f32 is not empty");
    assert_fails(&mut save("probe --reproduce fma"), 2, "there is no probe `fma`. There are: fma.f32,");
}

#[test]
fn the_variables_overrule_the_probes() {
    let in_use = |fma, rounding| {
        let table = output(line("probe --device interp").env("VULP_SOFT_FMA", fma).env("VULP_SOFT_ROUNDING", rounding));
        table.lines().last().unwrap().strip_prefix("workarounds in use: ").unwrap().to_owned()
    };
    assert_eq!([in_use("1", "0"), in_use("", "1"), in_use("0", "")], ["soft-fma", "soft-rounding", "none"]);
}

#[test]
fn verdicts_do_not_survive_a_change_in_the_drivers_variables() {
    let cache = tempfile::tempdir().unwrap();
    for capabilities in ["avx", "sse4.1", "avx"] {
        output(line("probe").env("VULP_CACHE_DIR", cache.path()).env("GALLIUM_OVERRIDE_CPU_CAPS", capabilities));
    }
    assert_eq!(std::fs::read_dir(cache.path().join("probes")).unwrap().count(), 2);
}

#[test]
fn a_report_in_format_1_opens() {
    let stored = r#"{"version": 1, "device": {"name": "a", "driver": "b"},
        "probes": [{"name": "fma.f64", "status": "wrong", "workaround": "soft-fma", "repaired": true}]}"#;
    let report: vulp::ProbeReport = serde_json::from_str(stored).unwrap();
    assert_eq!(serde_json::to_value(report).unwrap(), serde_json::from_str::<Value>(stored).unwrap());
}
