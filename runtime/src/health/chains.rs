//! Carry chains with known answers, written as PTX without the generator.
//!
//! A compiler that folds constants takes another path than one that sees only registers, and has
//! been wrong on each. So every chain is written with each kind of [`Operands`].

use std::fmt::Write;

use super::probe::Question;

/// Which operands the compiler can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operands {
    RunTime,
    SecondConstant,
    Constant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Add,
    Subtract,
    /// The flag is captured and re-created between limbs.
    SplitAdd,
    SplitSubtract,
    /// Only the top limb is stored, so the instructions that set the flag look dead.
    TopOfAdd,
    /// `a * b + c` on 64-bit numbers, in 32-bit limbs.
    MultiplyAdd,
    /// The same with 64-bit instructions, which carry-chain never emits.
    WideMultiplyAdd,
}

/// A chain whose result has at most four limbs.
pub(super) struct Chain {
    pub name: &'static str,
    form: Form,
    limbs: usize,
    pub operands: [u128; 3],
}

const fn chain(name: &'static str, form: Form, limbs: usize, a: u128, b: u128) -> Chain {
    Chain {
        name,
        form,
        limbs,
        operands: [a, b, 0],
    }
}

const fn product(name: &'static str, form: Form, operands: [u128; 3]) -> Chain {
    Chain {
        name,
        form,
        limbs: 4,
        operands,
    }
}

const LOST_HIGH_CARRY: [u128; 3] = [
    0x4273_7a02_0c0d_6393,
    0xffff_ffff_0000_0001,
    0xc999_e990_f3f2_9c6d,
];

/// The operands are those of public bug reports, or of the same shape.
pub(super) const CHAINS: [Chain; 13] = [
    chain(
        "sum without a carry (CUDA 8 and 9)",
        Form::Add,
        2,
        0xa64a_b78d_c277_5652,
        0xb1da_3ab6_3c60_baa8,
    ),
    chain(
        "sum with a carry (CUDA 8 and 9)",
        Form::Add,
        2,
        0xa64a_b78d_c277_5652,
        0xb1da_3ab6_4c60_baa8,
    ),
    chain("carry through every limb", Form::Add, 4, u128::MAX >> 1, 1),
    chain("borrow through every limb", Form::Subtract, 4, 1 << 127, 1),
    product("multiply-add", Form::MultiplyAdd, LOST_HIGH_CARRY),
    chain(
        "carry from an unused sum",
        Form::TopOfAdd,
        2,
        0xffff_ffff,
        1,
    ),
    chain(
        "carry out of the middle limb, split",
        Form::SplitAdd,
        3,
        1 << 63,
        1 << 63,
    ),
    chain(
        "borrow through equal limbs, split",
        Form::SplitSubtract,
        3,
        0x1_0000_0005_0000_0000,
        0x5_0000_0001,
    ),
    chain(
        "carry out of the middle limb",
        Form::Add,
        3,
        1 << 63,
        1 << 63,
    ),
    chain(
        "borrow through equal limbs",
        Form::Subtract,
        3,
        0x1_0000_0005_0000_0000,
        0x5_0000_0001,
    ),
    chain(
        "difference of equal low limbs",
        Form::Subtract,
        2,
        0x1_0000_0001,
        1,
    ),
    chain(
        "subtracting zero",
        Form::Subtract,
        3,
        0x3333_3333_2222_2222_1111_1111,
        0,
    ),
    product(
        "64-bit madc.hi (before CUDA 11.5.1)",
        Form::WideMultiplyAdd,
        LOST_HIGH_CARRY,
    ),
];

/// The chains at the start of [`CHAINS`] that the self-check runs: each form that we emit.
pub(super) const SHORT_LIST: usize = 8;

impl Chain {
    pub fn answer(&self) -> u128 {
        let [a, b, c] = self.operands;
        let exact = match self.form {
            Form::Add | Form::SplitAdd => a.wrapping_add(b),
            Form::TopOfAdd => a.wrapping_add(b) & (u128::MAX << (32 * (self.limbs - 1))),
            Form::Subtract | Form::SplitSubtract => a.wrapping_sub(b),
            Form::MultiplyAdd | Form::WideMultiplyAdd => a * b + c,
        };
        exact & (u128::MAX >> (128 - 32 * self.limbs))
    }

