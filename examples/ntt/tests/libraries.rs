//! Compares both directions of `ntt.cuh` with arkworks and Plonky3: on a GPU, and on the host with
//! a stand-in for CUDA.

use std::fs;
use std::process::Command;

use ark_ff::{BigInteger, PrimeField};
use ark_poly::{EvaluationDomain, Radix2EvaluationDomain};
use carry_chain_testkit::{Random, tools};
use p3_baby_bear::BabyBear;
use p3_dft::{Radix2Dit, TwoAdicSubgroupDft};
use p3_field_04::{PrimeField64, TwoAdicField};
use p3_goldilocks_04::Goldilocks;

const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

struct Case {
    /// The template arguments of `Transform`.
    arguments: String,
    input: Vec<u8>,
    /// The forward transform, and then the inverse.
    expected: Vec<u8>,
}

fn bit_reversed<T: Copy>(values: &[T]) -> Vec<T> {
    let unused_bits = usize::BITS - values.len().ilog2();
    let value = |index: usize| values[index.reverse_bits() >> unused_bits];
    (0..values.len()).map(value).collect()
}

fn bn254(log: u32) -> Case {
    use ark_bn254::Fr;
    let mut random = Random::new(1);
    let value = |_| Fr::from(random.number(8));
    let values = Vec::from_iter((0..1 << log).map(value));
    let domain = Radix2EvaluationDomain::<Fr>::new(values.len()).unwrap();
    let forward = bit_reversed(&domain.fft(&values));
    let inverse = domain.ifft(&bit_reversed(&values));
    let bytes = |values: &[Fr]| {
        let plain = |value: &Fr| value.into_bigint().to_bytes_le();
        values.iter().flat_map(plain).collect()
    };
    Case {
        arguments: format!("Bn254, {log}, Bn254"),
        input: bytes(&values),
        expected: bytes(&[forward, inverse].concat()),
    }
}

/// An extension's transform is that of each of its `DEGREE` coefficients.
fn plonky3<F, const DEGREE: usize>(own: &str, log: u32, prime: &str) -> Case
where
    F: TwoAdicField + PrimeField64,
{
    let mut random = Random::new(2);
    let mut column = |_| -> Vec<F> {
        let value = |_| F::from_u64(random.number(2).try_into().unwrap());
        (0..1 << log).map(value).collect()
    };
    let columns: [_; DEGREE] = std::array::from_fn(&mut column);
    let dft = Radix2Dit::default();
    let forward = columns.clone().map(|column| bit_reversed(&dft.dft(column)));
    let inverse = columns
        .each_ref()
        .map(|column| dft.idft(bit_reversed(column)));
    let bytes = |columns: &[Vec<F>; DEGREE]| -> Vec<u8> {
        let rows = (0..1 << log).flat_map(|row| columns.iter().map(move |column| column[row]));
        let plain = |value: F| value.as_canonical_u64().to_le_bytes();
        rows.flat_map(|value| plain(value).into_iter().take(size_of::<F>()))
            .collect()
    };
    Case {
        arguments: format!("{own}, {log}, {prime}"),
        input: bytes(&columns),
        expected: [bytes(&forward), bytes(&inverse)].concat(),
    }
}

/// Lengths below a thread's share, within a tile, with a short last step, and just past a tile.
fn cases() -> Vec<Case> {
    let baby_bear = |log| plonky3::<BabyBear, 1>("BabyBear", log, "BabyBear");
    let goldilocks = |log| plonky3::<Goldilocks, 1>("Goldilocks", log, "Goldilocks");
    let mut cases = Vec::from([1, 7, 14, 15].map(baby_bear));
    cases.extend([3, 14].map(goldilocks));
    cases.extend([2, 11].map(bn254));
    cases.push(plonky3::<BabyBear, 4>("Quartic", 13, "BabyBear"));
    cases
}

fn assert_agree(mut compiler: Command, cases: &[Case]) {
    let folder = tempfile::tempdir().unwrap();
    let file = |number: usize| folder.path().join(number.to_string());
    let mut source = include_str!("transform.cu").to_owned() + "int main() {\n";
    for (number, case) in cases.iter().enumerate() {
        fs::write(file(number), &case.input).unwrap();
        source += &format!("transform<{}>(\"{number}\");\n", case.arguments);
    }
    let source = carry_chain_compiler::cuda::expand(&(source + "}\n"), "transform.cu").unwrap();
    fs::write(folder.path().join("main.cu"), source).unwrap();
    compiler.args(["-std=c++17", "-O1", "-I", FOLDER, "main.cu", "-o", "main"]);
    tools::run(compiler.current_dir(&folder));
    tools::run(Command::new(folder.path().join("main")).current_dir(&folder));
    for (number, case) in cases.iter().enumerate() {
        let agrees = fs::read(file(number)).unwrap() == case.expected;
        assert!(agrees, "Transform<{}>", case.arguments);
    }
}

#[test]
#[ignore = "needs a C++ compiler"]
fn tools_agrees_on_the_host() {
    let mut compiler = Command::new("c++");
    compiler.args(["-x", "c++", "-I", &format!("{FOLDER}/tests/host")]);
    assert_agree(compiler, &cases());
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees() {
    let mut compiler = Command::new(tools::path("cuda/bin/nvcc"));
    compiler.arg("-arch=native");
    // NVIDIA's wheels keep their libraries where nvcc does not look.
    compiler.env("LIBRARY_PATH", tools::path("cuda/lib"));
    let mut cases = cases();
    // These take three passes.
    cases.push(bn254(19));
    cases.push(plonky3::<Goldilocks, 1>("Goldilocks", 21, "Goldilocks"));
    assert_agree(compiler, &cases);
}
