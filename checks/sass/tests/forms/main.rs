//! Each operand form against nvdisasm, whose life ranges say what every instruction reads and
//! writes. An explanation must name just those registers, and have nothing unknown in it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use carry_chain_testkit::{expand, tools};

/// Between them, these have most forms from Turing on.
const TARGETS: [&str; 4] = ["75", "86", "90a", "120"];
/// The others that the installed nvdisasm reads.
const VARIANTS: [&str; 9] = ["80", "87", "88", "89", "90", "100", "103", "110", "121"];
/// These need the nvdisasm of CUDA 12, so what it says of them is kept in `old.txt`.
const OLD_TARGETS: [&str; 9] = ["50", "52", "53", "60", "61", "62", "70", "72", "101"];

fn number(target: &str) -> u32 {
    target.trim_end_matches('a').parse().unwrap()
}

/// One pattern, between loads of its sources and stores of its results. Each of `origins` says
/// whether a source comes from a register, a parameter or an immediate.
fn step(index: usize, pattern: &str, origins: &str) -> String {
    let words: BTreeSet<_> = pattern.split(|c: char| !c.is_alphanumeric()).collect();
    let (mut before, mut after) = (String::new(), String::new());
    for (letter, bits) in [('x', 64), ('w', 32), ('h', 16)] {
        for (place, origin) in origins.chars().enumerate() {
            let (name, given) = (format!("{letter}{place}"), (3 * index + place) % 64 * 8);
            before += &match origin {
                _ if !words.contains(&*name) => continue,
                'r' => format!("ld.volatile.global.b{bits} {name}, [at+{}];", 8 * place),
                'p' => format!("ld.param.b{bits} {name}, [given+{given}];"),
                _ => format!("mov.b{bits} {name}, 16;"),
            };
        }
        if words.contains(&*format!("d{letter}")) {
            after += &format!("st.volatile.global.b{bits} [at], d{letter};");
        }
    }
    if words.contains("p") {
        before += "ld.volatile.global.u32 t, [at]; setp.lt.s32 p, t, 5;";
    }
    if words.contains("dp") {
        after += "@dp st.volatile.global.u32 [at], s;";
    }
    format!("{{ {before} {pattern}; {after} }}\n")
}

fn module(target: &str) -> String {
    let rows = include_str!("patterns.txt").lines();
    let is_for_target = |first: &str| match first.ends_with('a') {
        true => first == target,
        false => first != "#" && number(first) <= number(target),
    };
    let rows = rows.filter_map(|row| row.split_once(' ').filter(|row| is_for_target(row.0)));
    let patterns: Vec<_> = rows.flat_map(|row| expand(row.1)).collect();
    let version = if OLD_TARGETS.contains(&target) {
        "8.8"
    } else {
        "9.0"
    };
    let mut ptx = format!(
        ".version {version}\n.target sm_{target}\n.address_size 64\n.extern .shared .b8 tile[];
        .func (.param .b32 out) twice(.param .b32 in) {{
            .reg .b32 w; ld.param.b32 w, [in]; add.u32 w, w, w; st.param.b32 [out], w; ret; }}\n"
    );
    for origins in ["rrr", "rpr", "rir", "rrp", "ppp"] {
        ptx += &format!(
            ".entry {origins}(.param .u64 data, .param .align 8 .b8 given[512]) {{
            .reg .b64 at, x<3>, dx; .reg .b32 w<3>, dw, t, s, e<4>; .reg .b16 h<3>, dh; .reg .pred p, q, dp;
            ld.param.u64 at, [data]; mov.u32 t, %tid.x; mad.wide.u32 at, t, 64, at; mov.u32 s, tile;\n"
        );
        let steps = patterns.iter().enumerate();
        ptx.extend(steps.map(|(index, pattern)| step(index, pattern, origins)));
        ptx += "}\n";
    }
    ptx
}

/// An instruction, and the registers that nvdisasm says it writes and reads.
type Row = [String; 3];

/// Instructions that differ only in their numbers have one form.
fn form(instruction: &str) -> String {
    let start = instruction
        .strip_prefix('@')
        .and_then(|rest| rest.split_once(' '));
    let text = start
        .map_or(instruction, |(_, rest)| rest)
        .replace(".reuse", "");
    let (mnemonic, operands) = text.split_once(' ').unwrap_or((&text, ""));
    let kept = operands
        .chars()
        .filter(|c| !matches!(c, '0'..='9' | 'a'..='f' | '-' | '+'));
    format!("{mnemonic} {}", kept.collect::<String>())
}

