//! The statements of whole kernels.

use super::Builder;
use crate::ir::{Access, Device, DeviceOp, Instruction, Program, Scope, Statement, Value, Word};
use crate::target::BLOCK;

impl Builder {
    /// A builder with the values of `program` and an empty body, and the body that it had.
    pub fn around(mut program: Program) -> (Self, Vec<Statement>) {
        let (body, count) = (
            std::mem::take(&mut program.body),
            program.value_count as usize,
        );
        let builder = Self {
            program,
            maxima: vec![u32::MAX; count],
            halves: vec![None; count],
            hidden: vec![false; count],
            ..Self::default()
        };
        (builder, body)
    }

    /// Appends statements that [`Self::around`] gave.
    pub fn splice(&mut self, statements: Vec<Statement>) {
        self.body().extend(statements);
    }

    /// Appends an instruction of one of those statements.
    pub fn splice_instruction(&mut self, instruction: Instruction) {
        self.append(instruction);
    }

    /// `op` of `reads`, which gives `count` words of at most `max`.
    pub fn device(&mut self, op: DeviceOp, reads: &[Word], count: usize, max: u32) -> Vec<Word> {
        let defines: Vec<Value> = (0..count).map(|_| self.value(max)).collect();
        self.device_into(op, reads, &defines);
        defines.into_iter().map(Word::Value).collect()
    }

    /// `op` of `reads`, which defines values that exist already.
    pub fn device_into(&mut self, op: DeviceOp, reads: &[Word], defines: &[Value]) {
        let (reads, defines) = (reads.to_vec(), defines.to_vec());
        let device = Device { op, reads, defines };
        self.body().push(Statement::Device(device));
    }

    /// The thread's place in a block of [`BLOCK`].
    pub fn thread(&mut self) -> Word {
        self.device(DeviceOp::Thread, &[], 1, BLOCK - 1)[0]
    }

    /// The address of `bytes` new bytes of shared memory.
    pub fn reserve(&mut self, bytes: usize) -> Word {
        // Above the offset, an address says which block of a cluster it is in.
        self.device(DeviceOp::Reserve(bytes), &[], 1, 1 << 30)[0]
    }

    /// The `count` words at `access`.
    pub fn fetch(&mut self, access: Access, count: usize) -> Vec<Word> {
        self.device(DeviceOp::Load(access), &[], count, u32::MAX)
    }

    /// Puts `words` at `access`.
    pub fn put(&mut self, access: Access, words: &[Word]) {
        self.device_into(DeviceOp::Store(access), words, &[]);
    }

    /// Waits for the threads in `scope`.
    pub fn barrier(&mut self, scope: Scope) {
        self.device_into(DeviceOp::Barrier(scope), &[], &[]);
    }

    /// `base + index * bytes`
    pub fn element(&mut self, base: Word, index: Word, bytes: usize) -> Word {
        self.wrapping_multiply_add(index, Word::Constant(bytes as u32), base)
    }

    /// `base + bytes`
    pub fn past(&mut self, base: Word, bytes: usize) -> Word {
        self.wrapping_add(base, Word::Constant(bytes as u32))
    }

    /// `x / divisor % count`, for powers of two.
    pub fn digit(&mut self, x: Word, divisor: usize, count: usize) -> Word {
        let shifted = self.shift_right(x, divisor.ilog2());
        self.and(shifted, Word::Constant(count as u32 - 1))
    }
}
