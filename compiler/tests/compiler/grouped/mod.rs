//! Types with a run-time modulus or with `lanes`, through the real compilers, against the reference.
//!
//! On the device the groups of the first warp take the laws in one order, and so stay together. Every other
//! group has an order of its own, and the last groups of the batch's last warp leave at once.

mod convolved;
mod laws;
mod mixing;

use crate::cuda::compilers::Compiler;
use crate::cuda::machine;
use crate::oracle::{declaration, parse};
use crate::rust::{gpu, host};
use carry_chain::__private::library::SOURCES;
use carry_chain_compiler::{cuda, rust, warning};
use carry_chain_syntax::{Modulus, TypeSpec, parse_any};
use carry_chain_testkit::Random;
use laws::{CASES, CONVOLVED_ON_GPU, Case, Law};
use num_bigint::BigUint;
use rayon::prelude::*;

const ROWS: usize = 21;

const KERNEL: &str = r#"
extern "C" __global__ void __launch_bounds__(288) kernel(unsigned* out, const unsigned* in, unsigned long long count) {
    const unsigned index = ((blockIdx.x * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    if (index < count) row(out + index * OUTPUTS, in + index * INPUTS);
}
"#;

/// A case with its rows. Each is `a`, `b`, `m`, `k`, and the first law that its group takes.
struct Trial {
    declared: TypeSpec,
    laws: Vec<&'static Law>,
    /// In a number.
    words: usize,
    lanes: usize,
    rows: Vec<Vec<u32>>,
}

impl Trial {
    fn new(case: &Case) -> Self {
        let declared = declaration(case.declaration);
        let value = &declared.value;
        let words = value.words(&value.limbs).unwrap();
        let lanes = value.lanes.unwrap_or(1) as usize;
        let mut random = Random::new(23);
        let mut row = |index: usize| {
            let mut row = Vec::from_iter((0..3).flat_map(|_| random.words(words)));
            row[2 * words] |= u32::from(value.montgomery || row[2 * words] == 0);
            let first_law = if index * lanes < 32 { 0 } else { index };
            row.extend([random.below(40 * words) as u32, first_law as u32]);
            row
        };
        Self {
            laws: case.laws.iter().copied().flatten().collect(),
            words,
            lanes,
            rows: (0..ROWS).map(&mut row).collect(),
            declared,
        }
    }

    fn inputs(&self) -> usize {
        self.rows[0].len()
    }

    fn outputs(&self) -> usize {
        self.laws.len() * self.words
    }

    fn limbs(&self) -> usize {
        self.words * 32 / self.declared.value.limb_bits as usize
    }

    /// A row for each thread, where a group has `lanes`. Only that of its first lane is used.
    fn rows_for(&self, lanes: usize) -> Vec<Vec<u32>> {
        let copies = |row| std::iter::repeat_n(row, lanes).cloned();
        self.rows.iter().flat_map(copies).collect()
    }

    /// Compares the plain values of all laws, for each of the rows in turn.
    fn check<'a>(&self, outputs: impl Iterator<Item = &'a [u32]>, compiler: &str) {
        let value = &self.declared.value;
        let (values, clause) = match &value.modulus {
            None => ("let x = a; let y = b;", String::new()),
            Some(modulus) => (
                "let x = residue(a); let y = residue(b);",
                match modulus {
                    Modulus::Constant(modulus) => format!("mod {modulus}"),
                    Modulus::Operand(_) => "mod m".to_owned(),
                },
            ),
        };
        let sign = if value.signed { ", signed" } else { "" };
        let outputs = Vec::from_iter(outputs);
        assert_eq!(outputs.len(), ROWS);
        for (index, Law(code, _, formula)) in self.laws.iter().enumerate() {
            let formula = formula.replace("BITS", &(32 * self.words).to_string());
            let word = if formula.contains('k') {
                ", k: u32"
            } else {
                ""
            };
            let words = self.words;
            let spec = parse(&format!(
                "{{ {values} {formula} }} {clause} over {words} limbs{sign}{word}"
            ));
            for (row, output) in self.rows.iter().zip(&outputs) {
                let operand = |name: &str| match "abm".find(name) {
                    Some(place) => BigUint::from_slice(&row[place * words..][..words]),
                    None => row[3 * words].into(),
                };
                let operands = Vec::from_iter(spec.operands.iter().map(|x| operand(&x.name)));
                let found = BigUint::from_slice(&output[index * words..][..words]);
                let name = &self.declared.name;
                assert_eq!(
                    found,
                    spec.evaluate(&operands)[0],
                    "{compiler}, {name}: {code} on {row:x?}"
                );
            }
        }
    }

    /// The same from the outputs of every thread of a kernel.
    fn check_groups(&self, outputs: &[u32], compiler: &str) {
        self.check(outputs.chunks(self.outputs()).step_by(self.lanes), compiler);
    }

    fn cpp(&self) -> String {
        let Self { lanes, words, .. } = self;
        let values = match self.declared.value.modulus {
            None => "const T x = T::load(a), y = T::load(b);",
            Some(Modulus::Constant(_)) => "const T x = reduced(a), y = reduced(b);",
            Some(_) => "const auto n = T::modulus(m); const T x = n.residue(a), y = n.residue(b);",
        };
        let cases = self.laws.iter().enumerate();
        let cases = String::from_iter(
            cases.map(|(at, law)| format!("case {at}: result = {}; break;\n", law.0)),
        );
        let declared = cuda::expand(
            &format!("carry_chain!< {} >;", self.declared.text),
            "laws.cu",
        )
        .unwrap();
        format!(
            "{declared}
typedef {name} T;
typedef T::limb_type limb;
enum {{ LIMBS = {limbs}, LAWS = {laws} }};
template <class U = T> __host__ __device__ U reduced(const limb* limbs) {{
    U sum = 0;
    for (int i = LIMBS; i-- != 0;) sum = sum * U(1ll << 32) + U(limbs[i]);
    return sum;
}}
__host__ __device__ void row(unsigned* output, const unsigned* input) {{
    unsigned lane = 0;
    CARRY_CHAIN_DEVICE(asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(lane));)
    lane %= {lanes};
    const limb* const in = reinterpret_cast<const limb*>(input - lane * {inputs});
    limb* const out = reinterpret_cast<limb*>(output - lane * {outputs});
    const limb *a = in, *b = a + LIMBS, *m = b + LIMBS;
    const unsigned k = input[3 * {words}];
    {values}
    for (unsigned turn = 0; turn < LAWS; turn++) {{
        const unsigned law = (turn + input[3 * {words} + 1]) % LAWS;
        T result = x, w = x, z = x, pair[2] = {{x, x}};
        T::raw_type own;
        unsigned char bytes[4 * {words}];
        (void)(m + 0), (void)&w, (void)&z, (void)&pair, (void)&own, (void)&bytes;
        switch (law) {{ {cases} }}
        result.to_limbs(out + law * LIMBS);
    }}
}}",
            name = self.declared.name,
            limbs = self.limbs(),
            laws = self.laws.len(),
            inputs = self.inputs(),
            outputs = self.outputs(),
        )
    }

    /// What nvcc makes of that for `arch`, as a kernel for blocks of any shape.
    fn ptx(&self, arch: &str) -> String {
        let sizes = format!(
            "enum {{ INPUTS = {}, OUTPUTS = {} }};",
            self.inputs(),
            self.outputs()
        );
        Compiler::NvccDevice.ptx_with(&(self.cpp() + &sizes + KERNEL), &[&format!("-arch={arch}")])
    }

    /// A module with the type, and `row`, which takes the words of a row and where its results go.
    fn rust(&self) -> String {
        let words = self.words;
        let values = match self.declared.value.modulus {
            None => "let [x, y] = [a, b].map(T::from_limbs);",
            Some(Modulus::Constant(_)) => {
                "let [x, y] = [a, b].map(|x| x.iter().rfold(T::zero(), |sum, &limb| sum * T::new(1 << 32) + limb));"
            }
            Some(_) => "let n = T::modulus(m).unwrap(); let [x, y] = [n.residue(a), n.residue(b)];",
        };
        let arms = self.laws.iter().enumerate();
        let arms = String::from_iter(arms.map(|(at, law)| format!("{at} => {},\n", law.1)));
        format!(
            "#[allow(non_snake_case, unused_variables)]
pub mod of_{name} {{
{declared}
use {name} as T;
type Limbs = [u{bits}; {limbs}];
pub unsafe fn row(output: *mut u32, input: *const u32) {{ unsafe {{
    let [a, b, m]: &[Limbs; 3] = &*input.cast();
    let both: &[u{bits}; 2 * {limbs}] = &*input.cast();
    let k = *input.add(3 * {words});
    {values}
    for turn in 0..{laws} {{
        let law = (turn + *input.add(3 * {words} + 1) as usize) % {laws};
        let result = match law {{ {arms} _ => unreachable!() }};
        let place = output.add(law * {words});
        {store}
    }}
}} }}
}}\n",
            name = self.declared.name,
            declared = rust::declaration(&self.declared, SOURCES).unwrap(),
            bits = self.declared.value.limb_bits,
            limbs = self.limbs(),
            laws = self.laws.len(),
            store = match self.declared.value.montgomery {
                true => "*place.cast() = result.to_limbs();",
                false => "result.store(place.cast());",
            },
        )
    }

    /// That module, and a kernel with a row for each group.
    fn rust_kernel(&self) -> String {
        let name = &self.declared.name;
        let lanes = self.lanes;
        let inputs = self.inputs();
        let outputs = self.outputs();
        let kernel = format!(
            "#[unsafe(no_mangle)]
pub unsafe extern \"ptx-kernel\" fn kernel(output: *mut u32, input: *const u32, count: u64) {{ unsafe {{
    let first = (_block_idx_x() * _block_dim_x() + _thread_idx_x()) as usize / {lanes} * {lanes};
    if (first as u64) < count {{ of_{name}::row(output.add(first * {outputs}), input.add(first * {inputs})) }}
}} }}"
        );
        self.rust() + &kernel
    }
}

