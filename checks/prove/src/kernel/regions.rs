//! The pieces of memory that a thread can reach: its rows, and variables.

use super::{Step, Thread, place};
use crate::algebra::{Modulus, Poly};
use crate::interface::{Column, Interface};
use carry_chain_ptx::Scoped;
use carry_chain_ptx::ast::{Operand, Variable};
use std::collections::HashMap;

/// No larger variable is covered.
const MAX_BYTES: u64 = 1 << 24;

pub struct Region {
    /// For messages.
    pub name: String,
    pub space: String,
    pub size: usize,
    pub align: usize,
    pub is_writable: bool,
    /// Its pointer is to an array, of which it is the row in hand.
    is_row: bool,
    /// For a variable of the module.
    pub initial: Option<Vec<u8>>,
    /// For a variable of a function.
    pub frame: Option<usize>,
}

/// The results, then the operands, and then the variables that have been met.
pub struct Regions {
    pub all: Vec<Region>,
    columns: usize,
    /// By frame, which a variable of the module does not have, and name.
    variables: HashMap<(Option<usize>, String), usize>,
}

impl Regions {
    pub fn new(interface: &Interface, is_kernel: bool) -> Self {
        let region = |(index, column): (usize, &Column)| Region {
            name: column.name.clone(),
            // A function's pointers may be to any space.
            space: if is_kernel { "global" } else { "" }.to_owned(),
            size: column.bytes,
            // A row is aligned as far as its size allows, up to 16 bytes.
            align: 1 << column.bytes.trailing_zeros().min(4),
            is_writable: index < interface.results.len(),
            is_row: is_kernel,
            initial: None,
            frame: None,
        };
        let columns = interface.results.iter().chain(&interface.operands);
        let all: Vec<Region> = columns.enumerate().map(region).collect();
        Self {
            columns: all.len(),
            all,
            variables: HashMap::new(),
        }
    }

    pub fn is_column(&self, region: usize) -> bool {
        region < self.columns
    }

    /// Where `region` starts, as an address in `space`, which is empty for a generic one.
    pub fn start(&self, region: usize, space: &str) -> Option<Poly> {
        let own = self.all[region].space.as_str();
        match (own, space) {
            // A global address is its own generic one.
            _ if own == space => Some(place::pointer(region, false)),
            ("global", "") => Some(place::pointer(region, false)),
            ("const" | "local", "") => Some(place::pointer(region, true)),
            _ => None,
        }
    }
}

impl<'a> Thread<'a> {
    /// The variable in memory that `name` means here, and its frame.
    pub(super) fn in_memory(&self, name: &str) -> Option<(&'a Variable, Option<usize>)> {
        match self.frame.code.scoped.variable(name) {
            Some(variable) => {
                (variable.space != "reg").then_some((variable, Some(self.frame.number)))
            }
            None => {
                let mut all = self.program.module.variables.iter();
                all.rfind(|variable| variable.name == name)
                    .map(|variable| (variable, None))
            }
        }
    }

    /// The region of the variable `name`, if it is one in memory.
    pub(super) fn region(&mut self, name: &str) -> Step<Option<usize>> {
        let Some((variable, frame)) = self.in_memory(name) else {
            return Ok(None);
        };
        let key = (frame, name.to_owned());
        if let Some(&known) = self.regions.variables.get(&key) {
            return Ok(Some(known));
        }
        let (name, space) = (
            format!("`{}`", Scoped::written(name)),
            variable.space.clone(),
        );
        let is_plain = variable.count.is_none() && !key.1.contains('.');
        let size = variable
            .size()
            .filter(|&size| size <= MAX_BYTES && is_plain);
        let initial = match (space.as_str(), frame) {
            ("local" | "param", Some(_)) => None,
            ("const" | "global", _) => Some(initial_bytes(variable).ok_or_else(|| {
                format!("the PTX does not give {name} a value in integers; give it an initialiser in this file")
            })?),
            _ => return Err(format!("`.{space}` memory is not covered; prove the arithmetic with `--function`")),
        };
        let size = size.or(initial
            .as_ref()
            .filter(|_| is_plain)
            .map(|bytes| bytes.len() as u64));
        let size = size.ok_or_else(|| {
            format!("{name} is not covered; give it one size, of at most {MAX_BYTES} bytes")
        })?;
        self.regions.all.push(Region {
            name,
            size: size as usize,
            align: variable.align.or(variable.element_size()).unwrap_or(1) as usize,
            is_writable: initial.is_none(),
            space,
            is_row: false,
            initial,
            frame,
        });
        self.regions
            .variables
            .insert(key, self.regions.all.len() - 1);
        Ok(Some(self.regions.all.len() - 1))
    }

    /// The region and the offset of `size` bytes at `address` in `space`.
    pub(super) fn locate(
        &self,
        address: &Poly,
        space: &str,
        size: usize,
        is_store: bool,
    ) -> Step<(usize, usize)> {
        let kind = if is_store { "a result" } else { "an operand" };
        let outside = || {
            format!(
                "this address is not shown to be in the thread's own row of {kind}, or at a fixed place in a \
             variable; check the order of the parameters and the size of a row"
            )
        };
        let index = place::region_of(address).ok_or_else(outside)?;
        let region = &self.regions.all[index];
        let mut start = self.regions.start(index, space).ok_or_else(|| {
            format!(
                "this access to {} is in the wrong state space; use a generic one",
                region.name
            )
        })?;
        if region.is_row {
            let early =
                "memory is used before the threads past the count have left; test the count first";
            start = start + self.row.as_ref().ok_or(early)?.scaled(&region.size.into());
        }
        let offset = (address - start).reduced(&Modulus::Power(64)).as_constant();
        let offset = offset.and_then(|offset| usize::try_from(offset.integer()).ok());
        let offset = offset.filter(|&offset| offset < region.size && offset + size <= region.size);
        match offset
            .filter(|_| region.is_writable || !is_store)
            .ok_or_else(outside)?
        {
            offset if offset % size == 0 && region.align.is_multiple_of(size) => {
                Ok((index, offset))
            }
            _ => Err(format!(
                "this access to {} is not aligned to its {size} bytes in every row; use narrower ones",
                region.name
            )),
        }
    }
}

/// The bytes that a flat list of integers gives. Any after them are 0.
fn initial_bytes(variable: &Variable) -> Option<Vec<u8>> {
    let is_integer = variable.ty.starts_with(['b', 'u', 's']) && variable.ty != "bf16";
    let size = variable
        .element_size()
        .filter(|&size| is_integer && size <= 8)? as usize;
    let items = match variable.initializer.as_ref()? {
        Operand::Vector(items) => &items[..],
        single => std::slice::from_ref(single),
    };
    let bytes = |item: &Operand| match item {
        Operand::Integer(value) => Some(value.to_le_bytes().into_iter().take(size)),
        _ => None,
    };
    Some(
        items
            .iter()
            .map(bytes)
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect(),
    )
}
