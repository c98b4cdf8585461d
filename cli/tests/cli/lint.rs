//! `lint`: its formats and exit statuses.

use crate::{Outcome, command, finish};

const ERROR: &str =
    "__global__ void k(unsigned* x) {\n    asm(\"addc.u32 %0, %0, 0;\" : \"+r\"(x[0]));\n}\n";
const WARNING: &str =
    "void f() { asm(\"neg.s32 %0, %1; add.u32 %0, %0, %1;\" : \"=r\"(x) : \"r\"(y)); }";

fn lint(source: &str, arguments: &[&str]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("x.cu"), source).unwrap();
    finish(command(&["lint"]).args(arguments).current_dir(&folder))
}

#[test]
fn a_finding_shows_the_code_the_danger_and_the_fix() {
    let outcome = lint(ERROR, &["x.cu"]);
    assert_eq!(outcome.status, 1);
    for part in [
        "error[no-producer]",
        "x.cu:2",
        "addc.u32 %0, %0, 0;",
        "is undefined",
        "start the chain with",
    ] {
        assert!(outcome.stdout.contains(part), "{part}: {outcome:?}");
    }
}

#[test]
fn json_is_one_object_a_line() {
    let outcome = lint(ERROR, &["x.cu", "--format", "json"]);
    let mut found: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert!(found["message"].take().is_string());
    let wanted = serde_json::json!({"file": "x.cu", "line": 2, "level": "error", "rule": "no-producer", "message": null});
    assert_eq!(found, wanted);
}

#[test]
fn the_status_follows_the_worst_finding() {
    assert_eq!(lint("int x;", &["x.cu", "--deny", "warnings"]).status, 0);
    assert_eq!(lint(WARNING, &["x.cu"]).status, 0);
    assert_eq!(lint(WARNING, &[".", "--deny", "warnings"]).status, 1);
    assert_eq!(lint(ERROR, &["x.cu", "missing.cu"]).status, 2);
    assert_eq!(lint("a\0b", &["x.cu"]).status, 2);
}
