//! Measurements as a table and as JSON.

use std::fmt;

use serde::Serialize;
use vulp::{Device, Float64};
use vulp_accuracy::{FloatType, Measurement};

use crate::presentation::ulps;

/// The fields of this and of its parts are those of the JSON in the manual.
#[derive(Serialize)]
pub(super) struct Report<'a> {
    version: u32,
    /// `None` for the host.
    device: Option<MeasuredDevice>,
    pub functions: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct MeasuredDevice {
    name: String,
    driver: String,
    float64_mode: Float64,
}

/// One function, in one type and one library.
#[derive(Serialize)]
pub(super) struct Row<'a> {
    /// For the plots.
    #[serde(skip)]
    pub measurement: &'a Measurement,
    pub name: &'static str,
    #[serde(rename = "type")]
    pub ty: String,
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

/// One input and its result. Its numbers are text, since JSON has no infinity or NaN.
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

/// A limit in ulp, as text.
pub(super) fn limit(limit: Option<f64>) -> String {
    limit.map_or("none".to_owned(), |limit| limit.to_string())
}

impl<'a> Row<'a> {
    fn new(measurement: &'a Measurement) -> Self {
        let case = |case| Case::new(case, measurement.ty);
        Self {
            measurement,
            name: measurement.function.name(),
            ty: measurement.ty.to_string(),
            math: measurement.library.to_string(),
            inputs: measurement.inputs,
            limit_ulp: measurement.limit,
            // JSON has no infinity.
            max_ulp: measurement.largest.min(f64::MAX),
            mean_ulp: measurement.mean.min(f64::MAX),
            misrounded: measurement.misrounded,
            worst: measurement.worst.as_ref().map(case),
            wrong_special_count: measurement.wrong_special_count,
            wrong_specials: measurement.wrong_specials.iter().map(case).collect(),
            within_limit: measurement.is_within_limit(),
        }
    }

    /// The table's last cell: the worst input, and then a line for each special value that was wrong.
    fn remarks(&self) -> String {
        let mut text = self.worst.as_ref().map_or("-".to_owned(), Case::to_string);
        if !self.within_limit {
            text += "  PAST THE LIMIT";
        }
        for case in &self.wrong_specials {
            text += &format!("\n    wrong: {}({case}) gave {}, not {}", self.name, case.got, case.expected);
        }
        let unlisted = self.wrong_special_count - self.wrong_specials.len() as u64;
        if unlisted > 0 {
            text += &format!("\n    and {unlisted} more");
        }
        text
    }
}

impl<'a> Report<'a> {
    pub(super) fn new(device: Option<&Device>, measurements: &'a [Measurement]) -> Self {
        let device = device.map(|device| MeasuredDevice {
            name: device.info().name.clone(),
            driver: device.info().driver.clone(),
            float64_mode: device.float64(),
        });
        Self { version: 1, device, functions: measurements.iter().map(Row::new).collect() }
    }

    /// What was measured, in a line.
    pub(super) fn subject(&self) -> String {
        match &self.device {
            Some(MeasuredDevice { name, driver, float64_mode }) => format!("{name}, {driver}, f64: {float64_mode}"),
            None => "vulp::math, on the host".to_owned(),
        }
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\nErrors are in ulp. A limit of 0.5 means correctly rounded.\n", self.subject())?;

        let mut line = |[name, ty, math, inputs, limit, largest, mean, misrounded, worst]: [&str; 9]| {
            writeln!(
                f,
                "{name:<15}{ty:<5}{math:<7}{inputs:>11}{limit:>6}{largest:>10}{mean:>10}{misrounded:>11}  {worst}"
            )
        };
        line(["function", "type", "math", "inputs", "limit", "largest", "mean", "misrounded", "worst input"])?;
        for row in &self.functions {
            line([
                row.name,
                &row.ty,
                &row.math,
                &row.inputs.to_string(),
                &limit(row.limit_ulp),
                &ulps(row.max_ulp),
                &ulps(row.mean_ulp),
                &row.misrounded.to_string(),
                &row.remarks(),
            ])?;
        }
        Ok(())
    }
}
