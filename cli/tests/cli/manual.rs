//! Runs the shell sessions and the CUDA C++ of the README and the manual. `tests/manual` runs their Rust.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, iter};

use carry_chain_testkit::tools;

use crate::{command, finish};

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The text of every block of that language, on any page.
fn blocks(language: &str) -> Vec<String> {
    let docs = fs::read_dir(checkout().join("docs")).unwrap();
    let pages = docs
        .map(|entry| entry.unwrap().path())
        .filter(|page| page.extension().is_some_and(|ending| ending == "md"))
        .chain([checkout().join("README.md")]);
    let mut blocks = vec![];
    for page in pages {
        let text = fs::read_to_string(page).unwrap();
        for rest in text.split(&format!("```{language}\n")).skip(1) {
            blocks.push(rest.split_once("```").unwrap().0.to_owned());
        }
    }
    assert!(!blocks.is_empty(), "no page has a block of {language}");
    blocks
}

/// Whether `output` is what a page shows, where `...` stands for any text.
fn is_shown_as(output: &str, shown: &str) -> bool {
    let mut pieces = Vec::from_iter(shown.split("...").map(str::trim)).into_iter();
    let Some(mut rest) = output.trim().strip_prefix(pieces.next().unwrap()) else {
        return false;
    };
    let Some(last) = pieces.next_back() else {
        return rest.is_empty();
    };
    for piece in pieces {
        match rest.split_once(piece) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_each_session_prints_what_its_page_shows() {
    let binary = Path::new(env!("CARGO_BIN_EXE_carry-chain"));
    let path = env::var_os("PATH").unwrap();
    let ours = iter::once(binary.parent().unwrap().to_owned());
    let folders = ours
        .chain([tools::path("cuda/bin")])
        .chain(env::split_paths(&path));
    let path = env::join_paths(folders).unwrap();
    for session in blocks("console") {
        let (typed, shown): (Vec<_>, Vec<_>) =
            session.lines().partition(|line| line.starts_with("$ "));
        let script = Vec::from_iter(typed.iter().map(|line| &line[2..])).join("\n");
        let mut shell = Command::new("bash");
        shell.args(["-c", &script]).env("PATH", &path);
        let outcome = finish(shell.current_dir(checkout()));
        assert!(
            is_shown_as(&outcome.stdout, &shown.join("\n")),
            "{session}\n{}{}",
            outcome.stdout,
            outcome.stderr
        );
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_each_cuda_program_compiles_and_runs() {
    for source in blocks("cpp") {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("page.cu"), &source).unwrap();
        let expanded = finish(command(&["expand", "page.cu"]).current_dir(&folder));
        assert_eq!(expanded.status, 0, "{}", expanded.stderr);
        fs::write(folder.path().join("expanded.cu"), expanded.stdout).unwrap();

        let mut nvcc = Command::new(tools::path("cuda/bin/nvcc"));
        nvcc.env("LIBRARY_PATH", tools::path("cuda/lib"));
        nvcc.args(["-arch=sm_75", "expanded.cu", "-o", "built"]);
        nvcc.current_dir(&folder);
        if source.contains("int main(") {
            tools::run(&mut nvcc);
            tools::run(&mut Command::new(folder.path().join("built")));
        } else {
            tools::run(nvcc.arg("-ptx"));
        }
    }
}
