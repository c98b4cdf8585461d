//! The compiler's `constant_time` kernels keep the promise, and their mutants do not.

use crate::{parse, timing};
use carry_chain_compiler::kernel::{self, Kernel};
use carry_chain_compiler::machine::Machine;
use carry_chain_compiler::schedule::{Batch, Choices, Engine, System, candidates};
use carry_chain_prove::Timing;
use carry_chain_syntax::Spec;

const LOOP: &str = "{ let mut x = a; for _ in 0..k { x = x * x + b; } x } \
    mod bls12_381::Fq over 12 limbs, montgomery, k: public u32";

fn secret(text: &str) -> Spec {
    parse(&format!("{text}, constant_time"))
}

fn hopper() -> Batch {
    Batch::on(Machine::new(90))
}

#[derive(Clone, Copy, Debug)]
enum Layout {
    PerThread,
    Spread(u32),
    Residues,
    Tensor(Engine, u32),
    Convolved,
}

fn plain(spec: &Spec) -> Kernel {
    kernel::plain(spec, "k", None).unwrap()
}

fn launched(spec: &Spec) -> Kernel {
    kernel::launcher(spec, "k", &hopper(), Choices::LARGE_BATCH).unwrap()
}

fn in_layout(layout: Layout) -> impl Fn(&Spec) -> Kernel {
    move |spec| {
        let batch = hopper();
        let candidates = candidates(spec, &batch).unwrap();
        let limbs = spec.words(&spec.limbs).unwrap();
        let schedule = match layout {
            Layout::PerThread => Ok(candidates.in_one_thread()),
            Layout::Residues => candidates.in_residues(System::holding(limbs).unwrap()),
            Layout::Spread(lanes) => {
                candidates.across_lanes(lanes, limbs.div_ceil(lanes as usize).next_multiple_of(2))
            }
            Layout::Tensor(engine, lanes) => candidates.folded(engine, lanes),
            Layout::Convolved => candidates.convolved(limbs.div_ceil(32).next_multiple_of(2)),
        };
        kernel::map(spec, "k", &batch, schedule.unwrap()).unwrap()
    }
}

#[track_caller]
fn passes(text: &str, build: impl Fn(&Spec) -> Kernel) -> Kernel {
    let spec = secret(text);
    let kernel = build(&spec);
    if let Timing::Leaks(found) | Timing::Undecided(found) = timing(&spec, &kernel.ptx, None) {
        let line = kernel.ptx.lines().nth(found.line as usize - 1);
        panic!("{text}: {found:?} at {line:?}");
    }
    kernel
}

#[test]
fn secret_powers_pass() {
    for text in [
        "a.pow(e) mod m over 3 limbs",
        "a.pow(e) mod m over 40 limbs, montgomery",
        "a.pow(e) mod bn254::Fr over 8 limbs, e: u32",
        "(a.pow(e) * b).pow(f) mod m over 4 limbs, montgomery, f: public",
        "a.pow(e) over 4 limbs",
        "a.pow(e >> 1) mod babybear::Fq over 1 limb, adjoin u.pow(4) = 11",
    ] {
        passes(text, plain);
    }
}

#[test]
fn inverses_and_roots_pass() {
    for text in [
        "a.inv() mod m over 4 limbs",
        "a.inv() mod bn254::Fq over 8 limbs, montgomery",
        "a.sqrt() mod bn254::Fr over 8 limbs, montgomery",
        "a.is_square() mod m over 3 limbs",
        "a * b + a mod 0xffffffff00000001 over 2 limbs",
    ] {
        passes(text, plain);
    }
}

#[test]
fn integer_operations_pass() {
    for formula in [
        "(a / b, a % b)",
        "a.gcd(b)",
        "a.isqrt()",
        "(a >> a.trailing_zeros(), b.bit_len())",
    ] {
        for limbs in [3, 100] {
            passes(&format!("{formula} over {limbs} limbs"), plain);
        }
    }
    let staged = passes("a + b over 16 limbs", launched);
    assert!(staged.ptx.contains(".shared"));
}

#[test]
fn a_secret_power_passes_when_spread_over_lanes() {
    for text in [
        "h.pow(d) mod n over 64 limbs, n: public",
        "h.pow(d) mod n over 64 limbs, montgomery",
    ] {
        let kernel = passes(text, launched);
        assert!(kernel.rows_per_block < kernel.block, "{text}");
    }
}

