//! No kernel that computes another function is proved.
//!
//! The search is off, so that only the proof stands between a mutant and "proved". Those that are
//! proved must then survive a search. For the written kernels, the snapshot lists them.

use crate::control::FUNCTION;
use crate::kernels::{BODIES, written};
use crate::{emitted, is_proved, parse};
use carry_chain_prove::{Options, prove, search};
use carry_chain_testkit::Random;
use rayon::prelude::*;
use std::time::Duration;

const SPECS: [&str; 24] = [
    "a - b over 5 limbs, b: 4, carry_out, split 3",
    "a + b + c over 3 limbs, c: bool, carry_out, flag_free",
    "{ let d = a - b; if d < 0 { -d } else { d } } over 3 limbs",
    "(a < b, a == b, (a - b) >> 45, a ^ b) over 3 limbs",
    "a * b + c over 6 limbs, a: 3, b: 3, c: 3",
    "a * b over 2 limbs, signed, carry_out",
    "(a / 10, a % 0x1_0000_0007) over 3 limbs",
    "{ let mut x = a; for i in 0..3 { x = x * x + i; } x } over 2 limbs",
    "(a + b, a - b, a.half()) mod 0xd1137f8b_612b7bb5_384a4a73 over 3 limbs",
    "a * b mod goldilocks::Fq over 2 limbs",
    "a * b mod goldilocks::Fq over 2 limbs, lazy",
    "a * b * c - a mod babybear::Fq over 1 limb, montgomery",
    "a * b + 11 * c mod mersenne31::Fq over 1 limb",
    "a * b mod babybear::Fq over 1 limb, montgomery, adjoin u.pow(2) = 11",
    "{ const K = [3, 0x77777]; let mut s = s; for i in 0..2 { s = [s[1] * s[0] + K[i], s[0]]; } s } \
     mod koalabear::Fq over 1 limb, montgomery, s: [_; 2]",
    "a * b mod 0xd1137f8b_612b7bb5 over 2 limbs",
    "a * a mod 0xd1137f8b_612b7bb5_384a4a73 over 3 limbs, montgomery",
    "a * b mod (1 << 127) - 1 over 4 limbs",
    "a * b mod m over 2 limbs, montgomery",
    "(a + b, a - b) mod m over 2 limbs",
    "(a << i, a.bit(i)) over 1 limb, i: u32",
    "if rare(a < b) { b - a } else { a + b } over 1 limb",
    "integer(a).bit(0) mod 0xd1137f8b_612b7bb5 over 2 limbs, montgomery",
    "integer(a - b) & 0xff mod 0x51137f8b_612b7bb5 over 2 limbs",
];

/// A generated kernel gives a random choice of this many mutants.
const MOST_PER_SPEC: usize = 25;

/// Parts of a line, each of which is put for the other.
const SWAPS: [(&str, &str); 16] = [
    (".lt.", ".le."),
    (".gt.", ".ge."),
    (".eq.", ".ne."),
    (".and.", ".or."),
    ("and.b", "or.b"),
    ("min.", "max."),
    (".lo.", ".hi."),
    ("add.", "sub."),
    ("@%", "@!%"),
    ("bra store", "bra subtract"),
    ("+4]", "+0]"),
    ("+8]", "+4]"),
    ("%nctaid", "%ctaid"),
    ("[%a]", "[%b]"),
    ("{209", "{208"),
    ("527f}", "527e}"),
];

/// An instruction's guard and mnemonic, and its operands.
fn split(line: &str) -> Option<(&str, Vec<&str>)> {
    let text = line
        .trim()
        .strip_suffix(';')
        .filter(|text| !text.contains(';') && !text.starts_with('.'))?;
    let guard = if text.starts_with('@') {
        text.find(' ')? + 1
    } else {
        0
    };
    let (mnemonic, operands) = text.split_at(guard + text[guard..].find(' ')?);
    Some((mnemonic, operands.trim().split(", ").collect()))
}