fn check_cpp(cases: &[Case], compilers: &[Compiler]) {
    for trial in cases.iter().map(Trial::new) {
        let source = trial.cpp();
        for compiler in compilers {
            let is_host = matches!(
                compiler,
                Compiler::GccHost | Compiler::ClangHost | Compiler::NvccHost
            );
            let lanes = if is_host { 1 } else { trial.lanes };
            let outputs = compiler.run(&source, trial.outputs(), &trial.rows_for(lanes));
            let firsts = outputs.iter().step_by(lanes).map(Vec::as_slice);
            trial.check(firsts, &format!("{compiler:?}"));
        }
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_cpp_is_right_in_groups_that_part() {
    check_cpp(&CASES, &[Compiler::NvccDevice]);
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_cpp_is_right_with_other_compilers() {
    check_cpp(&CASES[1..2], &[Compiler::Nvrtc, Compiler::ClangDevice]);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_cpp_is_right_in_groups_that_part() {
    CASES.par_iter().map(Trial::new).for_each(|trial| {
        let module = machine::assemble(&trial.ptx("sm_75"));
        let found = machine::gpu_in_blocks(
            [128, 1, 1],
            module,
            trial.outputs(),
            &trial.rows_for(trial.lanes),
        );
        trial.check_groups(&found, "nvcc");
    });
}

#[test]
fn cpp_is_right_on_the_host() {
    check_cpp(&CASES, &[Compiler::GccHost]);
}

fn words_of(bytes: &[u8]) -> Vec<u32> {
    let (words, _) = bytes.as_chunks();
    words.iter().copied().map(u32::from_le_bytes).collect()
}

#[test]
fn rust_is_right_on_the_host() {
    for trial in [0, 1, 3, 4].map(|index| Trial::new(&CASES[index])) {
        let run = format!(
            "#[repr(align(8))] struct Words<const N: usize>([u32; N]);
            for _ in 0..{ROWS} {{
                let input: Words<{}> = Words(tape.read());
                let mut output = Words([0; {}]);
                unsafe {{ of_{}::row(output.0.as_mut_ptr(), input.0.as_ptr()) }};
                tape.write(output.0);
            }}",
            trial.inputs(),
            trial.outputs(),
            trial.declared.name,
        );
        let input = Vec::from_iter(
            trial
                .rows
                .iter()
                .flatten()
                .flat_map(|word| word.to_le_bytes()),
        );
        let output = words_of(&host::execute(&trial.rust(), &run, &input));
        trial.check(output.chunks(trial.outputs()), "rustc for the host");
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_rust_is_right_in_groups_that_part() {
    for trial in [&CASES[1], &CASES[4]].map(Trial::new) {
        let ptx = gpu::compile("grouped", &trial.rust_kernel());
        let found = machine::emulator(&ptx, trial.outputs(), &trial.rows_for(trial.lanes));
        trial.check_groups(&found, "rustc for the GPU");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_rust_is_right_with_both_shortcuts() {
    let compile = |trial: Trial| {
        let name = format!("on_gpu_{}", trial.declared.name.to_lowercase());
        (
            gpu::compile_for("sm_80", &name, &trial.rust_kernel()),
            trial,
        )
    };
    let trials = [&CASES[1], &CASES[4], &CONVOLVED_ON_GPU[0]].map(Trial::new);
    for (ptx, trial) in trials.map(compile) {
        let found = machine::gpu(&ptx, trial.outputs(), &trial.rows_for(trial.lanes));
        trial.check_groups(&found, "rustc for the GPU");
    }
}

#[test]
fn bad_declarations_are_refused() {
    let faults = [
        ("struct T over 64 limbs, lanes 3", "2, 4, 8, 16 or 32"),
        ("struct T over 64 limbs, lanes", "2, 4, 8, 16 or 32"),
        ("struct T over 64 limbs, lanes 4, lanes 4", "given twice"),
        ("struct T over 1024 limbs, lanes 8", "write `lanes 16`"),
        (
            "struct T over 1024 u64 limbs, lanes 32",
            "at most 32768 bits",
        ),
        (
            "struct T mod 7 over 8 limbs, lanes 2, adjoin i.pow(2) = -1",
            "cannot have `lanes`",
        ),
        (
            "struct T mod n over 8 limbs { fn f(modulus) = modulus; }",
            "rename it",
        ),
        (
            "struct T mod n over 8 limbs { fn ring(a) = a; }",
            "has its own `ring`",
        ),
        (
            "struct T mod n over 8 limbs, lanes 2 { fn f(a) = [integer(a), integer(-a)]; }",
            "one by one",
        ),
        (
            "struct T over 8 limbs, lanes 2 { fn f(a, b) = (a * a).gcd(b); }",
            "too wide for 2 lanes",
        ),
        ("a * b over 64 limbs, lanes 4", "an item of a type"),
    ];
    for (text, words) in faults {
        let error = match parse_any(text) {
            Ok(_) => cuda::declaration(&declaration(text)).unwrap_err(),
            Err(mut errors) => errors.remove(0),
        };
        assert!(error.message.contains(words), "{text}: {error}");
    }
}

#[test]
fn only_what_is_too_wide_for_a_thread_is_told_of_lanes() {
    let of_type = |text| warning::of_type(&declaration(text)).map(|warning| warning.message);
    assert!(
        of_type("struct T mod n over 64 limbs")
            .unwrap()
            .contains("`lanes 4` and `montgomery`")
    );
    assert_eq!(of_type("struct T mod n over 64 limbs, lanes 4"), None);
    assert_eq!(of_type("struct T mod n over 32 limbs"), None);
    assert!(warning::of_formula(&parse("a + b over 256 limbs")).is_none());

    let source = "carry_chain!< r = x * y mod m over 128 limbs, montgomery >;";
    let warnings = cuda::expand_and_warn(source, "wide.cu")
        .unwrap()
        .warnings
        .unwrap();
    assert!(
        warnings.contains("`lanes 8` is faster") && warnings.contains("wide.cu:1"),
        "{warnings}"
    );
    assert!(warnings.contains("From sm_80, `lanes 32`"), "{warnings}");
}
