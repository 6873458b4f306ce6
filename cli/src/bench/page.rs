//! The page: a bar for each benchmark, on one scale with those that it is fair to compare it with.

use maud::{Markup, html};

use super::report::{Report, Row};

const BAR_WIDTH: f64 = 200.0;

/// A math function has a plot of its own. The others share their group's.
fn title(row: &Row) -> String {
    let words = if row.max_ulp.is_some() { 2 } else { 1 };
    Vec::from_iter(row.name.split('.').take(words)).join(".")
}

pub(super) fn render(report: &Report) -> Markup {
    html! {
        p { (report.subject()) }
        p { "Each bar is a median, and its line runs between the quartiles. Blue bars are rates, and orange ones times." }
        section {
            @for rows in report.benchmarks.chunk_by(|a, b| title(a) == title(b)) {
                figure {
                    h2 { (title(&rows[0])) }
                    table {
                        @for row in rows {
                            tr {
                                td { (row.name[title(row).len() + 1..]) }
                                @for cell in row.cells() { td { (cell) } }
                                td width=(BAR_WIDTH) { (bar(row, rows)) }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn bar(row: &Row, others: &[Row]) -> Markup {
    let ends = |row: &Row| [row.seconds.lower_quartile, row.seconds.upper_quartile].map(|seconds| row.figure(seconds));
    let (median, unit) = row.figure(row.seconds.median);
    let longest = others.iter().flat_map(ends).filter(|end| end.1 == unit).fold(0.0, |most, end| end.0.max(most));
    let place = |figure: f64| format!("{:.1}", BAR_WIDTH * figure / longest);
    html! {
        svg width=(BAR_WIDTH) height="12" {
            rect width=(place(median)) height="12" fill=(if unit.ends_with("/s") { "#56b4e9" } else { "#e69f00" }) {}
            line x1=(place(ends(row)[0].0)) x2=(place(ends(row)[1].0)) y1="6" y2="6" stroke="#222" stroke-width="2" {}
        }
    }
}
