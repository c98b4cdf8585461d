//! Bulk copies and mbarriers, which bring matrices to the tensor cores.

use super::refusals::check;
use super::{Case, THREADS};
use carry_chain_ptx::emulator::ErrorKind::*;

/// Makes `full`, for one arrival, and `emptied`, for one from each warp. Only the last thread has `p`.
fn opened() -> String {
    format!(
        ".shared .align 8 .b64 full, emptied; .reg .pred q; setp.eq.u32 p, t, {}; \
         @p mbarrier.init.shared::cta.b64 [full], 1; @p mbarrier.init.shared::cta.b64 [emptied], {}; \
         ld.param.u64 x, [input]; cvta.to.global.u64 x, x; fence.proxy.async; bar.sync 0;",
        THREADS - 1,
        THREADS / 32
    )
}

/// The last thread copies so many `bytes` of the input, from `offset` on, to the start of `tile`.
fn copy(offset: usize, bytes: usize) -> String {
    format!(
        "@p mbarrier.arrive.expect_tx.shared::cta.b64 _, [full], {bytes}; \
         @p cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes \
         [tile], [x+{offset}], {bytes}, [full];"
    )
}

fn wait(barrier: &str, parity: usize) -> String {
    format!(
        "{{ again: mbarrier.try_wait.parity.shared::cta.b64 q, [{barrier}], {parity}; @!q bra again; }}"
    )
}

/// One stage, filled three times. Each thread takes a word of each filling.
pub fn ring() -> Case {
    const OFFSETS: [usize; 3] = [4096, 16, 9008];
    let mut body = opened() + "mad.lo.u32 at, t, 4, base;";
    for (round, offset) in OFFSETS.into_iter().enumerate() {
        body += &copy(offset, 4 * THREADS);
        body += &wait("full", round % 2);
        body += &format!(
            "ld.shared.u32 d{round}, [at]; fence.proxy.async; bar.warp.sync -1; setp.eq.u32 q, lane, 0; \
             @q mbarrier.arrive.shared::cta.b64 _, [emptied]; {{ @!p bra on; {} on: }}",
            wait("emptied", round % 2)
        );
    }
    body += "bar.sync 0; @p mbarrier.inval.shared::cta.b64 [full];";
    Case::new(body, OFFSETS.len(), |input, thread, round| {
        u32::from_le_bytes(input.0.as_chunks().0[OFFSETS[round] / 4 + thread])
    })
}

#[test]
fn a_copy_arrives_only_at_its_wait() {
    let early = format!(
        "{} {} bar.sync 0; ld.shared.u32 d0, [tile];",
        opened(),
        copy(64, 16)
    );
    let early = Case::new(early + "bar.sync 0;" + &wait("full", 0), 1, |_, _, _| 0);
    let input = &super::Input::all()[0];
    let read = &early.emulate(input)[..4];
    assert!(read != &input.0[..4] && read != &input.0[64..68]);
}

#[test]
fn misuse_of_a_barrier_is_refused() {
    let arrive = "mbarrier.arrive.shared::cta.b64 _, [full];";
    let close = "@p mbarrier.inval.shared::cta.b64 [full];";
    for (body, kind, words) in [
        (wait("full", 0), Deadlock, "a phase that never ends"),
        (copy(0, 24), Misaligned, "a multiple of 16 bytes"),
        (copy(8, 16), Misaligned, "misaligned"),
        (copy(16, 1 << 14), OutOfBounds, "past the end"),
        (copy(0, 16), Race, "the block ends"),
        (copy(0, 16) + close, Race, "no thread has waited"),
        (copy(0, 16) + "@p " + arrive, Race, "all of its arrivals"),
        (
            format!("{close} @p {arrive}"),
            Invalid,
            "no `mbarrier.init`",
        ),
        (
            "mbarrier.init.shared::cta.b64 [full], 1;".to_owned(),
            Invalid,
            "in use",
        ),
    ] {
        check(
            THREADS,
            &format!("{} mov.u32 d0, 0; {body}", opened()),
            kind,
            words,
        );
    }
}
