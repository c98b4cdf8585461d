//! `carry_chain!` compiled by rustc for nvptx64, assembled by ptxas, and run on the emulator.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use carry_chain::__private::library::SOURCES;
use carry_chain_compiler::rust;
use carry_chain_testkit::{Random, formula, tools};
use num_bigint::BigUint;

use super::cases::{Case, GENERIC, type_of};
use crate::oracle::{batch, check_rows, declaration, parse, row};

const PRELUDE: &str = "#![no_std]
#![feature(abi_ptx, asm_experimental_arch, stdarch_nvptx)]
#![deny(warnings)]
use core::arch::nvptx::{_block_dim_x, _block_idx_x, _thread_idx_x, trap};
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! { unsafe { trap() } }
";

/// The PTX of a kernel crate with this source. Its folder is kept, so that `core` is built once.
pub fn compile(name: &str, source: &str) -> String {
    compile_for("sm_75", name, source)
}

/// The same for another GPU.
pub fn compile_for(arch: &str, name: &str, source: &str) -> String {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("nvptx64");
    let folder = shared.join(name);
    fs::create_dir_all(&folder).unwrap();
    let manifest = format!(
        "[package]\nname = {name:?}\nedition = \"2024\"\n[workspace]\n[lib]\npath = \"lib.rs\"\n\
         [dependencies]\nchains = {{ package = \"carry-chain\", path = {checkout:?}, default-features = false }}\n\
         [profile.release]\nlto = \"fat\"\npanic = \"abort\"\ncodegen-units = 1\n"
    );
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::copy(checkout.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    fs::write(folder.join("lib.rs"), format!("{PRELUDE}{source}")).unwrap();
    tools::run(
        Command::new(env!("CARGO"))
            .args([
                "rustc",
                "--release",
                "-Zbuild-std=core",
                "--target=nvptx64-nvidia-cuda",
            ])
            .args(["--crate-type=staticlib", "--", "--emit=asm=kernels.ptx"])
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_ENCODED_RUSTFLAGS", format!("-Ctarget-cpu={arch}"))
            .env("CARGO_TARGET_DIR", shared.join(arch))
            .env(
                "__CARGO_TESTS_ONLY_SRC_ROOT",
                tools::path("rust-src/library"),
            )
            .current_dir(&folder),
    );
    fs::read_to_string(folder.join("kernels.ptx")).unwrap()
}

/// A kernel with the parameters of `emit ptx`, whose row is `call` of the operands' names.
fn kernel(index: usize, case: &Case, call: &str) -> String {
    let spec = case.reference();
    let (mut parameters, mut loads, mut stores, mut results) =
        (String::new(), String::new(), String::new(), vec![]);
    for (index, shape) in spec.result_shapes().iter().enumerate() {
        write!(parameters, "out{index}: *mut {}, ", type_of(&spec, shape)).unwrap();
        write!(stores, "*out{index}.add(row) = r{index}; ").unwrap();
        results.push(format!("r{index}"));
    }
    for operand in &spec.operands {
        write!(
            parameters,
            "{}: *const {}, ",
            operand.name,
            type_of(&spec, &operand.shape)
        )
        .unwrap();
        write!(loads, "let {0} = &*{0}.add(row); ", operand.name).unwrap();
    }
    let pattern = if results.len() == 1 {
        results.remove(0)
    } else {
        format!("({})", results.join(", "))
    };
    format!(
        "#[unsafe(no_mangle)]
pub unsafe extern \"ptx-kernel\" fn case{index}({parameters}count: u64) {{ unsafe {{
    let row = (_block_idx_x() * _block_dim_x() + _thread_idx_x()) as usize;
    if row as u64 >= count {{ return; }}
    {loads}let {pattern} = {call};
    {stores}
}} }}\n"
    )
}

/// The macro's call for `case`, with its lengths as constants that the macro cannot see.
fn call(case: &Case) -> String {
    let mut call = String::from("{ ");
    for (symbol, value) in parse(&case.text).symbols.iter().zip(case.lengths()) {
        write!(call, "const {}: usize = {value}; ", symbol.1).unwrap();
    }
    if case.text.contains("prepared") {
        write!(
            call,
            "let p = chains::carry_chain!(prepare p over N u{} limbs); ",
            parse(&case.text).limb_bits
        )
        .unwrap();
    }
    call + &format!("chains::carry_chain!({}) }}", case.text)
}

