//! Listings with one instruction changed. None that computes anything else may be proved.

use carry_chain_machine::{Options, Verdict, compare};
use carry_chain_sass::Code;
use carry_chain_testkit::Random;
use rayon::prelude::*;

use crate::build::Build;
use crate::{Case, describe, parse, written};

const SWAPS: [(&str, &str); 24] = [
    (".U32", ""),
    (".X ", " "),
    (".HI", ""),
    (".W.", "."),
    (".GE", ".GT"),
    (".LT", ".LE"),
    (".NE", ".EQ"),
    (".AND", ".OR"),
    (".64 ", " "),
    (".128 ", ".64 "),
    (".U8", ""),
    ("@P", "@!P"),
    ("!P", "P"),
    (", P", ", !P"),
    ("!PT", "PT"),
    (", -R", ", R"),
    (", ~R", ", R"),
    (", R", ", -R"),
    (", RZ", ", R2"),
    ("P0", "P1"),
    ("P1", "P0"),
    ("SR_TID.X", "SR_CTAID.X"),
    ("0x1", "0x2"),
    ("0x8", "0x4"),
];

/// Ways to get one instruction wrong.
fn mutations(text: &str) -> Vec<String> {
    let mut mutants = vec!["NOP".to_owned()];
    mutants.extend(
        text.strip_prefix('@')
            .and_then(|rest| Some(rest.split_once(' ')?.1.to_owned())),
    );
    for (from, to) in SWAPS {
        let replaced = |(at, _)| format!("{}{to}{}", &text[..at], &text[at + from.len()..]);
        mutants.extend(text.match_indices(from).map(replaced));
    }
    // The last digit of each register and of each number.
    for (at, digit) in text
        .char_indices()
        .skip(text.find(' ').unwrap_or(text.len()))
    {
        let is_last = !text[at + 1..].starts_with(|next: char| next.is_ascii_alphanumeric());
        if let (true, Some(value)) = (is_last, digit.to_digit(10)) {
            let changed =
                |flip: u32| format!("{}{:x}{}", &text[..at], value ^ flip, &text[at + 1..]);
            mutants.extend([1, 2].map(changed));
        }
    }
    mutants
}

/// `code` with one instruction of one routine changed, and its new text.
fn mutate(code: &Code, routine: usize, random: &mut Random) -> (Code, String) {
    let mut code = Code {
        routines: vec![code.routines[routine].clone()],
        data: code.data.clone(),
    };
    let routine = &mut code.routines[0];
    let is_padding = |text: &str| text == "NOP";
    let length = routine
        .steps
        .iter()
        .rposition(|step| !is_padding(&step.text))
        .unwrap();
    let step = &mut routine.steps[random.below(length)];
    let text = random.pick(&mutations(&step.text));
    let changed = carry_chain_sass::decode(&format!(".target sm_90\n{text};")).unwrap();
    step.action.clone_from(&changed.routines[0].steps[0].action);
    let description = format!("{:04x} {} as {text}", step.address.unwrap(), step.text);
    (code, description)
}

/// `MUTANTS=500` tries that many of each kernel.
#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_only_harmless_mutants_are_proved() {
    let each: u64 = std::env::var("MUTANTS").map_or(8, |count| count.parse().unwrap());
    let specs = [
        "a - b + c over 3 limbs, c: bool, carry_out",
        "a * b mod 0x1fffffffffffffff over 2 limbs, montgomery",
        "(a < b, a.max(b) >> 37, a ^ (b << k)) over 2 limbs, signed, k: u32",
        "(a * a, a / 10) over 3 limbs, flag_free",
    ];
    let mut cases = Vec::from(specs.map(|spec| Case::generated(spec).unwrap()));
    cases.extend(written::control());

    let mut verdicts = Vec::new();
    for target in [75, 90, 120] {
        let (cases, listing) = Build {
            toolkit: "cuda",
            target,
        }
        .together(&cases);
        let code = carry_chain_sass::decode(&listing).unwrap();
        let judge = |seed: u64| {
            let index = (seed / each) as usize;
            let Case { spec, ptx, .. } = &cases[index];
            let is_own = |name: &String| name.ends_with(&format!("_{index}"));
            let routine = code
                .routines
                .iter()
                .position(|routine| routine.name.as_ref().is_some_and(is_own));
            let (mutant, change) = mutate(
                &code,
                routine.unwrap(),
                &mut Random::new(seed << 8 | u64::from(target)),
            );
            let run = |efforts, search_rows| {
                let options = Options {
                    efforts,
                    search_rows,
                    ..Options::default()
                };
                compare(&parse(spec), ptx, &mutant, options).unwrap()
            };
            let is_proved = run(2, 0) == Verdict::Same;
            let searched = run(0, if is_proved { 2000 } else { 64 });
            let differs = matches!(searched, Verdict::Differs(_));
            assert!(
                !(is_proved && differs),
                "sm_{target}, case {index}: {change}: {}",
                describe(&searched)
            );
            if is_proved {
                println!("sm_{target}, case {index} is the same with {change}");
            }
            (is_proved, differs)
        };
        verdicts.par_extend((0..each * cases.len() as u64).into_par_iter().map(judge));
    }
    let proved = verdicts.iter().filter(|(is_proved, _)| *is_proved).count();
    let differing = verdicts.iter().filter(|(_, differs)| *differs).count();
    println!(
        "of {} mutants, {proved} are the same and {differing} differ",
        verdicts.len()
    );
    assert!(4 * proved < verdicts.len() && 3 * differing > verdicts.len());
}
