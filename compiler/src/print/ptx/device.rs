//! A kernel's own statements as PTX.

use super::body::{Printer, next};
use crate::ir::{Access, Device, DeviceOp, Scope, Word};

const ROW_PAST: &str = "setp.ge.u64 %past, %row, %count;\n@%past ret;";

impl Printer<'_> {
    pub(super) fn device(&mut self, device: &Device) {
        let reads: Vec<String> = device.reads.iter().map(|&x| self.register(x)).collect();
        let defines: Vec<String> = device.defines.iter().map(|&x| self.value(x)).collect();
        let count = format!("ld.param.u64 %count, [{}_count];", self.entry.name);
        let text = match device.op {
            DeviceOp::Thread => format!("mov.u32 {}, %tid.x;", defines[0]),
            DeviceOp::OwnRow => format!(
                "mov.u32 %block, %ctaid.x;\nmov.u32 %threads, %ntid.x;\nmov.u32 %thread, %tid.x;
cvt.u64.u32 %row, %thread;\nmad.wide.u32 %row, %block, %threads, %row;\n{count}\n{ROW_PAST}"
            ),
            DeviceOp::Rows(rows) => format!(
                "mov.u32 %block, %ctaid.x;\ncvt.u64.u32 %row, {};
mad.wide.u32 %row, %block, {rows}, %row;\n{count}\n{ROW_PAST}
sub.u64 %count, %count, %row;\nmin.u64 %count, %count, {rows};\ncvt.u32.u64 {}, %count;",
                reads[0], defines[0]
            ),
            DeviceOp::Reserve(bytes) => {
                let name = next("$shared", &mut self.counts.labels);
                (self.shared).push(format!(".shared .align 128 .u8 {name}[{bytes}];"));
                format!("mov.u32 {}, {name};", defines[0])
            }
            DeviceOp::Load(access) => {
                for register in defines.iter().filter(|_| access.guard.is_some()) {
                    self.line(format!("mov.u32 {register}, 0;"));
                }
                let (guard, kind, address) = self.access(access, defines.len());
                format!("{guard}ld.{kind} {}, {address};", vector(&defines))
            }
            DeviceOp::Store(access) => {
                let (guard, kind, address) = self.access(access, reads.len());
                format!("{guard}st.{kind} {address}, {};", vector(&reads))
            }
            DeviceOp::Barrier(Scope::Warp) => "bar.warp.sync 0xffffffff;".to_owned(),
            DeviceOp::Barrier(Scope::Block) => "bar.sync 0;".to_owned(),
            DeviceOp::Barrier(Scope::BlockAndTensorCores) => {
                "fence.proxy.async.shared::cta;\nbar.sync 0;".to_owned()
            }
            DeviceOp::LoadMatrices(access) => {
                let (count, address) = (defines.len(), self.access(access, 1).2);
                let matrices = braced(&defines);
                format!("ldmatrix.sync.aligned.m8n8.x{count}.shared.b16 {matrices}, {address};")
            }
            DeviceOp::WarpProduct => {
                let (factors, sums) = reads.split_at(reads.len() - 4);
                let (left, right) = factors.split_at(2 * factors.len() / 3);
                let operands = [&defines, left, right, sums].map(braced).join(", ");
                let depth = 16 * right.len();
                format!("mma.sync.aligned.m16n8k{depth}.row.col.s32.u8.u8.s32 {operands};")
            }
            DeviceOp::BlockProducts(high) => block_products(&reads, high, &defines),
        };
        text.lines().for_each(|line| self.line(line.to_owned()));
    }

    /// The guard, the space and type, and the address of an access to `count` words.
    fn access(&mut self, access: Access, count: usize) -> (&'static str, String, String) {
        let (space, base) = match access.column {
            Some(column) => ("global", self.point(column, access.at)),
            None => ("shared", self.word(access.at)),
        };
        let kind = match count {
            _ if access.is_byte => format!("{space}.u8"),
            1 => format!("{space}.u32"),
            _ => format!("{space}.v{count}.u32"),
        };
        // With a predicate for each of several stores, ptxas would branch round them.
        if let Some([x, y]) = access.guard.filter(|&x| self.guard.replace(x) != Some(x)) {
            let (x, y) = (self.word(x), self.word(y));
            self.line(format!("setp.lt.s32 %within, {x}, {y};"));
        }
        let guard = access.guard.map_or("", |_| "@%within ");
        (guard, kind, format!("[{base}+{}]", access.offset))
    }

    /// A register that points `at` bytes into the current row of a column.
    fn point(&mut self, index: usize, at: Word) -> String {
        if self.pointer.replace((index, at)) != Some((index, at)) {
            let (name, column) = (&self.entry.name, &self.entry.columns[index]);
            self.lines.push(String::new());
            self.line(format!("ld.param.u64 %pointer, [{name}_{}];", column.name));
            self.line("cvta.to.global.u64 %pointer, %pointer;".to_owned());
            if !column.is_shared {
                let stride = column.stride;
                self.line(format!("mad.lo.u64 %pointer, %row, {stride}, %pointer;"));
            }
            if at != Word::ZERO {
                self.line(format!("cvt.u64.u32 %offset, {};", self.word(at)));
                self.line("add.u64 %pointer, %pointer, %offset;".to_owned());
            }
        }
        "%pointer".to_owned()
    }
}

/// The products are asynchronous, so they stand between a fence and a wait.
fn block_products(reads: &[String], high: u32, sums: &[String]) -> String {
    let (columns, mut text) = (sums.len(), "wgmma.fence.sync.aligned;\n".to_owned());
    let opcode = format!("wgmma.mma_async.sync.aligned.m64n{columns}k32.s32.u8.u8");
    for (reads, sums) in reads.chunks(reads.len() / 2).zip(sums.chunks(columns / 2)) {
        for (step, words) in reads.chunks(5).enumerate() {
            let (sums, left, adds) = (braced(sums), braced(&words[..4]), u8::from(step > 0));
            text += &format!("mov.b64 %offset, {{{}, {high}}};\n", words[4]);
            text += &format!("{opcode} {sums}, {left}, %offset, {adds};\n");
        }
    }
    text + "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;"
}

fn braced(registers: &[String]) -> String {
    format!("{{{}}}", registers.join(", "))
}

fn vector(registers: &[String]) -> String {
    match registers {
        [register] => register.clone(),
        _ => braced(registers),
    }
}
