//! `carry-chain run`

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::{Outcome, carry_chain, command, finish};

const SUBTRACT: &str = "a - b over 2 limbs, carry_out";
const ANSWERS: &str = "0xffffffff,false\n0xfffffffffffffffe,true\n0x0,false\n";

fn run_table(spec: &str, table: impl AsRef<[u8]>, more: &[&str]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("rows.csv"), table).unwrap();
    finish(
        command(&["run", spec, "--input", "rows.csv", "--device", "emulator"])
            .args(more)
            .current_dir(folder.path()),
    )
}

#[track_caller]
fn assert_stops(outcome: Outcome, printed: &str, words: &str) {
    assert_eq!(
        (outcome.status, outcome.stdout.as_str()),
        (2, printed),
        "{outcome:?}"
    );
    assert!(outcome.stderr.contains(words), "{outcome:?}");
}

#[test]
fn arguments_alone_give_one_row_and_the_device_is_named() {
    let outcome = carry_chain(&["run", "-a + c over 2 limbs, c: bool", "a=0x1_0", "c=true"]);
    assert_eq!(
        (outcome.status, outcome.stdout.as_str()),
        (0, "0xfffffffffffffff1\n")
    );
    assert!(
        outcome.stderr.starts_with("carry-chain: running on "),
        "{outcome:?}"
    );
}

