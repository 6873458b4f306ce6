//! Turns SPIR-V into text, through naga.
//!
//! naga reads the module into its own IR. That is mended where its writers would change the meaning, validated, and
//! written.

use std::error::Error;

use naga::back::{hlsl, msl, wgsl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{
    AddressSpace, Arena, AtomicFunction, BinaryOperator, Block, Expression, Function, Handle, LocalVariable, Module,
    ResourceBinding, Scalar, Span, Statement, Type, TypeInner,
};

use super::Language;

/// Metal has this many slots for buffers.
const METAL_SLOTS: u32 = 31;

/// How a shader declares one of its bindings.
pub struct Binding {
    pub number: u32,
    /// The name of its variable.
    pub name: String,
    pub access: Access,
}

/// The kind of buffer that a binding is.
pub enum Access {
    Uniform,
    /// A storage buffer that the shader only reads.
    Read,
    ReadWrite,
}

/// A shader's text, with what a host must know of it.
pub struct Translation {
    pub code: String,
    /// The name of its compute function.
    pub entry_point: String,
    /// Those of `float64` and `int64` that it needs.
    pub features: Vec<&'static str>,
    /// The numbers of the bindings that it declares. One that it never uses is left out.
    pub used_bindings: Vec<u32>,
}

/// The error with its causes.
fn reason(error: impl Error) -> String {
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    Vec::from_iter(causes.map(ToString::to_string)).join(": ")
}

/// Writes a module from [`compile`](super::compile) in `language`, or says why it cannot be.
pub fn translate(words: &[u32], language: Language, bindings: &[Binding]) -> Result<Translation, String> {
    let options = naga::front::spv::Options { adjust_coordinate_space: false, ..Default::default() };
    let mut module = naga::front::spv::Frontend::new(words.iter().copied(), &options).parse().map_err(reason)?;

    let used_bindings = adapt_globals(&mut module, bindings);
    let word = module.types.insert(Type { name: None, inner: TypeInner::Scalar(Scalar::U32) }, Span::UNDEFINED);
    for (_, function) in module.functions.iter_mut() {
        retry_exchanges(&mut function.body, &mut function.expressions, &mut function.local_variables, word);
        inline_continuing(&mut function.body, &mut Block::new());
        name_results(function);
    }

    let has = |scalar| module.types.iter().any(|(_, ty)| ty.inner.scalar() == Some(scalar));
    let features = [(Scalar::F64, "float64"), (Scalar::U64, "int64")];
    let features = features.into_iter().filter(|&(scalar, _)| has(scalar)).map(|(_, name)| name).collect();

    let capabilities = Capabilities::FLOAT64 | Capabilities::SHADER_INT64;
    let info = Validator::new(ValidationFlags::all(), capabilities).validate(&module).map_err(reason)?;
    let (code, entry_point) = match language {
        Language::Wgsl => {
            (wgsl::write_string(&module, &info, wgsl::WriterFlags::empty()).map_err(reason)?, "main".into())
        }
        Language::Msl => write_msl(&module, &info, &used_bindings)?,
        Language::Hlsl => write_hlsl(&module, &info)?,
    };
    Ok(Translation { code, entry_point, features, used_bindings })
}

/// Declares each variable as `bindings` say. Returns the numbers of those that the module has.
fn adapt_globals(module: &mut Module, bindings: &[Binding]) -> Vec<u32> {
    let mut used = Vec::new();
    for (_, global) in module.global_variables.iter_mut() {
        let Some(resource) = global.binding else { continue };
        let Some(binding) = bindings.iter().find(|binding| binding.number == resource.binding) else { continue };
        used.push(binding.number);
        global.name = Some(binding.name.clone());
        // Only wgpu knows `@coherent`, and each language's barrier does without it.
        global.memory_decorations = naga::MemoryDecorations::empty();
        match binding.access {
            Access::Uniform => global.space = AddressSpace::Uniform,
            // naga overlooks `NonWritable` on a member.
            Access::Read => global.space = AddressSpace::Storage { access: naga::StorageAccess::LOAD },
            Access::ReadWrite => {}
        }
    }
    used
}

/// Has each result written as a statement of its own. One with no name is written inside its user, and a long chain of
/// those would overflow some compiler's stack.
fn name_results(function: &mut Function) {
    for (handle, expression) in function.expressions.iter() {
        if matches!(expression, Expression::Binary { .. } | Expression::Math { .. } | Expression::Select { .. }) {
            function.named_expressions.insert(handle, "v".to_owned());
        }
    }
}

/// Moves each loop's `continuing` to its one `continue`. In HLSL and MSL, naga would load again there what the body had
/// loaded, so that two variables which swap would both get one value.
///
/// `pending` is the `continuing` of the loop that `block` is in.
fn inline_continuing(block: &mut Block, pending: &mut Block) {
    for statement in block.iter_mut() {
        match statement {
            Statement::Block(inner) => inline_continuing(inner, pending),
            Statement::If { accept, reject, .. } => {
                inline_continuing(accept, pending);
                inline_continuing(reject, pending);
            }
            Statement::Loop { body, continuing, .. } => inline_continuing(body, continuing),
            Statement::Continue => {
                pending.push(Statement::Continue, Span::UNDEFINED);
                *statement = Statement::Block(std::mem::take(pending));
            }
            _ => {}
        }
    }
}

/// Puts each compare-and-swap in a loop that ends once it has swapped, or has found another value.
///
/// In WGSL and MSL one may fail though the values are equal, which naga's reader would take for a success.
fn retry_exchanges(
    block: &mut Block,
    values: &mut Arena<Expression>,
    locals: &mut Arena<LocalVariable>,
    word: Handle<Type>,
) {
    for statement in block.iter_mut() {
        match statement {
            Statement::Block(inner) => retry_exchanges(inner, values, locals, word),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                retry_exchanges(first, values, locals, word);
                retry_exchanges(second, values, locals, word);
            }
            Statement::Atomic {
                fun: AtomicFunction::Exchange { compare: Some(expected) },
                result: Some(result),
                ..
            } => {
                // The result's only user takes the old value from it. That user now loads a variable instead.
                let found =
                    locals.append(LocalVariable { name: Some("found".into()), ty: word, init: None }, Span::UNDEFINED);
                let expected = *expected;
                let pointer = *result;
                let outcome = std::mem::replace(&mut values[pointer], Expression::LocalVariable(found));
                let extraction = Expression::AccessIndex { base: pointer, index: 0 };
                let user = values.iter_mut().find(|(_, user)| **user == extraction);
                let (_, user) = user.expect("naga's reader extracts the old value");
                *user = Expression::Load { pointer };

                // The loop stores the old value to that variable, and tests whether it is done.
                *result = values.append(outcome, Span::UNDEFINED);
                let base = *result;
                let start = values.len();
                let mut add = |expression| values.append(expression, Span::UNDEFINED);
                let [old, is_exchanged] = [0, 1].map(|index| add(Expression::AccessIndex { base, index }));
                let differs = add(Expression::Binary { op: BinaryOperator::NotEqual, left: old, right: expected });
                let condition =
                    add(Expression::Binary { op: BinaryOperator::LogicalOr, left: is_exchanged, right: differs });
                let body = Block::from_vec(vec![
                    statement.clone(),
                    Statement::Emit(values.range_from(start)),
                    Statement::Store { pointer, value: old },
                    Statement::If { condition, accept: Block::from_vec(vec![Statement::Break]), reject: Block::new() },
                ]);
                *statement = Statement::Loop { body, continuing: Block::new(), break_if: None };
            }
            _ => {}
        }
    }
}

