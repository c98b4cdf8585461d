//! Range checks on a GPU.

use super::{Check, Rule, Test};
use crate::Error;
use crate::batch::{Batch, Bytes, Input, Sink};
use crate::plan::{Grid, Parameter, Plan, Step};
use crate::processor::Queue;

const BLOCK: u32 = 256;

impl<'c> Check<'c, '_> {
    /// The first row that breaks one of `rules`. Only the answer is copied.
    pub(super) fn first_bad_on_device(
        &self,
        queue: &Queue<'_>,
        rules: &[&'c Rule],
    ) -> Result<Option<usize>, Error> {
        let processor = queue.processor;
        let entry = match processor.first_bad.get() {
            Some(entry) => entry,
            None => {
                let code = processor.compile(include_str!("first_bad.ptx"), None)?;
                let entry = code.entry("first_bad")?;
                processor.first_bad.get_or_init(|| entry)
            }
        };
        let mut operands = Vec::new();
        let mut steps = Vec::new();
        for &rule in rules {
            let [mut numbers, moduli] = self.sides(rule);
            let odd = usize::from(rule.test == Test::Odd);
            if matches!(rule.test, Test::Odd | Test::NonZero) {
                // A modulus is valid if zero is below it.
                numbers.bytes = Bytes::Host(&[0; 4]);
                numbers.size = 4;
                numbers.width = 4;
                numbers.is_shared = true;
            }
            let per_row = numbers.width / numbers.size;
            let count = self.batch.rows * per_row;
            let mut parameters = vec![
                Parameter::Result(0),
                Parameter::Operand(operands.len()),
                Parameter::Operand(operands.len() + 1),
                Parameter::Number(count as u64),
            ];
            let sizes = [
                per_row,
                numbers.size,
                numbers.stride(),
                moduli.size,
                moduli.stride(),
            ];
            let words = sizes.into_iter().chain([numbers.is_lazy.into(), odd]);
            parameters
                .extend(words.map(|word| Parameter::Bytes((word as u32).to_le_bytes().into())));
            operands.extend([numbers.bytes, moduli.bytes].map(Input::Shared));
            steps.push(Step {
                entry,
                grid: Grid::linear(count.div_ceil(BLOCK as usize), BLOCK)?,
                parameters,
            });
        }
        let mut first = u64::MAX.to_le_bytes();
        let mut batch = Batch {
            rows: 1,
            operands,
            results: vec![Sink::Host(&mut first)],
        };
        let plan = Plan {
            scratch: Vec::new(),
            steps,
        };
        // SAFETY: these are the kernel's parameters, and the memory has those sizes and strides.
        unsafe { queue.run(&plan, &mut batch) }?;
        let first = u64::from_le_bytes(first);
        Ok((first != u64::MAX).then_some(first as usize))
    }
}
