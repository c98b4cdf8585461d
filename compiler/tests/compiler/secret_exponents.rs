//! Two secret exponents of one length give the same trace of branches and addresses.

use crate::oracle::parse;
use carry_chain_compiler::kernel;
use carry_chain_compiler::machine::Machine;
use carry_chain_compiler::schedule::{Batch, Schedule, Staging, candidates};
use carry_chain_syntax::{Modulus, Spec};
use carry_chain_testkit::sweep::{any_schedule, columns, in_residues};
use carry_chain_testkit::{Random, operands};
use num_bigint::BigUint;

/// Points `%own` at this thread's digest.
const FIND: &str = ".reg .u32 %own, %all; .reg .u64 %seen, %digest; \
    mov.u32 %own, %tid.x; mov.u32 %all, $digests; mad.lo.u32 %own, %own, 8, %all;";

/// Code that mixes into the thread's digest what `set` puts in `%seen`.
fn note(set: String) -> String {
    format!(
        "{{ {FIND} {set} ld.shared.u64 %digest, [%own]; \
         mad.lo.u64 %digest, %digest, 0x9e3779b97f4a7c15, %seen; st.shared.u64 [%own], %digest; }}\n"
    )
}

/// `ptx` with a further first result: for each thread, a digest of every guard and every address.
fn traced(ptx: &str) -> String {
    let mut traced = String::new();
    let mut is_in_entry = false;
    for line in ptx.lines() {
        let code = line.trim();
        if let Some(guarded) = code.strip_prefix('@').filter(|rest| rest.starts_with("%p")) {
            let (guard, _) = guarded.split_once(' ').unwrap();
            traced += &note(format!("selp.u64 %seen, 1, 2, {guard};"));
        }
        if let Some((_, address)) = code.split_once("[%") {
            let (register, _) = address.split_once(['+', ']']).unwrap();
            let is_long = register.starts_with('d') || register.starts_with("at");
            let read = if is_long { "mov.u64" } else { "cvt.u64.u32" };
            traced += &note(format!("{read} %seen, %{register};"));
        }
        if is_in_entry && code.ends_with("ret;") {
            traced += &format!(
                "{{ {FIND} ld.shared.u64 %digest, [%own]; ld.param.u64 %seen, [trace]; mov.u32 %own, %tid.x; \
                 mad.wide.u32 %seen, %own, 8, %seen; st.global.u64 [%seen], %digest; }}\n"
            );
        }
        traced += &format!("{line}\n");
        if line.starts_with(".address_size") {
            traced += ".shared .align 8 .u64 $digests[1024];\n";
        } else if line.starts_with(".visible .entry") {
            traced += ".param .u64 trace,\n";
            is_in_entry = true;
        } else if is_in_entry && line == "{" {
            traced += &format!("{{ {FIND} st.shared.u64 [%own], 0; }}\n");
        }
    }
    traced
}

/// The digests of one row, with each of two exponents of 96 bits that have little in common.
fn traces(spec: &Spec, batch: &Batch, schedule: Schedule, random: &mut Random) -> [BigUint; 2] {
    let kernel = kernel::map(spec, "k", batch, schedule).unwrap();
    let mut launch = columns(spec).of_kernel(&kernel);
    launch.results.insert(0, 8 * kernel.block as usize);
    let mut row = operands::row(spec, random);
    if let Some(Modulus::Operand(index)) = spec.modulus {
        row[index].set_bit(0, true);
    }
    let exponent = spec.operands.iter().position(|operand| operand.name == "e");
    let ptx = traced(&kernel.ptx);
    [[0, 0x100, 1 << 31], [0xdead_beef, u32::MAX, 0xf00d_cafe]].map(|words| {
        row[exponent.unwrap()] = BigUint::from_slice(&words);
        let mut results = launch.run(&ptx, &[row.clone()]).remove(0);
        let trace = results.remove(0);
        assert_eq!(results, spec.evaluate(&row), "{}", spec.text);
        trace
    })
}

#[test]
fn only_a_public_exponent_shows_in_the_trace() {
    let random = &mut Random::new(1);
    for text in [
        "a.pow(e) mod m over 3 limbs",
        "a.pow(e) * b mod m over 20 limbs",
        "a.pow(e).inv() mod m over 12 limbs, montgomery",
        "(a.pow(e) + b).pow(e >> 3) mod bls12_381::Fq over 12 limbs, montgomery",
        "integer(a.pow(e)) % b mod m over 48 limbs, montgomery",
    ] {
        let [secret, public] = ["3", "public 3"].map(|width| parse(&format!("{text}, e: {width}")));
        let is_modulus = |index| secret.modulus == Some(Modulus::Operand(index));
        let shared = Vec::from_iter((0..secret.operands.len()).map(is_modulus));
        let batch = Batch {
            odd_modulus: shared.contains(&true),
            shared,
            ..Batch::on(Machine::new(90))
        };
        for (spec, is_hidden) in [(&secret, true), (&public, false)] {
            let draws = if is_hidden { 5 } else { 1 };
            let candidates = candidates(spec, &batch).unwrap();
            let mut schedules = vec![candidates.in_one_thread()];
            schedules.extend((0..draws).map(|_| any_schedule(&candidates, random)));
            schedules.extend(in_residues(&candidates, random));
            schedules.retain(|schedule| !matches!(schedule.staging, Staging::Tiles { .. }));
            for schedule in schedules {
                let [first, second] = traces(spec, &batch, schedule, random);
                assert_eq!(first == second, is_hidden, "{}\n{schedule}", spec.text);
            }
        }
    }
}
