//! The statements of whole kernels.

use super::Builder;
use crate::ir::{Access, Device, DeviceOp, Op, Program, Scope, Statement, Value, Word};
use crate::target::BLOCK;

impl Builder {
    /// A builder with the values of `program` and an empty body, and the body that it had.
    pub fn around(mut program: Program) -> (Self, Vec<Statement>) {
        let (builder, body) = (Self::default(), std::mem::take(&mut program.body));
        (0..program.value_count).for_each(|_| _ = builder.value(u32::MAX));
        builder.program.replace(program);
        (builder, body)
    }

    /// `op` of `reads`, which gives `count` words of at most `max`.
    pub fn device(&self, op: DeviceOp, reads: &[Word], count: usize, max: u32) -> Vec<Word> {
        let defines: Vec<Value> = (0..count).map(|_| self.value(max)).collect();
        self.device_into(op, reads, &defines);
        defines.into_iter().map(Word::Value).collect()
    }

    /// `op` of `reads`, which defines values that exist already.
    pub fn device_into(&self, op: DeviceOp, reads: &[Word], defines: &[Value]) {
        let (reads, defines) = (reads.to_vec(), defines.to_vec());
        self.push(Statement::Device(Device { op, reads, defines }));
    }

    /// The thread's place in a block of [`BLOCK`].
    pub fn thread(&self) -> Word {
        self.device(DeviceOp::Thread, &[], 1, BLOCK - 1)[0]
    }

    /// The address of `bytes` new bytes of shared memory.
    pub fn reserve(&self, bytes: usize) -> Word {
        // Above the offset, an address says which block of a cluster it is in.
        self.device(DeviceOp::Reserve(bytes), &[], 1, 1 << 30)[0]
    }

    /// The `count` words at `access`.
    pub fn fetch(&self, access: Access, count: usize) -> Vec<Word> {
        self.device(DeviceOp::Load(access), &[], count, u32::MAX)
    }

    /// Puts `words` at `access`.
    pub fn put(&self, access: Access, words: &[Word]) {
        self.device_into(DeviceOp::Store(access), words, &[]);
    }

    /// Waits for the threads in `scope`.
    pub fn barrier(&self, scope: Scope) {
        self.device_into(DeviceOp::Barrier(scope), &[], &[]);
    }

    /// `base + index * bytes`
    pub fn element(&self, base: Word, index: Word, bytes: usize) -> Word {
        self.wrapping_multiply_add(index, Word::Constant(bytes as u32), base)
    }

    /// `base + bytes`
    pub fn past(&self, base: Word, bytes: usize) -> Word {
        self.wrapping_add(base, Word::Constant(bytes as u32))
    }

    /// `x / divisor % count`, for powers of two.
    pub fn digit(&self, x: Word, divisor: usize, count: usize) -> Word {
        self.and(
            self.shift_right(x, divisor.ilog2()),
            Word::Constant(count as u32 - 1),
        )
    }

    /// Bit `i` says whether `word` is not 0 in lane `i` of the warp.
    pub fn ballot(&self, word: Word) -> Word {
        self.emit(Op::Ballot, &[word], u32::MAX)
    }

    /// The `word` of the warp's first lane. If all have the same, it shows ptxas that they do.
    pub fn of_first_lane(&self, word: Word) -> Word {
        self.emit(Op::Shuffle, &[word, Word::ZERO, 32.into()], self.max(word))
    }
}