#[test]
fn a_table_gives_the_same_results_however_it_was_saved() {
    let clean = "a,b\n0x100000000,1\n3,5\n1000,1000\n";
    let utf16: Vec<u8> = format!("\u{feff}{}", clean.replace(',', "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let tables: [&[u8]; 9] = [
        clean.as_bytes(),
        b"\xef\xbb\xbfa;b\r\n0x100000000;1\r\n3;5\r\n1000;1000",
        b"b\ta\r1\t0X1_0000_0000\r5\t3\r1_000\t1000\r",
        b"Differences, by a \"script\"\n,,\n\n A , \"B\" \n\"4294967296\", 1\n\n \n3 ,'5'\n1000,1000,,\n\n,\n , ,\n",
        b"sep=;\nnote;a;why, though;b\n\"x;\ny\";4294967296;1,5;1\n;3;;5\ncaf\xe9;1000;;1000\n",
        b",a,b\n0,4294967296,1\n1,3,5\n2,1000,1000\n",
        b"a\nA,a,b\n9,4294967296,1\n9,3,5\n9,1000,1000\n",
        b"a,b\n\"4,294,967,296\",1.0\n3,5\n1 000,1000\n",
        &utf16,
    ];
    for table in tables {
        let outcome = run_table(SUBTRACT, table, &[]);
        assert_eq!(
            (outcome.status, outcome.stdout.as_str()),
            (0, ANSWERS),
            "{} {outcome:?}",
            table.escape_ascii()
        );
    }
    assert_eq!(run_table(SUBTRACT, "a,b\n", &[]).stdout, "");
    assert_eq!(
        run_table(SUBTRACT, "a\n7\n9\n", &["b=2"]).stdout,
        "0x5,false\n0x7,false\n"
    );
    assert_eq!(
        run_table("a - A over 1 limb", "A,a\n1,3\n", &[]).stdout,
        "0x2\n"
    );
}

#[test]
fn a_bad_row_is_named_and_ends_the_results() {
    for (row, words) in [
        ("1,", "row 5, column `b`: the value is missing"),
        (",", "row 5: the value is missing"),
        ("\"\", \r\n\r\n,", "row 5: the value is missing"),
        ("1", "row 5, column `b`: the value is missing"),
        ("-1,1", "row 5, column `a`: `-1` is negative"),
        (
            "1,0x10000000000000000",
            "row 5, column `b`: `0x10000000000000000` is too wide",
        ),
        (
            "1.8E+19,1",
            "row 5, column `a`: `1.8E+19` has been rounded by a spreadsheet",
        ),
        ("1,000,5", "row 5 has more cells than the header"),
        ("1,\"2", "row 5 opens a quote that is never closed"),
        (&"1".repeat(5 << 20), "row 5 is longer than 4 MiB"),
    ] {
        let table = format!("title\r\na,b\r\n3,1\r\n\r\n{row}\r\n4,1\r\n");
        assert_stops(
            run_table(SUBTRACT, table, &[]),
            "0x2,false\n",
            &format!("rows.csv: {words}"),
        );
    }
}

#[test]
fn an_empty_cell_of_the_only_column_is_not_skipped() {
    let run = |table: &str| run_table("a + 1 over 1 limb", table, &[]);
    // The longest gap spans several blocks.
    for gap in ["\"\"\n", "\n", " \n", &"\n".repeat(50_000)] {
        let words = "row 3: the value is missing";
        assert_stops(run(&format!("a\n1\n{gap}3\n")), "0x2\n", words);
        let at_the_end = run(&format!("a\n1\n{gap}"));
        assert_eq!((at_the_end.status, &*at_the_end.stdout), (0, "0x2\n"));
    }
    assert_stops(run("a\n\n1\n"), "", "row 2: the value is missing");
    assert_eq!(run("a\r\r\n1\r\r\n2\r\r\n").stdout, "0x2\n0x3\n");
}

#[test]
fn a_long_table_keeps_its_order_and_its_row_numbers() {
    let rows = 30_000;
    let answers = String::from_iter((0..rows).map(|row| format!("{}\n", row + 1)));
    for (note, end) in [
        ("x", "\n"),
        ("5\" disk", "\r"),
        ("\"one,\r\n\"\"two\"\"\"", "\r\n"),
    ] {
        let line = |row| format!("{row},{note}{}{end}", " ".repeat(row % 7));
        let table = format!("a,note{end}{}bad,", String::from_iter((0..rows).map(line)));
        let last = 2 + rows * note.lines().count();
        assert_stops(
            run_table("a + 1 over 1 limb", table, &["--format", "decimal"]),
            &answers,
            &format!("row {last}, column `a`"),
        );
    }
}

#[test]
fn results_can_be_decimal() {
    let spec = "[a - b, a * b] over 4 limbs, signed";
    let outcome = carry_chain(&[
        "run",
        spec,
        "a=0",
        "b=0x1_0000_0000_0000_0000",
        "--format",
        "decimal",
    ]);
    assert_eq!(outcome.stdout, "-18446744073709551616,0\n");
}

#[test]
fn a_row_out_of_range_is_named_past_the_first_batch() {
    let table = format!("a,b\n{}1,97\n98,1\n-1,1\n", "96,2\n".repeat(3000));
    let words = "row 3002, column `b`: the value is not below the modulus";
    assert_stops(
        run_table("a + b mod 97 over 1 limb", table, &[]),
        &"0x1\n".repeat(3000),
        words,
    );
    assert_stops(
        carry_chain(&["run", "-a mod 97 over 1 limb", "a=97"]),
        "",
        "argument `a`: the value is not below",
    );
}

#[test]
fn bad_usage_says_what_to_do() {
    assert_stops(
        run_table(SUBTRACT, "", &[]),
        "",
        "start with a row such as `a,b`",
    );
    assert_stops(
        run_table(SUBTRACT, "a,c\n1,2\n", &[]),
        "",
        "has no column `b`",
    );
    assert_stops(
        run_table(SUBTRACT, "a,b,a\n1,2,3\n", &[]),
        "",
        "more than one column `a`",
    );
    assert_stops(
        run_table(SUBTRACT, "a,b\n1,2\n", &["b=1"]),
        "",
        "both a column in row 1 and an argument",
    );
    for (arguments, words) in [
        (&["a=1"][..], "operand `b` has no value"),
        (&["a=1", "b=1", "c=1"], "`c` is not an operand"),
        (&["a=1", "a=2"], "given twice"),
        (&["rows.csv"], "is not NAME=VALUE"),
        (&["--input", "absent.csv"], "absent.csv: "),
        (&["a=1", "b=1", "--device", "tpu"], "is not a device"),
    ] {
        assert_stops(
            finish(command(&["run", SUBTRACT]).args(arguments)),
            "",
            words,
        );
    }
    assert_stops(
        carry_chain(&["run", "a - b over 0 limbs"]),
        "",
        "| a - b over 0 limbs",
    );
}

#[test]
fn other_ptx_runs_in_place_of_the_generated_kernel() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let with = |ptx: &str| {
        std::fs::write(file.path(), ptx).unwrap();
        run_table(
            "a - b over 2 limbs",
            "a\n7\n9\n",
            &["b=2", "--ptx", file.path().to_str().unwrap()],
        )
    };
    let emit = |spec| carry_chain(&["emit", "ptx", spec, "--name", "other"]).stdout;
    assert_eq!(
        with(&format!("\u{feff}{}", emit("a + b over 2 limbs"))).stdout,
        "0x9\n0xb\n"
    );
    assert_stops(
        with(&emit("-a over 2 limbs")),
        "",
        "no kernel has this spec's parameters",
    );
    assert_stops(with(&emit("a + b over 4 limbs")), "", "PTX line");
    assert_stops(with("not PTX"), "", "PTX line 1");
}

