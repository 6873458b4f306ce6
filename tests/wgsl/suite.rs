//! The programs in `suite/`, against what wgpu gave for them. `benches/peers/wgpu/` writes that to `suite/wgpu.json`.

use std::fs;
use std::path::Path;

use serde_json::Value;
use vulp::mlir::{Array, Grid, Parameter};
use vulp::wgsl::Module;

use crate::both;

fn words(lines: &Value) -> Option<Vec<u32>> {
    let words = lines.as_array()?.iter().flat_map(|line| line.as_str().unwrap().split(' '));
    Some(words.map(|word| u32::from_str_radix(word, 16).unwrap()).collect())
}

fn to_array(words: &[u32], parameter: Parameter<'_>) -> Array {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let elements = bytes.chunks(parameter.element().bits() as usize / 8);
    let bits: Vec<u64> =
        elements.map(|bytes| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))).collect();
    Array::new(parameter.element(), &[bits.len() as u64], bits).unwrap()
}

fn to_words(array: &Array) -> Vec<u32> {
    let size = array.element().bits() as usize / 8;
    let bytes: Vec<u8> = array.bits().iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect();
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[test]
fn each_program_gives_the_words_that_wgpu_gives() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/wgsl/suite");
    let results: Value = serde_json::from_str(&fs::read_to_string(folder.join("wgpu.json")).unwrap()).unwrap();
    let input = words(&results["input"]).unwrap();
    let programs = results["programs"].as_object().unwrap();
    assert_eq!(programs.len(), fs::read_dir(&folder).unwrap().count() - 1, "run the suite under wgpu again");

    let mut differences = Vec::new();
    for (name, record) in programs {
        let text = fs::read_to_string(folder.join(name)).unwrap();
        let hash = format!("{:x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()));
        assert_eq!(record["hash"], hash, "{name} has changed, so run the suite under wgpu again");
        let mut module = Module::parse(&text, name).unwrap();
        for (key, value) in record["overrides"].as_object().unwrap() {
            module = module.with_override(key, value.as_f64().unwrap()).unwrap();
        }
        let kernel = module.main_kernel().unwrap();
        let buffers = record["buffers"].as_array().unwrap();
        let grid = Grid::Groups(serde_json::from_value(record["groups"].clone()).unwrap());
        let initial = |buffer: &Value| &input[..buffer["words"].as_u64().unwrap() as usize];

        for device in both() {
            let mut arrays: Vec<_> = buffers
                .iter()
                .map(initial)
                .zip(kernel.parameters())
                .map(|(words, parameter)| to_array(words, parameter))
                .collect();
            kernel.run(&device, &mut arrays, Some(grid)).unwrap_or_else(|error| panic!("{name}: {error}"));
            for (number, (array, buffer)) in arrays.iter().zip(buffers).enumerate() {
                let right = words(&buffer["changed_to"]).unwrap_or_else(|| initial(buffer).into());
                let pairs = to_words(array).into_iter().zip(right).enumerate();
                for (index, (got, right)) in pairs.filter(|(_, (got, right))| got != right).take(8) {
                    let device = &device.info().name;
                    differences.push(format!(
                        "{name} on {device}: word {index} of buffer {number} is {got:#x}, not {right:#x}"
                    ));
                }
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