/// The text, and the name of its entry point.
fn write_msl(module: &Module, info: &ModuleInfo, bindings: &[u32]) -> Result<(String, String), String> {
    // naga declares a buffer of sizes, which nothing reads. It takes the slot after the others.
    let sizes = bindings.iter().map(|binding| binding + 1).max().unwrap_or(0);
    if sizes >= METAL_SLOTS {
        return Err(format!("it needs {} buffers, but Metal has {METAL_SLOTS} slots", sizes + 1));
    }
    let slot = |binding: u32| {
        let target = msl::BindTarget { buffer: Some(binding as u8), mutable: true, ..Default::default() };
        (ResourceBinding { group: 0, binding }, target)
    };
    let resources = msl::EntryPointResources {
        resources: bindings.iter().copied().map(slot).collect(),
        sizes_buffer: Some(sizes as u8),
        ..Default::default()
    };
    let options = msl::Options {
        lang_version: (2, 1),
        per_entry_point_map: [("main".to_owned(), resources)].into(),
        fake_missing_bindings: false,
        zero_initialize_workgroup_memory: false,
        force_loop_bounding: false,
        ..Default::default()
    };
    let (text, mut written) = msl::write_string(module, info, &options, &Default::default()).map_err(reason)?;
    Ok((text, written.entry_point_names.remove(0).map_err(reason)?))
}

/// The text, and the name of its entry point.
fn write_hlsl(module: &Module, info: &ModuleInfo) -> Result<(String, String), String> {
    let options = hlsl::Options {
        shader_model: hlsl::ShaderModel::V5_1,
        fake_missing_bindings: true,
        zero_initialize_workgroup_memory: false,
        force_loop_bounding: false,
        ..Default::default()
    };
    let mut text = String::new();
    let mut written =
        hlsl::Writer::new(&mut text, &options, &Default::default()).write(module, info, None).map_err(reason)?;
    Ok((text, written.entry_point_names.remove(0).map_err(reason)?))
}
