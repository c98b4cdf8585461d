//! No kernel that computes another function is proved.
//!
//! The search is off, so that only the proof stands between a mutant and "proved". Those that are
//! proved must then survive a long search, and the snapshot lists each with why it is harmless.

use crate::{emitted, is_proved, parse};
use carry_chain_prove::{Options, prove, search};
use carry_chain_testkit::Random;
use rayon::prelude::*;

const SPECS: [&str; 16] = [
    "a - b over 10 limbs, b: 8, carry_out, split 3",
    "a + b + c over 4 limbs, c: bool, carry_out, flag_free",
    "{ let d = a - b; if d < 0 { -d } else { d } } over 4 limbs",
    "(a < b, (a - b) >> 45) over 4 limbs",
    "a * b + c over 8 limbs, a: 4, b: 4, c: 4",
    "a * a over 8 limbs, a: 4",
    "(a + b, a - b) mod bn254::Fq over 8 limbs",
    "(a + b, a.half()) mod secp256k1::Fq over 8 limbs",
    "a * b mod goldilocks::Fq over 2 limbs",
    "a * b mod babybear::Fq over 1 limb, montgomery",
    "a * b mod 0xd1137f8b_612b7bb5_384a4a73 over 3 limbs",
    "a * b mod 0xd1137f8b_612b7bb5_384a4a73_fc43a7e5 over 4 limbs, montgomery",
    "a * b mod secp256k1::Fq over 8 limbs",
    "a * a mod curve25519::Fq over 8 limbs",
    "a * a mod p256::Fq over 8 limbs, montgomery",
    "a * b mod bn254::Fq over 8 limbs, montgomery",
];

/// A larger kernel gives a random choice of this many mutants.
const MOST_PER_SPEC: usize = 300;

struct Mutant {
    kind: &'static str,
    /// The first line that differs, counted from 0.
    line: usize,
    lines: Vec<String>,
}

/// An instruction's mnemonic and operands.
fn split(line: &str) -> Option<(&str, Vec<&str>)> {
    let line = line
        .trim()
        .strip_suffix(';')
        .filter(|line| line.starts_with(char::is_alphabetic))?;
    let (mnemonic, operands) = line.split_once(' ')?;
    Some((mnemonic, operands.split(", ").collect()))
}

fn changes(line: &str, random: &mut Random) -> Vec<(&'static str, String)> {
    let Some((mnemonic, operands)) = split(line) else {
        return Vec::new();
    };
    let join = |mnemonic: &str, operands: &[&str]| format!("{mnemonic} {};", operands.join(", "));
    let (opcode, modifiers) = mnemonic.split_once('.').unwrap_or_default();
    let mut all = Vec::new();
    if let "addc" | "subc" | "madc" = opcode {
        all.push((
            "carry-in removed",
            join(&format!("{}.{modifiers}", &opcode[..3]), &operands),
        ));
    }
    if mnemonic.contains(".cc") {
        all.push((".cc removed", join(&mnemonic.replace(".cc", ""), &operands)));
    }
    // Only where the order matters.
    let first = match opcode {
        "sub" | "subc" | "slct" | "shf" | "set" => Some(1),
        "mad" | "madc" if !mnemonic.contains("wide") => Some(2),
        _ => None,
    };
    if let Some(first) = first.filter(|&first| operands[first] != operands[first + 1]) {
        let mut swapped = operands.clone();
        swapped.swap(first, first + 1);
        all.push(("operands swapped", join(mnemonic, &swapped)));
    }
    for (index, operand) in operands.iter().enumerate() {
        let literal = match operand.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16),
            None => operand.parse(),
        };
        if let Ok(literal) = literal {
            let (changed, mut operands) = (
                (literal ^ 1 << random.pick(&[0, 0, 1, 4])).to_string(),
                operands.clone(),
            );
            operands[index] = &changed;
            all.push(("constant changed", join(mnemonic, &operands)));
        }
    }
    if line.contains("+16]") {
        all.push(("address changed", line.replace("+16]", "+0]")));
    }
    all
}

