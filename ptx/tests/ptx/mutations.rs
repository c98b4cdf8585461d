//! The reader against ptxas, on seeded variations of PTX's lexical and scoping forms.
//!
//! Each kernel here stores a hash of constants, which ptxas works out and puts in the cubin. So
//! whatever the reader and the emulator accept, ptxas must accept, and its cubin must hold the
//! emulator's answer.

use carry_chain_ptx::ast::Operand;
use carry_chain_ptx::emulator::{Launch, Options};
use carry_chain_ptx::parse;
use carry_chain_testkit::{Random, tools};

use crate::{run_with, subset};

const HEADER: &str = ".version 7.0\n.target sm_75\n.address_size 64\n";

/// `salt` keeps the answers of different kernels apart.
fn kernel(name: &str, salt: usize, body: &str) -> String {
    format!(
        ".entry {name}(.param .u64 output) {{ .reg .u32 d; .reg .u64 out; mov.u32 d, 1;\n{body}\n\
         mad.lo.u32 d, d, 0x9e3779b1, {salt}; ld.param.u64 out, [output]; st.global.u32 [out], d; }}\n"
    )
}

fn answer(ptx: &str) -> Option<u32> {
    let options = Options {
        step_limit: Some(1000),
        ..Options::default()
    };
    Some(run_with(ptx, Launch::linear(1, 1), options).ok()?[0])
}

fn cubin(ptx: &str) -> Vec<u8> {
    std::fs::read(tools::assemble(ptx, "sm_75").cubin()).unwrap()
}

fn holds(cubin: &[u8], bytes: &[u8]) -> bool {
    cubin.windows(bytes.len()).any(|window| window == bytes)
}

/// Assembles the bodies that are accepted, all in one module. Returns how many those are.
fn compare(bodies: impl Iterator<Item = String>) -> usize {
    let (mut ptx, mut accepted) = (HEADER.to_owned(), Vec::new());
    for (salt, body) in (0x1234_5678..).zip(bodies) {
        if let Some(answer) = answer(&(HEADER.to_owned() + &kernel("k", salt, &body))) {
            ptx += &kernel(&format!("k{salt}"), salt, &body);
            accepted.push((body, answer));
        }
    }
    let cubin = cubin(&ptx);
    for (body, answer) in &accepted {
        assert!(holds(&cubin, &answer.to_le_bytes()), "{body:?}");
    }
    accepted.len()
}

/// Statements that draw on so few names that they often clash.
fn block(random: &mut Random, depth: usize) -> String {
    const REGISTERS: [&str; 8] = ["r1", "r1", "r1", "r11", "r11", "r", "r01", "L"];
    const LABELS: [&str; 6] = ["L", "L", "L", "M", "M", "r1"];
    let statement = |_| {
        let (register, label) = (random.pick(&REGISTERS), random.pick(&LABELS));
        let (value, range) = (random.uniform(), random.pick(&["r<2>", "r<12>", "r1<2>"]));
        match random.below(12) {
            0 => format!(".reg .u32 {register}; mov.u32 {register}, {value};"),
            1 => format!(".reg .u32 {range}; mov.u32 r1, {value};"),
            2 => format!("mov.u32 {register}, {value};"),
            3 | 4 => format!("mad.lo.u32 d, d, 33, {register};"),
            5 | 6 => format!("{label}: mad.lo.u32 d, d, 33, {value};"),
            7 => format!("bra {label};"),
            _ if depth > 0 => format!("{{ {} }}", block(random, depth - 1)),
            _ => format!("xor.b32 d, d, {value};"),
        }
    };
    (0..3).map(statement).collect::<Vec<_>>().join(" ")
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_scopes_are_those_of_ptxas() {
    let mut random = Random::new(9);
    let bodies = std::iter::repeat_with(|| {
        format!(
            ".reg .u32 r, r<12>; mov.u32 r, 2; mov.u32 r1, 3; mov.u32 r11, 4; \
             bra start; M: xor.b32 d, d, 5; bra end; start: {{ {} }} xor.b32 d, d, 6; L: \
             mad.lo.u32 d, d, 33, r1; mad.lo.u32 d, d, 33, r11; end:",
            block(&mut random, 3)
        )
    });
    let accepted = compare(bodies.take(600));
    assert!((100..600).contains(&accepted), "{accepted}");
}

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "//", "/*", "*/", "/**/", "\"", "\\", "\\\"", "\\\n", "\n", "\r", "\r\n", "\x0c", "\x0b", "\0", " ", "\t",
    ";", ",", ":", "{", "}", "(", ")", "%", "%%", "$", "_", "#", "@", "!", "-", "+", "0", "U", ".", "L:", "<2>",
    "[2]", "=1", ".target sm_75 ", ".version 7.0 ", ".address_size 64 ", ".loc 1 2 3 ", ".file 2 \"b\" ",
    ".pragma \"nounroll\"", ".pragma \"nounroll\";", ".align 4 ", ".visible ", ".maxntid 1 ", ".section .debug_str {}",
];

