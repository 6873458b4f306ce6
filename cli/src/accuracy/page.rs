//! The page, with a plot of error against input for each function and type.

use maud::{Markup, PreEscaped, html};
use plotters::prelude::*;
use vulp::Math;
use vulp_accuracy::{Band, Measurement};

use super::report::{Report, Row, limit, ulps};

/// The axis of errors runs between these powers of two at most. Errors beyond are drawn at its ends.
const LOWEST: i32 = -3;
const HIGHEST: i32 = 24;
/// Coordinates are integers, this many to a unit, since plotters takes chosen ticks only for those.
const UNIT: i32 = 1000;

pub(super) fn render(report: &Report, measurements: &[Measurement]) -> Markup {
    let rows: Vec<_> = measurements.iter().zip(&report.functions).collect();
    let functions: Vec<_> = rows.chunk_by(|a, b| a.0.function.name() == b.0.function.name()).collect();
    let name = |rows: &[(&Measurement, &Row)]| rows[0].0.function.name();
    html! {
        p { (report.subject()) }
        p {
            "Each line is the largest error among first arguments of about that magnitude, in units in the last "
            "place. Lower is better, and a correctly rounded function stays below the grey line at ½. A wrong "
            "zero, infinity or NaN is drawn at the top. Where libraries agree, the first hides the others."
        }
        nav { @for rows in &functions { a href={ "#" (name(rows)) } { (name(rows)) } } }
        @for rows in &functions {
            h2 id=(name(rows)) { (name(rows)) }
            section { @for libraries in rows.chunk_by(|a, b| a.0.ty == b.0.ty).rev() { (figure(libraries)) } }
        }
    }
}

fn figure(libraries: &[(&Measurement, &Row)]) -> Markup {
    let mut svg = String::new();
    plot(&mut svg, &libraries.iter().map(|library| library.0).collect::<Vec<_>>()).expect("a string takes any drawing");
    html! {
        figure {
            (PreEscaped(svg))
            table {
                tr { @for title in ["library", "limit", "largest", "mean", "wrong specials", "worst input"] { th { (title) } } }
                @for (_, row) in libraries {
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

fn plot(svg: &mut String, libraries: &[&Measurement]) -> Result<(), Box<dyn std::error::Error>> {
    let across = |magnitude| (Band::position(magnitude) * f64::from(UNIT)) as i32;
    let up = |error: f64| ((error.log2() * f64::from(UNIT)) as i32).clamp(LOWEST * UNIT, HIGHEST * UNIT);
    let point = |band: &Band| (across(band.magnitude), up(band.largest));
    let points = || libraries.iter().flat_map(|found| &found.bands).map(point);
    let (left, right) = points().fold((-UNIT, UNIT), |(left, right), (x, _)| (left.min(x), right.max(x)));
    let top = points().fold(UNIT, |top, (_, y)| top.max(y)) + UNIT / 5;
    let marks = [1e-300, 1e-30, 1e-4, 0.1, 1.0, 10.0, 1e4, 1e30, 1e300].map(|mark| (across(mark), mark));
    let x_ticks = marks.iter().map(|mark| mark.0).filter(|x| (left..=right).contains(x)).collect();
    let y_ticks = (LOWEST..=top / UNIT).filter(|y| y % (1 + top / UNIT / 7) == 0).map(|y| y * UNIT).collect();

    let area = SVGBackend::with_string(svg, (560, 280)).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .caption(format!("{} in {}", libraries[0].function.name(), libraries[0].ty), ("sans-serif", 18))
        .margin(8)
        .margin_right(24)
        .x_label_area_size(38)
        .y_label_area_size(60)
        .build_cartesian_2d((left..right).with_key_points(x_ticks), (LOWEST * UNIT..top).with_key_points(y_ticks))?;
    let number = |x: f64| if (0.01..1e4).contains(&x) { x.to_string() } else { format!("{x:.0e}") };
    chart
        .configure_mesh()
        .bold_line_style(BLACK.mix(0.08))
        .label_style(("sans-serif", 14))
        .x_label_formatter(&|x| marks.iter().filter(|mark| mark.0 == *x).map(|mark| number(mark.1)).collect())
        .y_label_formatter(&|y| number(2f64.powi(y / UNIT)))
        .x_desc("|x|")
        .y_desc("error in ulp")
        .draw()?;
    chart.draw_series(LineSeries::new([(left, up(0.5)), (right, up(0.5))], BLACK.mix(0.45)))?;
    for found in libraries.iter().rev() {
        let style = colour(found.library).stroke_width(2);
        let line = chart.draw_series(LineSeries::new(found.bands.iter().map(point), style))?;
        line.label(found.library.to_string()).legend(move |(x, y)| PathElement::new([(x, y), (x + 16, y)], style));
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(SeriesLabelPosition::Coordinate(40, 4))
        .background_style(WHITE.mix(0.85))
        .label_font(("sans-serif", 14))
        .draw()?;
    Ok(area.present()?)
}
