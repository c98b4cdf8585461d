//! The header, a C program, and the CMake example.
#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use carry_chain_testkit::tools;
use tempfile::TempDir;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

/// A library that cargo built for these tests.
fn built(name: &str) -> PathBuf {
    env::current_exe().unwrap().with_file_name(name)
}

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_root_or_default(CRATE);
    let source = Path::new(CRATE).join("src/lib.rs");
    let mut header = Vec::new();
    let bindings = cbindgen::Builder::new()
        .with_config(config)
        .with_src(source)
        .generate();
    bindings.unwrap().write(&mut header);
    let path = Path::new(CRATE).join("include/carry_chain.h");
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&path, &header).unwrap();
    }
    assert!(
        fs::read(path).unwrap() == header,
        "run UPDATE_HEADER=1 cargo test -p carry-chain-c"
    );
}

/// Builds `source` in `folder`.
fn program(folder: &TempDir, source: &str) -> Command {
    fs::write(folder.path().join("main.c"), source).unwrap();
    let mut compiler = Command::new("cc");
    compiler.args([
        "-std=c99", "-Wall", "-Wextra", "-Werror", "main.c", "-o", "main",
    ]);
    compiler
        .arg(format!("-I{CRATE}/include"))
        .arg(built("libcarry_chain_c.so"))
        .arg("-ldl");
    tools::run(compiler.current_dir(folder));
    Command::new(folder.path().join("main"))
}

fn calls(folder: &TempDir) -> Command {
    program(folder, include_str!("calls.c"))
}

#[test]
fn the_program_of_the_manual_runs() {
    let (_, rest) = include_str!("../../docs/c.md")
        .split_once("```c\n")
        .unwrap();
    let (source, _) = rest.split_once("```").unwrap();
    let folder = TempDir::new().unwrap();
    assert_eq!(tools::run(&mut program(&folder, source)).0, "9 1\n");
}

#[test]
fn a_program_runs_on_the_emulator() {
    let folder = TempDir::new().unwrap();
    assert_eq!(tools::run(&mut calls(&folder)).0, "done on the emulator\n");
}

#[test]
fn a_program_runs_on_the_stand_in_driver() {
    let folder = TempDir::new().unwrap();
    for name in ["libcuda.so", "libcuda.so.1"] {
        std::os::unix::fs::symlink(built("libstand_in.so"), folder.path().join(name)).unwrap();
    }
    let (done, log) = tools::run(
        calls(&folder)
            .arg("gpu")
            .env("LD_LIBRARY_PATH", folder.path()),
    );
    assert!(done.contains("cuda:1 (stand-in)"), "{done}");
    assert!(log.contains("of GPU 1") && !log.contains("RACE"), "{log}");
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_runs_a_program() {
    let folder = TempDir::new().unwrap();
    assert!(
        tools::run(calls(&folder).arg("gpu"))
            .0
            .starts_with("done on cuda:0")
    );
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_build_the_cmake_example() {
    let folder = TempDir::new().unwrap();
    let cmake = || {
        let mut cmake = Command::new(tools::path("bin/cmake"));
        cmake
            .current_dir(&folder)
            .env("CUDACXX", tools::path("cuda/bin/nvcc"));
        // NVIDIA's wheels keep their libraries where nvcc does not look.
        cmake.env("LIBRARY_PATH", tools::path("cuda/lib"));
        cmake
    };
    let library = format!(
        "-DCARRY_CHAIN_LIBRARY={}",
        built("libcarry_chain_c.so").display()
    );
    tools::run(
        cmake()
            .arg(library)
            .arg(Path::new(CRATE).join("../examples/c-library")),
    );
    tools::run(cmake().args(["--build", "."]));
    let (printed, _) = tools::run(&mut Command::new(folder.path().join("fermat")));
    assert!(printed.contains("powers are right"), "{printed}");
}
