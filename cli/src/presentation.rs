//! What `accuracy` and `bench` share in showing their work: a progress bar, the frame of a page, and errors in ulp.

use std::fs::File;
use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::{Failure, Result, output};

const STYLE: &str = "
body { font: 15px/1.45 system-ui, sans-serif; margin: 2em; color: #222; background: #fff }
nav a { margin-right: .7em; display: inline-block }
section { display: flex; flex-wrap: wrap; gap: 1.5em }
figure { margin: 0; width: 560px; max-width: 100% }
svg { max-width: 100%; height: auto }
table { border-collapse: collapse; width: 100%; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { text-align: right; padding: .15em .4em; border-bottom: 1px solid #ddd }
tr > :first-child, tr > :last-child { text-align: left }
.past { color: #b00020; font-weight: bold }";

/// A bar that is cleared when it is finished or dropped.
pub(crate) fn progress_bar(steps: usize, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::new(steps as u64).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// An error, in a few characters whatever its size.
pub(crate) fn ulps(error: f64) -> String {
    if error < 1e4 { format!("{error:.3}") } else { format!("{error:.1e}") }
}

/// Finds out before the long work whether its page could be saved. An earlier page stays until there is a new one.
pub(crate) fn check_writable(path: Option<&Path>) -> Result<()> {
    if let Some(path) = path {
        File::options().append(true).create(true).open(path).map_err(|error| Failure::cannot_write(path, error))?;
    }
    Ok(())
}

/// Saves a page that needs no other file, if there is a `path` for it.
pub(crate) fn save_page(path: Option<&Path>, title: &str, body: impl Fn() -> Markup) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body { h1 { (title) } (body()) }
        }
    };
    output::save(path, page.into_string())
}
