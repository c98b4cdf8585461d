//! Refuses a row that reads outside a table. Indices are computed, so a kernel of their own does that.

use std::collections::HashMap;
use std::sync::Arc;

use carry_chain_compiler::kernel as generate;

use crate::batch::{Batch, Input};
use crate::kernel::Kernel;
use crate::kernel::across::piece_rows;
use crate::kernel::program::{Layout, Program};
use crate::processor::{Processor, Queue};
use crate::{Error, lock};

/// By the layout of the operands.
pub(in crate::kernel) type IndexChecks = HashMap<Layout, Arc<Program>>;

impl Kernel {
    pub(in crate::kernel) fn check_indices(
        &self,
        queue: &Queue<'_>,
        batch: &Batch<'_>,
        layout: &Layout,
    ) -> Result<(), Error> {
        let spec = &self.0.spec;
        if spec.table_operands().next().is_none() || batch.rows == 0 {
            return Ok(());
        }
        let program = self.index_check(queue.processor, layout)?;
        let mut rest = batch.operands_only();
        // The rows that no index depends on are not read, and so need not be copied.
        for (input, is_read) in rest
            .operands
            .iter_mut()
            .zip(generate::operands_of_indices(spec))
        {
            if !is_read && matches!(input, Input::Rows(_)) {
                *input = Input::Range(0..0);
            }
        }
        let most_rows = piece_rows(queue.processor, &rest);
        let mut first_row = 0;
        while let Some(piece) = rest.next_piece(most_rows) {
            let rows = piece.rows;
            // SAFETY: the code is for this layout, and its one result is the least fault.
            if let Some(fault) = unsafe { queue.run_for_least(&program.plan(&piece)?, piece) }? {
                let fault = fault as usize;
                return Err(Error::NoSuchEntry {
                    operand: spec.operands[fault % spec.operands.len()].name.clone(),
                    row: first_row + fault / spec.operands.len(),
                });
            }
            first_row += rows;
        }
        Ok(())
    }

    fn index_check(&self, processor: &Processor, layout: &Layout) -> Result<Arc<Program>, Error> {
        let loaded = self.loaded(processor);
        let mut loaded = lock(&loaded);
        if let Some(program) = loaded.index_checks.get(layout) {
            return Ok(program.clone());
        }
        let spec = &self.0.spec;
        let name = format!("{}_indices", self.0.name);
        let generated = generate::index_check(spec, &name, &layout.on(processor.machine));
        let generated = generated.map_err(|error| self.draw(error))?;
        let code = processor.compile(&generated.ptx, None)?;
        let mut program = Program::generated(&code, &generated, spec, layout)?;
        program.results = 1;
        let program = Arc::new(program);
        loaded.index_checks.insert(layout.clone(), program.clone());
        Ok(program)
    }
}