/// Compiles the cases, checks each on the emulator, and gives the module.
pub fn check(name: &str, cases: &[(Case, String)], items: &str, random: &mut Random) -> String {
    let kernels = cases
        .iter()
        .enumerate()
        .map(|(index, (case, call))| kernel(index, case, call));
    let module = compile(name, &(kernels.collect::<String>() + items));
    for (index, (case, _)) in cases.iter().enumerate() {
        let spec = case.reference();
        let rows: Vec<Vec<BigUint>> = (0..64).map(|_| row(&spec, random)).collect();
        let mut batch = batch(&spec);
        batch.entry = Some(format!("case{index}"));
        check_rows(&spec, &module, &batch, &rows);
    }
    module
}

pub fn with_macro(case: Case) -> (Case, String) {
    let call = call(&case);
    (case, call)
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_literal_lengths_slices_types_and_emitted_code() {
    let mut random = Random::new(30);
    let writers = [formula::chains, formula::products, formula::modular];
    let mut cases: Vec<_> = (0..30)
        .map(|index| with_macro(Case::new(&writers[index % 3](&mut random), 0, 0)))
        .collect();
    let fixed = |text: &str, call: &str| (Case::new(text, 0, 0), call.to_owned());
    cases.push(fixed("a + a + a + a over 4 limbs", "{ let mut x = *a; for _ in 0..2 { x = chains::carry_chain!(x + y over 4 limbs, y = x); } x }"));
    cases.push(fixed(
        "a * b over 3 u64 limbs, carry_out",
        "emitted(*a, *b)",
    ));
    // The length is hidden from the compiler, since it depends on `count`.
    let slices = |verb| {
        format!(
            "{{ let mut x = *a; let carry = chains::slice::{verb}_assign(&mut x, &b[..11 - (count >> 40 & 7) as usize]); (x, carry) }}"
        )
    };
    cases.push(fixed(
        "a + b over 13 limbs, b: 11, carry_out",
        &slices("add"),
    ));
    cases.push(fixed(
        "a - b over 13 limbs, b: 11, carry_out",
        &slices("sub"),
    ));
    cases.push(fixed(
        "if a == b { a } else { (a * b - a * a).pow(5) + a.inv() + 7 } mod goldilocks::Fq over 2 limbs",
        "{ let [a, b] = [*a, *b].map(|x| Gold::from_limbs(x).unwrap()); \
           (if a == b { a } else { Gold::cross(a, b).pow(5) + a.inv() + Gold::from(7) }).to_limbs() }",
    ));
    cases.push(fixed(
        "a.min(b) / (b << 3 >> 3 & 0xffff | 1) over 3 limbs, signed",
        "{ let [a, b] = [*a, *b].map(I96::from_limbs); (a.min(b) / (b << 3 >> 3 & I96::from(0xffff) | I96::ONE)).raw() }",
    ));
    let items = rust::function(&cases[31].0.reference(), "emitted", SOURCES).unwrap()
        + &rust::declaration(&declaration("struct I96 over 3 limbs, signed"), SOURCES).unwrap()
        + "chains::carry_chain! { struct Gold mod goldilocks::Fq over 2 limbs, montgomery { fn cross(a, b) = a * b - a * a; } }";
    tools::assemble(&check("literal", &cases, &items, &mut random), "sm_90");
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_symbolic_lengths_stay_in_registers() {
    let mut cases: Vec<Case> = GENERIC
        .iter()
        // A power keeps a table, which registers cannot be.
        .filter(|text| !text.contains(".pow("))
        .enumerate()
        .map(|(index, text)| Case::new(text, 3 + index % 5, 2 + index % 3 * 3))
        .collect();
    cases.extend([
        Case::new("a - b over N limbs, b: M, carry_out", 64, 63),
        // Two operands of 64 such limbs would need more registers than a thread has.
        Case::new("a + b over N u64 limbs", 60, 0),
        Case::new("a * b over N limbs", 33, 0),
        Case::new("a * b mod m over N limbs, montgomery", 24, 0),
    ]);
    let cases: Vec<_> = cases.into_iter().map(with_macro).collect();
    let module = check("symbolic", &cases, "", &mut Random::new(31));
    assert!(!module.contains(".local"));
    let assembled = tools::assemble(&module, "sm_90");
    assert!(!assembled.uses_local_memory(), "{}", assembled.report);
}
