//! From a kernel and the shapes of its arguments to the variant that is compiled, and the scalars that it is given.

use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use vulp_compiler::LaunchShape;
use vulp_ir::{Element, Function};
use vulp_mlir::entry::{Entry, ScalarRole, Variant};
use xxhash_rust::xxh3::Xxh3;

use super::array::count;
use super::source::Source;
use super::{Grid, Kernel};
use crate::buffer::RawBuffer;
use crate::call::Callee;
use crate::{Call, Error, ErrorKind, Result};

/// What the clones of a [`Kernel`] share.
pub(super) struct Shared {
    pub name: String,
    /// Its name as its language writes it.
    pub label: String,
    pub entry: Entry,
    pub source: Source,
    variants: Mutex<FxHashMap<Variant, Arc<Prepared>>>,
}

/// One variant of a kernel.
pub(crate) struct Prepared {
    pub function: Function,
    /// Of `function`, so that the same text loaded again is not compiled again.
    pub hash: u128,
    source: Source,
}

impl Prepared {
    pub(crate) fn explain(&self, error: Error) -> Error {
        self.source.explain(error)
    }
}

impl Shared {
    pub(super) fn new(name: &str, entry: Entry, source: &Source) -> Self {
        let label = if entry.is_shader() { name.to_owned() } else { format!("@{name}") };
        Self { name: name.to_owned(), label, entry, source: source.clone(), variants: Mutex::default() }
    }

    pub(super) fn prepare(&self, variant: &Variant) -> Result<Arc<Prepared>> {
        let mut variants = self.variants.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(prepared) = variants.get(variant) {
            return Ok(prepared.clone());
        }
        let (function, mut hasher) =
            (self.entry.kernel(variant).map_err(|error| self.source.error(error))?, Xxh3::new());
        function.hash(&mut hasher);
        let prepared = Arc::new(Prepared { function, hash: hasher.digest128(), source: self.source.clone() });
        Ok(variants.entry(variant.clone()).or_insert(prepared).clone())
    }
}

/// What follows from the shapes of a call's arguments.
pub(super) struct Shapes {
    pub variant: Variant,
    pub invocations: u64,
    pub results: Vec<Vec<u64>>,
    arguments: Vec<Vec<u64>>,
}

impl Shapes {
    pub(super) fn new(kernel: &Kernel, shapes: &[Vec<u64>], packs_results: bool) -> Result<Self> {
        let plan =
            kernel.shared.entry.plan(&shapes.iter().map(Vec::as_slice).collect::<Vec<_>>()).map_err(Error::invalid)?;
        // An empty array can have any size along its other dimensions.
        if let Some(shape) = shapes.iter().find(|shape| shape.iter().any(|&size| size > i32::MAX as u64)) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                format!("the shape {shape:?} has a size over {}", i32::MAX),
            ));
        }
        let variant = Variant { mapped: plan.mapped, packs_results, ..kernel.variant() };
        Ok(Self { variant, invocations: plan.invocations, results: plan.results, arguments: shapes.into() })
    }

    /// Where result `place` would start in the buffer that the results held as `element` share.
    pub(super) fn start(&self, entry: &Entry, place: usize, element: Element) -> u64 {
        let earlier =
            entry.results[..place].iter().zip(&self.results).filter(|(slot, _)| self.variant.stored(slot) == element);
        earlier.map(|(_, shape)| count(shape)).sum()
    }

    /// `scalars` has the bits of each parameter that is one, at its place.
    pub(super) fn call<'a>(
        &self,
        kernel: &Kernel,
        buffers: impl IntoIterator<Item = &'a RawBuffer>,
        scalars: &[u64],
    ) -> Call<'a> {
        let entry = &kernel.shared.entry;
        let bits = |role| match role {
            ScalarRole::Parameter(place) => Some(scalars[place]),
            ScalarRole::Size(place, axis) => Some(self.arguments[place][axis]),
            ScalarRole::Start(place) => Some(self.start(entry, place, self.variant.stored(&entry.results[place]))),
            ScalarRole::Length(place) => Some(count(&self.results[place])),
            // They come last, and only the launch knows them.
            ScalarRole::Groups(_) => None,
        };
        let bound =
            Bound { shared: kernel.shared.clone(), variant: self.variant.clone(), invocations: self.invocations };
        Call {
            callee: Callee::Mlir(Box::new(bound)),
            buffers: buffers.into_iter().collect(),
            scalars: entry.scalars(&self.variant).into_iter().filter_map(bits).collect(),
        }
    }
}

/// A kernel that has its arguments, and lacks only a grid.
pub(crate) struct Bound {
    pub(super) shared: Arc<Shared>,
    pub(super) variant: Variant,
    invocations: u64,
}

impl Bound {
    pub(crate) fn name(&self) -> &str {
        &self.shared.name
    }

    pub(crate) fn for_any_grid(&self) -> Result<Arc<Prepared>> {
        self.shared.prepare(&self.variant)
    }

    /// The variant for `grid` and its number of invocations. Adds the grid's size to `scalars`.
    pub(crate) fn over(mut self, grid: Grid, scalars: &mut impl Extend<u64>) -> Result<(Arc<Prepared>, u64)> {
        let (entry, group, size) = (&self.shared.entry, self.variant.group, self.variant.group_size());
        let refuse = |problem: String| Err(Error::invalid(format!("`{}` {problem}", self.shared.label)));
        let (groups, invocations) = match grid {
            Grid::Threads(threads) if !entry.is_kernel && threads as u64 == self.invocations => {
                return Ok((self.shared.prepare(&self.variant)?, self.invocations));
            }
            _ if !entry.is_kernel => {
                return refuse(format!("must be launched with {} invocations for these arguments", self.invocations));
            }
            Grid::Threads(_) if group[1..] != [1, 1] => {
                return refuse(format!("has workgroups of {group:?}, so it needs a number of groups"));
            }
            Grid::Threads(threads) if entry.has_barrier && !(threads as u64).is_multiple_of(size) => {
                return refuse(format!(
                    "has barriers or workgroup memory, so it needs whole workgroups of {size} threads, not {threads}"
                ));
            }
            Grid::Threads(threads) => ([(threads as u64).div_ceil(size), 1, 1], threads as u64),
            Grid::Groups(groups) => {
                let groups = groups.map(|count| count as u64);
                (groups, count(&groups).saturating_mul(size))
            }
        };
        let longest = groups.iter().zip(group).map(|(&count, size)| count.saturating_mul(size)).max().unwrap_or(0);
        if groups.iter().any(|&count| count > i32::MAX as u64) || invocations == u64::MAX {
            return refuse(format!("cannot have {groups:?} workgroups"));
        }
        if longest > u32::MAX.into() && entry.is_shader() {
            return refuse(format!("cannot count {longest} invocations along one axis in a `u32`"));
        }
        if longest > LaunchShape::NARROW_INVOCATIONS && !self.variant.wide_index && !entry.is_shader() {
            return refuse(format!("needs a 64-bit `index` to count {longest} threads"));
        }
        scalars.extend(groups);
        self.variant.is_line = groups[1..] == [1, 1];
        Ok((self.shared.prepare(&self.variant)?, invocations))
    }
}
