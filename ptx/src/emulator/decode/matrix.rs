//! The tensor cores' instructions, on bytes.

use super::{Decoded, Decoder, Form, Refusal};
use crate::ast::Operand;
use crate::emulator::Fault;
use crate::emulator::address::Space;
use crate::emulator::code::{Arithmetic, AsyncProduct, Kind, Matrix, Product, Row, Transfer};
use crate::emulator::scalar::Type;

/// Each shape of `mma`, with its first target, and its blocks of 8 rows and of 16 bytes.
const SHAPES: [(&str, (u32, usize, usize)); 3] = [
    ("m8n8k16", (75, 1, 1)),
    ("m16n8k16", (80, 2, 1)),
    ("m16n8k32", (80, 2, 2)),
];

fn take_all(form: &mut Form, modifiers: &[&str]) -> Decoded {
    let has_all = modifiers.iter().all(|modifier| form.take(modifier));
    has_all.then_some(()).ok_or(Refusal::Unknown)
}

fn arithmetic(form: &mut Form, fault: Option<Fault>) -> Decoded<Arithmetic> {
    let saturates = form.take("satfinite");
    let mut is_signed = || {
        form.look_up(&[("u8", false), ("s8", true)])
            .ok_or(Refusal::Unknown)
    };
    Ok(Arithmetic {
        is_signed: [is_signed()?, is_signed()?],
        saturates,
        is_broken: fault == Some(Fault::BrokenMatrix),
    })
}

/// The N of `m64nNk32`.
fn columns(shape: &str) -> Option<usize> {
    let columns: usize = shape
        .strip_prefix("m64n")?
        .strip_suffix("k32")?
        .parse()
        .ok()?;
    let step = if columns < 32 { 8 } else { 16 };
    ((8..=256).contains(&columns) && columns.is_multiple_of(step)).then_some(columns)
}

impl Decoder<'_, '_> {
    fn fragment(&mut self, operand: &Operand, count: usize) -> Decoded<Vec<Row>> {
        let elements = self.elements(operand, count)?;
        elements.iter().map(|element| self.word(element)).collect()
    }

    fn result_fragment(&mut self, operand: &Operand, count: usize) -> Decoded<Vec<Row>> {
        let elements = self.elements(operand, count)?;
        let row = |element| Ok(self.destination(element, Type::U32)?[0]);
        elements.iter().map(row).collect()
    }

    pub(super) fn transfer(&mut self, form: &mut Form) -> Decoded {
        take_all(form, &["sync", "aligned", "m8n8", "b16"])?;
        let count = form.look_up(&[("x1", 1), ("x2", 2), ("x4", 4)]);
        let (count, is_transposed) = (count.ok_or(Refusal::Unknown)?, form.take("trans"));
        let space = form
            .one_of(&["shared", "shared::cta"])
            .map(|_| Space::Shared);
        let index = self.builder.code.transfers.len() as u32;
        let [first, second] = form.operands()?;
        let (matrix, registers, address) = if form.opcode == "ldmatrix" {
            self.needs(form, 75)?;
            (
                Matrix::Load(index),
                self.result_fragment(first, count)?,
                second,
            )
        } else {
            self.needs(form, 90)?;
            (Matrix::Store(index), self.fragment(second, count)?, first)
        };
        let (base, access) = self.matrix_row(space, address)?;
        self.builder.code.transfers.push(Transfer {
            access,
            registers,
            is_transposed,
        });
        self.push(Kind::Matrix(matrix), [], base);
        Ok(())
    }

    pub(super) fn transpose(&mut self, form: &mut Form) -> Decoded {
        take_all(form, &["sync", "aligned", "m8n8", "trans", "b16"])?;
        self.needs(form, 75)?;
        let [d, a] = form.operands()?;
        let (d, a) = (self.destination(d, Type::U32)?, self.word(a)?);
        self.push(Kind::Matrix(Matrix::Transpose), d, [a]);
        Ok(())
    }

    pub(super) fn product(&mut self, form: &mut Form) -> Decoded {
        take_all(form, &["sync", "aligned", "s32", "s32"])?;
        let layouts = [(); 2].map(|()| form.one_of(&["row", "col"]));
        let shape = form
            .look_up(&SHAPES)
            .filter(|_| layouts == [Some("row"), Some("col")]);
        let (architecture, height, depth) = shape.ok_or(Refusal::Unknown)?;
        let arithmetic = arithmetic(form, self.builder.fault)?;
        self.needs(form, architecture)?;
        let [d, a, b, c] = form.operands()?;
        let product = Product {
            arithmetic,
            d: self.result_fragment(d, 2 * height)?,
            a: self.fragment(a, height * depth)?,
            b: self.fragment(b, depth)?,
            c: self.fragment(c, 2 * height)?,
        };
        let index = self.builder.code.products.len() as u32;
        self.builder.code.products.push(product);
        self.push(Kind::Matrix(Matrix::Multiply(index)), [], []);
        Ok(())
    }

    pub(super) fn warpgroup(&mut self, form: &mut Form) -> Decoded {
        self.warpgroup_step(form)?;
        match self.builder.module.target.first() {
            Some(target) if target != "sm_90a" => {
                Err(Refusal::Invalid("`wgmma` needs `.target sm_90a`".into()))
            }
            _ => Ok(()),
        }
    }

    fn warpgroup_step(&mut self, form: &mut Form) -> Decoded {
        take_all(form, &["sync", "aligned"])?;
        let code = &mut self.builder.code;
        code.warps_meet = true;
        let action = form.one_of(&["mma_async", "fence", "commit_group", "wait_group"]);
        let matrix = match (action, &form.instruction.operands[..]) {
            (Some("mma_async"), _) => return self.async_product(form),
            (Some("fence"), []) => {
                let next = code.async_products.len();
                code.fences.push(next..next);
                Matrix::Fence(code.fences.len() as u32 - 1)
            }
            (Some("commit_group"), []) => Matrix::Commit,
            (Some("wait_group"), &[Operand::Integer(count @ 0..=0x7fff_ffff)]) => {
                Matrix::Wait(count as u32)
            }
            _ => return Err(Refusal::Unknown),
        };
        self.push(Kind::Matrix(matrix), [], []);
        Ok(())
    }

    fn async_product(&mut self, form: &mut Form) -> Decoded {
        take_all(form, &["s32"])?;
        let columns = form.take_with(columns).ok_or(Refusal::Unknown)?;
        let arithmetic = arithmetic(form, self.builder.fault)?;
        let [d, a, b, adds] = form.operands()?;
        let (a_registers, a_descriptor) = match a {
            Operand::Vector(_) => (self.fragment(a, 4)?, None),
            _ => (Vec::new(), Some(self.source(a, Type::U64)?)),
        };
        let product = AsyncProduct {
            arithmetic,
            a_registers,
            a_descriptor,
            b_descriptor: self.source(b, Type::U64)?,
            accumulators: self.result_fragment(d, columns / 2)?,
        };
        let (adds, code) = (self.predicate(adds)?, &mut self.builder.code);
        let index = code.async_products.len();
        code.async_products.push(product);
        if let Some(fenced) = code.fences.last_mut() {
            fenced.end = index + 1;
        }
        self.push(Kind::Matrix(Matrix::Start(index as u32)), [], [adds]);
        Ok(())
    }
}
