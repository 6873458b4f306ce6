//! Resolves names from the tokens alone, far enough to tell which expressions cannot be of f64.
//!
//! An expression cannot be if it is made of literals of other types, built-ins, and constants that are made of the same.
//! No types are inferred, so any variable, parameter, override or function counts as one that may be.

use rustc_hash::FxHashMap;

use super::tokens::Token;

/// A simple statement, a declaration, or the header of a block, with the token that ends it.
pub(super) struct Statement<'a> {
    pub tokens: &'a [Token<'a>],
    /// How many scopes are around it. The module's own does not count.
    pub depth: usize,
}

/// Splits a text at each `;`, and wherever a scope starts or ends. A struct is one statement.
pub(super) fn statements<'a>(tokens: &'a [Token<'a>]) -> Vec<Statement<'a>> {
    let mut statements = Vec::new();
    let mut start = 0;
    let mut depth = 0_usize;
    // The keyword whose `{` opens no scope: a struct has none, and that of a `for` starts at its `(`.
    let mut within = "";
    for (index, token) in tokens.iter().enumerate() {
        let next_depth = match (token.text, within) {
            ("struct" | "for", _) => {
                within = token.text;
                continue;
            }
            ("(", _) if token.previous == "for" => depth + 1,
            ("{", "for") | ("}", "struct") => {
                within = "";
                depth
            }
            ("{", "") => depth + 1,
            ("}", _) => depth.saturating_sub(1),
            (";", _) => depth,
            _ => continue,
        };
        statements.push(Statement { tokens: &tokens[start..=index], depth });
        start = index + 1;
        depth = next_depth;
    }
    statements
}

impl<'a> Statement<'a> {
    /// Its keyword and the name that it declares, if it is a declaration.
    fn declaration(&self) -> Option<(&'a str, &'a str)> {
        let is_keyword =
            |token: &&Token<'_>| matches!(token.text, "const" | "alias" | "struct" | "let" | "var" | "override" | "fn");
        let mut rest = self.tokens.iter();
        let keyword = rest.find(is_keyword)?;
        // A `var` may have its address space before its name.
        let before_name = if keyword.next == "<" { rest.find(|token| token.text == ">")? } else { keyword };
        Some((keyword.text, before_name.next))
    }

    /// Whether naga must evaluate all its expressions itself. So it must with any outside a function.
    pub(super) fn is_constant(&self) -> bool {
        self.depth == 0 || matches!(self.tokens[0].text, "const" | "const_assert" | "case")
    }
}

/// How an f64 could get into an expression. Each is likelier than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Chance {
    Never,
    /// Through a constant or a type that has an f64 somewhere in its definition.
    ThroughConstant,
    /// It is spelled out, or could come from a variable, a parameter, an override or a function.
    Direct,
}

/// The names that the user has declared, at one point of the text.
#[derive(Default)]
pub(super) struct Scopes<'a> {
    /// For each declaration of a name that is in scope, from the outermost: how it may have an f64 in it.
    names: FxHashMap<&'a str, Vec<Chance>>,
    /// The local declarations in order, each with the depth of its scope.
    locals: Vec<(usize, &'a str)>,
}

impl<'a> Scopes<'a> {
    /// The module's scope. Its declarations may come in any order, so f64 is traced from each to those that use it.
    pub(super) fn of_module(statements: &[Statement<'a>]) -> Self {
        let mut scopes = Self::default();
        let mut users = FxHashMap::<_, Vec<_>>::default();
        let mut pending = Vec::new();
        for statement in statements.iter().filter(|statement| statement.depth == 0) {
            let Some((keyword, name)) = statement.declaration() else { continue };
            let is_constant = !matches!(keyword, "var" | "override" | "fn");
            scopes.names.insert(name, vec![if is_constant { Chance::Never } else { Chance::Direct }]);
            if !is_constant || statement.tokens.iter().any(spells_f64) {
                pending.push(name);
            }
            for used in statement.tokens.iter().filter(|token| is_use(token)) {
                users.entry(used.text).or_default().push(name);
            }
        }

        while let Some(name) = pending.pop() {
            if scopes.innermost(name) == Some(Chance::Never) {
                scopes.names.insert(name, vec![Chance::ThroughConstant]);
            }
            pending.extend(users.remove(name).unwrap_or_default());
        }
        scopes
    }

    /// Forgets the names of the scopes that have ended before `statement`.
    pub(super) fn enter(&mut self, statement: &Statement<'a>) {
        while let Some((_, name)) = self.locals.pop_if(|(depth, _)| *depth > statement.depth) {
            self.names.entry(name).or_default().pop();
        }
    }

    /// Adds the local names that `statement` declares. They come into scope only after it.
    pub(super) fn leave(&mut self, statement: &Statement<'a>) {
        match statement.declaration() {
            Some(("fn", _)) => {
                for parameter in statement.tokens.iter().filter(|token| token.next == ":") {
                    self.names.entry(parameter.text).or_default().push(Chance::Direct);
                    self.locals.push((1, parameter.text));
                }
            }
            Some((keyword, name)) if statement.depth > 0 => {
                let chance = if keyword != "const" {
                    Chance::Direct
                } else if statement.tokens.iter().any(|token| self.chance_of_f64(token) != Chance::Never) {
                    Chance::ThroughConstant
                } else {
                    Chance::Never
                };
                self.names.entry(name).or_default().push(chance);
                self.locals.push((statement.depth, name));
            }
            _ => {}
        }
    }

    fn innermost(&self, name: &str) -> Option<Chance> {
        self.names.get(name)?.last().copied()
    }

    /// Whether `name` is the user's own here, and so hides any built-in of that name.
    pub(super) fn is_declared(&self, name: &str) -> bool {
        self.innermost(name).is_some()
    }

    /// How `token` could bring an f64 into an expression.
    pub(super) fn chance_of_f64(&self, token: &Token<'_>) -> Chance {
        match self.innermost(token.text) {
            _ if spells_f64(token) => Chance::Direct,
            Some(chance) if is_use(token) => chance,
            _ => Chance::Never,
        }
    }
}

/// Whether `token` is a word that may refer to a declaration.
fn is_use(token: &Token<'_>) -> bool {
    token.is_word() && !token.is_member() && token.previous != "const"
}

/// Whether `token` is the type `f64`, or ends a literal with the suffix `lf`.
fn spells_f64(token: &Token<'_>) -> bool {
    // A literal is cut at its point and at an exponent's sign, so its last token starts with a digit or follows a point.
    let ends_number = token.previous == "." || token.text.starts_with(|first: char| first.is_ascii_digit());
    let is_suffixed = |digits: &str| digits.is_empty() || digits.ends_with(|last: char| last.is_ascii_digit());
    token.text == "f64" || (ends_number && token.text.strip_suffix("lf").is_some_and(is_suffixed))
}
