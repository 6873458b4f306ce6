//! `match`, `matches!` and `if let`.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{BinOp, Block, Expr, ExprIf, ExprLit, ExprMatch, Ident, Lit, Macro, Pat, Result, Token};

use crate::control::diverging;
use crate::expression::bare;
use crate::operators::is_plain;
use crate::pattern::{Fit, is_constant};
use crate::proof;
use crate::signature::unsupported;
use crate::twin::{Traced, Twin, tracer};

/// An arm is traced once for each way to bind its variables, and there may be this many.
const MAX_ALTERNATIVES: usize = 64;

pub(crate) fn has_let(condition: &Expr) -> bool {
    conjuncts(condition).iter().any(|part| matches!(part, Expr::Let(_)))
}

/// The `a`, `b` and `c` of `a && b && c`.
fn conjuncts(condition: &Expr) -> Vec<&Expr> {
    match bare(condition) {
        Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
            [conjuncts(&both.left), conjuncts(&both.right)].concat()
        }
        condition => vec![condition],
    }
}

fn children(pattern: &mut Pat) -> Vec<&mut Pat> {
    match pattern {
        Pat::Ident(name) => name.subpat.iter_mut().map(|(_, inner)| &mut **inner).collect(),
        Pat::Paren(inner) => vec![&mut inner.pat],
        Pat::Reference(inner) => vec![&mut inner.pat],
        Pat::Or(or) => or.cases.iter_mut().collect(),
        Pat::Tuple(tuple) => tuple.elems.iter_mut().collect(),
        Pat::TupleStruct(tuple) => tuple.elems.iter_mut().collect(),
        Pat::Slice(array) => array.elems.iter_mut().collect(),
        Pat::Struct(structure) => structure.fields.iter_mut().map(|field| &mut *field.pat).collect(),
        _ => Vec::new(),
    }
}

fn binds(pattern: &mut Pat) -> bool {
    matches!(pattern, Pat::Ident(name) if !is_constant(name)) || children(pattern).into_iter().any(binds)
}

/// Whether `pattern` is, or has in it, an `a | b` of which `holds` is true.
fn has_choice(pattern: &mut Pat, holds: fn(&mut Pat) -> bool) -> bool {
    first_choice(pattern, holds).is_some()
}

/// The first such `a | b`.
fn first_choice(pattern: &mut Pat, holds: fn(&mut Pat) -> bool) -> Option<&mut Pat> {
    if matches!(pattern, Pat::Or(_)) && holds(pattern) {
        return Some(pattern);
    }
    children(pattern).into_iter().find_map(|child| first_choice(child, holds))
}

/// Whether a value may fit two of the alternatives of `choice`. It cannot if they are different integers.
fn may_overlap(choice: &mut Pat) -> bool {
    let mut seen = HashSet::new();
    !children(choice).into_iter().all(|case| match case {
        Pat::Lit(ExprLit { lit: Lit::Int(integer), .. }) => {
            integer.base10_parse::<i128>().is_ok_and(|value| seen.insert(value))
        }
        _ => false,
    })
}

/// Adds `pattern` to `found`, as several patterns without the choices that `splits` picks, in the order that Rust tries
/// them.
fn spell_out(mut pattern: Pat, splits: fn(&mut Pat) -> bool, found: &mut Vec<Pat>) -> Result<()> {
    let Some(Pat::Or(choice)) = first_choice(&mut pattern, splits).cloned() else {
        found.push(pattern);
        return Ok(());
    };
    for case in choice.cases {
        if found.len() >= MAX_ALTERNATIVES {
            return unsupported(case, &format!("more than {MAX_ALTERNATIVES} ways to bind the variables of one arm"));
        }
        let mut chosen = pattern.clone();
        *first_choice(&mut chosen, splits).expect("it was found above") = case;
        spell_out(chosen, splits, found)?;
    }
    Ok(())
}

