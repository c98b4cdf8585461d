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

mod faults;
mod ordering;

use std::env;
use std::process::Command;

const HAS_STAND_IN: &str = "CARRY_CHAIN_HAS_STAND_IN";

fn has_stand_in() -> bool {
    env::var_os(HAS_STAND_IN).is_some()
}

/// A process has one driver, so the calling test runs again in one of its own, where it does `work`.
fn with_stand_in(work: impl FnOnce(), check_log: impl FnOnce(&str)) {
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
        .env("LD_LIBRARY_PATH", folder.path())
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && log.contains("driver: "), "{log}");
    check_log(&log);
}
