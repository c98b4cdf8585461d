//! The formulas that are timed, and the source of each contender's version.

use carry_chain_syntax::{Modulus, Spec};
use num_bigint::BigUint;

use crate::fields::Operation;
use crate::rows::pack;
use crate::{Result, expand, parse};

pub struct Field {
    title: &'static str,
    path: &'static str,
    pub limbs: usize,
    /// Whether we, and plain C++, use Montgomery's form.
    montgomery: bool,
    /// sppark's header and type. All but `gl64_t` use Montgomery's form.
    sppark: (&'static str, &'static str),
    /// The type in plain_fields.cuh.
    plain: Option<&'static str>,
    /// The degree of its usual extension, and what the generator's power is; 0 for the tower of QM31.
    extension: (usize, i32),
    operations: &'static [&'static str],
}

const SMALL: &[&str] = &["add", "multiply", "butterfly", "extension_multiply"];

#[rustfmt::skip]
static FIELDS: [Field; 7] = [
    Field { title: "BabyBear", path: "babybear::Fq", limbs: 1, montgomery: true,
        sppark: ("baby_bear.hpp", "bb31_base"), plain: Some("Montgomery<0x78000001, 0x88000001>"),
        extension: (4, 11), operations: &["add", "multiply", "butterfly", "extension_multiply", "poseidon2"] },
    Field { title: "KoalaBear", path: "koalabear::Fq", limbs: 1, montgomery: true,
        sppark: ("mont32_t.cuh", "mont32_t<31, 0x7f000001, 0x7effffff, 0x17f7efe4, 0x01fffffe>"),
        plain: Some("Montgomery<0x7f000001, 0x81000001>"), extension: (4, 3), operations: SMALL },
    Field { title: "Mersenne31", path: "mersenne31::Fq", limbs: 1, montgomery: false,
        sppark: ("mersenne31.hpp", "mrs31_base"), plain: Some("Mersenne"), extension: (4, 0), operations: SMALL },
    Field { title: "Goldilocks", path: "goldilocks::Fq", limbs: 2, montgomery: false,
        sppark: ("gl64_t.cuh", "gl64_t"), plain: Some("Goldilocks"), extension: (2, 7), operations: SMALL },
    Field { title: "BN254 scalars", path: "bn254::Scalar", limbs: 8, montgomery: true,
        sppark: ("alt_bn128.hpp", "alt_bn128::fr_mont"), plain: None, extension: (1, 0),
        operations: &["butterfly", "poseidon2"] },
    Field { title: "BN254", path: "bn254::Base", limbs: 8, montgomery: true,
        sppark: ("alt_bn128.hpp", "alt_bn128::fp_mont"), plain: None, extension: (2, -1),
        operations: &["extension_multiply", "add_point"] },
    Field { title: "BLS12-381", path: "bls12_381::Base", limbs: 12, montgomery: true,
        sppark: ("bls12-381.hpp", "bls12_381::fp_mont"), plain: None, extension: (2, -1),
        operations: &["extension_multiply", "extension_square", "add_point"] },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contender {
    Sppark,
    Plain,
    /// Our type, one operation at a time.
    Operators,
    /// `emit cuda`
    Formula,
}

/// Which values of a state a call writes, and which it reads.
type Call = (&'static [usize], &'static [usize]);

#[derive(Clone, Copy)]
pub struct Case {
    pub field: &'static Field,
    operation: &'static str,
}

impl Case {
    pub fn all() -> impl Iterator<Item = Self> {
        let cases = |field: &'static Field| {
            field
                .operations
                .iter()
                .map(move |&operation| Self { field, operation })
        };
        FIELDS.iter().flat_map(cases)
    }

    /// Such as `babybear.butterfly`.
    pub fn name(&self) -> String {
        let (family, _) = self.field.path.split_once("::").unwrap_or_default();
        format!("{family}.{}", self.operation)
    }

    pub fn title(&self) -> String {
        format!("{} {}", self.field.title, self.operation.replace('_', " "))
    }

    pub fn contenders(&self) -> Vec<Contender> {
        let all = [
            Contender::Sppark,
            Contender::Plain,
            Contender::Operators,
            Contender::Formula,
        ];
        let runs =
            |contender: &Contender| *contender != Contender::Plain || self.field.plain.is_some();
        all.into_iter().filter(runs).collect()
    }

    /// One step of a state. Each result feeds the next call, so nothing can be hoisted.
    pub fn calls(&self) -> &'static [Call] {
        match self.operation {
            "butterfly" => &[(&[0, 1], &[0, 2, 1])],
            "add_point" => &[(&[0, 1, 2, 3], &[4, 2, 0, 5, 3, 1])],
            "poseidon2" | "extension_square" => &[(&[0], &[0])],
            _ => &[(&[0], &[0, 1]), (&[1], &[1, 0])],
        }
    }

    /// Values in a state.
    pub fn slots(&self) -> usize {
        let read = self.calls().iter().flat_map(|call| call.1);
        read.max().map_or(0, |last| last + 1)
    }

    /// Residues in a value.
    pub fn residues(&self) -> usize {
        match self.operation {
            "poseidon2" if self.field.limbs == 1 => 16,
            "poseidon2" => 3,
            "extension_multiply" | "extension_square" => self.field.extension.0,
            _ => 1,
        }
    }

    /// A thread's states, and the steps in a round: enough that the loop's own instructions vanish.
    pub fn chains_and_steps(&self) -> (usize, usize) {
        match self.residues() * self.field.limbs {
            1 | 2 => (4, 8),
            4 => (1, 2),
            _ => (1, 1),
        }
    }

    /// Enough for a launch of a few milliseconds.
    pub fn rounds(&self) -> u32 {
        match (self.operation, self.field.limbs) {
            ("poseidon2", 1) => 16,
            ("poseidon2", _) => 2,
            ("add_point", _) => 16,
            (_, 1 | 2) => 256,
            _ => 64,
        }
    }

    fn poseidon2(&self) -> &'static str {
        match self.field.limbs {
            1 => include_str!("../../../examples/specs/poseidon2-babybear.spec"),
            _ => include_str!("../../../examples/specs/poseidon2-bn254.spec"),
        }
    }

    fn is_montgomery(&self, contender: Contender) -> bool {
        self.field.montgomery || contender == Contender::Sppark && self.field.limbs == 1
    }

    fn clauses(&self, contender: Contender) -> String {
        let form = if self.is_montgomery(contender) {
            ", montgomery"
        } else {
            ""
        };
        format!(
            "mod {} over {} limbs{form}",
            self.field.path, self.field.limbs
        )
    }

    /// What `contender` computes, in its own form.
    pub fn spec(&self, contender: Contender) -> Result<Spec> {
        let tower = match self.field.extension {
            _ if !self.operation.starts_with("extension") => String::new(),
            (_, 0) => ", adjoin i.pow(2) = -1, adjoin u.pow(2) = 2 + i".into(),
            (degree, value) => format!(", adjoin u.pow({degree}) = {value}"),
        };
        let formula = match self.operation {
            "poseidon2" => return parse(self.poseidon2()),
            "add" => "a + b",
            "butterfly" => "(a + w * b, a - w * b)",
            "extension_square" => "a * a",
            "add_point" => Operation::AddPoint.formula(),
            _ => "a * b",
        };
        parse(&format!("{formula} {}{tower}", self.clauses(contender)))
    }

    pub fn modulus(&self) -> Result<BigUint> {
        match parse(&format!("a {}", self.clauses(Contender::Formula)))?.modulus {
            Some(Modulus::Constant(modulus)) => Ok(modulus),
            _ => Err("a field's modulus is a constant".into()),
        }
    }

    /// The loop around `contender`, in each variant that it may choose from.
    pub fn sources(&self, contender: Contender) -> Result<Vec<String>> {
        let scalar = if self.residues() == 1 { "[0]" } else { "" };
        let name = |slot: &usize| format!("s[{slot}]{scalar}");
        let call = |(results, operands): &Call| {
            let arguments = Vec::from_iter(results.iter().chain(*operands).map(name));
            format!("operation({});", arguments.join(", "))
        };
        let (step, (chains, steps)) = (
            String::from_iter(self.calls().iter().map(call)),
            self.chains_and_steps(),
        );
        let shape = format!(
            "#define LIMBS {}\n#define RESIDUES {}\n#define SLOTS {}\n#define CHAINS {chains}\n#define STEPS {steps}\n#define STEP(s) {step}\n",
            self.field.limbs,
            self.residues(),
            self.slots()
        );
        let function = match contender {
            Contender::Formula => {
                carry_chain_compiler::cuda::function(&self.spec(contender)?, "operation")?
            }
            _ => self.by_operators(contender)?,
        };
        let may_unroll = self.residues() == 16 && contender != Contender::Formula;
        let source = |rounds| {
            let around = include_str!("../../kernels/operation_loop.cu");
            format!("{shape}constexpr int UNROLLED_ROUNDS = {rounds};\n{function}\n{around}")
        };
        Ok([1, 13][..1 + usize::from(may_unroll)]
            .iter()
            .map(source)
            .collect())
    }

    fn by_operators(&self, contender: Contender) -> Result<String> {
        let Field {
            limbs,
            sppark: (header, sppark),
            plain,
            extension: (degree, non_residue),
            ..
        } = *self.field;
        let mut source = match (contender, plain) {
            (Contender::Sppark, _) => format!(
                "#define BABY_BEAR_CANONICAL\n#include <ff/{header}>\nusing F = {sppark};\n"
            ),
            (Contender::Plain, Some(plain)) => format!(
                "{}using F = {plain};\n",
                include_str!("../../kernels/plain_fields.cuh")
            ),
            _ => expand(&format!(
                "carry_chain!< struct F {} >;\n",
                self.clauses(contender)
            ))?,
        };
        if contender == Contender::Sppark && sppark == "bb31_base" {
            source += "#define EXTENSION bb31_4_t\n";
        }
        if non_residue != 0 {
            source += &format!("#define NON_RESIDUE {non_residue}\n");
        }
        let modulus = self.modulus()?;
        let table = |name: &str, plain: Vec<BigUint>| {
            let shift = 32 * limbs * usize::from(self.is_montgomery(contender));
            let stored = Vec::from_iter(plain.into_iter().map(|value| (value << shift) % &modulus));
            let words =
                Vec::from_iter(pack(&stored, limbs).iter().map(|word| format!("{word:#x}")));
            format!(
                "static __constant__ const unsigned {name}[] = {{{}}};\n",
                words.join(", ")
            )
        };
        let halves =
            (0..32u32).map(|bits| ((&modulus + 1u32) >> 1u32).modpow(&bits.into(), &modulus));
        let literals = self.poseidon2().split(|c: char| !c.is_ascii_alphanumeric());
        let constants = literals
            .filter_map(|word| BigUint::parse_bytes(word.strip_prefix("0x")?.as_bytes(), 16));
        source += &table("POWERS_OF_A_HALF", halves.collect());
        source += &table("ROUND_CONSTANTS", constants.collect());
        source += &table(
            "STORED_NON_RESIDUE",
            vec![non_residue.unsigned_abs().into()],
        );
        source += &format!(
            "#define DEGREE {degree}\n#define OPERATION_{}\n",
            self.operation
        );
        Ok(source + include_str!("../../kernels/by_operators.cuh"))
    }
}
