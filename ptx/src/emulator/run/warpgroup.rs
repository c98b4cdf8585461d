//! `wgmma`, in which four warps each make 16 rows of a product while their threads run on.
//!
//! A warp computes its rows at once, but the accumulators count as unset until the wait. The rest
//! of this file checks the rules that make the result on a GPU independent of timing.

use std::collections::VecDeque;

use super::Task;
use super::descriptor::Descriptor;
use super::fragments::multiply_add;
use super::rows::{Lanes, join};
use super::warp::Warp;
use super::watch::Digest;
use crate::emulator::address::Space;
use crate::emulator::code::{AsyncProduct, Row, Value};
use crate::emulator::{Error, ErrorKind};

/// A product that has been started and not waited for.
struct Running {
    index: usize,
    line: u32,
    /// How many groups had been committed before it.
    group: u64,
    descriptors: Descriptors,
    adds: bool,
    factors: Digest,
}

type Descriptors = (Option<Descriptor>, Descriptor);

/// The registers of a product, as they were at the last `wgmma.fence`.
struct Fenced {
    index: usize,
    a: Digest,
    /// `None` once another product has written them.
    accumulators: Option<Digest>,
}

/// One warp's products.
#[derive(Default)]
pub struct Pipeline {
    running: VecDeque<Running>,
    committed: u64,
    /// `None` before the first fence.
    fenced: Option<Vec<Fenced>>,
}

