//! The matrix instructions that one warp runs by itself.

use super::Task;
use super::fragments::{multiply_add, transpose};
use super::locate::Storage;
use super::rows::Lanes;
use super::warp::Warp;
use crate::emulator::address::Space;
use crate::emulator::code::{Matrix, Op, Product, Row, Transfer, Value};
use crate::emulator::scalar::low_bits;
use crate::emulator::{Buffer, Error, ErrorKind};

impl Warp<'_> {
    /// Runs a matrix instruction once all 32 lanes are at it.
    pub fn matrix(&mut self, matrix: Matrix, op: &Op, task: &Task) -> Result<(), Error> {
        if self.live != u32::MAX {
            return Err(self.diverged(!self.live, "have exited or were never launched"));
        }
        let (code, at, [a, b, ..]) = (self.code, self.at, op.sources);
        if let Some(index) = self.at_warp_sync.iter().position(|group| group.at == at) {
            let earlier = self.at_warp_sync.swap_remove(index);
            self.activate(self.rows.active | earlier.lanes);
        }
        if self.rows.active != u32::MAX {
            self.wait_for_lanes();
            return Ok(());
        }
        match matrix {
            Matrix::Load(index) => {
                self.load_matrices(&code.transfers[index as usize], [a, b], task)
            }
            Matrix::Store(index) => {
                self.store_matrices(&code.transfers[index as usize], [a, b], task)
            }
            Matrix::Transpose => {
                self.require(&[a])?;
                self.rows.write(op.results[0], &transpose(self.rows.get(a)));
                Ok(())
            }
            Matrix::Multiply(index) => self.multiply(&code.products[index as usize]),
            Matrix::Start(index) => self.start_product(index as usize, a, task),
            Matrix::Fence(index) => self.fence_registers(index as usize, task),
            Matrix::Commit => self.commit_products(task),
            Matrix::Wait(running) => self.wait_for_products(running, task),
        }
    }

    pub fn diverged(&self, missing: u32, why: &str) -> Error {
        let message = format!(
            "this `.aligned` instruction needs the whole warp, but lanes {missing:#010x} {why}"
        );
        self.fail(ErrorKind::Diverged, missing, message)
    }

    /// The values of up to four rows, and then zeros.
    pub fn fragment(&self, rows: &[Row]) -> Result<[Lanes; 4], Error> {
        self.require(rows)?;
        let mut blocks = [Lanes([0; 32]); 4];
        for (block, &row) in blocks.iter_mut().zip(rows) {
            *block = *self.rows.get(row);
        }
        Ok(blocks)
    }

    fn multiply(
        &mut self,
        Product {
            arithmetic,
            a,
            b,
            c,
            d,
        }: &Product,
    ) -> Result<(), Error> {
        let (left, right, mut sums) = (self.fragment(a)?, self.fragment(b)?, self.fragment(c)?);
        multiply_add(
            *arithmetic,
            c.len() / 2,
            &left[..a.len()],
            &right[..b.len()],
            &mut sums[..c.len()],
        );
        for (&row, sum) in d.iter().zip(&sums) {
            self.rows.write(row, sum);
        }
        Ok(())
    }

    /// Where a line of 16 bytes is, which must be in shared memory.
    #[inline(always)]
    pub fn line<'t>(
        &self,
        address: (Space, u64),
        lane: usize,
        task: &Task<'t>,
        writes: bool,
    ) -> Result<(&'t Buffer, usize), Error> {
        let place = self.place(address, 16, lane, task, writes)?;
        match (address.0, place.storage) {
            (Space::Shared, Storage::Buffer(buffer)) => Ok((buffer, place.offset)),
            (space, _) => {
                let message = format!(
                    "a matrix must be in shared memory, not in {} memory",
                    space.name()
                );
                Err(self.fail(ErrorKind::OutOfBounds, 1 << lane, message))
            }
        }
    }

    /// The block whose 8 lines are at these addresses.
    #[inline(always)]
    pub fn load_block(
        &self,
        first_lane: usize,
        address: impl Fn(usize) -> (Space, u64),
        task: &Task,
    ) -> Result<Lanes, Error> {
        let mut block = Lanes([0; 32]);
        for (line, words) in block.0.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let (buffer, offset) = self.line(address(line), first_lane + line, task, false)?;
            *words = [0, 4, 8, 12].map(|at| buffer.load(offset + at, 4));
        }
        Ok(block)
    }

    /// The lanes that give addresses, 8 for each matrix. Those of the others need not be set.
    fn addressing_lanes(&mut self, transfer: &Transfer, base: Value) -> Result<u32, Error> {
        let lanes = low_bits(8 * transfer.registers.len() as u32) as u32;
        self.activate(lanes);
        self.require(&base)?;
        self.activate(u32::MAX);
        Ok(lanes)
    }

    fn load_matrices(
        &mut self,
        transfer: &Transfer,
        base: Value,
        task: &Task,
    ) -> Result<(), Error> {
        self.addressing_lanes(transfer, base)?;
        // The address may be in a register that is loaded.
        let mut blocks = [Lanes([0; 32]); 4];
        for (index, block) in blocks[..transfer.registers.len()].iter_mut().enumerate() {
            let address = |line| self.address(&transfer.access, base, 8 * index + line);
            *block = self.load_block(8 * index, address, task)?;
        }
        for (&row, block) in transfer.registers.iter().zip(&blocks) {
            self.rows.write(row, &transfer.orient(block));
        }
        Ok(())
    }

    fn store_matrices(
        &mut self,
        transfer: &Transfer,
        base: Value,
        task: &Task,
    ) -> Result<(), Error> {
        let lanes = self.addressing_lanes(transfer, base)?;
        self.require(&transfer.registers)?;
        for (index, &row) in transfer.registers.iter().enumerate() {
            let block = transfer.orient(self.rows.get(row));
            for (lane, words) in (8 * index..).zip(block.0.chunks(4)) {
                let address = self.address(&transfer.access, base, lane);
                let (buffer, offset) = self.line(address, lane, task, true)?;
                for (at, &word) in (offset..).step_by(4).zip(words) {
                    buffer.store(at, 4, word);
                }
            }
        }
        self.note_store(&transfer.access, base, lanes, task);
        Ok(())
    }
}

impl Transfer {
    fn orient(&self, block: &Lanes) -> Lanes {
        if self.is_transposed {
            transpose(block)
        } else {
            *block
        }
    }
}