impl Twin {
    pub(crate) fn any_macro(&mut self, call: &Macro) -> Result<Traced> {
        if call.path.segments.last().is_none_or(|last| last.ident != "matches") {
            return self.macro_call(call);
        }
        let parse = |input: ParseStream<'_>| {
            let value: Expr = input.parse()?;
            let _: Token![,] = input.parse()?;
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            let guard =
                if input.parse::<Option<Token![if]>>()?.is_some() { Some(input.parse::<Expr>()?) } else { None };
            input.parse::<Option<Token![,]>>().map(|_| (value, pattern, guard.into_iter()))
        };
        let (value, pattern, guard) = call.parse_body_with(parse)?;
        let choice = quote_spanned!(call.path.span()=> match (#value) { #pattern #(if #guard)* => true, _ => false });
        let proof = proof::standard_macro(&call.path, &quote!((), ()));
        Ok(self.choose(&syn::parse2(choice)?)?.after(&proof))
    }

    pub(crate) fn choose(&mut self, choice: &ExprMatch) -> Result<Traced> {
        let span = choice.match_token.span;
        let value = self.value(&choice.expr)?;
        let borrow = self.borrow(&choice.expr);
        if choice.arms.is_empty() {
            return unsupported(choice, "a `match` without arms");
        }
        let name = self.temporary("matched");
        let mut tests = Vec::new();
        let mut arms = Vec::new();
        let mut diverges = true;
        for arm in &choice.arms {
            let (pattern, guard) = match &arm.pat {
                Pat::Guard(guarded) => (&*guarded.pat, Some(&guarded.guard)),
                pattern => (pattern, None),
            };
            // Rust runs a guard once for each way that the pattern fits, which shows only if the guard has effects.
            let mut pattern = pattern.clone();
            let repeats = guard.is_some_and(|guard| !is_plain(guard)) && has_choice(&mut pattern, may_overlap);
            // Where the ways bind different values, the guard must also see those in Rust's order.
            let splits_all = repeats && has_choice(&mut pattern, binds);
            let mut patterns = Vec::new();
            spell_out(pattern, if splits_all { may_overlap } else { binds }, &mut patterns)?;
            for pattern in &patterns {
                let outer = self.locals.len();
                let Fit { bindings, mut test, ways } = self.bind_if_fits(pattern, name.to_token_stream(), borrow)?;
                if let Some(guard) = guard {
                    let guard = self.value(guard)?;
                    test = if repeats && !splits_all {
                        tracer(span, "guarded", &[&ways, &quote!(|| #guard)])
                    } else {
                        let no = tracer(span, "literal", &[&quote!(false)]);
                        tracer(span, "branch", &[&test, &quote!(|| #guard), &quote!(|| #no)])
                    };
                }
                let Traced { code, diverges: leaves } = self.expression(&arm.body)?;
                self.locals.truncate(outer);
                tests.push(quote!(&|| { #bindings (#test) }));
                arms.push(quote!(&|| { #bindings (#code) }));
                diverges &= leaves;
            }
        }
        let choose = tracer(span, "first_match", &[&quote!(&[#(#tests),*]), &quote!(&[#(#arms),*])]);
        let code = quote!({ let #name = #value; #choose });
        Ok(if diverges { diverging(span, code) } else { code.into() })
    }

    /// A block that is left with the first arm's value if every condition holds, and otherwise runs the `else`.
    pub(crate) fn branch_with_let(&mut self, branch: &ExprIf) -> Result<Traced> {
        let span = branch.if_token.span;
        let exit = self.temporary("matched");
        let outer = self.locals.len();
        let then = self.if_all_hold(&conjuncts(&branch.cond), &branch.then_branch, &exit)?;
        self.locals.truncate(outer);
        let otherwise = match &branch.else_branch {
            Some((_, otherwise)) => self.expression(otherwise)?,
            None => tracer(span, "unit", &[]).into(),
        };
        let first = then.code;
        let second = otherwise.code;
        let code = tracer(span, "block", &[&quote!(|#exit| { #first; (#second) })]);
        Ok(if then.diverges && otherwise.diverges { diverging(span, code) } else { code.into() })
    }

    fn if_all_hold(&mut self, conditions: &[&Expr], then: &Block, exit: &Ident) -> Result<Traced> {
        let [condition, rest @ ..] = conditions else {
            let Traced { code, diverges } = self.block(then)?;
            let [leave, unit] =
                [tracer(then.span(), "leave", &[&quote!(#exit), &code]), tracer(then.span(), "unit", &[])];
            return Ok(Traced { code: quote!({ #leave; #unit }), diverges });
        };
        let (bindings, test) = match condition {
            Expr::Let(binding) => {
                let value = self.value(&binding.expr)?;
                let fit = self.bind_if_fits(&binding.pat, value, self.borrow(&binding.expr))?;
                (fit.bindings, fit.test)
            }
            _ => (TokenStream::new(), self.value(condition)?),
        };
        let Traced { code, diverges } = self.if_all_hold(rest, then, exit)?;
        let branch = tracer(condition.span(), "branch", &[&test, &quote!(|| #code), &quote!(::vulp::__private::unit)]);
        Ok(Traced { code: quote!({ #bindings #branch }), diverges })
    }
}
