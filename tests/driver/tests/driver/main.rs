//! The runtime's use of the driver: against the stand-in everywhere, and on a GPU where there is one.
#![cfg(target_os = "linux")]

/// Makes two tests of each `fn()`: `NAME::stand_in` and `NAME::gpu_0`.
macro_rules! on_each_driver {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn stand_in() {
                crate::with_stand_in(super::$name, |log| assert!(!log.contains("RACE"), "{log}"));
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn gpu_0() {
                super::$name();
            }
        }
    )*};
}

mod across;
mod contexts;
mod faults;
mod groups;
mod ordering;
mod ranges;
mod sweep;
mod tensor;

use std::env;
use std::process::Command;

const HAS_STAND_IN: &str = "CARRY_CHAIN_HAS_STAND_IN";

fn has_stand_in() -> bool {
    env::var_os(HAS_STAND_IN).is_some()
}

fn with_stand_in(work: impl FnOnce(), check_log: impl FnOnce(&str)) {
    with_settings(&[], work, check_log);
}

/// Does `work`, and marks its part of the log for [`part`].
fn marked<R>(name: &str, work: impl FnOnce() -> R) -> R {
    eprintln!("BEGIN {name}.");
    let result = work();
    eprintln!("END {name}.");
    result
}

fn part<'a>(log: &'a str, name: &str) -> &'a str {
    let (_, rest) = log.split_once(&format!("BEGIN {name}.")).unwrap();
    rest.split_once(&format!("END {name}.")).unwrap().0
}

/// A process has one driver, so the calling test runs again in one of its own, where it does `work`.
fn with_settings(settings: &[(&str, &str)], work: impl FnOnce(), check_log: impl FnOnce(&str)) {
    if has_stand_in() {
        return work();
    }
    let (tests, folder) = (env::current_exe().unwrap(), tempfile::tempdir().unwrap());
    let library = tests.with_file_name("libstand_in.so");
    std::os::unix::fs::symlink(library, folder.path().join("libcuda.so")).unwrap();
    let output = Command::new(tests)
        .args([
            "--exact",
            "--nocapture",
            std::thread::current().name().unwrap(),
        ])
        .env(HAS_STAND_IN, "1")
        .envs(
            settings
                .iter()
                .map(|(name, value)| (format!("STAND_IN_{name}"), value)),
        )
        .env("LD_LIBRARY_PATH", folder.path())
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && log.contains("driver: "), "{log}");
    check_log(&log);
}
