//! A chain of products on one core of the host.

use std::fmt::Display;
use std::hint::black_box;
use std::ops::MulAssign;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use carry_chain::carry_chain;

use crate::report::{Cell, Report, Table};
use crate::{Plan, Result, expand};

carry_chain! { struct Bn254 mod bn254::Base over 8 limbs, montgomery }
carry_chain! { struct Bls12 mod bls12_381::Base over 12 limbs, montgomery }

/// Each trial takes twice this many products, and the fastest trial counts.
const ROUNDS: u32 = 20_000;
const TRIALS: u32 = 50;

pub struct Field {
    pub title: &'static str,
    clauses: &'static str,
    arkworks: fn() -> Outcome,
    rust: fn() -> Outcome,
}

pub static FIELDS: [Field; 2] = [
    Field {
        title: "BN254",
        clauses: "mod bn254::Base over 8 limbs, montgomery",
        arkworks: products::<ark_bn254::Fq>,
        rust: products::<Bn254>,
    },
    Field {
        title: "BLS12-381",
        clauses: "mod bls12_381::Base over 12 limbs, montgomery",
        arkworks: products::<ark_bls12_381::Fq>,
        rust: products::<Bls12>,
    },
];

struct Outcome {
    nanoseconds: f64,
    /// The last product, in decimal.
    last: String,
}

/// What `host_products.cpp` does.
fn products<F: Copy + Display + From<u32> + MulAssign>() -> Outcome {
    let mut x = black_box(F::from(3));
    let mut y = black_box(F::from(5));
    let mut nanoseconds = f64::INFINITY;
    for _ in 0..TRIALS {
        let start = Instant::now();
        for _ in 0..ROUNDS {
            x *= y;
            y *= x;
        }
        y = black_box(y);
        nanoseconds = nanoseconds.min(start.elapsed().as_secs_f64() * 1e9 / f64::from(2 * ROUNDS));
    }
    let last = y.to_string();
    Outcome { nanoseconds, last }
}

pub struct Race {
    field: &'static Field,
    /// The C++.
    program: PathBuf,
}

impl Race {
    pub fn compile(field: &'static Field, plan: &Plan) -> Result<Self> {
        let mut source = expand(&format!("carry_chain!< struct F {} >;\n", field.clauses))?;
        source += &format!("#define ROUNDS {ROUNDS}\n#define TRIALS {TRIALS}\n");
        source += include_str!("../../kernels/host_products.cpp");
        let program = plan.toolchain.program(&source, &[])?;
        Ok(Self { field, program })
    }

    fn in_cpp(&self) -> Result<Outcome> {
        let output = String::from_utf8(Command::new(&self.program).output()?.stdout)?;
        let (time, last) = output.split_once(' ').ok_or("the C++ printed no time")?;
        Ok(Outcome {
            nanoseconds: time.parse()?,
            last: last.trim().to_owned(),
        })
    }
}

pub fn measure(races: &[Race], report: &mut Report) -> Result<()> {
    let columns = [
        "ns",
        "arkworks",
        "Rust",
        "C++",
        "Rust over arkworks",
        "C++ over arkworks",
    ];
    let mut table = Table::new("host", "A product on the host", &columns);
    for race in races {
        let title = race.field.title;
        let theirs = (race.field.arkworks)();
        let ours = [(race.field.rust)(), race.in_cpp()?];
        if ours.iter().any(|each| each.last != theirs.last) {
            report
                .faults
                .push(format!("{title} on the host: wrong answers"));
            continue;
        }
        let mut row = vec![title.into(), Cell::Number(theirs.nanoseconds, 1)];
        row.extend(ours.iter().map(|each| Cell::Number(each.nanoseconds, 1)));
        row.extend(
            ours.iter()
                .map(|each| Cell::Number(theirs.nanoseconds / each.nanoseconds, 2)),
        );
        table.push(row);
    }
    report.add(table);
    Ok(())
}
