//! What the pages of `accuracy` and `bench` share.

use std::fs::File;
use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::Failure;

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

fn unwritable(path: &Path, error: std::io::Error) -> Failure {
    Failure::Work(format!("cannot write {}: {error}", path.display()))
}

/// For before the long work, and not after it. An earlier page stays until there is a new one.
pub(crate) fn check_writable(path: &Path) -> Result<(), Failure> {
    File::options().append(true).create(true).open(path).map(drop).map_err(|error| unwritable(path, error))
}

/// Saves a page that needs no other file.
pub(crate) fn save(path: &Path, title: &str, body: &Markup) -> Result<(), Failure> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body { h1 { (title) } (body) }
        }
    };
    std::fs::write(path, page.into_string()).map_err(|error| unwritable(path, error))
}
