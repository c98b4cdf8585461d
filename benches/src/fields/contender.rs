//! The implementations that race on a workload, and the source of each.

use std::fs;
use std::path::Path;

use num_bigint::BigUint;

use super::workload::{Form, Operation, Workload};
use crate::rows::pack;
use crate::toolchain::Toolchain;
use crate::{Result, parse};

#[derive(Clone, PartialEq, Eq)]
pub enum Contender {
    Sppark,
    /// sppark's arithmetic on the point formula, without its tests for special cases.
    SpparkUnchecked,
    /// `emit cuda`
    Ours,
    /// `carry_chain!`, in the same loop written in Rust.
    Rust,
    /// A file that holds a function like that of `emit cuda`.
    Candidate {
        label: String,
        source: String,
    },
}

impl Contender {
    /// Everyone who races on `workload`, given the files of candidates by name.
    pub fn all(workload: &Workload, candidates: &[(String, String)]) -> Vec<Self> {
        let mut all = vec![Self::Sppark];
        if workload.operation == Operation::AddPoint {
            all.push(Self::SpparkUnchecked);
        }
        all.push(Self::Ours);
        if workload.operation == Operation::Multiply {
            all.push(Self::Rust);
        }
        let prefix = workload.name() + ".";
        all.extend(candidates.iter().filter_map(|(name, source)| {
            let (label, source) = (name.strip_prefix(&prefix)?.to_owned(), source.clone());
            Some(Self::Candidate { label, source })
        }));
        all
    }

    pub fn label(&self) -> &str {
        match self {
            Self::Sppark => "sppark",
            Self::SpparkUnchecked => "sppark, no special cases",
            Self::Ours => "carry-chain",
            Self::Rust => "carry-chain in Rust",
            Self::Candidate { label, .. } => label,
        }
    }

    pub fn is_peer(&self) -> bool {
        matches!(self, Self::Sppark | Self::SpparkUnchecked)
    }

    pub fn form(&self, workload: &Workload) -> Form {
        match self.is_peer() {
            true => Form::Montgomery,
            false => workload.field.form,
        }
    }

    /// The PTX of the loop around this contender, and its kernel's name.
    pub fn ptx(&self, workload: &Workload, toolchain: &Toolchain) -> Result<(String, String)> {
        let operation = workload.operation.name();
        let (source, function) = match self {
            Self::Sppark => (sppark(workload)?, operation),
            Self::SpparkUnchecked => (sppark(workload)?, "add_point_unchecked"),
            Self::Ours => {
                let spec = parse(&workload.spec())?;
                let source = carry_chain_compiler::cuda::function(&spec, operation)?;
                (source, operation)
            }
            Self::Rust => {
                let ptx = include_str!(concat!(env!("OUT_DIR"), "/rust-loop.ptx"));
                return Ok((ptx.into(), workload.field.name()));
            }
            Self::Candidate { source, .. } => (source.clone(), function_name(source)?),
        };
        let (limbs, (inputs, outputs)) = (workload.field.limbs, workload.operation.numbers());
        let source = format!(
            "{source}\n#define FUNCTION {function}\n#define OPERATION_{operation}\n\
             #define LIMBS {limbs}\n#define INPUTS {inputs}\n#define OUTPUTS {outputs}\n{}",
            include_str!("../../kernels/field_loop.cu")
        );
        Ok((toolchain.ptx(&source)?, "timed".into()))
    }
}

/// The files `FIELD.OPERATION.LABEL.cu` in `folder`: each one's name without `.cu`, and its text.
pub fn read_candidates(folder: &Path) -> Result<Vec<(String, String)>> {
    let mut candidates = vec![];
    for entry in fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(name) = name.strip_suffix(".cu") else {
            continue;
        };
        if !Workload::all().any(|workload| name.starts_with(&(workload.name() + "."))) {
            let advice = "name it FIELD.OPERATION.LABEL.cu after a line of `specs`";
            return Err(format!("{}: {advice}", path.display()).into());
        }
        candidates.push((name.to_owned(), fs::read_to_string(&path)?));
    }
    candidates.sort();
    Ok(candidates)
}

/// The name of the last `void` function that is declared at the start of a line.
fn function_name(source: &str) -> Result<&str> {
    let mut heads = source.lines().filter(|line| !line.starts_with([' ', '/']));
    let name = heads.rfind(|line| line.contains("void "));
    let name = name.and_then(|line| Some(line.split_once("void ")?.1.split_once('(')?.0));
    Ok(name.ok_or("the candidate has no `void` function")?)
}

/// Declares the field's constants as sppark's own headers do, then instantiates its templates.
fn sppark(workload: &Workload) -> Result<String> {
    let (modulus, limbs) = (workload.modulus()?, workload.field.limbs);
    let power = |bits: usize| BigUint::from(1u32) << bits;
    let inverse = modulus.modinv(&power(32)).ok_or("the modulus is even")?;
    let factor = u32::try_from(power(32) - inverse)?;
    // sppark advises hiding this one value from the compiler.
    let constness = if factor == u32::MAX { "" } else { "const" };
    let mut source = format!(
        "#define BITS {}\nstatic __device__ __constant__ {constness} unsigned FACTOR = {factor:#x};\n",
        modulus.bits()
    );
    let spare_bits = 32 * limbs as u64 - modulus.bits();
    for (name, value) in [
        ("MODULUS", modulus.clone()),
        ("R_SQUARED", power(64 * limbs) % &modulus),
        ("ONE", power(32 * limbs) % &modulus),
        ("LEFT_ALIGNED", &modulus << spare_bits),
    ] {
        let words = pack([&value], limbs).into_iter();
        let words: Vec<_> = words.map(|word| format!("{word:#x}")).collect();
        source += &format!(
            "static __device__ __constant__ __align__(16) const unsigned {name}[] = {{{}}};\n",
            words.join(", ")
        );
    }
    Ok(source + include_str!("../../kernels/sppark.cu"))
}
