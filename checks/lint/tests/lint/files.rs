//! Files that are checked together, and the preprocessor.

use carry_chain_lint::{Language, Sources, check};

use crate::{assert_faults, describe, marked};

/// Checks all of `files` at once. Only faults need be marked.
#[track_caller]
fn assert_project(files: &[(&str, &str)]) {
    let (folder, mut sources) = (tempfile::tempdir().unwrap(), Sources::default());
    let listed = Vec::from_iter(files.iter().map(|(name, text)| {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        (sources.open(&path).unwrap(), Language::Cuda)
    }));
    let report = check(&mut sources, &listed, &[]);
    let mut found = describe(&report, &sources);
    found.retain(|finding| finding.2 != "note volatile-chain");
    let wanted = files
        .iter()
        .flat_map(|(name, text)| marked(name.rsplit('/').next().unwrap(), text));
    assert_eq!(found, Vec::from_iter(wanted));
    assert!(report.is_complete);
}

#[test]
fn an_included_file_is_checked_where_it_is_included() {
    let part = r#"
inline __device__ void twice(unsigned* x) {
    asm ORDERED("add.cc.u32 %0, %0, %0;" : "+r"(x[0]));
    pause();
    asm ORDERED("addc.u32 %0, %0, %0;" : "+r"(x[1]));
#if WIDE
    asm ORDERED("add.u32 %0, %0, 1;" : "=r"(x[2])); //~ error output-read
#endif
}"#;
    let whole =
        "#define ORDERED volatile\ninline __device__ void pause() {}\n#include <math/part.cuh>";
    assert_project(&[("include/math/part.cuh", part), ("src/whole.cu", whole)]);
}

#[test]
fn a_fragment_without_asm_is_passed_over() {
    assert_project(&[
        ("primes.inc", "2, 3, 5,\n7"),
        ("end.h", "}\n}"),
        ("k.cu", "__global__ void k() {}"),
    ]);
}

#[test]
fn headers_that_only_include_each_other_are_checked() {
    let one = "#include \"two.h\"\nvoid f() { asm(\"add.u32 %0, %0, 1;\" : \"=r\"(x)); } //~ error output-read";
    assert_project(&[("one.h", one), ("two.h", "#include \"one.h\"")]);
}

#[test]
fn a_branch_is_checked_if_any_settings_reach_it() {
    assert_faults(
        "x.cu",
        r#"
__global__ void k(unsigned* x) {
#ifdef SMALL
#elif WORDS > 4
#  if WORDS < 3 || defined(SMALL)
    asm("addc.u32 %0, %0, 0;" : "+r"(x[0]));
#  elif WORDS % 4 == 1 && !FAST
    asm("subc.u32 %0, %0, 0;" : "+r"(x[0])); //~ error no-producer
#  endif
#endif
}"#,
    );
}