    /// Instructions from `%a0..`, `%b0..` and `%c0..` to `%r0..`.
    fn instructions(&self) -> Vec<String> {
        let (opcode, restore) = match self.form {
            Form::MultiplyAdd => return MULTIPLY_ADD.map(String::from).to_vec(),
            Form::WideMultiplyAdd => return WIDE_MULTIPLY_ADD.map(String::from).to_vec(),
            Form::Add | Form::TopOfAdd => ("add", None),
            Form::Subtract => ("sub", None),
            Form::SplitAdd => ("add", Some("add.cc.u32 %t1, %t0, 0xffffffff")),
            Form::SplitSubtract => ("sub", Some("sub.cc.s32 %t1, 0, %t0")),
        };
        let mut instructions = Vec::new();
        for limb in 0..self.limbs {
            if let Some(restore) = restore.filter(|_| limb > 0) {
                instructions.extend([format!("{opcode}c.u32 %t0, 0, 0"), restore.into()]);
            }
            let carry_in = if limb > 0 { "c" } else { "" };
            let carry_out = if limb + 1 < self.limbs { ".cc" } else { "" };
            instructions.push(format!(
                "{opcode}{carry_in}{carry_out}.u32 %r{limb}, %a{limb}, %b{limb}"
            ));
        }
        instructions
    }

    /// Reads three numbers at `%in`, and writes one at `%out`.
    fn write(&self, operands: Operands, ptx: &mut String) -> std::fmt::Result {
        let is_product = matches!(self.form, Form::MultiplyAdd | Form::WideMultiplyAdd);
        let (count, limbs) = if is_product { (3, 2) } else { (2, self.limbs) };
        for (index, name) in ['a', 'b', 'c'].into_iter().enumerate().take(count) {
            for limb in 0..limbs {
                if operands == Operands::Constant
                    || (operands == Operands::SecondConstant && index == 1)
                {
                    writeln!(
                        ptx,
                        "    mov.u32 %{name}{limb}, {:#x};",
                        (self.operands[index] >> (32 * limb)) as u32
                    )?;
                } else {
                    writeln!(
                        ptx,
                        "    ld.global.u32 %{name}{limb}, [%in+{}];",
                        16 * index + 4 * limb
                    )?;
                }
            }
        }
        for instruction in self.instructions() {
            writeln!(ptx, "    {instruction};")?;
        }
        let lowest = if self.form == Form::TopOfAdd {
            self.limbs - 1
        } else {
            0
        };
        (lowest..self.limbs)
            .try_for_each(|limb| writeln!(ptx, "    st.global.u32 [%out+{}], %r{limb};", 4 * limb))
    }
}

const MULTIPLY_ADD: [&str; 10] = [
    "mad.lo.cc.u32 %r0, %a0, %b0, %c0",
    "madc.hi.cc.u32 %r1, %a0, %b0, %c1",
    "madc.lo.cc.u32 %r2, %a1, %b1, 0",
    "madc.hi.u32 %r3, %a1, %b1, 0",
    "mad.lo.cc.u32 %r1, %a0, %b1, %r1",
    "madc.hi.cc.u32 %r2, %a0, %b1, %r2",
    "addc.u32 %r3, %r3, 0",
    "mad.lo.cc.u32 %r1, %a1, %b0, %r1",
    "madc.hi.cc.u32 %r2, %a1, %b0, %r2",
    "addc.u32 %r3, %r3, 0",
];

const WIDE_MULTIPLY_ADD: [&str; 7] = [
    "mov.b64 %w0, {%a0, %a1}",
    "mov.b64 %w1, {%b0, %b1}",
    "mov.b64 %w2, {%c0, %c1}",
    "mad.lo.cc.u64 %w3, %w0, %w1, %w2",
    "madc.hi.u64 %w4, %w0, %w1, 0",
    "mov.b64 {%r0, %r1}, %w3",
    "mov.b64 {%r2, %r3}, %w4",
];

/// Each of `chains` with each kind of operands, and its instructions.
pub(super) fn rows(chains: &[Chain]) -> Vec<(Question, String)> {
    let kinds = [
        (Operands::RunTime, "run-time"),
        (Operands::SecondConstant, "one constant"),
        (Operands::Constant, "constants"),
    ];
    let mut rows = Vec::new();
    for (operands, group) in kinds {
        for chain in chains {
            let question = Question {
                group,
                name: chain.name.into(),
                operands: chain.operands,
                answer: chain.answer(),
            };
            let mut ptx = String::new();
            chain
                .write(operands, &mut ptx)
                .expect("a string takes any text");
            rows.push((question, ptx));
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::CHAINS;

    #[test]
    fn answers_are_those_of_the_reports() {
        let answers = [0, 1, 4].map(|index| CHAINS[index].answer());
        assert_eq!(
            answers,
            [
                0x5824_f243_fed8_10fa,
                0x5824_f244_0ed8_10fa,
                0x4273_7a01_c999_e992 << 64
            ]
        );
    }
}
