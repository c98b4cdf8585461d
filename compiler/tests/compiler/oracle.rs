//! Draws operands for a spec, and compares a kernel's results with `Spec::evaluate`.

use carry_chain_compiler::kernel;
use carry_chain_syntax::{Parsed, Shape, Spec, TypeSpec};
use carry_chain_testkit::Random;
use carry_chain_testkit::emulate::Batch;
pub use carry_chain_testkit::operands::row;
pub use carry_chain_testkit::sweep::columns as batch;
use carry_chain_testkit::sweep::first_fault;
use num_bigint::BigUint;

pub fn parse(text: &str) -> Spec {
    carry_chain_syntax::parse(text).unwrap_or_else(|errors| panic!("{text}: {errors:?}"))
}

pub fn declaration(text: &str) -> TypeSpec {
    match carry_chain_syntax::parse_any(text) {
        Ok(Parsed::Type(declaration)) => declaration,
        other => panic!("{text}: {other:?}"),
    }
}

/// The text of `emit ptx`.
pub fn ptx(text: &str) -> String {
    let kernel = kernel::plain(&parse(text), "k", None);
    kernel.unwrap_or_else(|error| panic!("{text}: {error}")).ptx
}

/// How many 32 x 32 -> 64-bit products the kernel for `text` has.
pub fn wide_products(text: &str) -> usize {
    let ptx = ptx(text);
    ptx.matches(".hi").count() + ptx.matches("mul.wide").count()
}

/// Bytes in one value of `shape`.
pub fn size(spec: &Spec, shape: &Shape) -> usize {
    match shape {
        Shape::Bool => 1,
        Shape::Word => 4,
        Shape::Limbs(length) => 4 * spec.words(length).unwrap(),
        Shape::Prepared => panic!("a prepared value cannot be drawn at random"),
    }
}

/// Panics unless `ptx`, launched as `batch`, computes `spec` on each of `rows`.
pub fn check_rows(spec: &Spec, ptx: &str, batch: &Batch, rows: &[Vec<BigUint>]) {
    if let Some(fault) = first_fault(spec, rows, batch.run(ptx, rows)) {
        panic!("{}\n{fault}", spec.text);
    }
}

/// Panics unless the kernel for `text` is right on `count` random rows.
pub fn check(text: &str, count: usize, random: &mut Random) {
    let spec = parse(text);
    let rows: Vec<_> = (0..count).map(|_| row(&spec, random)).collect();
    check_rows(&spec, &ptx(text), &batch(&spec), &rows);
}

/// Panics if `ptx` has a branch, or an access other than to a row at a fixed offset.
pub fn assert_no_value_steers(ptx: &str) {
    let (_, code) = ptx
        .split_once("@%p0 ret;")
        .expect("the check of the row count");
    for line in code
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with("//"))
    {
        let words = Vec::from_iter(line.split([' ', ',']).filter(|word| !word.is_empty()));
        // A guarded addition takes its turn whether it adds or not.
        let is_guarded = line.starts_with('@') && !line.starts_with("@adds add");
        assert!(!is_guarded && !line.contains("bra "), "{line}");
        // Addresses are in `%d` registers, and the row's number is `%d1`.
        match words[..] {
            ["ld.param.u64" | "cvta.to.global.u64", ..] | ["mad.lo.u64", _, "%d1", ..] => {}
            [_, defined, ..] if defined.starts_with("%d") && !defined.contains('_') => {
                panic!("{line}")
            }
            _ => assert!(!line.contains('[') || line.contains("[%d"), "{line}"),
        }
    }
}
