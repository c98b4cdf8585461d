//! Statements as users write them, through the real compilers.

use super::compilers::Compiler;
use crate::oracle::parse;
use carry_chain_compiler::cuda;
use carry_chain_testkit::Random;

fn expand(source: &str) -> String {
    cuda::expand(source, "source.cu").unwrap()
}

fn number(words: &[u32]) -> u128 {
    let push = |number, &word| number << 32 | u128::from(word);
    words.iter().rev().fold(0, push)
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_bindings_and_macros_work_with_every_compiler() {
    check_bindings(&Compiler::ALL);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_bindings_and_macros_work() {
    check_bindings(&Compiler::ON_GPU);
}

fn check_bindings(compilers: &[Compiler]) {
    let awkward = parse("new - t0 + a_0 - result + NULL - é over 4 limbs");
    let source =
        cuda::function(&awkward, "awkward").unwrap() + &expand(include_str!("bindings.cu"));
    let mut random = Random::new(13);
    let rows = Vec::from_iter((0..32).map(|_| random.words(8)));
    for compiler in compilers {
        for (row, output) in rows.iter().zip(compiler.run(&source, 48, &rows)) {
            let (a, b) = (number(&row[..4]), number(&row[4..]));
            let (sum, difference) = (a.wrapping_add(b), a.wrapping_sub(b));
            let wanted = [
                ("pointers", difference),
                ("fields", sum),
                ("a macro", difference.wrapping_sub(b)),
                ("a swap's first half", b),
                ("a swap's second half", a),
                ("scalars", (a >> 32 << 32 | 7).wrapping_add(1)),
                ("overlapping arrays", sum),
                (
                    "evaluations and flags",
                    2 | u128::from(a < b) << 32 | u128::from(sum < a) << 64,
                ),
                ("a reversed list", number(&[row[3], row[2], row[1], row[0]])),
                ("64-bit scalars", sum),
                ("a class", difference),
                ("awkward names", difference.wrapping_mul(3)),
            ];
            for ((what, wanted), found) in wanted.into_iter().zip(output.chunks(4)) {
                assert_eq!(number(found), wanted, "{what}, with {compiler:?}");
            }
        }
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_wrong_types_are_refused_on_their_own_lines() {
    let function = cuda::function(&parse("a + b over 4 limbs"), "add").unwrap();
    let source = expand(
        "__device__ void f(unsigned (&d)[4], unsigned (&two)[2], unsigned (&five)[5], unsigned long long* wide,
                           short* narrow, float* real, unsigned long long (&one)[1], unsigned long long big) {
            carry_chain!< d = d + two over 4 limbs >;
            carry_chain!< five = d + d over 4 limbs >;
            carry_chain!< d = d + wide over 4 limbs >;
            carry_chain!< d = d + narrow over 4 limbs >;
            carry_chain!< d = d + real over 4 limbs >;
            carry_chain!< wide = wide + one over 2 u64 limbs >;
            carry_chain!< d = d + b // a comment
                over 4 limbs,
                b = [big, 0, 0, 0] >;
            carry_chain!< d = d << big over 4 limbs, big: u32 >;
        }\n",
    ) + &function + "__device__ void g(unsigned* d, unsigned (&three)[3]) { add(d, d, three); }";
    for compiler in [Compiler::NvccDevice, Compiler::Nvrtc, Compiler::ClangDevice] {
        let messages = compiler.refusal(&source);
        let has = |line: usize, text: &str| {
            let places = [format!("source.cu({line})"), format!("source.cu:{line}:")];
            let is_there = |message: &&str| places.iter().any(|place| message.starts_with(place));
            messages
                .lines()
                .filter(is_there)
                .any(|message| message.contains(text))
        };
        for (line, text) in [
            (3, "'two' must be an array of 4 32-bit integers"),
            (4, "'five' must be"),
            (5, "'wide' must be"),
            (6, "'narrow' must be"),
            (7, "error"),
            (8, "'one' must be an array of 2 64-bit integers"),
            (11, "each element of 'b' must be a 32-bit integer"),
            (12, "'big' must be a 32-bit integer"),
        ] {
            assert!(
                has(line, text),
                "{compiler:?}, line {line}:\n{messages:.3000}"
            );
        }
        let is_refusal =
            |line: &str| line.contains("error") && line.contains("'b' must be an array");
        assert!(messages.lines().any(is_refusal), "{compiler:?}");
    }
}