fn changes(line: &str, random: &mut Random) -> Vec<String> {
    let swaps = SWAPS.iter().flat_map(|&(x, y)| [(x, y), (y, x)]);
    let removals = [
        ("addc.", "add."),
        ("subc.", "sub."),
        ("madc.", "mad."),
        (".cc", ""),
    ];
    let mut all = Vec::from_iter(
        swaps
            .chain(removals)
            .map(|(from, to)| line.replacen(from, to, 1)),
    );
    if ["set", "min.", "max.", ".hi.", ".wide.", "shr."]
        .iter()
        .any(|part| line.contains(part))
    {
        all.extend(
            [(".u32 ", ".s32 "), (".s32 ", ".u32 ")].map(|(from, to)| line.replacen(from, to, 1)),
        );
    }
    if let Some((mnemonic, operands)) = split(line) {
        let with = |index: usize, operand: &str| {
            let mut operands = operands.clone();
            operands[index] = operand;
            format!("{mnemonic} {};", operands.join(", "))
        };
        all.push(String::new());
        all.extend(
            line.trim()
                .strip_prefix('@')
                .and_then(|rest| Some(rest.split_once(' ')?.1.to_owned())),
        );
        // One operand in the place of another also drops a conditional subtraction.
        all.extend((2..operands.len()).flat_map(|index| {
            [
                with(index, operands[index - 1]),
                with(index - 1, operands[index]),
            ]
        }));
        for (index, operand) in operands.iter().enumerate() {
            let literal = match operand.strip_prefix("0x") {
                Some(digits) => u32::from_str_radix(digits, 16),
                None => operand.parse(),
            };
            all.extend(literal.map(|literal| {
                with(
                    index,
                    &(literal ^ 1 << random.pick(&[0, 0, 1, 4])).to_string(),
                )
            }));
        }
    }
    all.retain(|changed| changed.trim() != line.trim() && !line.trim().starts_with("//"));
    all
}

/// How many mutants of `ptx` were tried, and those that are proved. Some count to 2^32, hence the limit.
pub fn survivors(
    text: &str,
    ptx: &str,
    function: Option<&str>,
    most: usize,
    time_limit: Duration,
) -> (usize, Vec<String>) {
    let (spec, lines, mut random) = (parse(text), Vec::from_iter(ptx.lines()), Random::new(1));
    let proof_alone = Options {
        function,
        search_batches: 0,
        attempts: 1,
        ..Options::default()
    };
    let verdict = prove(&spec, ptx, proof_alone).unwrap().verdict;
    assert!(is_proved(&verdict), "{text}: {verdict:?}");

    let is_shared = |line: &str| {
        [
            "%pointer",
            "%block",
            "%thread",
            "%past",
            "_start, [",
            ".reg .u32",
            ".reg .u64 %",
        ]
        .iter()
        .any(|part| line.contains(part))
    };
    let mut mutants = Vec::new();
    for (index, line) in lines.iter().enumerate().filter(|line| !is_shared(line.1)) {
        mutants.extend(
            changes(line, &mut random)
                .into_iter()
                .map(|changed| (index, changed)),
        );
    }
    while mutants.len() > most {
        mutants.swap_remove(random.below(mutants.len()));
    }
    let survivor = |(index, changed): &(usize, String)| {
        let mutant = [&lines[..*index], &[changed.as_str()], &lines[index + 1..]]
            .concat()
            .join("\n");
        let report = prove(
            &spec,
            &mutant,
            Options {
                time_limit,
                ..proof_alone
            },
        );
        let change = format!("{} -> {}", lines[*index].trim(), changed.trim());
        report
            .is_ok_and(|report| is_proved(&report.verdict))
            .then(|| {
                let found = search(
                    &spec,
                    &mutant,
                    Options {
                        search_batches: 10,
                        ..proof_alone
                    },
                );
                assert_eq!(found.unwrap(), None, "{text}: `{change}` is proved");
                change
            })
    };
    (
        mutants.len(),
        mutants.par_iter().filter_map(survivor).collect(),
    )
}

#[test]
fn no_wrong_mutant_of_generated_code_is_proved() {
    let (mut tried, mut proved) = (0, 0);
    for text in SPECS {
        let (count, survivors) = survivors(
            text,
            &emitted(text),
            None,
            MOST_PER_SPEC,
            Duration::from_millis(200),
        );
        (tried, proved) = (tried + count, proved + survivors.len());
    }
    println!("{proved} of {tried} are proved");
    assert!(tried >= 450 && 8 * proved < tried, "{proved} of {tried}");
}

#[test]
fn only_harmless_mutants_of_written_code_are_proved() {
    let kernels = BODIES.map(|(name, _)| (name, written(name)));
    let kernels = kernels
        .iter()
        .map(|(name, kernel)| (*name, kernel.spec, kernel.ptx.as_str(), None));
    let mut account = String::new();
    for (name, text, ptx, function) in
        kernels.chain([("function", FUNCTION.0, FUNCTION.1, Some("field::add"))])
    {
        let (count, survivors) = survivors(text, ptx, function, usize::MAX, Duration::from_secs(1));
        account += &format!("{name}: {count} mutants\n");
        account.extend(survivors.iter().map(|change| format!("    {change}\n")));
    }
    insta::assert_snapshot!(account);
}