impl Warp<'_> {
    pub fn is_accumulating(&self, row: Row) -> bool {
        let mut running = self.pipeline.running.iter();
        running.any(|product| {
            self.code.async_products[product.index]
                .accumulators
                .contains(&row)
        })
    }

    fn race(&self, message: impl Into<String>) -> Error {
        self.fail(ErrorKind::Race, self.rows.active, message)
    }

    fn digest(&self, rows: &[Row]) -> Digest {
        Digest::of(rows.iter().map(|&row| self.rows.get(row)))
    }

    /// A value that every lane must agree on.
    fn uniform(&self, value @ [low, high]: Value) -> Result<u64, Error> {
        self.require(&value)?;
        let read = |lane: usize| join(self.rows.get(low).0[lane], self.rows.get(high).0[lane]);
        match (1..32).find(|&lane| read(lane) != read(0)) {
            None => Ok(read(0)),
            Some(lane) => {
                let message = format!("{} must be the same in every lane", self.describe(low));
                Err(self.fail(ErrorKind::Diverged, 1 << lane, message))
            }
        }
    }

    fn descriptor(&self, bits: u64) -> Result<Descriptor, Error> {
        Descriptor::new(bits).map_err(|why| {
            let message = format!("the emulator does not know the descriptor {bits:#018x}: {why}");
            self.fail(ErrorKind::Unsupported, self.rows.active, message)
        })
    }

    fn shared_block(
        &self,
        descriptor: Descriptor,
        group: usize,
        half: usize,
        task: &Task,
    ) -> Result<Lanes, Error> {
        let address = |line| descriptor.address(group, line, half);
        let block = self.load_block(0, |line| (Space::Shared, address(line)), task)?;
        if let Some(watch) = &task.watch
            && (0..8).any(|line| watch.is_unfenced(address(line)))
        {
            return Err(self.race(
                "`wgmma` reads shared memory that was written since the last `fence.proxy.async`",
            ));
        }
        Ok(block)
    }

    /// This warp's four blocks of A, and then those of B.
    fn factors(
        &self,
        product: &AsyncProduct,
        (a, b): Descriptors,
        task: &Task,
    ) -> Result<Vec<Lanes>, Error> {
        let mut blocks = Vec::with_capacity(4 + product.accumulators.len() / 2);
        blocks.extend(self.fragment(&product.a_registers)?);
        if let Some(a) = a {
            let first_group = self.first_thread as usize % 128 / 16;
            for (index, block) in blocks.iter_mut().enumerate() {
                *block = self.shared_block(a, first_group + index % 2, index / 2, task)?;
            }
        }
        for index in 0..product.accumulators.len() / 2 {
            blocks.push(self.shared_block(b, index / 2, index % 2, task)?);
        }
        Ok(blocks)
    }

    pub fn fence_registers(&mut self, fence: usize, task: &Task) -> Result<(), Error> {
        self.trace(&[], task);
        let fenced = self.code.fences[fence].clone().map(|index| {
            let product = &self.code.async_products[index];
            Fenced {
                index,
                a: self.digest(&product.a_registers),
                accumulators: Some(self.digest(&product.accumulators)),
            }
        });
        self.pipeline.fenced = Some(fenced.collect());
        Ok(())
    }

    fn check_fenced(&mut self, index: usize) -> Result<(), Error> {
        let products = &self.code.async_products;
        let Some(mut fenced) = self.pipeline.fenced.take() else {
            return Err(self.race("a `wgmma.fence` must come before the first `wgmma.mma_async`"));
        };
        let AsyncProduct {
            a_registers,
            accumulators,
            ..
        } = &products[index];
        if let Some(then) = fenced.iter().find(|then| then.index == index)
            && (then.a != self.digest(a_registers)
                || then
                    .accumulators
                    .is_some_and(|then| then != self.digest(accumulators)))
        {
            return Err(self
                .race("the registers of this `wgmma` were written since the last `wgmma.fence`"));
        }
        for other in &mut fenced {
            other
                .accumulators
                .take_if(|_| products[other.index].accumulators == *accumulators);
        }
        self.pipeline.fenced = Some(fenced);
        Ok(())
    }

    /// Whether a running product has just these accumulators.
    fn is_running_into(&self, accumulators: &[Row]) -> bool {
        let mut running = self.pipeline.running.iter();
        running.any(|other| self.code.async_products[other.index].accumulators == accumulators)
    }

    fn check_untouched(&self, accumulators: &[Row]) -> Result<(), Error> {
        match accumulators
            .iter()
            .find(|&&row| self.rows.set[row as usize] != 0)
        {
            Some(&row) => Err(self.race(format!(
                "{} was written before a `wgmma.wait_group` had waited for it",
                self.describe(row)
            ))),
            None => Ok(()),
        }
    }

    /// ptxas 12.9 and 13.0 at `-O3` keep only one of two like additions, which halves the sum.
    fn check_not_repeated(&self, index: usize, descriptors: Descriptors) -> Result<(), Error> {
        let registers = |index: usize| {
            let product = &self.code.async_products[index];
            (&product.a_registers, &product.accumulators)
        };
        match self.pipeline.running.back() {
            Some(last)
                if last.adds
                    && last.index != index
                    && last.descriptors == descriptors
                    && registers(last.index) == registers(index) =>
            {
                let message = format!(
                    "this `wgmma` adds the same product as line {}, and ptxas merges such a pair into one",
                    last.line
                );
                Err(self.fail(ErrorKind::Unsupported, self.rows.active, message))
            }
            _ => Ok(()),
        }
    }

    pub fn start_product(&mut self, index: usize, adds: Row, task: &Task) -> Result<(), Error> {
        let product = &self.code.async_products[index];
        let accumulators = &product.accumulators[..];
        let a = product.a_descriptor.map(|a| self.uniform(a)).transpose()?;
        let (b, adds) = (
            self.uniform(product.b_descriptor)?,
            self.uniform([adds; 2])?,
        );
        self.trace(&[a.unwrap_or(0), b, adds], task);
        let descriptors = (
            a.map(|a| self.descriptor(a)).transpose()?,
            self.descriptor(b)?,
        );
        if self.is_running_into(accumulators) {
            self.check_untouched(accumulators)?;
        } else if let Some(&row) = accumulators.iter().find(|&&row| self.is_accumulating(row)) {
            let register = self.describe(row);
            return Err(self.race(format!(
                "{register} belongs to a running `wgmma` with other accumulators"
            )));
        } else if adds != 0 {
            self.require(accumulators)?;
        }
        self.check_fenced(index)?;
        if adds != 0 {
            self.check_not_repeated(index, descriptors)?;
        }
        let factors = self.factors(product, descriptors, task)?;
        let start = |&row| {
            if adds == 0 {
                Lanes([0; 32])
            } else {
                *self.rows.get(row)
            }
        };
        let mut sums: Vec<_> = accumulators.iter().map(start).collect();
        multiply_add(
            product.arithmetic,
            2,
            &factors[..4],
            &factors[4..],
            &mut sums,
        );
        for (&row, sum) in accumulators.iter().zip(sums) {
            (self.rows.values[row as usize], self.rows.set[row as usize]) = (sum, 0);
        }
        self.pipeline.running.push_back(Running {
            index,
            line: self.code.lines[self.at as usize],
            group: self.pipeline.committed,
            descriptors,
            adds: adds != 0,
            factors: Digest::of(&factors),
        });
        Ok(())
    }

    pub fn commit_products(&mut self, task: &Task) -> Result<(), Error> {
        self.trace(&[], task);
        self.pipeline.committed += 1;
        Ok(())
    }

    pub fn wait_for_products(&mut self, left_running: u32, task: &Task) -> Result<(), Error> {
        self.trace(&[], task);
        let finished = self.pipeline.committed.saturating_sub(left_running.into());
        while let Some(running) = self
            .pipeline
            .running
            .pop_front_if(|running| running.group < finished)
        {
            let product = &self.code.async_products[running.index];
            let factors = self.factors(product, running.descriptors, task);
            if !factors.is_ok_and(|factors| Digest::of(&factors) == running.factors) {
                let line = running.line;
                return Err(self.race(format!(
                    "a factor of the `wgmma` on line {line} was written before this wait"
                )));
            }
            self.check_untouched(&product.accumulators)?;
            if !self.is_running_into(&product.accumulators) {
                for &row in &product.accumulators {
                    self.rows.set[row as usize] = u32::MAX;
                }
            }
        }
        Ok(())
    }
}
