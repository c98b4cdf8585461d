//! Bulk copies and their mbarriers as PTX.

use super::body::Printer;
use super::memory::Speller;
use crate::ir::{Access, Transfer};

impl Printer<'_> {
    pub(super) fn transfer(&mut self, transfer: Transfer, barrier: Access) -> String {
        let barrier = self.access(barrier);
        let guard = barrier.guard;
        let at = barrier.address;
        match transfer {
            Transfer::Open(arrivals) => {
                format!("{guard}mbarrier.init.shared::cta.b64 {at}, {arrivals};")
            }
            Transfer::Close => format!("{guard}mbarrier.inval.shared::cta.b64 {at};"),
            Transfer::Arrive => format!("{guard}mbarrier.arrive.shared::cta.b64 _, {at};"),
            Transfer::Await(parity) => {
                assert!(guard.is_empty(), "only a branch can skip a wait");
                let again = self.waits.next();
                let is_over = self.predicates.next();
                let all_agree = self.predicates.next();
                let test = "mbarrier.try_wait.parity.shared::cta.b64";
                // Unless it sees that the lanes leave together, ptxas guards every later shuffle.
                let lines = [
                    format!("{again}:"),
                    format!("{test} {is_over}, {at}, {parity};"),
                    format!("vote.sync.all.pred {all_agree}, {is_over}, 0xffffffff;"),
                    format!("@!{all_agree} bra.uni {again};"),
                ];
                lines.join("\n")
            }
            Transfer::Copy { to, from, bytes } => {
                let [to, from] = [to, from].map(|access| self.access(access).address);
                let bytes = self.word(bytes);
                let arrive = "mbarrier.arrive.expect_tx.shared::cta.b64";
                let copy = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes";
                format!(
                    "{guard}{arrive} _, {at}, {bytes};\n{guard}{copy} {to}, {from}, {bytes}, {at};"
                )
            }
        }
    }
}
