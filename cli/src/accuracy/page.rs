//! The page, with a plot of error against input for each function and type.

use maud::{Markup, PreEscaped, html};
use plotters::prelude::*;
use vulp::Math;
use vulp_accuracy::Band;

use super::report::{Report, Row, limit};
use crate::presentation::ulps;

/// The axis of errors runs between these powers of two at most. Errors beyond are drawn at its ends.
const LOWEST: i32 = -3;
const HIGHEST: i32 = 24;
/// Coordinates are integers, this many to a unit, since plotters takes chosen ticks only for those.
const UNIT: i32 = 1000;
/// The magnitudes that the axis of inputs names, where they are in its range.
const MARKS: [f64; 9] = [1e-300, 1e-30, 1e-4, 0.1, 1.0, 10.0, 1e4, 1e30, 1e300];

pub(super) fn render(report: &Report<'_>) -> Markup {
    let functions: Vec<_> = report.functions.chunk_by(|a, b| a.name == b.name).collect();
    html! {
        p { (report.subject()) }
        p {
            "Each line is the largest error among first arguments of about that magnitude, in units in the last "
            "place. Lower is better, and a correctly rounded function stays below the grey line at ½. A wrong "
            "zero, infinity or NaN is drawn at the top. Where libraries agree, the first hides the others."
        }
        nav { @for rows in &functions { a href={ "#" (rows[0].name) } { (rows[0].name) } } }
        @for rows in &functions {
            h2 id=(rows[0].name) { (rows[0].name) }
            section { @for libraries in rows.chunk_by(|a, b| a.ty == b.ty).rev() { (figure(libraries)) } }
        }
    }
}

/// The plot and the table for one function in one type.
fn figure(libraries: &[Row<'_>]) -> Markup {
    let mut svg = String::new();
    plot(&mut svg, libraries).expect("a string takes any drawing");
    html! {
        figure {
            (PreEscaped(svg))
            table {
                tr { @for title in ["library", "limit", "largest", "mean", "wrong specials", "worst input"] { th { (title) } } }
                @for row in libraries {
                    tr.past[!row.within_limit] {
                        td { (row.math) }
                        td { (limit(row.limit_ulp)) }
                        td { (ulps(row.max_ulp)) }
                        td { (ulps(row.mean_ulp)) }
                        td { (row.wrong_special_count) }
                        td { @if let Some(worst) = &row.worst { (worst) } }
                    }
                }
            }
        }
    }
}

/// Colours that stay apart for colour-blind readers.
fn colour(library: Math) -> RGBColor {
    match library {
        Math::Native => RGBColor(0, 114, 178),
        Math::Libclc => RGBColor(230, 159, 0),
        _ => RGBColor(204, 121, 167),
    }
}

fn x_of(magnitude: f64) -> i32 {
    (Band::position(magnitude) * f64::from(UNIT)) as i32
}

fn y_of(error: f64) -> i32 {
    ((error.log2() * f64::from(UNIT)) as i32).clamp(LOWEST * UNIT, HIGHEST * UNIT)
}

/// The points of one library's line.
fn points(row: &Row<'_>) -> impl Iterator<Item = (i32, i32)> {
    row.measurement.bands.iter().map(|band| (x_of(band.magnitude), y_of(band.largest)))
}

/// A tick's label.
fn label(x: f64) -> String {
    if (0.01..1e4).contains(&x) { x.to_string() } else { format!("{x:.0e}") }
}

fn plot(svg: &mut String, libraries: &[Row<'_>]) -> Result<(), Box<dyn std::error::Error>> {
    // The axes span every point, and a unit around the origin at least.
    let mut left = -UNIT;
    let mut right = UNIT;
    let mut top = UNIT;
    for (x, y) in libraries.iter().flat_map(points) {
        left = left.min(x);
        right = right.max(x);
        top = top.max(y);
    }
    top += UNIT / 5;

    let x_ticks = MARKS.into_iter().map(x_of).filter(|x| (left..=right).contains(x)).collect();
    // About seven ticks above 1 at most.
    let y_step = 1 + top / UNIT / 7;
    let y_ticks = (LOWEST..=top / UNIT).filter(|y| y % y_step == 0).map(|y| y * UNIT).collect();

    let area = SVGBackend::with_string(svg, (560, 280)).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .caption(format!("{} in {}", libraries[0].name, libraries[0].ty), ("sans-serif", 18))
        .margin(8)
        .margin_right(24)
        .x_label_area_size(38)
        .y_label_area_size(60)
        .build_cartesian_2d((left..right).with_key_points(x_ticks), (LOWEST * UNIT..top).with_key_points(y_ticks))?;
    chart
        .configure_mesh()
        .bold_line_style(BLACK.mix(0.08))
        .label_style(("sans-serif", 14))
        .x_label_formatter(&|x| MARKS.into_iter().filter(|&mark| x_of(mark) == *x).map(label).collect())
        .y_label_formatter(&|y| label(2f64.powi(y / UNIT)))
        .x_desc("|x|")
        .y_desc("error in ulp")
        .draw()?;

    let half_ulp = y_of(0.5);
    chart.draw_series(LineSeries::new([(left, half_ulp), (right, half_ulp)], BLACK.mix(0.45)))?;
    // In reverse, so that the first is on top.
    for row in libraries.iter().rev() {
        let style = colour(row.measurement.library).stroke_width(2);
        let line = chart.draw_series(LineSeries::new(points(row), style))?;
        line.label(&row.math).legend(move |(x, y)| PathElement::new([(x, y), (x + 16, y)], style));
    }

    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::Coordinate(40, 4))
        .background_style(WHITE.mix(0.85))
        .label_font(("sans-serif", 14))
        .draw()?;
    Ok(area.present()?)
}
