//! Measurements as a table and as JSON.

use std::fmt;
use std::io::{self, Write};

use serde::Serialize;
use vulp::{Device, Float64};
use vulp_accuracy::{FloatType, Measurement};

#[derive(Serialize)]
pub(super) struct Report {
    version: u32,
    /// `None` for the host.
    device: Option<Measured>,
    pub functions: Vec<Row>,
}

#[derive(Serialize)]
struct Measured {
    name: String,
    driver: String,
    float64_mode: Float64,
}

#[derive(Serialize)]
pub(super) struct Row {
    name: &'static str,
    #[serde(rename = "type")]
    ty: String,
    pub math: String,
    inputs: u64,
    pub limit_ulp: Option<f64>,
    pub max_ulp: f64,
    pub mean_ulp: f64,
    misrounded: u64,
    pub worst: Option<Case>,
    pub wrong_special_count: u64,
    wrong_specials: Vec<Case>,
    pub within_limit: bool,
}

/// Its numbers are text, since JSON has no infinity or NaN.
#[derive(Serialize)]
pub(super) struct Case {
    arguments: Vec<String>,
    got: String,
    expected: String,
}

impl Case {
    fn new(case: &vulp_accuracy::Case, ty: FloatType) -> Self {
        let text = |x: &f64| if ty == FloatType::F64 { format!("{x:?}") } else { format!("{:?}", *x as f32) };
        Self {
            arguments: case.arguments.iter().map(text).collect(),
            got: text(&case.got),
            expected: text(&case.expected),
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.arguments.join(", "))
    }
}

/// An error, in a few characters whatever its size.
pub(crate) fn ulps(error: f64) -> String {
    if error < 1e4 { format!("{error:.3}") } else { format!("{error:.1e}") }
}

pub(super) fn limit(limit: Option<f64>) -> String {
    limit.map_or("none".to_owned(), |limit| limit.to_string())
}

impl Report {
    pub(super) fn new(device: Option<&Device>, measurements: &[Measurement]) -> Self {
        let row = |found: &Measurement| Row {
            name: found.function.name(),
            ty: found.ty.to_string(),
            math: found.library.to_string(),
            inputs: found.inputs,
            limit_ulp: found.limit,
            max_ulp: found.largest.min(f64::MAX),
            mean_ulp: found.mean.min(f64::MAX),
            misrounded: found.misrounded,
            worst: found.worst.as_ref().map(|case| Case::new(case, found.ty)),
            wrong_special_count: found.wrong_special_count,
            wrong_specials: found.wrong_specials.iter().map(|case| Case::new(case, found.ty)).collect(),
            within_limit: found.is_within_limit(),
        };
        let describe = |device: &Device| Measured {
            name: device.info().name.clone(),
            driver: device.info().driver.clone(),
            float64_mode: device.float64(),
        };
        Self { version: 1, device: device.map(describe), functions: measurements.iter().map(row).collect() }
    }

    pub(super) fn subject(&self) -> String {
        let describe = |device: &Measured| format!("{}, {}, f64: {}", device.name, device.driver, device.float64_mode);
        self.device.as_ref().map_or("vulp::math, on the host".to_owned(), describe)
    }

    pub(super) fn print(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{}\nErrors are in ulp. A limit of 0.5 means correctly rounded.\n", self.subject())?;
        let mut line = |[name, ty, math, inputs, limit, largest, mean, misrounded, worst]: [&dyn fmt::Display; 9]| {
            writeln!(
                out,
                "{name:<15}{ty:<5}{math:<7}{inputs:>11}{limit:>6}{largest:>10}{mean:>10}{misrounded:>11}  {worst}"
            )
        };
        line(
            ["function", "type", "math", "inputs", "limit", "largest", "mean", "misrounded", "worst input"]
                .each_ref()
                .map(|title| title as _),
        )?;
        for row in &self.functions {
            let mut worst = row.worst.as_ref().map_or("-".to_owned(), Case::to_string);
            worst.extend((!row.within_limit).then_some("  PAST THE LIMIT"));
            for case in &row.wrong_specials {
                worst += &format!("\n    wrong: {}({case}) gave {}, not {}", row.name, case.got, case.expected);
            }
            let unlisted = row.wrong_special_count - row.wrong_specials.len() as u64;
            worst.extend((unlisted > 0).then(|| format!("\n    and {unlisted} more")));
            let [limit, largest, mean] = [limit(row.limit_ulp), ulps(row.max_ulp), ulps(row.mean_ulp)];
            line([&row.name, &row.ty, &row.math, &row.inputs, &limit, &largest, &mean, &row.misrounded, &worst])?;
        }
        Ok(())
    }
}