fn mutants(ptx: &str, random: &mut Random) -> Vec<Mutant> {
    let lines = Vec::from_iter(ptx.lines().map(str::to_owned));
    let mut all = Vec::new();
    for (line, text) in lines.iter().enumerate() {
        let mut add = |kind, new: Vec<String>| {
            let mut lines = lines.clone();
            lines.splice(line..line + new.len(), new);
            all.push(Mutant { kind, line, lines });
        };
        for (kind, text) in changes(text, random) {
            add(kind, vec![text]);
        }
        // A run of selects ends a conditional subtraction. This keeps the value from before it.
        let keep = |text: &String| match split(text)? {
            ("slct.u32.s32", operands) => {
                Some(format!("mov.u32 {}, {};", operands[0], operands[2]))
            }
            _ => None,
        };
        if keep(text).is_some() && keep(&lines[line - 1]).is_none() {
            add(
                "subtraction dropped",
                lines[line..].iter().map_while(keep).collect(),
            );
        }
    }
    while all.len() > MOST_PER_SPEC {
        all.swap_remove(random.below(all.len()));
    }
    all.sort_by_key(|mutant| mutant.line);
    all
}

/// Why a mutant of the line `original` can compute the same function. A new kind needs a new reason.
fn reason(mutant: &Mutant, original: &str) -> Option<&'static str> {
    let (mnemonic, operands) = split(original)?;
    let mut before = mutant.lines[..mutant.line].iter().map(|line| line.trim());
    let step = before.rfind(|line| line.starts_with("//") && !line.starts_with("// number"))?;
    Some(match (mutant.kind, mnemonic, operands[1]) {
        (".cc removed", "sub.cc.u32", "0") => {
            "the flag still holds the borrow that this re-creates"
        }
        ("constant changed", "sub.cc.u32", "0") => {
            "any small number borrows from all ones, and none from 0"
        }
        ("constant changed", "subc.u32", "0") => "only the lowest bit is used",
        ("constant changed", "madc.hi.u32" | "madc.hi.cc.u32", _) => {
            "the factor is so small that the high half is 0"
        }
        ("carry-in removed", ..) if step.contains("estimate") => {
            "the quotient's estimate has room to be lower"
        }
        ("carry-in removed", ..) => "the instruction before it can never carry",
        _ => return None,
    })
}

#[test]
fn only_harmless_mutants_are_proved() {
    let (mut random, mut count, mut account) = (Random::new(1), 0, String::new());
    let proof_alone = Options {
        search_batches: 0,
        attempts: 1,
        ..Options::default()
    };
    for text in SPECS {
        let (spec, ptx) = (parse(text), emitted(text));
        assert!(
            is_proved(&prove(&spec, &ptx, proof_alone).unwrap().verdict),
            "{text}"
        );
        let mutants = mutants(&ptx, &mut random);
        count += mutants.len();
        let is_passed = |mutant: &&Mutant| {
            is_proved(
                &prove(&spec, &mutant.lines.join("\n"), proof_alone)
                    .unwrap()
                    .verdict,
            )
        };
        account += &format!("{text}: {} mutants\n", mutants.len());
        for mutant in mutants.par_iter().filter(is_passed).collect::<Vec<_>>() {
            let (original, changed) = (
                ptx.lines().nth(mutant.line).unwrap().trim(),
                &mutant.lines[mutant.line],
            );
            let found = search(&spec, &mutant.lines.join("\n"), Options::default()).unwrap();
            assert_eq!(found, None, "{text}: `{changed}` is proved");
            let reason = reason(mutant, original)
                .unwrap_or_else(|| panic!("{text}: why is `{changed}` harmless?"));
            account += &format!("    proved: {original} -> {changed} ({reason})\n");
        }
    }
    assert!(count >= 2000, "{count}");
    insta::assert_snapshot!(account);
}
