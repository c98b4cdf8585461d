//! The command line: arguments, files and terminal output.

mod doctor;
mod emit;
mod expand;
mod failure;
mod input;
mod lint;
mod output;
mod prove;
mod run;
mod sass;
mod spec;
mod toolkit;
mod watchdog;

use std::process::ExitCode;

use clap::Parser;

pub use failure::Failure;

/// Multi-limb integer arithmetic for NVIDIA GPUs: write the formula, get the carry chains.
#[derive(Parser)]
#[command(
    name = "carry-chain",
    version,
    after_help = "Exit status: 0 done, 1 a check found a fault, 2 bad usage or input, 3 `prove` could not decide."
)]
enum Command {
    Run(run::Arguments),
    Emit(emit::Arguments),
    Expand(expand::Arguments),
    Lint(lint::Arguments),
    Sass(sass::Arguments),
    Prove(prove::Arguments),
    Doctor(doctor::Arguments),
}

fn main() -> ExitCode {
    dispatch(Command::parse()).unwrap_or_else(Failure::report)
}

fn dispatch(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Run(arguments) => run::run(arguments),
        Command::Emit(arguments) => emit::run(arguments),
        Command::Expand(arguments) => expand::run(arguments),
        Command::Lint(arguments) => lint::run(arguments),
        Command::Sass(arguments) => sass::run(arguments),
        Command::Prove(arguments) => prove::run(arguments),
        Command::Doctor(arguments) => doctor::run(arguments),
    }
}
