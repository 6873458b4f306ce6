//! Which names the file around a call declares by hand, as far as its text shows.
//!
//! A call finds its twin by the function's name as a type. Where there is none, rustc only says that the function "is
//! not a crate or module". Importing the name over a stand-in gives a better error. But an import is refused as ambiguous
//! if a glob or a macro gave the name and anything else has it too, as with a `#[device] fn rand` and the crate `rand`.
//! So a name is imported only where the text rules that out. Either way, a call goes to the same twin.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use syn::{Ident, Path};

#[derive(Default)]
struct Declarations {
    /// The names after `fn`.
    functions: HashSet<String>,
    /// Those after `mod`, and in a `use`.
    imports: HashSet<String>,
    /// The names of the items that have `#[device]`.
    by_macro: HashSet<String>,
    /// Whether it has a glob, other than of a prelude.
    has_glob: bool,
}

thread_local! {
    static FILES: RefCell<HashMap<PathBuf, Declarations>> = RefCell::default();
}

impl Declarations {
    fn of(text: &str) -> Self {
        let mut declarations = Self::default();
        let mut is_after_device = false;
        let mut is_in_use = false;
        for line in text.lines().map(str::trim).filter(|line| !line.starts_with("//")) {
            let mut previous = "";
            for word in line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()) {
                is_in_use |= word == "use";
                is_after_device |= word == "device" && line.contains("#[");
                let is_item = matches!(previous, "fn" | "mod" | "struct" | "enum" | "trait" | "impl");
                if is_item && std::mem::take(&mut is_after_device) {
                    declarations.by_macro.insert(word.to_owned());
                } else if previous == "fn" {
                    declarations.functions.insert(word.to_owned());
                } else if is_in_use || previous == "mod" {
                    declarations.imports.insert(word.to_owned());
                }
                previous = word;
            }
            declarations.has_glob |= is_in_use && line.contains('*') && !line.ends_with("prelude::*;");
            is_in_use &= !line.contains(';');
        }
        declarations
    }
}

/// What `question` says of the file that `name` is in. It is false where there is no file.
fn ask(name: &Ident, question: impl FnOnce(&Declarations, &str) -> bool) -> bool {
    let Some(file) = name.span().unwrap().local_file() else { return false };
    let name = name.to_string();
    FILES.with_borrow_mut(|files| {
        let read = |file: &PathBuf| Declarations::of(&std::fs::read_to_string(file).unwrap_or_default());
        let declarations = files.entry(file).or_insert_with_key(read);
        !declarations.by_macro.contains(&name) && question(declarations, &name)
    })
}

/// Whether the file has a function of this `name`, and none with `#[device]`.
pub(crate) fn has_host_function(name: &Ident) -> bool {
    ask(name, |file, name| file.functions.contains(name))
}

/// Whether `use path` means what `path` does in a call, and is not ambiguous.
pub(crate) fn can_import(path: &Path) -> bool {
    let first = &path.segments[0].ident;
    if path.get_ident().is_some() {
        return ask(first, |file, name| file.functions.contains(name) || file.imports.contains(name));
    }
    let is_absolute = path.leading_colon.is_some() || ["crate", "self", "super"].iter().any(|root| first == root);
    // Without a glob, a name that the file lacks is a crate's.
    is_absolute || ask(first, |file, name| file.imports.contains(name) || !file.has_glob)
}
