//! Runs each program of `tests/wgsl/suite/` under wgpu, and saves what it gives as `wgpu.json` in that folder.
//!
//! A program says how it is run in lines such as these. Each buffer starts as the first words of one input.
//!
//! ```text
//! // groups: 2 1 1
//! // words: 0.0=16 1.2=64
//! // overrides: size=4
//! ```

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use vulp_wgpu_peer::{Buffer, Gpu, Job, Result};

/// The input starts with these, and goes on at random.
const EDGES: [i32; 8] = [0, 1, -1, i32::MIN, i32::MAX, 33, -7, 0x1234_5678];

fn input(words: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    EDGES.into_iter().chain(std::iter::repeat_with(|| random.i32(..))).take(words).flat_map(i32::to_le_bytes).collect()
}

/// Lines of eight words, in hexadecimal.
fn lines(bytes: &[u8]) -> Vec<String> {
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| format!("{:x}", u32::from_le_bytes(word))).collect();
    words.chunks(8).map(|line| line.join(" ")).collect()
}

fn setting<'a>(wgsl: &'a str, name: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let line = wgsl.lines().find_map(|line| line.strip_prefix("// ")?.strip_prefix(name)?.strip_prefix(':'));
    line.unwrap_or_default().split_whitespace().map(|item| item.split_once('=').unwrap_or(("", item)))
}

/// The program's record, and the most words in one of its buffers.
fn run(gpu: &Gpu, wgsl: &str) -> Result<(Value, usize)> {
    let buffer = |(place, words): (&str, &str)| {
        let (group, binding) = place.split_once('.').ok_or("a buffer is GROUP.BINDING=WORDS")?;
        Ok(Buffer { group: group.parse()?, binding: binding.parse()?, bytes: input(words.parse()?) })
    };
    let buffers: Vec<_> = setting(wgsl, "words").map(buffer).collect::<Result<_>>()?;
    let groups: Vec<u32> =
        setting(wgsl, "groups").map(|(_, count)| count.parse()).collect::<std::result::Result<_, _>>()?;
    let overrides: Vec<_> =
        setting(wgsl, "overrides").map(|(name, value)| Ok((name, value.parse()?))).collect::<Result<_>>()?;
    let outputs = gpu.run(&Job { wgsl, overrides: &overrides, buffers: &buffers, groups: groups[..].try_into()? })?;

    let describe = |(buffer, output): (&Buffer, &Vec<u8>)| json!({"words": output.len() / 4, "changed_to": (buffer.bytes != *output).then(|| lines(output))});
    let record = json!({
        "hash": format!("{:x}", xxhash_rust::xxh3::xxh3_64(wgsl.as_bytes())),
        "groups": groups,
        "overrides": BTreeMap::from_iter(overrides),
        "buffers": Vec::from_iter(buffers.iter().zip(&outputs).map(describe)),
    });
    Ok((record, outputs.iter().map(|output| output.len() / 4).max().unwrap_or(0)))
}

fn main() -> Result<()> {
    let gpu = Gpu::open()?;
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/wgsl/suite");
    let mut programs = BTreeMap::new();
    let mut longest = 0;
    for file in fs::read_dir(&folder)? {
        let name = file?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".wgsl") {
            let (record, words) = run(&gpu, &fs::read_to_string(folder.join(&name))?)?;
            longest = longest.max(words);
            programs.insert(name, record);
        }
    }
    let driver = format!("{} {}", gpu.info.driver, gpu.info.driver_info);
    println!("ran {} programs on {driver}", programs.len());
    let results = json!({"version": 1, "driver": driver, "input": lines(&input(longest)), "programs": programs});
    Ok(fs::write(folder.join("wgpu.json"), format!("{results:#}\n"))?)
}
