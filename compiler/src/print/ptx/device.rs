//! A kernel's own statements as PTX.

use super::body::Printer;
use super::memory::{Speller, WARP_BARRIER, braced};
use super::shared::dynamic_offset;
use crate::ir::{Device, Long, LongOp, Scope, Special, WarpgroupProduct};

impl Printer<'_> {
    pub(super) fn device(&mut self, device: &Device) {
        let text = match device {
            Device::Special(value, special) => {
                let register = match special {
                    Special::Thread => "%tid.x",
                    Special::Threads => "%ntid.x",
                    Special::Block => "%ctaid.x",
                    Special::Blocks => "%nctaid.x",
                };
                format!("mov.u32 {}, {register};", self.value(*value))
            }
            Device::Long(long, op) => self.long(*long, *op),
            Device::Narrow(value, long) => {
                format!(
                    "cvt.u32.u64 {}, {};",
                    self.value(*value),
                    self.value(long.0)
                )
            }
            Device::ExitUnlessLess(x, y) => {
                let past = self.predicates.next();
                let [x, y] = [x, y].map(|long| self.value(long.0));
                format!("setp.ge.u64 {past}, {x}, {y};\n@{past} ret;")
            }
            Device::SharedMemory(value, area) => {
                let d = self.value(*value);
                match dynamic_offset(&self.context.entry.program, *area) {
                    None => format!("mov.u32 {d}, $shared{area};"),
                    Some(offset) => format!("mov.u32 {d}, $dynamic;\nadd.u32 {d}, {d}, {offset};"),
                }
            }
            Device::Load(values, access) | Device::Restore(values, access) => {
                self.load(values, *access)
            }
            Device::Prefetch(access) => {
                let at = self.access(*access);
                format!("{}prefetch.global.L2 {};", at.guard, at.address)
            }
            Device::Transfer(transfer, barrier) => self.transfer(*transfer, *barrier),
            Device::AwaitProducts => "wgmma.wait_group.sync.aligned 0;".to_owned(),
            Device::Store(access, words) => self.store(*access, words),
            Device::AtomicMin(access, long) => {
                let at = self.access(*access);
                let value = self.value(long.0);
                format!(
                    "{}red.{}.min.u64 {}, {value};",
                    at.guard, at.space, at.address
                )
            }
            Device::AtomicAdd(access, word) => {
                let at = self.access(*access);
                let value = self.word(*word);
                format!(
                    "{}red.{}.add.u32 {}, {value};",
                    at.guard, at.space, at.address
                )
            }
            Device::Barrier(Scope::Warp) => WARP_BARRIER.to_owned(),
            Device::Barrier(Scope::Block) => "bar.sync 0;".to_owned(),
            Device::Barrier(Scope::BlockAndTensorCores) => {
                "fence.proxy.async.shared::cta;\nbar.sync 0;".to_owned()
            }
            Device::LoadMatrices(values, access) => self.load_matrices(values, *access),
            Device::WarpProduct(product) => self.warp_product(product),
            Device::WarpgroupProducts(products) => self.warpgroup_products(products),
        };
        text.lines().for_each(|line| self.line(line.to_owned()));
    }

    fn long(&mut self, long: Long, op: LongOp) -> String {
        let d = self.value(long.0);
        let of = |long: Long| self.value(long.0);
        match op {
            LongOp::Parameter(index) => {
                let entry = self.context.entry;
                let parameter = &entry.parameters[index];
                let load = format!("ld.param.u64 {d}, [{}_{}];", entry.name, parameter.name);
                match parameter.is_pointer {
                    true => format!("{load}\ncvta.to.global.u64 {d}, {d};"),
                    false => load,
                }
            }
            LongOp::Table(array) => format!("mov.u64 {d}, $array{};", array.0),
            LongOp::Widen(word) => format!("cvt.u64.u32 {d}, {};", self.register(word)),
            LongOp::ProductOfWords { x, y, addend } => {
                let [x, y] = [x, y].map(|word| self.word(word));
                format!("mad.wide.u32 {d}, {x}, {y}, {};", of(addend))
            }
            LongOp::Multiple { x, factor, addend } => {
                format!("mad.lo.u64 {d}, {}, {factor}, {};", of(x), of(addend))
            }
            LongOp::Subtract(x, y) => format!("sub.s64 {d}, {}, {};", of(x), of(y)),
            LongOp::Min(x, most) => format!("min.u64 {d}, {}, {most};", of(x)),
        }
    }

    fn warpgroup_products(&mut self, products: &[WarpgroupProduct]) -> String {
        let mut text = "wgmma.fence.sync.aligned;\n".to_owned();
        for product in products {
            let columns = 2 * product.sums.len();
            let opcode = format!("wgmma.mma_async.sync.aligned.m64n{columns}k32.s32.u8.u8");
            let sums = braced(&self.values(&product.sums));
            for (index, slice) in product.slices.iter().enumerate() {
                let left = braced(&self.registers(&slice.left));
                let [low, high] = slice.right.map(|word| self.word(word));
                let descriptor = self.longs.next();
                let adds = u8::from(index > 0);
                text += &format!("mov.b64 {descriptor}, {{{low}, {high}}};\n");
                text += &format!("{opcode} {sums}, {left}, {descriptor}, {adds};\n");
            }
        }
        text + "wgmma.commit_group.sync.aligned;"
    }
}
