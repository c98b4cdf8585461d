//! Specs in files, and arrays, signs and lazy residues on the command line.

use crate::{Outcome, command, finish};

/// Runs `carry-chain ARGUMENTS` in a folder that has these files.
fn with_files(files: &[(&str, &str)], arguments: &[&str]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    finish(command(arguments).current_dir(folder.path()))
}

/// What `run` prints, or else its message.
fn run(spec: &str, values: &[&str], table: &str) -> Result<String, String> {
    let input = if table.is_empty() {
        &[][..]
    } else {
        &["--input", "rows.csv"]
    };
    let arguments = [&["run", spec, "--device", "emulator"], values, input].concat();
    match with_files(&[("rows.csv", table)], &arguments) {
        Outcome {
            status: 0, stdout, ..
        } => Ok(stdout),
        Outcome {
            status: 2, stderr, ..
        } => Err(stderr),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_spec_can_be_in_a_file_however_it_was_saved() {
    let clean = "// A sum.\na + b // of two\nover 2 limbs\n";
    for saved in [
        clean,
        &format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        &clean.replace('\n', "\r"),
    ] {
        let outcome = with_files(
            &[("sum", saved)],
            &["run", "@sum", "a=1", "b=2", "--device", "emulator"],
        );
        assert_eq!(outcome.stdout, "0x3\n", "{outcome:?}");
    }
    for command in [
        &["emit", "ptx"][..],
        &["emit", "cuda"],
        &["emit", "rust"],
        &["prove"],
    ] {
        let [file, plain] = ["@sum", "a + b over 2 limbs"]
            .map(|spec| with_files(&[("sum", clean)], &[command, &[spec]].concat()));
        assert_eq!((file.status, file.stdout), (0, plain.stdout));
    }
    for command in [&["run"][..], &["emit", "ptx"], &["prove"], &["sass"]] {
        for (spec, words) in [("@bad", "bad:2:3"), ("@missing", "@missing")] {
            let outcome = with_files(
                &[("bad", "// No.\na ** b over 2 limbs")],
                &[command, &[spec]].concat(),
            );
            assert!(
                outcome.status == 2 && outcome.stderr.contains(words),
                "{outcome:?}"
            );
        }
    }
}

#[test]
fn an_array_is_a_column_or_an_argument_for_each_element() {
    let spec = "([s[1], s[0] * k], s[0] == s[1]) mod 101 over 1 limb, s: [_; 2]";
    let want = Ok("0x3,0xa,false\n".to_owned());
    assert_eq!(run(spec, &[], "s[1],k,s[0]\n3,5,2\n"), want);
    assert_eq!(run(spec, &["s[1]=3"], "k,s[0]\n5,2\n"), want);
    assert_eq!(run(spec, &["s=[2, 3]"], "k\n5\n"), want);
    assert_eq!(run(spec, &["s[1]=3", "k=5", "s[0]=2"], ""), want);
    let faults = [
        (
            &["k=1"][..],
            "s[0],s[1]\n1,101\n",
            "row 2, column `s[1]`: the value is not below",
        ),
        (&["k=1"], "s[0],s[1]\n1,x\n", "row 2, column `s[1]`"),
        (&["k=1"], "s[0]\n1\n", "no column `s[1]`"),
        (
            &["k=1", "s=[101,0]"],
            "",
            "argument `s[0]`: the value is not below",
        ),
        (&["k=1", "s=[1,2,3]"], "", "its 2 values"),
        (&["k=1", "s=[1,2]", "s[0]=1"], "", "twice"),
        (&["s[2]=1"], "", "s[0] to s[1], k"),
    ];
    for (values, table, words) in faults {
        let message = run(spec, values, table).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn signs_are_read_and_printed() {
    let quotient = run(
        "(a / b, a.abs().bit_len()) over i128",
        &["b=-0x2"],
        "a\n7\n-7\n",
    );
    assert_eq!(quotient.as_deref(), Ok("-0x3,0x3\n0x3,0x3\n"));
    let one = "a + b over 1 limb, a: signed";
    assert_eq!(
        run(one, &["a=-3", "b=1"], "").as_deref(),
        Ok("0xfffffffe\n")
    );
    assert!(
        run(one, &["a=3", "b=-1"], "")
            .unwrap_err()
            .contains("is negative")
    );
}

#[test]
fn halving_needs_an_odd_modulus() {
    for method in ["half", "from_montgomery"] {
        let spec = format!("a.{method}() mod m over 1 limb");
        let message = run(&spec, &["a=3"], "m\n11\n10\n").unwrap_err();
        assert!(message.contains("the modulus is even"), "{message}");
    }
    let scaled = run("a.to_montgomery() mod m over 1 limb", &["a=3", "m=10"], "");
    assert_eq!(scaled.as_deref(), Ok("0x8\n"));
}

#[test]
fn a_lazy_operand_may_be_below_twice_the_modulus() {
    let spec = "a mod 101 over 1 limb, a: lazy";
    assert_eq!(run(spec, &["a=201"], "").as_deref(), Ok("0x64\n"));
    assert!(
        run(spec, &["a=202"], "")
            .unwrap_err()
            .contains("twice the modulus")
    );
}
