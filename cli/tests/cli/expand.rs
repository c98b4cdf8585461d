//! `carry-chain expand`, and `emit cuda`.

use std::fs::{self, File};

use crate::{carry_chain, command, finish};

const SOURCE: &str = "\u{feff}// é\r\ncarry_chain!< d = a - b over 2 limbs >;\r\nlast";

#[test]
fn a_file_and_standard_input_give_what_the_library_does() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, SOURCE).unwrap();
    let path = file.path().to_str().unwrap();
    for (name, outcome) in [
        (path, carry_chain(&["expand", path])),
        (
            "<stdin>",
            finish(command(&["expand", "-"]).stdin(File::open(&file).unwrap())),
        ),
    ] {
        let wanted = carry_chain_compiler::cuda::expand(SOURCE, name).unwrap();
        assert!(wanted.contains("subc.u32"));
        assert_eq!(
            (outcome.status, &outcome.stdout, &*outcome.stderr),
            (0, &wanted, "")
        );
    }
}

#[test]
fn bytes_that_are_not_utf8_are_kept() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let parts: [&[u8]; 3] = [
        b"// caf\xe9 \xf4\x8f\xbc\x80\n",
        b"/* \xfc */",
        b"f(\"\xe4\")",
    ];
    let statement = [
        b"carry_chain!< d = a ",
        parts[1],
        b" over 1 limb, a = ",
        parts[2],
        b" >;",
    ];
    fs::write(&file, [parts[0], &statement.concat()].concat()).unwrap();
    let output = command(&["expand", file.path().to_str().unwrap()])
        .output()
        .unwrap();
    for part in parts.into_iter().chain([&b"while (0)"[..]]) {
        assert!(output.stdout.windows(part.len()).any(|bytes| bytes == part));
    }
}

#[test]
fn emit_prints_a_type_in_either_language() {
    let emit = |form| carry_chain(&["emit", form, "struct U64 over 2 limbs"]);
    assert!(emit("cuda").stdout.contains("struct alignas(8) U64_"));
    assert!(emit("rust").stdout.contains("pub struct U64("));
    assert_eq!(emit("ptx").status, 2);
}

#[test]
fn bad_input_names_its_place_and_prints_no_code() {
    let folder = tempfile::tempdir().unwrap();
    let faulty = format!("{SOURCE}\ncarry_chain!< d = a - b over 0 limbs >;");
    fs::write(folder.path().join("faulty.cu"), faulty).unwrap();
    fs::write(folder.path().join("utf16.cu"), b"\xff\xfea\0").unwrap();
    for (name, message) in [
        ("faulty.cu", "faulty.cu:4:30"),
        ("utf16.cu", "utf16.cu: it has a zero byte, as UTF-16 does"),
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
