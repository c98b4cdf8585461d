//! How `wgmma` finds a matrix of bytes in shared memory.

/// A line is a row of A or a column of B, and has 32 bytes in two halves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Descriptor {
    start: u64,
    /// The distances between lines, between groups of 8 lines, and between a line's halves.
    line_step: u64,
    group_step: u64,
    half_step: u64,
}

impl Descriptor {
    /// Refuses what it does not model, with the reason.
    pub fn new(bits: u64) -> Result<Self, &'static str> {
        if bits & !0xc00e_3fff_3fff_3fff != 0 {
            return Err("it sets reserved bits");
        }
        if bits >> 49 & 7 != 0 {
            return Err("it has a base offset");
        }
        let [start, leading, stride] = [0, 16, 32].map(|shift| (bits >> shift & 0x3fff) << 4);
        let line_step = [16, 128, 64, 32][(bits >> 62) as usize];
        let (is_swizzled, pattern) = (line_step > 16, 8 * line_step);
        if is_swizzled && (start % pattern + 32 > line_step || stride % pattern != 0) {
            return Err(
                "its groups of 8 rows do not each start in the first row of the swizzle's pattern",
            );
        }
        Ok(Self {
            start,
            line_step,
            group_step: stride,
            half_step: if is_swizzled { 16 } else { leading },
        })
    }

    pub fn address(self, group: usize, line: usize, half: usize) -> u64 {
        let plain = self.start
            + group as u64 * self.group_step
            + line as u64 * self.line_step
            + half as u64 * self.half_step;
        plain ^ (plain >> 3 & (self.line_step - 16))
    }
}
