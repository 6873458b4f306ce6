//! Gives `override` declarations their values.

use std::borrow::Cow;

use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::common::wgsl::TypeContext;
use naga::valid::ModuleInfo;
use naga::{Handle, Module, Override, Scalar, ShaderStage, Span};
use vulp_ir::list;

use crate::read::validation_error;
use crate::shape::ir_type;
use crate::{Overrides, Result, Shader};

/// How naga wants it named.
fn key(declaration: &Override) -> Option<String> {
    declaration.id.map(|id| id.to_string()).or_else(|| declaration.name.clone())
}

impl Shader {
    fn find_override(&self, name: &str) -> Option<(Handle<Override>, &Override)> {
        let is_it = |declaration: &Override| {
            declaration.name.as_deref() == Some(name) || key(declaration).as_deref() == Some(name)
        };
        self.module.overrides.iter().find(|(_, declaration)| is_it(declaration))
    }

    /// Sets the `override` that has `name` for its name or id. The error says why it cannot have `value`.
    pub fn set_override(&self, overrides: &mut Overrides, name: &str, value: f64) -> Result<(), String> {
        let Some((_, declaration)) = self.find_override(name) else {
            let names = list(self.module.overrides.iter().filter_map(|(_, other)| other.name.as_ref()).take(20));
            return Err(format!(
                "there is no override `{name}`. The shader has {}",
                if names.is_empty() { "none" } else { &names }
            ));
        };
        let type_name = self.module.to_ctx().type_to_string(declaration.ty);
        let scalar = self.module.types[declaration.ty].inner.scalar().unwrap_or(Scalar::BOOL);
        if matches!(scalar, Scalar::I64 | Scalar::U64) {
            return Err(format!("the override `{name}` is a 64-bit integer, which can only have its default"));
        }
        let ty = ir_type(scalar);
        let smallest = if scalar.kind == naga::ScalarKind::Sint { -(ty.sign_bit() as f64) } else { 0.0 };
        let fits = match ty.is_float() {
            true => ty.float(ty.float_bits(value)).is_finite(),
            false => value.fract() == 0.0 && (smallest..=smallest + ty.mask() as f64).contains(&value),
        };
        if !fits {
            return Err(format!("the override `{name}` has the type `{type_name}`, so it cannot be {value:?}"));
        }
        overrides.extend(key(declaration).map(|key| (key, value)));
        Ok(())
    }

    /// The module with a constant for each override that the entry point uses.
    pub(crate) fn specialized(
        &self,
        entry: usize,
        overrides: &Overrides,
    ) -> Result<(Cow<'_, Module>, Cow<'_, ModuleInfo>)> {
        let name = &self.module.entry_points[entry].name;
        let values = overrides.clone().into_iter().collect();
        process_overrides(&self.module, &self.info, Some((ShaderStage::Compute, name)), &values).map_err(|error| {
            match error {
                PipelineConstantError::ValidationError(error) => validation_error(&error, &self.map),
                PipelineConstantError::MissingValue(key) => {
                    let found = self.find_override(&key);
                    let span = found.map_or(Span::UNDEFINED, |(handle, _)| self.module.overrides.get_span(handle));
                    let name = found.and_then(|(_, declaration)| declaration.name.as_ref()).unwrap_or(&key);
                    self.map.error(span, format!("the override `{name}` has no default, so it must be given a value"))
                }
                _ => self
                    .map
                    .error(Span::UNDEFINED, format!("`{name}` cannot have these values for its overrides: {error}")),
            }
        })
    }
}
