//! Runs the binary as a user does. Each subcommand has a module.

mod doctor;
mod emit;
mod expand;
mod language;
mod lint;
mod machine;
mod manual;
mod projects;
mod prove;
mod release;
mod run;
mod sass;

use std::process::{Command, Stdio};

/// What a finished command left behind.
#[derive(Debug)]
struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

/// The binary, for a test that sets its environment or its pipes.
fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_carry-chain"));
    command.args(arguments).stdin(Stdio::null());
    command
}

/// Runs a command to its end.
fn finish(command: &mut Command) -> Outcome {
    let output = command.output().expect("the binary starts");
    Outcome {
        status: output.status.code().expect("the binary exits by itself"),
        stdout: String::from_utf8(output.stdout).expect("standard output is UTF-8"),
        stderr: String::from_utf8(output.stderr).expect("standard error is UTF-8"),
    }
}

/// Runs `carry-chain ARGUMENTS`.
fn carry_chain(arguments: &[&str]) -> Outcome {
    finish(&mut command(arguments))
}

#[test]
fn bad_usage_exits_2_with_nothing_on_standard_output() {
    let outcome = carry_chain(&["--no-such-flag"]);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (2, ""));
    assert!(outcome.stderr.contains("--no-such-flag"), "{outcome:?}");
}
