//! The fields and operations that are timed, and their answers by num-bigint.

use carry_chain_syntax::Modulus;
use carry_chain_testkit::Random;
use num_bigint::BigUint;

use crate::looped::PERIOD;
use crate::rows::{pack, uniform};
use crate::{Result, parse};

pub struct Field {
    pub title: &'static str,
    /// In the catalogue.
    pub path: &'static str,
    pub limbs: usize,
    /// Our side's form. sppark has only Montgomery's.
    pub form: Form,
}

impl Field {
    /// Such as `bn254_fq`.
    pub fn name(&self) -> String {
        self.path.replace("::", "_").to_lowercase()
    }

    /// Whether sppark has a header for it.
    pub fn is_shipped(&self) -> bool {
        let families = ["bn254", "bls12", "pallas"];
        families.iter().any(|name| self.path.starts_with(name))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Plain,
    Montgomery,
}

const fn field(title: &'static str, path: &'static str, limbs: usize, form: Form) -> Field {
    Field {
        title,
        path,
        limbs,
        form,
    }
}

pub static FIELDS: [Field; 10] = [
    field("BN254 Fq", "bn254::Fq", 8, Form::Montgomery),
    field("BN254 Fr", "bn254::Fr", 8, Form::Montgomery),
    field("BLS12-381 Fq", "bls12_381::Fq", 12, Form::Montgomery),
    field("BLS12-377 Fq", "bls12_377::Fq", 12, Form::Montgomery),
    field("BLS12-381 Fr", "bls12_381::Fr", 8, Form::Montgomery),
    field("Pallas", "pallas::Fq", 8, Form::Montgomery),
    field("P-256", "p256::Fq", 8, Form::Montgomery),
    field("Stark252", "stark252::Fq", 8, Form::Montgomery),
    field("secp256k1", "secp256k1::Fq", 8, Form::Plain),
    field("Curve25519", "curve25519::Fq", 8, Form::Plain),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Multiply,
    Square,
    /// A mixed addition in XYZZ coordinates: madd-2008-s of the Explicit-Formulas Database.
    AddPoint,
}

impl Operation {
    pub const ALL: [Self; 3] = [Self::Multiply, Self::Square, Self::AddPoint];

    pub fn name(self) -> &'static str {
        match self {
            Self::Multiply => "multiply",
            Self::Square => "square",
            Self::AddPoint => "add_point",
        }
    }

    pub fn formula(self) -> &'static str {
        match self {
            Self::Multiply => "a * b",
            Self::Square => "a * a",
            Self::AddPoint => {
                "{ let p = x2 * zz - x; let r = y2 * zzz - y; let pp = p * p; let ppp = p * pp; \
                 let q = x * pp; let x3 = r * r - ppp - q - q; \
                 (x3, r * (q - x3) - y * ppp, zz * pp, zzz * ppp) }"
            }
        }
    }

    /// Numbers in a row of input, and in a row of output.
    pub fn numbers(self) -> (usize, usize) {
        if self == Self::AddPoint {
            (6, 4)
        } else {
            (2, 2)
        }
    }

    /// Enough for a launch of a few milliseconds.
    pub fn rounds(self) -> u32 {
        if self == Self::AddPoint { 32 } else { 96 }
    }

    pub fn per_round(self) -> f64 {
        if self == Self::AddPoint { 1.0 } else { 2.0 }
    }

    /// The occupancies that each contender may choose from, in blocks on a multiprocessor.
    pub fn occupancies(self) -> &'static [Option<u32>] {
        match self {
            Self::AddPoint => &[None, Some(2), Some(3), Some(4)],
            _ => &[None, Some(4), Some(8)],
        }
    }
}

#[derive(Clone, Copy)]
pub struct Workload {
    pub field: &'static Field,
    pub operation: Operation,
}

impl Workload {
    pub fn all() -> impl Iterator<Item = Self> {
        let fields = |operation| FIELDS.iter().map(move |field| Self { field, operation });
        let has_curve = |field: &Field| ["bn254::Fq", "bls12_381::Fq"].contains(&field.path);
        (Operation::ALL.into_iter().flat_map(fields))
            .filter(move |each| each.operation != Operation::AddPoint || has_curve(each.field))
    }

    /// `FIELD.OPERATION`, such as `bn254_fq.multiply`.
    pub fn name(&self) -> String {
        format!("{}.{}", self.field.name(), self.operation.name())
    }

    pub fn spec(&self) -> String {
        let Field { path, limbs, .. } = self.field;
        let form = match self.field.form {
            Form::Plain => "",
            Form::Montgomery => ", montgomery",
        };
        let formula = self.operation.formula();
        format!("{formula} mod {path} over {limbs} limbs{form}")
    }

    pub fn modulus(&self) -> Result<BigUint> {
        match parse(&self.spec())?.modulus {
            Some(Modulus::Constant(modulus)) => Ok(modulus),
            _ => Err("a field's modulus is a constant".into()),
        }
    }

    /// [`PERIOD`] rows of random residues.
    pub fn inputs(&self, modulus: &BigUint) -> Vec<BigUint> {
        let mut random = Random::new(2);
        let residue = |_| uniform(&mut random, self.field.limbs + 2) % modulus;
        let count = PERIOD * self.operation.numbers().0;
        (0..count).map(residue).collect()
    }

    /// What the threads leave after `rounds` rounds, when they take the inputs to be in `form`.
    pub fn expected(&self, modulus: &BigUint, form: Form, rounds: u32) -> Vec<u32> {
        let scale = match form {
            Form::Plain => BigUint::from(1u32),
            Form::Montgomery => BigUint::from(1u32) << (32 * self.field.limbs),
        };
        let unscale = scale.modinv(modulus).expect("the modulus is odd");
        let inputs = self.inputs(modulus).into_iter();
        let plain: Vec<_> = inputs.map(|stored| stored * &unscale % modulus).collect();
        let (inputs, outputs) = self.operation.numbers();
        let row = |index: usize| &plain[index % PERIOD * inputs..][..inputs];
        let thread = |first: usize| {
            let mut state = row(first)[..outputs].to_vec();
            for index in first..first + rounds as usize {
                state = self.step(&state, row(index), modulus);
            }
            state.into_iter().map(|value| value * &scale % modulus)
        };
        let stored: Vec<_> = (0..PERIOD).flat_map(thread).collect();
        pack(&stored, self.field.limbs)
    }

    fn step(&self, state: &[BigUint], row: &[BigUint], modulus: &BigUint) -> Vec<BigUint> {
        let times = |a: &BigUint, b: &BigUint| a * b % modulus;
        let minus = |a: BigUint, b: &BigUint| (a + modulus - b) % modulus;
        let (x, y) = (&state[0], &state[1]);
        match self.operation {
            Operation::Multiply => vec![times(x, y), times(y, &times(x, y))],
            Operation::Square => vec![times(x, x), times(y, y)],
            Operation::AddPoint => {
                let (zz, zzz, x2, y2) = (&state[2], &state[3], &row[4], &row[5]);
                let (p, r) = (minus(times(x2, zz), x), minus(times(y2, zzz), y));
                let pp = times(&p, &p);
                let (ppp, q) = (times(&p, &pp), times(x, &pp));
                let x3 = minus(minus(minus(times(&r, &r), &ppp), &q), &q);
                let y3 = minus(times(&r, &minus(q, &x3)), &times(y, &ppp));
                vec![x3, y3, times(zz, &pp), times(zzz, &ppp)]
            }
        }
    }
}
