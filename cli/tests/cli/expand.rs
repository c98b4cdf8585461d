//! `carry-chain expand`, and `emit cuda`.

use std::fs::{self, File};

use crate::{carry_chain, command, finish};

const SOURCE: &str = "\u{feff}// é\r\ncarry_chain!< d = a - b over 2 limbs >;\r\nlast";

#[test]
fn a_file_and_standard_input_give_what_the_library_does() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, SOURCE).unwrap();
    let wanted = carry_chain_compiler::cuda::expand(SOURCE, "").unwrap();
    assert!(wanted.contains("subc.u32"));
    for outcome in [
        carry_chain(&["expand", file.path().to_str().unwrap()]),
        finish(command(&["expand", "-"]).stdin(File::open(&file).unwrap())),
    ] {
        assert_eq!(
            (outcome.status, &outcome.stdout, &*outcome.stderr),
            (0, &wanted, "")
        );
    }
}

#[test]
fn bad_input_names_its_place_and_prints_no_code() {
    let folder = tempfile::tempdir().unwrap();
    let faulty = format!("{SOURCE}\ncarry_chain!< d = a - b over 0 limbs >;");
    fs::write(folder.path().join("faulty.cu"), faulty).unwrap();
    fs::write(folder.path().join("utf16.cu"), b"\xff\xfea\0").unwrap();
    for (name, message) in [
        ("faulty.cu", "faulty.cu:4:30"),
        ("utf16.cu", "utf16.cu: stream did not contain valid UTF-8"),
        ("missing.cu", "missing.cu: "),
    ] {
        let outcome = finish(command(&["expand", name]).current_dir(&folder));
        assert_eq!((outcome.status, &*outcome.stdout), (2, ""));
        assert!(outcome.stderr.contains(message), "{outcome:?}");
    }
}

#[test]
fn emit_cuda_prints_a_function_of_the_given_name() {
    let outcome = carry_chain(&["emit", "cuda", "a - b over 2 limbs", "--name", "subtract"]);
    assert!(outcome.stdout.contains("\nvoid subtract("), "{outcome:?}");
    let outcome = carry_chain(&["emit", "cuda", "a - b over 2 limbs", "--name", "class"]);
    assert_eq!((outcome.status, &*outcome.stdout), (2, ""));
}