#[test]
fn public_counts_pass_when_spread_over_lanes() {
    for text in [
        "h.pow(d) mod n over 8 limbs",
        "(a.pow(e) * b).pow(f) mod m over 8 limbs, montgomery, f: public",
        "a.pow(f) mod m over 8 limbs, m: public, f: public",
        "a.pow(m >> 1) mod m over 8 limbs, montgomery, m: public",
        LOOP,
    ] {
        let kernel = passes(text, in_layout(Layout::Spread(4)));
        assert!(kernel.rows_per_block < kernel.block, "{text}");
    }
}

#[test]
fn residue_number_systems_pass() {
    for text in [
        "h.pow(d) mod n over 32 limbs, n: public",
        "h.pow(d).pow(f) + h mod n over 72 limbs, montgomery, n: public, f: public 1",
        LOOP,
    ] {
        let kernel = passes(text, in_layout(Layout::Residues));
        assert!(kernel.ptx.contains("wgmma"), "{text}");
    }
}

#[test]
fn loops_pass_on_the_tensor_cores() {
    assert!(passes(LOOP, launched).schedule.uses_tensor_cores());
    let power = "a.pow(e).pow(f) mod bls12_381::Fq over 12 limbs, montgomery, e: 1, f: public 1";
    for layout in [
        Layout::Tensor(Engine::Block, 1),
        Layout::Tensor(Engine::Warp, 2),
    ] {
        for text in [LOOP, power] {
            assert!(
                passes(text, in_layout(layout)).schedule.uses_tensor_cores(),
                "{text}"
            );
        }
    }
}

#[test]
fn convolutions_pass() {
    for text in [
        "h.pow(d) mod n over 64 limbs, n: public",
        "h.pow(d).pow(f) mod n over 96 limbs, montgomery, f: public 1",
        "h.pow(d) mod n over 40 limbs",
        "(a * b, a / b) over 128 limbs",
        "a * b mod m over 288 limbs, montgomery",
    ] {
        let kernel = passes(text, in_layout(Layout::Convolved));
        assert!(kernel.ptx.contains("mma.sync"), "{text}");
    }
}

/// Each of these has a short cut that `constant_time` takes away.
#[test]
fn kernels_compiled_without_the_promise_leak() {
    let power = "a.pow(e) mod m over 8 limbs, montgomery";
    let product = "a * b mod bls12_381::Fq over 12 limbs, montgomery";
    for (text, layout) in [
        (power, Layout::PerThread),
        (power, Layout::Spread(4)),
        (product, Layout::Tensor(Engine::Warp, 2)),
        (product, Layout::Convolved),
    ] {
        let found = timing(&secret(text), &in_layout(layout)(&parse(text)).ptx, None);
        assert!(
            matches!(found, Timing::Leaks(_)),
            "{text} in {layout:?}: {found:?}"
        );
    }
}

/// Adds a branch on what a line sets, for three of the lines with `opcode`. Each must leak there.
fn branch_after(spec: &Spec, ptx: &str, opcode: &str) {
    let lines = Vec::from_iter(ptx.lines());
    // The first half may make tables from the modulus alone.
    let sites =
        Vec::from_iter((lines.len() / 2..lines.len()).filter(|&at| lines[at].contains(opcode)));
    assert!(!sites.is_empty(), "there is no {opcode}");
    for &at in sites.iter().step_by(sites.len().div_ceil(3)) {
        let register = lines[at]
            .split([' ', ',', '{', '}'])
            .find(|word| word.starts_with('%'))
            .unwrap();
        let branch = format!(
            "{} {{ .reg .pred p; setp.eq.u32 p, {register}, 0; @p trap; }}",
            lines[at]
        );
        let mutant = [&lines[..at], &[&branch], &lines[at + 1..]]
            .concat()
            .join("\n");
        let found = timing(spec, &mutant, None);
        let is_there = matches!(&found, Timing::Leaks(leak) if leak.line as usize == at + 1);
        assert!(is_there, "{branch}: {found:?}");
    }
}

#[test]
fn a_branch_on_what_a_kernel_computes_is_found() {
    let power = "a.pow(e) mod m over 4 limbs, montgomery";
    let product = "a * b mod bls12_381::Fq over 12 limbs, montgomery";
    for (text, layout, opcodes) in [
        (power, Layout::PerThread, &["madc", "slct", "subc"][..]),
        (power, Layout::Spread(2), &["vote", "madc"]),
        (product, Layout::Tensor(Engine::Block, 1), &["madc"]),
        (product, Layout::Tensor(Engine::Warp, 2), &["mma.sync"]),
        (product, Layout::Convolved, &["mma.sync", "redux"]),
    ] {
        let spec = secret(text);
        let ptx = in_layout(layout)(&spec).ptx;
        for opcode in opcodes {
            branch_after(&spec, &ptx, opcode);
        }
    }
}
