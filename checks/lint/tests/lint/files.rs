//! Files that are checked together, and the preprocessor.

use carry_chain_lint::{Language, Options, Sources, check};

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
    let report = check(&mut sources, &listed, &Options::default());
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

/// Two users of `header`, of which the second drops a carry for some setting.
#[track_caller]
fn assert_second_user_is_wrong(header: &str, more: &[(&str, &str)]) {
    let start = "#include \"steps.h\"\n__global__ void k(word* x) {\n    FIRST(x[0]);\n";
    let right = format!("{start}    LAST(x[1]);\n}}");
    let wrong = format!("{start}    LAST(x[1]); //~ error missing-cc\n    LAST(x[2]);\n}}");
    let files = [("a.cu", &*right), ("b.cu", &wrong), ("steps.h", header)];
    assert_project(&[&files[..], more].concat());
}

#[test]
fn every_file_is_judged_with_each_choice_of_a_header() {
    let steps = r#"
#define FIRST(x) asm volatile("add.cc." TYPE " %0, %0, 1;" : "+" CLASS(x))
#define LAST(x) asm volatile("addc." TYPE " %0, %0, 0;" : "+" CLASS(x))"#;
    let narrow = "#define TYPE \"u32\"\n#define CLASS \"r\"\n";
    let wide = "#define TYPE \"u64\"\n#define CLASS \"l\"\n";
    for end in ["", "#else\n#error choose\n"] {
        let choice = format!("#if BITS == 32\n{narrow}#elif BITS == 64\n{wide}{end}#endif");
        assert_second_user_is_wrong(&(choice + steps), &[]);
    }
    let by_file = "#ifdef NARROW\n#include \"n.h\"\n#elif defined(WIDE)\n#include \"w.h\"\n#endif";
    assert_second_user_is_wrong(
        &format!("{by_file}{steps}"),
        &[("n.h", narrow), ("w.h", wide)],
    );

    // Only one choice is wrong, and the other is the default.
    let lazy = format!(
        r#"{narrow}#ifdef LAZY
#define CC ""
#else
#define CC ".cc"
#endif{}"#,
        steps.replace("\"addc.\"", "\"addc\" CC \".\"")
    );
    assert_second_user_is_wrong(&lazy, &[]);
    assert_second_user_is_wrong(&format!("{narrow}#ifdef USE_PTX{steps}\n#endif"), &[]);

    let pasted = format!(
        "{narrow}#define JOIN(x, y) x##y\n#define PICK(x, y) JOIN(x, y)\n\
         #define FIRST(x) PICK(FIRST_, BITS)(x)\n#define LAST(x) PICK(LAST_, BITS)(x){}",
        steps.replace("T(x)", "T_32(x)")
    );
    assert_second_user_is_wrong(&pasted, &[]);
}

#[test]
fn what_the_build_alone_knows_is_not_passed() {
    assert_faults(
        "x.cu",
        r#"
#include STEPS_HEADER //~ note not-analysed
void f(word x) {
    asm("add.cc" "." TYPE " %0, %0, 1;" : "+" CLASS(x)); //~ warning not-analysed
}"#,
    );
    assert_faults(
        "x.cu",
        "#include \"steps.h\" //~ note not-analysed\nvoid f() { STEP(); }",
    );
}
