//! Which variables some code assigns, whole or by a field.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use syn::Ident;

fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

/// The variables that `code` may give a value by `=`, other than through an index or a `*`.
///
/// It goes by the tokens, so it sees into macros too. It may find too many.
pub(crate) fn reassigned(code: TokenStream) -> Vec<Ident> {
    let tokens: Vec<_> = code.into_iter().collect();
    let mut names = Vec::new();
    for (position, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => names.extend(reassigned(group.stream())),
            TokenTree::Punct(punct) if punct.as_char() == '=' => {
                let goes_on = |next: &TokenTree| is_punct(next, '=') || is_punct(next, '>');
                if punct.spacing() == Spacing::Alone || !tokens.get(position + 1).is_some_and(goes_on) {
                    names.extend(targets(&tokens[..position]));
                }
            }
            _ => {}
        }
    }
    names
}

/// The variables of the target that `tokens` end in.
fn targets(tokens: &[TokenTree]) -> Vec<Ident> {
    match tokens {
        [rest @ .., dot, _] if is_punct(dot, '.') => targets(rest),
        [.., TokenTree::Ident(keyword), _] if keyword == "let" || keyword == "mut" => Vec::new(),
        [.., star, _] if is_punct(star, '*') => Vec::new(),
        [.., TokenTree::Ident(name)] => vec![name.clone()],
        [.., TokenTree::Ident(_) | TokenTree::Group(_), TokenTree::Group(index)]
            if index.delimiter() == Delimiter::Bracket && !ends_in_block(&tokens[..tokens.len() - 1]) =>
        {
            Vec::new()
        }
        [.., TokenTree::Group(list)] => {
            let parts: Vec<_> = list.stream().into_iter().collect();
            parts.split(|token| is_punct(token, ',')).flat_map(targets).collect()
        }
        _ => Vec::new(),
    }
}

fn ends_in_block(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [.., TokenTree::Group(group)] if group.delimiter() == Delimiter::Brace)
}
