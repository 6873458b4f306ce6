//! One variant of a kernel from text, described for a launcher that has no text.

use std::sync::Arc;

use vulp_ir::{Container, Type};
use vulp_mlir::entry::{ScalarRole, Slot, Variant};

use super::launch::Shared;
use super::{Bound, Kernel, Prepared};
use crate::signature::{Launch, Parameter, Scalar, Signature, Size, signless};
use crate::{Error, Result};

pub(crate) struct Instance {
    shared: Arc<Shared>,
    variant: Variant,
}

impl From<Bound> for Instance {
    fn from(bound: Bound) -> Self {
        Self { shared: bound.shared, variant: bound.variant }
    }
}

impl From<Kernel> for Instance {
    fn from(kernel: Kernel) -> Self {
        let (entry, mut variant) = (&kernel.shared.entry, kernel.variant());
        let is_value = |slot: &Slot| matches!(slot.container, None | Some(Container::Vector));
        variant.mapped.fill(!entry.is_kernel && !entry.has_tensors && entry.parameters.iter().all(is_value));
        Self { shared: kernel.shared, variant }
    }
}

/// The size that all arrays in place of scalars share.
const MAPPED: &str = "n";

impl Instance {
    pub(crate) fn prepared(&self) -> Result<Arc<Prepared>> {
        self.shared.prepare(&self.variant)
    }

    /// Results are parameters too, after the others.
    pub(crate) fn signature(&self) -> Result<Signature> {
        let (entry, variant) = (&self.shared.entry, &self.variant);
        let is_mapped = variant.mapped.contains(&true);
        let outer = |is_mapped: bool| Vec::from_iter(is_mapped.then(|| Size::Named(MAPPED.to_owned())));
        let mut parameters = Vec::new();
        for (place, slot) in entry.parameters.iter().chain(&entry.results).enumerate() {
            let is_result = place >= entry.parameters.len();
            let is_array = if is_result { is_mapped } else { variant.mapped[place] };
            let is_buffer = is_result || is_array || slot.container.is_some();
            let ty = match (slot.element, variant.scalar(slot.element)) {
                (Type::Index, ty) if !is_buffer => format!("index{}", ty.bits()),
                (_, ty) => signless(ty),
            };
            let shape = is_buffer.then(|| self.shape(slot).map(|own| [outer(is_array), own].concat())).transpose()?;
            let min_length = slot.resource.as_ref().map_or(0, |resource| resource.min_length);
            parameters.push(Parameter { types: vec![ty], shape, written: is_result || slot.is_written, min_length });
        }

        let scalar = |role| match role {
            ScalarRole::Parameter(number) => Scalar::Parameter { number, part: 0 },
            ScalarRole::Size(parameter, dimension) => Scalar::Size { parameter, dimension },
            ScalarRole::Groups(axis) => Scalar::Groups { axis },
            ScalarRole::Start(_) | ScalarRole::Length(_) => unreachable!("a call does not pack its results"),
        };
        let launch = if entry.is_kernel {
            Launch::Groups { size: variant.group, whole: entry.has_barrier }
        } else {
            let tensors = entry.results.iter().filter(|slot| slot.container == Some(Container::Tensor));
            let shapes = tensors.map(|slot| self.shape(slot)).chain([Ok(outer(is_mapped))]);
            Launch::Elements { of_largest: shapes.collect::<Result<_>>()? }
        };
        Ok(Signature { parameters, scalars: entry.scalars(variant).into_iter().map(scalar).collect(), launch })
    }

    /// Tensors of one family have the same name for each of their sizes.
    fn shape(&self, slot: &Slot) -> Result<Vec<Size>> {
        if slot.container != Some(Container::Tensor) || !slot.shape.contains(&None) {
            return Ok(slot.shape.iter().map(|size| size.map_or(Size::Any, Size::Fixed)).collect());
        }
        let is_kin = |other: &&Slot| other.container == slot.container && other.family == slot.family;
        let parameters = &self.shared.entry.parameters;
        let Some(first) = parameters.iter().position(|other| is_kin(&other) && other.shape.len() == slot.shape.len())
        else {
            let label = &self.shared.label;
            return Err(Error::invalid(format!("no argument of `{label}` gives the shape of its `{}`", slot.ty)));
        };
        let size = |axis: usize| {
            let fixed = parameters.iter().filter(is_kin).find_map(|other| *other.shape.get(axis)?);
            slot.shape[axis].or(fixed).map_or_else(|| Size::Named(format!("size{first}_{axis}")), Size::Fixed)
        };
        Ok((0..slot.shape.len()).map(size).collect())
    }
}