#[test]
fn rows_are_streamed_and_a_closed_pipe_is_quiet() {
    let mut run = command(&["run", SUBTRACT, "--input", "-", "--device", "emulator"]);
    let mut child = run
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    // This table never ends, so only a reader that streams can answer.
    let writer = std::thread::spawn(move || {
        input.write_all(b"a,b\n").unwrap();
        while input.write_all("3,1\n".repeat(1000).as_bytes()).is_ok() {}
    });
    assert_eq!(
        BufReader::new(child.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap(),
        "0x2,false"
    );
    let output = child.wait_with_output().unwrap();
    writer.join().unwrap();
    assert!(
        output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("error"),
        "{output:?}"
    );
}

/// Builds a library with these C functions as the `libcuda.so` in `folder`.
#[cfg(target_os = "linux")]
fn mock_driver(folder: &std::path::Path, functions: &[&str]) {
    let source: String = functions
        .iter()
        .map(|function| format!("#[no_mangle] pub unsafe extern \"C\" fn {function}\n"))
        .collect();
    std::fs::write(folder.join("cuda.rs"), source).unwrap();
    carry_chain_testkit::tools::run(
        std::process::Command::new("rustc")
            .args(["--crate-type=cdylib", "cuda.rs"])
            .current_dir(folder),
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_driver_that_cannot_be_used_says_what_to_do() {
    let old = [
        "cuInit(_: u32) -> u32 { 0 }",
        "cuDriverGetVersion(v: *mut i32) -> u32 { *v = 10020; 0 }",
        "cuDeviceGetCount() {}",
    ];
    for (functions, words) in [
        (&["cuInit(_: u32) -> u32 { 34 }"][..], "is a stub"),
        (&["unrelated() {}"], "is a stub"),
        (&["cuInit(_: u32) -> u32 { 100 }"], "sees no GPU"),
        (&old, "older than CUDA 11.2"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        mock_driver(folder.path(), functions);
        let on = |device| {
            finish(
                command(&["run", SUBTRACT, "a=3", "b=1", "--device", device])
                    .env("LD_LIBRARY_PATH", folder.path()),
            )
        };
        assert_stops(on("cuda"), "", words);
        let fallen_back = on("auto");
        assert_eq!(fallen_back.stdout, "0x2,false\n");
        assert!(
            fallen_back.stderr.contains("running on the emulator")
                && fallen_back.stderr.contains(words),
            "{fallen_back:?}"
        );
    }
}

#[test]
fn a_zero_or_wrongly_even_modulus_is_refused() {
    assert_stops(
        run_table("-a mod m over 1 limb", "a,m\n1,4\n0,0\n", &[]),
        "0x3\n",
        "row 3, column `m`: the modulus is zero",
    );
    assert_stops(
        run_table("-a mod m over 1 limb, montgomery", "a\n1\n", &["m=4"]),
        "",
        "argument `m`: the modulus is even",
    );
}

#[test]
fn work_across_rows_takes_the_whole_table() {
    let printed = |spec, table, more: &[&str]| {
        let outcome = run_table(spec, table, &[more, &["--format", "decimal"]].concat());
        assert_eq!(outcome.status, 0, "{outcome:?}");
        outcome.stdout
    };
    let rows = "a,k\n5,2\n6,0\n7,2\n";
    assert_eq!(printed("sum(a * k) over 1 limb", rows, &[]), "24\n");
    assert_eq!(printed("product(a) over 1 limb", "a\n", &[]), "1\n");
    assert_eq!(
        printed("running_sum(a) over 1 limb", rows, &[]),
        "5\n11\n18\n"
    );
    let tally = "sum(a) over 1 limb, by k";
    assert_eq!(printed(tally, rows, &["--groups", "3"]), "6\n0\n12\n");
    assert_stops(run_table(tally, rows, &[]), "", "pass --groups N");
    assert_stops(
        run_table(tally, rows, &["--groups", "2"]),
        "",
        "row 2, column `k`: the key",
    );
    assert_stops(
        run_table("sum(a) over 1 limb", "a\n1\nx\n", &[]),
        "",
        "row 3",
    );

    let look_up = "t[k][1] mod 50 over 1 limb, t: [[_; 2]], k: u32";
    assert_eq!(
        printed(look_up, rows, &["t=[[1,2],[3,4],[5,6]]"]),
        "6\n2\n6\n"
    );
    assert_stops(
        run_table(look_up, "k\n0\n1\n", &["t=[1,2]"]),
        "0x2\n",
        "row 3, an index is outside",
    );
    assert_stops(
        run_table(look_up, rows, &["t=[1,2,3,50]"]),
        "",
        "entry 1: the value is not below",
    );
    assert_stops(
        run_table(look_up, rows, &["t=[1,2,3]"]),
        "",
        "2 value(s) for each entry",
    );
    assert_stops(run_table(look_up, rows, &[]), "", "pass t=[1,2,..]");
}
