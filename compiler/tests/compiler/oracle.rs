//! Draws operands for a spec, and compares a kernel's results with `Spec::evaluate`.

use carry_chain_compiler::kernel;
use carry_chain_syntax::{Kind, Modulus, Parsed, Shape, Spec, TypeSpec};
use carry_chain_testkit::Random;
use carry_chain_testkit::emulate::Batch;
pub use carry_chain_testkit::operands::row;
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

/// How to launch the one-thread kernel of `spec`.
pub fn batch(spec: &Spec) -> Batch {
    let results: Vec<_> = spec
        .result_shapes()
        .iter()
        .map(|shape| size(spec, shape))
        .collect();
    let operands: Vec<_> = spec
        .operands
        .iter()
        .map(|each| size(spec, &each.shape))
        .collect();
    Batch::new(&results, &operands)
}

/// `results`, with the modulus taken once from each lazy residue that it fits in.
fn reduced(spec: &Spec, mut results: Vec<BigUint>) -> Vec<BigUint> {
    let (true, Some(Modulus::Constant(modulus))) = (spec.lazy, &spec.modulus) else {
        return results;
    };
    let bits = 32 * spec.words(&spec.limbs).unwrap();
    for (result, output) in results.iter_mut().zip(&spec.outputs) {
        for (place, &id) in spec.results[output.results.clone()].iter().enumerate() {
            let scalar = (&*result >> (bits * place)) % (BigUint::from(1u32) << bits);
            if spec.node(id).kind == Kind::Residue && scalar >= *modulus {
                *result -= modulus << (bits * place);
            }
        }
    }
    results
}

/// Panics unless `ptx`, launched as `batch`, computes `spec` on each of `rows`.
pub fn check_rows(spec: &Spec, ptx: &str, batch: &Batch, rows: &[Vec<BigUint>]) {
    for (row, results) in rows.iter().zip(batch.run(ptx, rows)) {
        let (wanted, results) = (spec.evaluate(row), reduced(spec, results));
        assert!(
            results == wanted,
            "{}\non {row:x?}\ngave {results:x?}\nnot  {wanted:x?}",
            spec.text
        );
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
    let code = ptx
        .split_once("@%past ret;")
        .expect("the check of the row count")
        .1;
    for line in code
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with("//"))
    {
        let moves_pointer = line.split_whitespace().nth(1) == Some("%pointer,");
        let is_by_row = [
            "ld.param.u64",
            "cvta.to.global.u64",
            "mad.lo.u64 %pointer, %row,",
        ];
        // A guarded addition takes its turn whether it adds or not.
        let is_guarded = line.starts_with('@') && !line.starts_with("@adds add");
        assert!(!is_guarded && !line.contains("bra "), "{line}");
        assert!(
            !moves_pointer || is_by_row.iter().any(|form| line.starts_with(form)),
            "{line}"
        );
        assert!(
            moves_pointer || !line.contains('[') || line.contains("[%pointer+"),
            "{line}"
        );
    }
}
