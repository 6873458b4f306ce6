//! Gives `override` declarations their values. vulp checks each value as it is set, and naga substitutes them.

use std::borrow::Cow;

use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::common::wgsl::TypeContext;
use naga::valid::ModuleInfo;
use naga::{Handle, Module, Override, Scalar, ScalarKind, ShaderStage, Span};
use vulp_ir::list;

use crate::layout::ir_type;
use crate::read::validation_error;
use crate::{Error, Overrides, Result, Shader};

/// What naga calls an override: its id if it has one, or else its name.
fn key(declaration: &Override) -> Option<String> {
    match declaration.id {
        Some(id) => Some(id.to_string()),
        None => declaration.name.clone(),
    }
}

/// Whether a `scalar` can hold `value`, which for a float may be rounded.
fn can_hold(scalar: Scalar, value: f64) -> bool {
    let ty = ir_type(scalar);
    if ty.is_float() {
        return ty.float(ty.float_bits(value)).is_finite();
    }
    let smallest = if scalar.kind == ScalarKind::Sint { -(ty.sign_bit() as f64) } else { 0.0 };
    value.fract() == 0.0 && (smallest..=smallest + ty.mask() as f64).contains(&value)
}

impl Shader {
    /// The override that has `name` for its name or id.
    fn find_override(&self, name: &str) -> Option<(Handle<Override>, &Override)> {
        self.module.overrides.iter().find(|(_, declaration)| {
            declaration.name.as_deref() == Some(name) || key(declaration).as_deref() == Some(name)
        })
    }

    /// Sets the `override` that has `name` for its name or id. The error says why it cannot have `value`.
    pub fn set_override(&self, overrides: &mut Overrides, name: &str, value: f64) -> Result<(), String> {
        let Some((_, declaration)) = self.find_override(name) else {
            let names = list(self.module.overrides.iter().filter_map(|(_, other)| other.name.as_ref()).take(20));
            let names = if names.is_empty() { "none" } else { &names };
            return Err(format!("there is no override `{name}`. The shader has {names}"));
        };

        let scalar = self.module.types[declaration.ty].inner.scalar().unwrap_or(Scalar::BOOL);
        if matches!(scalar, Scalar::I64 | Scalar::U64) {
            return Err(format!("the override `{name}` is a 64-bit integer, which can only have its default"));
        }
        if !can_hold(scalar, value) {
            let type_name = self.module.to_ctx().type_to_string(declaration.ty);
            return Err(format!("the override `{name}` has the type `{type_name}`, so it cannot be {value:?}"));
        }

        if let Some(key) = key(declaration) {
            overrides.insert(key, value);
        }
        Ok(())
    }

    /// The module with a constant for each override that the entry point `name` uses.
    pub(crate) fn specialized(
        &self,
        name: &str,
        overrides: &Overrides,
    ) -> Result<(Cow<'_, Module>, Cow<'_, ModuleInfo>)> {
        let values = overrides.clone().into_iter().collect();
        let specialized = process_overrides(&self.module, &self.info, Some((ShaderStage::Compute, name)), &values);
        specialized.map_err(|error| match error {
            PipelineConstantError::ValidationError(error) => validation_error(&error, &self.map),
            PipelineConstantError::MissingValue(key) => self.missing_override(&key),
            _ => {
                let message = format!("`{name}` cannot have these values for its overrides: {error}");
                self.map.error(Span::UNDEFINED, message)
            }
        })
    }

    fn missing_override(&self, key: &str) -> Error {
        let (span, name) = match self.find_override(key) {
            Some((handle, found)) => (self.module.overrides.get_span(handle), found.name.as_deref().unwrap_or(key)),
            None => (Span::UNDEFINED, key),
        };
        self.map.error(span, format!("the override `{name}` has no default, so it must be given a value"))
    }
}