/// One instruction of each form. After each come columns such as `|  2 ^x v`, for `R`, `P`, `UR`
/// and `UP`, under a line that marks where their register 0 is.
fn forms(target: &str, nvdisasm: &Path) -> BTreeMap<String, Row> {
    let assembled = tools::assemble(&module(target), &format!("sm_{target}"));
    let flags = ["-c", "-plr", "-lrm", "narrow"];
    let (listing, _) = tools::run(Command::new(nvdisasm).args(flags).arg(assembled.cubin()));
    let (mut forms, mut prefixes, mut starts) = (BTreeMap::new(), Vec::new(), Vec::new());
    let mut is_paired = false;
    for (code, table) in listing.lines().filter_map(|line| line.split_once("// |")) {
        if table.contains("GPR") {
            let prefix = |title: &str| title.trim().replace("GPR", "R").replace("PRED", "P");
            prefixes = table.split('|').map(prefix).collect();
        } else if table.contains('#') {
            starts = table.split('|').filter_map(|cell| cell.find('0')).collect();
        } else if let Some((_, code)) = code.split_once("*/") {
            // It gives a dual-issued pair one set of marks, and has no columns past UR62.
            is_paired |= code.contains('{');
            let is_skipped = is_paired
                || code
                    .split("UR")
                    .skip(1)
                    .any(|rest| rest.get(..2).and_then(|index| index.parse().ok()) >= Some(62_u8));
            is_paired &= !code.contains('}');
            if is_skipped {
                continue;
            }
            let code = code
                .split("(*")
                .next()
                .unwrap()
                .replace(['{', '}', ';'], "");
            let code = code.split_whitespace().collect::<Vec<_>>().join(" ");
            let marked = |marks: &str| {
                let mut names = BTreeSet::new();
                for ((cell, prefix), &start) in table.split('|').zip(&prefixes).zip(&starts) {
                    let places = cell[start..].match_indices(|mark| marks.contains(mark));
                    names.extend(places.map(|(index, _)| format!("{prefix}{index}")));
                }
                Vec::from_iter(names).join(" ")
            };
            let row = || [code.clone(), marked("^x"), marked("vx")];
            forms.entry(form(&code)).or_insert_with(row);
        }
    }
    assert!(forms.len() > 300, "{listing:.3000}");
    forms
}

fn mistake(target: &str, [instruction, writes, reads]: &Row) -> Option<String> {
    let listing = format!(".target sm_{target}\n/*0000*/ {instruction} ;");
    let line = &carry_chain_sass::read(&listing).unwrap()[0].lines[0];
    let names = |list: &str| list.split_whitespace().map(String::from).collect();
    let (writes, mut reads): (BTreeSet<_>, BTreeSet<_>) = (names(writes), names(reads));
    // A guarded write keeps the old value, which nvdisasm may count as a read.
    if instruction.starts_with('@') {
        reads.retain(|name| line.reads.contains(name) || !writes.contains(name));
    }
    // Ampere's accesses read a cache policy that is not printed.
    if instruction.contains(".64") && target.starts_with('8') {
        reads.retain(|name| line.reads.contains(name) || !name.starts_with("UR"));
    }
    // For these it marks all that the other function touches.
    let is_call = ["CAL", "RET"]
        .iter()
        .any(|opcode| instruction.contains(opcode));
    let is_right = is_call || (&writes, &reads) == (&line.writes, &line.reads);
    (!is_right || line.explanation.contains("unknown")).then(|| {
        format!(
            "sm_{target} {instruction} writes {writes:?}, reads {reads:?}: {}",
            line.explanation
        )
    })
}

#[track_caller]
fn assert_none(mistakes: impl Iterator<Item = String>) {
    let mistakes: Vec<_> = mistakes.collect();
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

/// The forms of each target that no earlier one has. From Volta, some mean something else.
fn new_forms(targets: &[&'static str], nvdisasm: &Path) -> Vec<(&'static str, Row)> {
    let (mut seen, mut rows) = (BTreeSet::new(), Vec::new());
    for &target in targets {
        for (form, row) in forms(target, nvdisasm) {
            rows.extend(
                seen.insert((form, number(target) < 70))
                    .then_some((target, row)),
            );
        }
    }
    rows
}

/// `ALL_TARGETS=1` adds the variants.
#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_each_form_is_read_as_nvdisasm_reads_it() {
    let variants = std::env::var_os("ALL_TARGETS").map_or(&[][..], |_| &VARIANTS);
    let rows = new_forms(
        &[&TARGETS, variants].concat(),
        &tools::path("cuda/bin/nvdisasm"),
    );
    assert_none(rows.iter().filter_map(|(target, row)| mistake(target, row)));
}

/// `OLD_NVDISASM=PATH` writes `old.txt` afresh.
#[test]
fn each_form_of_older_targets_is_read_as_nvdisasm_read_it() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/forms/old.txt");
    if let Some(nvdisasm) = std::env::var_os("OLD_NVDISASM") {
        let mut text = "# target; instruction; what it writes; what it reads\n".to_owned();
        for (target, row) in new_forms(&OLD_TARGETS, nvdisasm.as_ref()) {
            writeln!(
                text,
                "{}",
                format!("{target}; {}", row.join("; ")).trim_end()
            )
            .unwrap();
        }
        std::fs::write(path, text).unwrap();
    }
    let text = std::fs::read_to_string(path).unwrap();
    assert!(text.lines().count() > 500);
    assert_none(text.lines().skip(1).filter_map(|line| {
        let mut fields = line.split(';').map(str::trim);
        let target = fields.next().unwrap();
        mistake(target, &[(); 3].map(|()| fields.next().unwrap().to_owned()))
    }));
}
