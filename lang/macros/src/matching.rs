//! `match`. Each arm becomes two closures, its test and its body. A guard binds the pattern's variables too.
//!
//! A variable cannot be bound to one of several places. So an arm with an or-pattern that binds, such as
//! `(x, 0) | (0, x)`, becomes an arm for each alternative.

use std::collections::HashSet;

use quote::{ToTokens, quote};
use syn::{ExprLit, ExprMatch, Lit, Pat, Result};

use crate::operators::has_no_effects;
use crate::pattern::{children, is_constant};
use crate::signature::unsupported;
use crate::translator::{Translated, Translator};

/// An arm is traced once for each way to bind its variables, and there may be this many.
const MAX_ALTERNATIVES: usize = 64;

/// Picks out some or-patterns.
type Filter = fn(&mut Pat) -> bool;

/// Whether `pattern` declares a variable.
fn binds(pattern: &mut Pat) -> bool {
    matches!(pattern, Pat::Ident(name) if !is_constant(name)) || children(pattern).into_iter().any(binds)
}

/// Whether a value may match two alternatives of an or-pattern. It cannot if they are different integers.
fn may_overlap(or_pattern: &mut Pat) -> bool {
    let mut seen = HashSet::new();
    for case in children(or_pattern) {
        let Pat::Lit(ExprLit { lit: Lit::Int(integer), .. }) = case else { return true };
        let Ok(value) = integer.base10_parse::<i128>() else { return true };
        if !seen.insert(value) {
            return true;
        }
    }
    false
}

/// The first or-pattern in `pattern` that `filter` picks. It may be the whole.
fn find_or_pattern(pattern: &mut Pat, filter: Filter) -> Option<&mut Pat> {
    if matches!(pattern, Pat::Or(_)) && filter(pattern) {
        return Some(pattern);
    }
    children(pattern).into_iter().find_map(|child| find_or_pattern(child, filter))
}

/// Adds a copy of `pattern` to `found` for each combination of the alternatives of the or-patterns that `filter` picks.
/// They are in the order that Rust tries them.
fn expand_or_patterns(mut pattern: Pat, filter: Filter, found: &mut Vec<Pat>) -> Result<()> {
    let Some(Pat::Or(or)) = find_or_pattern(&mut pattern, filter).cloned() else {
        found.push(pattern);
        return Ok(());
    };
    for case in or.cases {
        if found.len() >= MAX_ALTERNATIVES {
            return unsupported(case, &format!("more than {MAX_ALTERNATIVES} ways to bind the variables of one arm"));
        }
        let mut copy = pattern.clone();
        *find_or_pattern(&mut copy, filter).expect("it was found above") = case;
        expand_or_patterns(copy, filter, found)?;
    }
    Ok(())
}

impl Translator {
    pub(crate) fn match_expression(&mut self, choice: &ExprMatch) -> Result<Translated> {
        let span = choice.match_token.span;
        let patterns: Vec<_> = choice.arms.iter().map(|arm| &arm.pat).collect();
        let (Translated { code: value, .. }, subject) = self.scrutinee(&choice.expr, &patterns)?;
        let subject = subject.refutable();
        if choice.arms.is_empty() {
            return unsupported(choice, "a `match` without arms");
        }

        let scrutinee = self.temporary("matched").into_token_stream();
        let mut tests = Vec::new();
        let mut bodies = Vec::new();
        let mut all_diverge = true;
        for arm in &choice.arms {
            let (mut pattern, guard) = match &arm.pat {
                Pat::Guard(guarded) => ((*guarded.pat).clone(), Some(&guarded.guard)),
                pattern => (pattern.clone(), None),
            };
            // Rust runs a guard once for each way that the pattern matches, which shows only if the guard has effects.
            let guard_repeats = guard.is_some_and(|guard| !has_no_effects(guard))
                && find_or_pattern(&mut pattern, may_overlap).is_some();
            // Where the ways bind different values, the guard must also see those in Rust's order.
            let expands_all = guard_repeats && find_or_pattern(&mut pattern, binds).is_some();
            let mut patterns = Vec::new();
            expand_or_patterns(pattern, if expands_all { may_overlap } else { binds }, &mut patterns)?;

            for pattern in &patterns {
                let outer = self.locals.len();
                let mut test = self.test(pattern, &scrutinee, subject)?;
                let ways =
                    (guard_repeats && !expands_all).then(|| self.ways(pattern, &scrutinee, subject)).transpose()?;
                let bindings = self.bind_in(pattern, scrutinee.clone(), subject)?;
                if let Some(guard) = guard {
                    let guard = self.value(guard)?;
                    test = match ways {
                        Some(ways) => tracer!(span=> guarded(#ways, || { #bindings (#guard) })),
                        None => tracer!(span=> gated(#test, || { #bindings (#guard) })),
                    };
                }
                let Translated { code, diverges } = self.expression(&arm.body)?;
                self.locals.truncate(outer);

                tests.push(quote!(&|| #test));
                bodies.push(quote!(&|| { #bindings (#code) }));
                all_diverge &= diverges;
            }
        }

        let arms = tracer!(span=> first_match(&[#(#tests),*], &[#(#bodies),*]));
        Ok(Translated::control_flow(span, quote!({ let #scrutinee = #value; #arms }), all_diverge))
    }
}
