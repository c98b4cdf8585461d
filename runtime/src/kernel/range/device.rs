//! Range checks on a GPU, by a kernel that is generated for the operands that need one.

use std::collections::HashMap;
use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::sync::Arc;

use carry_chain_compiler::kernel as generate;
use num_bigint::BigUint;

use super::{Bound, Check, Rule, Test};
use crate::batch::{Batch, Input};
use crate::kernel::Kernel;
use crate::kernel::program::{Geometry, Layout};
use crate::kernel::trial::{Draw, Packed};
use crate::plan::{Entry, Parameter, Plan, Step};
use crate::processor::{Processor, Queue};
use crate::{Error, lock, say};

/// The rows on which a comparison is tested.
const TRIAL_ROWS: usize = 12;
/// And the count of groups, which leaves only a key of all ones without one.
const TRIAL_GROUPS: u32 = u32::MAX;

/// By the layout, and whether each operand is checked. One that failed its test is `None`.
pub(in crate::kernel) type Comparisons = HashMap<(Layout, Vec<bool>), Option<Arc<Comparison>>>;

/// Code that finds the first bad row.
pub(in crate::kernel) struct Comparison {
    entry: Entry,
    geometry: Geometry,
    /// For each operand.
    is_checked: Vec<bool>,
}

impl Kernel {
    /// The comparison of these operands, unless the host must do it.
    pub(super) fn comparison(
        &self,
        processor: &Processor,
        layout: &Layout,
        is_checked: Vec<bool>,
    ) -> Result<Option<Arc<Comparison>>, Error> {
        let loaded = self.loaded(processor);
        let mut loaded = lock(&loaded);
        // Whoever supplies machine code wants no JIT, not even for a comparison.
        if loaded.supplied.is_some() {
            return Ok(None);
        }
        let place = match loaded.comparisons.entry((layout.clone(), is_checked)) {
            Occupied(known) => return Ok(known.get().clone()),
            Vacant(place) => place,
        };
        let is_checked = place.key().1.clone();
        let name = format!("{}_ranges", self.0.name);
        let generated = generate::range_check(
            &self.0.spec,
            &name,
            &layout.on(processor.machine),
            &is_checked,
        );
        let generated = generated.map_err(|error| self.draw(error))?;
        let comparison = Comparison {
            entry: processor.compile(&generated.ptx, None)?.entry(&name)?,
            geometry: Geometry::of(&generated),
            is_checked,
        };
        let is_right = self.agrees_with_the_host(&processor.queue(), layout, &comparison)?;
        if !is_right {
            say(format_args!(
                "{processor} gets the range check of `{:.200}` wrong, so the host will do it, which is slow. \
                 Update the driver, or run `carry-chain doctor`.",
                self.spec()
            ));
        }
        Ok(place.insert(is_right.then(|| Arc::new(comparison))).clone())
    }

    /// Tries awkward rows that are valid, and then with the least fault of each kind among them.
    fn agrees_with_the_host(
        &self,
        queue: &Queue<'_>,
        layout: &Layout,
        comparison: &Comparison,
    ) -> Result<bool, Error> {
        let spec = &self.0.spec;
        let valid = Draw::new(spec, layout, u32::MAX - 1).group(TRIAL_ROWS);
        let rules = self.0.rules.of_operands.iter();
        let rules = Vec::from_iter(rules.filter(|rule| comparison.is_checked[rule.operand]));
        let spoilt = rules.iter().enumerate().map(|(index, rule)| {
            let mut rows = valid.clone();
            let row = if layout.shared[rule.operand] {
                0
            } else {
                index % TRIAL_ROWS
            };
            rows[row][rule.operand] = self.breaking(rule, &rows[row]);
            rows
        });
        for rows in [valid.clone()].into_iter().chain(spoilt) {
            let packed = Packed::new(spec, &layout.shared, rows.iter().map(Vec::as_slice));
            let mut batch = packed.batch(Vec::new());
            batch.groups = spec.key().map(|_| TRIAL_GROUPS as usize);
            let check = Check::of(self, &batch);
            if comparison.first_bad(queue, &check)?
                != check.first_bad_on_host(queue, &rules, batch.rows)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A value of the operand of `rule` that only just breaks it in `row`, if there is one that fits.
    fn breaking(&self, rule: &Rule, row: &[BigUint]) -> BigUint {
        let column = &self.0.operands[rule.operand];
        let bound = match &rule.bound {
            Bound::Constant(bytes) => BigUint::from_bytes_le(bytes),
            Bound::Operand(index) => row[*index].clone(),
            Bound::Groups => TRIAL_GROUPS.into(),
        };
        let scalar = match rule.test {
            Test::NonZero => BigUint::ZERO,
            Test::Odd => bound - 1u32,
            Test::Reduced => bound << u8::from(column.value.lazy),
            Test::Narrow(_) | Test::Grouped => bound,
        };
        // In an array it is the last. One that does not fit is cut short when it is packed.
        scalar << (column.value.bits * (column.count() - 1))
    }
}

impl Comparison {
    /// The first row of the batch that has a fault in an operand that this checks. Only that is copied.
    pub(super) fn first_bad(
        &self,
        queue: &Queue<'_>,
        check: &Check<'_, '_>,
    ) -> Result<Option<usize>, Error> {
        let mut is_read = self.is_checked.clone();
        for rule in &check.kernel.0.rules.of_operands {
            if let Bound::Operand(index) = rule.bound {
                is_read[index] |= self.is_checked[rule.operand];
            }
        }
        let mut operands = Vec::new();
        let mut parameters = vec![Parameter::Result(0)];
        for (index, is_read) in is_read.into_iter().enumerate() {
            if is_read {
                let numbers = check.operand(index);
                parameters.push(Parameter::Operand(operands.len()));
                operands.push(Input::new(numbers.bytes, numbers.is_shared));
            } else {
                parameters.push(Parameter::Number(0));
            }
        }
        let rows = check.batch.rows;
        parameters.push(Parameter::Number(rows as u64));
        parameters.extend(
            check
                .batch
                .groups
                .map(|groups| Parameter::Number(groups as u64)),
        );
        let plan = Plan::of(Step {
            entry: &self.entry,
            grid: self.geometry.grid(self.geometry.blocks(rows))?,
            parameters,
        });
        let batch = Batch {
            rows,
            groups: None,
            operands,
            results: Vec::new(),
        };
        // SAFETY: these are the kernel's parameters, for the batch's layout, and it reads no other operand.
        let first = unsafe { queue.run_for_least(&plan, batch) }?;
        Ok(first.map(|row| row as usize))
    }
}