/// Inserts a fragment or drops a character, once or twice.
fn mutate(random: &mut Random, text: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..=random.below(2) {
        let is_in_word = |at: usize| text.as_bytes()[at].is_ascii_alphanumeric();
        let gaps: Vec<_> = (0..text.len()).filter(|&at| !is_in_word(at)).collect();
        let at = random.pick(&gaps);
        match random.below(8) {
            0 => drop(text.remove(at)),
            side => text.insert_str(at + side % 2, random.pick(FRAGMENTS)),
        }
    }
    text
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_tokens_are_those_of_ptxas() {
    const BODY: &str = ".reg .u32 %r<2>; mov.u32 %r1, 7 % 4; // xor.b32 d, d, 2;\n\
        .pragma \"a\"; mad.lo.u32 d, d, 33, %r1; /* \" */ xor.b32 d, d, 010; .pragma \"/*\";\n\
        .loc 1 2 3\n{ mad.lo.u32 d, d, 33, -(1 << 4); } /* xor.b32 d, d, 64; */ // \"*/\n";
    let mut random = Random::new(10);
    let mutants = std::iter::repeat_with(|| mutate(&mut random, BODY));
    let accepted = compare(mutants.take(600));
    assert!((100..600).contains(&accepted), "{accepted}");
    let known = subset::READ.iter().map(|row| row.0.to_owned());
    assert_eq!(compare(known), subset::READ.len());
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_modules_are_those_of_ptxas() {
    const OUTSIDE: &str = ".file 1 \"a\", 1, 2\n\
        .const .align 4 .u32 table[2][2] = {{1, 2}, {3}}; // .const .u32 table;\n\
        .entry e(.param .u32 a) .maxntid 32, 1 { ret; }\n";
    let (mut random, mut accepted) = (Random::new(11), 0);
    while accepted < 15 {
        let outside = mutate(&mut random, OUTSIDE);
        let ptx = format!("{HEADER}{outside}\n{}", kernel("k", 0, ""));
        if let Some(answer) = answer(&ptx) {
            println!("{outside:?}");
            assert!(holds(&cubin(&ptx), &answer.to_le_bytes()));
            accepted += 1;
        }
    }
}

fn expression(random: &mut Random, depth: usize) -> String {
    const LEAVES: &str = "0 1 2 5 63 1U 017 0b101 0x80000000 0x7fffffffffffffff 0x8000000000000000 \
        18446744073709551615 WARP_SZ";
    let mut word = |list: &str| random.pick(&list.split(' ').collect::<Vec<_>>()).to_owned();
    let (leaf, prefix) = (word(LEAVES), word("- - - ~ ! + (.s64) (.u64)"));
    let operator = word("+ - - * / / % << >> >> & | ^ < <= > >= == != && ||");
    match if depth == 0 { 0 } else { random.below(6) } {
        0 => leaf,
        1 => format!("{prefix}{}", expression(random, depth - 1)),
        kind => {
            let [left, right] = [(); 2].map(|()| expression(random, depth - 1));
            let [open, close] = if kind < 4 { ["(", ")"] } else { ["", ""] };
            format!("{open}{left} {operator} {right}{close}")
        }
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_constant_expressions_are_those_of_ptxas() {
    let (mut random, mut ptx, mut accepted) = (Random::new(12), HEADER.to_owned(), Vec::new());
    for index in 0..1000_u64 {
        // The first item marks the place, and the last shows the sign of the type.
        let (mark, text) = (0xabcd_ef01 << 32 | index, expression(&mut random, 4));
        let items = format!("{mark}, {text}, (({text}) * 0 - 1) >> 1");
        let declaration = format!(".visible .global .u64 g{index}[] = {{{items}}};\n");
        if let Ok(module) = parse(&declaration) {
            let Some(Operand::Vector(items)) = &module.variables[0].initializer else {
                panic!("{declaration}");
            };
            let bytes = items.iter().flat_map(|item| match item {
                Operand::Integer(value) => value.to_le_bytes(),
                _ => panic!("{declaration}"),
            });
            accepted.push((text, bytes.collect::<Vec<_>>()));
            ptx += &declaration;
        }
    }
    assert!(accepted.len() > 500);
    let cubin = cubin(&ptx);
    let triples: std::collections::HashSet<_> = cubin.windows(24).step_by(8).collect();
    for (text, bytes) in accepted {
        assert!(triples.contains(&bytes[..]), "{text}");
    }
}
