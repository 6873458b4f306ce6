//! The custom syntax of each op that has no regions, like MLIR's `assemblyFormat`. The parser and the printer both
//! follow it.
//!
//! A syntax writes at most three types, which are called `T`, `U` and `V`. Those of the operands and results follow
//! from them.

use vulp_ir::{Class, Definer, Flags, Form, FunctionType, OpKind, Type};

use super::enumerations::{ATOMIC, AXIS, Enumeration, FLOAT_PREDICATE, INDEX_PREDICATE, INT_PREDICATE, REDUCTION};
use super::pdl_syntax::PdlSyntax;

/// One part of an op's text, after its name.
#[derive(Clone, Copy)]
pub(super) enum Piece {
    Text(&'static str),
    Operand,
    /// The rest of the operands, which may be none.
    Operands,
    /// The same, and then `: types` if there are any. They are the parameters of `T`.
    TypedOperands,
    /// A case of this enum attribute.
    Keyword(&'static Enumeration),
    /// An optional rounding mode.
    Rounding,
    /// Whichever of these flags the op has.
    Flags(Flags),
    /// The attributes that no other piece shows.
    Attributes,
    /// The attribute of this name.
    Attribute(&'static str),
    /// The attribute `value`, whose type is `T`.
    Constant,
    /// An `index` attribute of this name, without its type.
    Index(&'static str),
    /// An optional `upper_bound 8`.
    UpperBound,
    /// `[1, %i]`, in a vector.
    Position,
    /// The optional `[%symbols]` of an allocation.
    Symbols,
    T,
    U,
    V,
    /// `U, T`, or only `T` if `U` is `i1`.
    SelectTypes,
}

/// The custom syntax of an op. In `operands` and `results`, each type is a letter:
///
/// | Letter | Type |
/// | --- | --- |
/// | `T`, `U`, `V` | As written |
/// | `E`, `B` | The element of `T`; `i1` in the shape of `T` |
/// | `P`, `R` | All the parameters of `T`; all its results |
/// | `I`, `1` | `index`; `i1` |
/// | `*` | The letter before it stands for any number |
pub(super) struct Syntax {
    pub pieces: Vec<Piece>,
    pub operands: &'static str,
    pub results: &'static str,
}

/// The kind of module or function that an op named `name` defines, if any.
pub(super) fn definer(name: &str) -> Option<Definer> {
    Definer::ALL.into_iter().find(|definer| definer.name() == name)
}

/// Whether `name` has regions, and so a custom form that is written out by hand.
pub(super) fn is_structured(name: &str) -> bool {
    let form = OpKind::from_name(name).map(OpKind::form);
    definer(name).is_some() || matches!(form, Some(Form::If | Form::For | Form::While | Form::Switch))
}

/// Whether vulp knows which attributes of `name` are its properties.
pub(super) fn is_known(name: &str) -> bool {
    is_structured(name) || name == GLOBAL || Syntax::of(name).is_some() || PdlSyntax::of(name).is_some()
}

/// Whether `name` is isolated from above: its regions see no value from outside it.
pub(super) fn is_isolated(name: &str) -> bool {
    definer(name).is_some() || matches!(name, "pdl.pattern" | "pdl_interp.func")
}

/// The result types of the op `name`, if the types of its operands, or of its attribute `value`, settle them.
pub(crate) fn inferred_results(name: &str, operands: &[Type], value: Option<Type>) -> Option<Vec<Type>> {
    let syntax = Syntax::of(name)?;
    let is_constant = syntax.pieces.iter().any(|piece| matches!(piece, Piece::Constant));
    let t = if is_constant { value } else { type_at('T', syntax.operands, operands) };
    let u = type_at('U', syntax.operands, operands);

    let is_known = |letter: char| match letter {
        'T' | 'B' | 'E' => t.is_some(),
        'U' => u.is_some(),
        _ => "I1".contains(letter),
    };
    if !syntax.results.chars().all(is_known) {
        return None;
    }
    Some(syntax.signature([t, u, None].map(or_unused), operands.len())?.results)
}

/// The first of `types` for which `letters` has `letter`.
fn type_at(letter: char, letters: &str, types: &[Type]) -> Option<Type> {
    types.get(letters.find(letter)?).copied()
}

/// `i1` stands in for a type that the syntax does not write.
fn or_unused(ty: Option<Type>) -> Type {
    ty.unwrap_or(Type::I1)
}

pub(super) const GLOBAL: &str = "memref.global";

impl Syntax {
    /// `None` for an op that has regions, or only the generic form.
    pub(super) fn of(name: &str) -> Option<Self> {
        use Piece::*;
        const COMMA: Piece = Text(",");
        const COLON: Piece = Text(":");
        let syntax = |pieces: &[Piece], operands, results| Some(Self { pieces: pieces.into(), operands, results });
        let fast = Flags(vulp_ir::Flags::FAST);
        let round = [Text("("), Operands, Text(")")];
        let square = [Text("["), Operands, Text("]")];

        let Some(kind) = OpKind::from_name(name).filter(|_| !name.starts_with("vulp.")) else {
            // Terminators, and ops that vulp only reads and prints.
            return match name {
                "func.return" | "gpu.return" | "scf.yield" => syntax(&[Attributes, TypedOperands], "P", ""),
                "scf.condition" => syntax(&[Text("("), Operand, Text(")"), Attributes, TypedOperands], "1P", ""),
                "func.constant" => syntax(&[Attributes, Attribute("value"), COLON, T], "", "T"),
                "func.call_indirect" => syntax(&[&[Operand], &round[..], &[Attributes, COLON, T]].concat(), "TP", "R"),
                "arith.scaling_extf" | "arith.scaling_truncf" => syntax(
                    &[Operand, COMMA, Operand, Rounding, fast, Attributes, COLON, T, COMMA, U, Text("to"), V],
                    "TU",
                    "V",
                ),
                "gpu.cluster_id" | "gpu.cluster_dim" | "gpu.cluster_block_id" | "gpu.cluster_dim_blocks" => {
                    Self::of(OpKind::ThreadId.name())
                }
                "gpu.lane_id" => syntax(&[UpperBound, Attributes], "", "I"),
                "gpu.subgroup_id" | "gpu.num_subgroups" | "gpu.subgroup_size" => {
                    syntax(&[UpperBound, Attributes, COLON, T], "", "T")
                }
                _ => None,
            };
        };

        let flags = Flags(kind.flags());
        let is_index_dialect = name != kind.name();
        let operands = |count: usize| {
            let mut pieces = [Operand, COMMA].repeat(count);
            pieces.pop();
            if kind.takes_rounding() {
                pieces.push(Rounding);
            }
            pieces
        };
        // Most ops end in their flags, their attributes, a colon and some types.
        let typed = |head: &[Piece], tail: &[Piece], operands, results| {
            syntax(&[head, &[flags, Attributes, COLON], tail].concat(), operands, results)
        };
        let element = [&[Operand], &square[..]].concat();

        match kind.form() {
            Form::Constant if name == "index.constant" => syntax(&[Attributes, Index("value")], "", "I"),
            Form::Constant if is_index_dialect => syntax(&[Attributes, Attribute("value")], "", "1"),
            Form::Constant => syntax(&[Attributes, Constant], "", "T"),
            Form::Uniform(..) if is_index_dialect => syntax(&[Operand, COMMA, Operand, Attributes], "II", "I"),
            Form::Compare(_) if is_index_dialect => syntax(
                &[Keyword(&INDEX_PREDICATE), Text("("), Operand, COMMA, Operand, Text(")"), Attributes],
                "II",
                "1",
            ),
            Form::Uniform(..) if kind == OpKind::ClampF => {
                typed(&[Operand, Text("to"), Text("["), Operand, COMMA, Operand, Text("]")], &[T], "TTT", "T")
            }
            Form::Uniform(count, _) | Form::Inexact(count) => typed(&operands(count), &[T], "T*", "T"),
            Form::Pair(count, _) => typed(&operands(count), &[T], "T*", "TT"),
            Form::Test => syntax(&[Operand, Attributes, COLON, T], "T", "B"),
            Form::Compare(class) => {
                let predicate = Keyword(if class == Class::Int { &INT_PREDICATE } else { &FLOAT_PREDICATE });
                typed(&[predicate, COMMA, Operand, COMMA, Operand], &[T], "TT", "B")
            }
            Form::Convert(_) | Form::Broadcast => typed(&operands(1), &[T, Text("to"), U], "T", "U"),
            Form::Power => typed(&operands(2), &[T, COMMA, U], "TU", "T"),
            Form::Carry => typed(&operands(2), &[T, COMMA, U], "TT", "TU"),
            Form::Select => typed(&operands(3), &[SelectTypes], "UTT", "T"),
            Form::Count => syntax(&[Attributes], "", "I"),
            Form::Axis => syntax(&[Keyword(&AXIS), UpperBound, Attributes], "", "I"),
            Form::Barrier | Form::Marker => syntax(&[Attributes], "", ""),
            Form::Extract => typed(&[Operand, Position], &[U, Text("from"), T], "TI*", "U"),
            Form::Insert => typed(&[Operand, COMMA, Operand, Position], &[U, Text("into"), T], "UTI*", "T"),
            Form::FromElements => typed(&[Operands], &[T], "E*", "T"),
            Form::Reduction => {
                typed(&[Text("<"), Keyword(&REDUCTION), Text(">"), COMMA, Operands], &[T, Text("into"), U], "TU*", "U")
            }
            Form::GetGlobal => syntax(&[Attribute("name"), COLON, T, Attributes], "", "T"),
            Form::Dim => syntax(&[Attributes, Operand, COMMA, Operand, COLON, T], "TI", "I"),
            Form::Alloca => typed(&[&round[..], &[Symbols]].concat(), &[T], "I*", "T"),
            Form::Load => typed(&element, &[T], "TI*", "E"),
            Form::Store => typed(&[&[Operand, COMMA], &element[..]].concat(), &[T], "ETI*", ""),
            Form::Atomic => typed(
                &[&[Keyword(&ATOMIC), Operand, COMMA], &element[..]].concat(),
                &[Text("("), U, COMMA, T, Text(")"), Text("->"), V],
                "UTI*",
                "V",
            ),
            Form::Assert => syntax(&[Operand, COMMA, Attribute("msg"), Attributes], "1", ""),
            Form::Call => typed(&[&[Attribute("callee")], &round[..]].concat(), &[T], "P", "R"),
            _ => None,
        }
    }

    /// The types of `count` operands and of the results, given `T`, `U` and `V`.
    pub(super) fn signature(&self, written: [Type; 3], count: usize) -> Option<FunctionType> {
        let function = if let Type::Function(function) = written[0] { Some(function) } else { None };
        let expand = |letters: &str| {
            let mut types = Vec::new();
            for letter in letters.bytes() {
                match letter {
                    b'T'..=b'V' => types.push(written[usize::from(letter - b'T')]),
                    b'E' => types.push(written[0].shaped()?.element),
                    b'B' => types.push(written[0].like(Type::I1)),
                    b'P' => types.extend(&function?.parameters),
                    b'R' => types.extend(&function?.results),
                    b'I' => types.push(Type::Index),
                    b'1' => types.push(Type::I1),
                    // `*`.
                    _ => {
                        let repeated = types.pop()?;
                        types.resize(count.max(types.len()), repeated);
                    }
                }
            }
            Some(types)
        };
        Some(FunctionType { parameters: expand(self.operands)?, results: expand(self.results)? })
    }

    /// `T`, `U` and `V` for an op of this signature, if the custom form can express it.
    pub(super) fn written(&self, signature: &FunctionType) -> Option<[Type; 3]> {
        let FunctionType { parameters, results } = signature;
        let find = |letter| type_at(letter, self.results, results).or(type_at(letter, self.operands, parameters));
        // Where no operand or result has it, `T` is a function type.
        let function = || {
            let parameters = parameters.get(self.operands.find('P')?..)?.to_vec();
            Some(FunctionType { parameters, results: results.clone() }.into())
        };
        let written = [find('T').or_else(function), find('U'), find('V')].map(or_unused);
        (self.signature(written, parameters.len())? == *signature).then_some(written)
    }
}
