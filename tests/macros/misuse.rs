//! Each misuse is one compile error, on the token that causes it.

#[test]
fn compile_errors() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/ui/*.rs");
    // With a case that must build, trybuild builds them all, and so evaluates generic constants.
    cases.pass("tests/ui/pass/*.rs");
}
