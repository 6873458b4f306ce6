//! The text of attributes.

use std::fmt::Write;

use vulp_ir::{Attribute, Dictionary, Type, list};

use crate::text::lexer::is_bare_name;

/// Past this many elements, `dense<…>` is printed as bytes, as MLIR does.
const MAX_LISTED: usize = 100;

/// A string literal.
pub(super) fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// A name, in quotes if it needs them.
pub(super) fn word(name: &str) -> String {
    if is_bare_name(name) { name.to_owned() } else { quoted(name) }
}

fn number(ty: Type, bits: u64) -> String {
    match ty {
        Type::I1 => (bits == 1).to_string(),
        _ if !ty.is_float() => ty.signed(bits).to_string(),
        _ if !ty.float(bits).is_finite() => format!("0x{bits:X}"),
        // MLIR reads a decimal as an f64 first, and wants a point in it.
        _ => {
            // The fewer digits of an f32 will do, if they read back as the same bits.
            let short = format!("{:?}", ty.float(bits) as f32);
            let exact = short.parse().is_ok_and(|wide| ty.float_bits(wide) == bits);
            let digits = if exact { short } else { format!("{:?}", ty.float(bits)) };
            if digits.contains('.') { digits } else { digits.replace('e', ".0e") }
        }
    }
}

/// The elements of a `dense<…>`, as nested lists of this `shape`.
fn nested(shape: &[u64], ty: Type, bits: &[u64]) -> String {
    let Some((&size, inner)) = shape.split_first() else { return number(ty, bits[0]) };
    let parts = bits.chunks(bits.len() / size as usize).map(|part| nested(inner, ty, part));
    format!("[{}]", list(parts))
}

/// An attribute, but for the type that follows it.
pub(super) fn untyped(attribute: &Attribute) -> String {
    match attribute {
        Attribute::Unit => "unit".to_owned(),
        Attribute::Number(ty, bits) => number(*ty, *bits),
        Attribute::String(text) => quoted(text),
        Attribute::Type(ty) => ty.to_string(),
        Attribute::Symbol(name) => format!("@{}", word(name)),
        Attribute::Array(items) => format!("[{}]", list(items.iter().map(self::attribute))),
        Attribute::Dictionary(entries) => dictionary(entries),
        Attribute::Dense(_, bits) if bits.is_empty() => "dense<>".to_owned(),
        Attribute::Dense(ty, bits) if bits.len() > MAX_LISTED && ty.bits().is_multiple_of(8) => {
            let bytes = bits.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.bits() as usize / 8));
            let mut text = "dense<\"0x".to_owned();
            for byte in bytes {
                _ = write!(text, "{byte:02X}");
            }
            text + "\">"
        }
        Attribute::Dense(ty, bits) if bits.len() == 1 => format!("dense<{}>", number(ty.lane(), bits[0])),
        Attribute::Dense(ty, bits) => {
            let shape = ty.shaped().and_then(|shaped| shaped.fixed_shape()).unwrap_or_default();
            format!("dense<{}>", nested(&shape, ty.lane(), bits))
        }
        Attribute::DenseArray(ty, bits) if bits.is_empty() => format!("array<{ty}>"),
        Attribute::DenseArray(ty, bits) => format!("array<{ty}: {}>", list(bits.iter().map(|&bits| number(*ty, bits)))),
        Attribute::Verbatim(text, _) => text.to_string(),
    }
}

/// An attribute, with its type if MLIR writes one.
pub(crate) fn attribute(attribute: &Attribute) -> String {
    match attribute.ty() {
        Some(ty) if !matches!(attribute, Attribute::Number(Type::I1, _)) => format!("{} : {ty}", untyped(attribute)),
        _ => untyped(attribute),
    }
}

fn dictionary(dictionary: &Dictionary) -> String {
    let entries = dictionary.entries().iter().map(|(name, value)| match value {
        Attribute::Unit => word(name),
        _ => format!("{} = {}", word(name), attribute(value)),
    });
    format!("{{{}}}", list(entries))
}

/// `prefix` and the dictionary, or nothing if it is empty.
pub(super) fn optional(prefix: &str, attributes: &Dictionary) -> String {
    if attributes.is_empty() { String::new() } else { format!("{prefix}{}", dictionary(attributes)) }
}
