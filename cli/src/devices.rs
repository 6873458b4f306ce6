//! `vulp devices`.

use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;
use vulp::{DeviceInfo, DeviceOptions, Float64};

use crate::{Failure, print_json};

#[derive(Serialize)]
struct Listing {
    version: u32,
    devices: Vec<Listed>,
    libclc: Option<String>,
    unusable_libclc: Vec<Unusable>,
}

#[derive(Serialize)]
struct Unusable {
    path: String,
    reason: String,
}

#[derive(Serialize)]
struct Listed {
    index: usize,
    #[serde(flatten)]
    info: DeviceInfo,
    float64_mode: Float64,
}

pub(crate) fn run(options: &DeviceOptions, json: bool, out: &mut impl Write) -> Result<(), Failure> {
    let list = |(index, info)| options.float64_on(&info).map(|float64_mode| Listed { index, info, float64_mode });
    let devices: Vec<_> = vulp::devices()?.into_iter().enumerate().map(list).collect::<Result<_, _>>()?;
    let libclc = options.find_libclc()?.map(|path| path.display().to_string());
    let unusable = |(path, reason): (PathBuf, String)| Unusable { path: path.display().to_string(), reason };
    let unusable_libclc = Vec::from_iter(options.unusable_libclcs()?.into_iter().map(unusable));
    let listing = Listing { version: 1, devices, libclc, unusable_libclc };
    if json { print_json(&listing, out) } else { print(&listing, out) }?;

    // One that cannot be used is in use only if it was asked for.
    match listing.unusable_libclc.into_iter().find(|unusable| listing.libclc.as_ref() == Some(&unusable.path)) {
        Some(unusable) => Err(Failure::Work(unusable.reason)),
        None => Ok(()),
    }
}

fn print(Listing { devices, libclc, unusable_libclc, .. }: &Listing, out: &mut impl Write) -> Result<(), Failure> {
    let yes_or_no = |present| if present { "yes" } else { "no" };
    for Listed { index, info, float64_mode } in devices {
        writeln!(out, "{index}: {}", info.name)?;
        writeln!(out, "   kind:     {}", format!("{:?}", info.kind).to_lowercase())?;
        writeln!(out, "   driver:   {}", info.driver)?;
        let [f64, i64, timestamps] = [info.float64, info.int64, info.timestamps].map(yes_or_no);
        writeln!(out, "   features: f64 {f64}, i64 {i64}, timestamps {timestamps}")?;
        let meaning = match float64_mode {
            Float64::Hardware if !info.float64 => ", which it lacks, so a kernel with f64 is an error",
            Float64::Emulated => ", exactly, in integers. `--float64 double-float` and `--float64 f32` are faster",
            Float64::DoubleFloat => ", about 48 bits with the range of f32",
            _ => "",
        };
        writeln!(out, "   f64 mode: {float64_mode}{meaning}")?;
        let total = info.memory_bytes >> 20;
        let each = info.max_buffer_bytes >> 20;
        let unified = if info.unified_memory { ", shared with the host" } else { "" };
        writeln!(out, "   memory:   {total} MiB{unified}; a kernel takes buffers of up to {each} MiB")?;
    }
    let none = "none in use, so the math library is `native`. On Debian, `apt install libclc-22 libllvm22` installs it";
    writeln!(out, "libclc: {}", libclc.as_deref().unwrap_or(none))?;
    for unusable in unusable_libclc.iter().filter(|unusable| libclc.as_ref() != Some(&unusable.path)) {
        writeln!(out, "   passed over: {}", unusable.reason)?;
    }
    Ok(())
}
