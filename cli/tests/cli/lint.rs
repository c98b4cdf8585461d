//! `lint`: its formats and exit statuses.

use crate::{Outcome, command, finish};

const ERROR: &str =
    "__global__ void k(unsigned* x) {\n    asm(\"addc.u32 %0, %0, 0;\" : \"+r\"(x[0]));\n}\n";
const WARNING: &str =
    "void f() { asm(\"neg.s32 %0, %1; add.u32 %0, %0, %1;\" : \"=r\"(x) : \"r\"(y)); }";

fn lint(source: impl AsRef<[u8]>, arguments: &[&str]) -> Outcome {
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

#[test]
fn sarif_is_one_log_with_relative_paths_and_columns_in_characters() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my sum.cu");
    std::fs::write(&path, ERROR.replace("    asm", "/*é*/asm")).unwrap();
    let mut lint = command(&["lint", "--format", "sarif", "missing.cu"]);
    let outcome = finish(lint.arg(&path).current_dir(&folder));
    let log: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(
        (outcome.status, log["version"].as_str()),
        (2, Some("2.1.0"))
    );
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!([&rule["id"], &result["ruleId"]], ["no-producer"; 2]);
    let wanted = serde_json::json!({
        "artifactLocation": {"uri": "my%20sum.cu"},
        "region": {"startLine": 2, "startColumn": 11, "endLine": 2, "endColumn": 30},
    });
    assert_eq!(result["locations"][0]["physicalLocation"], wanted);
}

#[test]
fn every_way_to_save_a_file_gives_the_same_findings() {
    let source = format!("// é\n#define ONE \\\n 1\n{ERROR}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        Vec::from_iter(format!("\u{feff}{source}").encode_utf16().flat_map(bytes))
    };
    let wanted = lint(&source, &["x.cu"]).stdout;
    assert!(wanted.contains("x.cu:5:10"), "{wanted}");
    for bytes in [
        source.replace('\n', "\r").into_bytes(),
        source.replace('\n', "\r\r\n").into_bytes(),
        format!("\u{feff}{source}\u{1a}").into_bytes(),
        source.chars().map(|latin1| latin1 as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(lint(&bytes, &["x.cu"]).stdout, wanted, "{bytes:?}");
    }
}

#[test]
fn a_long_line_is_shown_only_around_each_finding() {
    let statement = r#"asm("add.u32 %0, %0, 1;" : "=r"(é)); "#;
    let outcome = lint(
        format!("void f() {{ {} }}", statement.repeat(200)),
        &["x.cu"],
    );
    assert_eq!(outcome.stdout.matches("error[output-read]").count(), 200);
    let column = 17 + 199 * statement.chars().count();
    assert!(outcome.stdout.contains(&format!("x.cu:1:{column}\n")));
}

#[test]
fn sarif_doubles_braces() {
    let source = "void f() { asm(\".reg .u32 t;\"); }";
    let plain = lint(source, &["x.cu", "--format", "json"]).stdout;
    let plain: serde_json::Value = serde_json::from_str(&plain).unwrap();
    let log = lint(source, &["x.cu", "--format", "sarif"]).stdout;
    let log: serde_json::Value = serde_json::from_str(&log).unwrap();
    let message = plain["message"].as_str().unwrap();
    assert!(message.contains('{'), "{message}");
    assert_eq!(
        log["runs"][0]["results"][0]["message"]["text"],
        message.replace('{', "{{").replace('}', "}}")
    );
}

#[test]
fn a_definition_settles_a_choice_as_for_a_compiler() {
    let source = format!("#if BITS == 64\n{ERROR}#endif\n");
    assert_eq!(lint(&source, &["x.cu"]).status, 1);
    assert_eq!(lint(&source, &["x.cu", "-DBITS=64"]).status, 1);
    assert_eq!(lint(&source, &["x.cu", "-D", "BITS=32"]).status, 0);
    assert_eq!(lint(&source, &["x.cu", "-DBITS"]).status, 0);
    let step = r#"STEP(x)=asm("addc.u32 %0, %0, 0;" : "+r"(x))"#;
    let user = "__global__ void k(unsigned* x) { STEP(x[0]); }";
    assert_eq!(lint(user, &[".", "-D", step]).status, 1);
    let refused = lint(user, &["x.cu", "-D", "1=2"]);
    assert!(refused.status == 2 && refused.stderr.contains("NAME=VALUE"));
}
