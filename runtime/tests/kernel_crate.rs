//! `KernelCrate`, as a build script runs it.
#![cfg(feature = "build")]

use std::process::Command;
use std::{env, fs};

use carry_chain_runtime::build::KernelCrate;
use carry_chain_testkit::tools;

const FILES: [(&str, &str); 5] = [
    (
        "Cargo.toml",
        r#"workspace.members = ["kernel", "helper"]
        workspace.resolver = "3"
        profile.release = { strip = true, debug = true, package.helper.debug = true }"#,
    ),
    (
        "helper/Cargo.toml",
        r#"package = { name = "helper", edition = "2024" }"#,
    ),
    (
        "helper/src/lib.rs",
        "#![no_std] pub fn twice(x: u32) -> u32 { x.rotate_left(1) }",
    ),
    (
        "kernel/Cargo.toml",
        r#"package = { name = "kernel", edition = "2024" }
        dependencies.helper.path = "../helper""#,
    ),
    (
        "kernel/src/lib.rs",
        r#"#![no_std] #![feature(abi_ptx)]
        unsafe extern "C" { safe fn elsewhere(x: u32) -> u32; }
        #[unsafe(no_mangle)] extern "ptx-kernel" fn k(x: &mut u32) { *x = elsewhere(helper::twice(*x)) }
        #[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }"#,
    ),
];

#[test]
#[ignore = "needs rust-src"]
fn tools_a_build_script_watches_every_input_and_drops_debug_information() {
    // It reads its environment and prints to cargo, so it runs again in a process of its own.
    if env::var_os("IS_BUILD_SCRIPT").is_some() {
        KernelCrate::new("kernel")
            .allow_stable()
            .compile("kernel.ptx")
            .unwrap();
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    for (name, text) in FILES {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), text).unwrap();
    }
    let (said, _) = tools::run(
        Command::new(env::current_exe().unwrap())
            .args(["--ignored", "--nocapture", "tools_a_build_script"])
            .envs([("IS_BUILD_SCRIPT", &root), ("OUT_DIR", &root)])
            .current_dir(&root),
    );
    let lines = said
        .lines()
        .filter_map(|line| line.split_once("cargo::rerun-if-changed="));
    let watched = Vec::from_iter(
        lines.map(|(_, path)| fs::canonicalize(path).expect("a missing file reruns every time")),
    );
    for name in FILES.map(|file| file.0).into_iter().chain(["Cargo.lock"]) {
        assert!(watched.contains(&root.join(name)), "{name}: {said}");
    }
    assert!(
        said.contains("cargo::warning=kernel.ptx calls `elsewhere`"),
        "{said}"
    );
    let ptx = fs::read_to_string(root.join("kernel.ptx")).unwrap();
    assert!(
        ptx.contains(".entry k(") && !ptx.contains(".debug"),
        "{ptx}"
    );
}
