//! Prints a program as Rust: `asm!` for nvptx64, and plain `no_std` code for every other target.

mod asm;
mod body;
mod checks;
mod helpers;
mod names;
mod plain;
mod storage;

use carry_chain_syntax::{Error, Shape, Span, Spec};

use crate::ir::Program;
use crate::limbs::symbolic::{self, prepared};
use names::Names;

/// What the code is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Anything but nvptx64.
    Host,
    /// nvptx64.
    Gpu,
}

/// A self-contained function for both targets, which takes the operands in order of first use.
pub fn function(spec: &Spec, name: &str) -> Result<String, Error> {
    if !names::can_name_function(name) {
        let message = format!(
            "`{name}` cannot name a Rust function: use letters, digits and `_`, and no keyword"
        );
        return Err(Error::new(Span::default(), message));
    }
    let program = crate::lower(spec)?;
    let names = Names::new(spec, &program);
    let mut lines = documentation(&program);
    lines.extend(ATTRIBUTES.lines().map(str::to_owned));
    let order: Vec<usize> = (0..spec.operands.len()).collect();
    lines.push(signature(spec, &names, name, &order, &[]));
    let mut inside = Vec::new();
    for requirement in symbolic::requirements(spec) {
        let counts: Vec<String> = requirement
            .ascending
            .iter()
            .map(|count| names.index(count))
            .collect();
        let holds: Vec<String> = counts.windows(2).map(|pair| pair.join(" <= ")).collect();
        inside.push(format!(
            "const {{ ::core::assert!({}, {:?}) }};",
            holds.join(" && "),
            requirement.message
        ));
    }
    for (target, condition) in [
        (Target::Gpu, ON_GPU.to_owned()),
        (Target::Host, format!("not({ON_GPU})")),
    ] {
        inside.extend([format!("#[cfg({condition})]"), "{".to_owned()]);
        inside.extend(indent(body::print(spec, &program, &names, target)));
        inside.push("}".to_owned());
    }
    lines.extend(indent(inside));
    lines.push("}\n".to_owned());
    Ok(lines.join("\n"))
}

const ON_GPU: &str = "target_arch = \"nvptx64\"";

const ATTRIBUTES: &str = "#[cfg_attr(target_arch = \"nvptx64\", inline(always))]
#[cfg_attr(not(target_arch = \"nvptx64\"), inline)]
#[allow(non_snake_case, unused_assignments, unused_variables, clippy::all, clippy::pedantic)]";

/// The function `compute` that `carry_chain!` calls. It takes the operands in `order`, then a
/// `[(); LENGTH]` for each of [`Spec::symbols`], from which Rust infers its const parameters.
pub fn macro_function(spec: &Spec, target: Target, order: &[usize]) -> Result<String, Error> {
    let program = crate::lower(spec)?;
    let names = Names::new(spec, &program);
    let mut lines = documentation(&program);
    lines.push(match target {
        Target::Gpu => "#[inline(always)]".to_owned(),
        Target::Host if spec.modulus.is_some() => {
            "#[inline] #[cfg_attr(debug_assertions, track_caller)]".to_owned()
        }
        Target::Host => "#[inline]".to_owned(),
    });
    let markers: Vec<String> = names
        .symbols()
        .map(|symbol| format!("_: [(); {symbol}]"))
        .collect();
    lines.push(signature(spec, &names, "compute", order, &markers));
    lines.extend(body::print(spec, &program, &names, target));
    lines.push("}".to_owned());
    Ok(lines.join("\n"))
}

fn documentation(program: &Program) -> Vec<String> {
    let line = |(index, line): (usize, &String)| match index {
        0 => format!("/// `{line}`"),
        1 => format!("///\n/// {line}"),
        _ => format!("/// {line}"),
    };
    program.header.iter().enumerate().map(line).collect()
}

fn signature(spec: &Spec, names: &Names, name: &str, order: &[usize], more: &[String]) -> String {
    let type_of = |shape: &Shape| match shape {
        Shape::Bool => "bool".to_owned(),
        Shape::Word => "u32".to_owned(),
        Shape::Limbs(length) => format!("[u{}; {}]", spec.limb_bits, names.length(length)),
        Shape::Prepared => {
            let (bits, limbs) = (spec.limb_bits, names.length(&spec.limbs));
            format!(
                "([[u{bits}; {limbs}]; {}], [u32; {}])",
                prepared::NUMBERS,
                prepared::WORDS
            )
        }
    };
    let generics: Vec<String> = names
        .symbols()
        .map(|symbol| format!("const {symbol}: usize"))
        .collect();
    let generics = if generics.is_empty() {
        String::new()
    } else {
        format!("<{}>", generics.join(", "))
    };
    let parameter = |&index: &usize| {
        format!(
            "{}: {}",
            names.parameter(index),
            type_of(&spec.operands[index].shape)
        )
    };
    let parameters: Vec<String> = order
        .iter()
        .map(parameter)
        .chain(more.iter().cloned())
        .collect();
    let results = tuple(spec.result_shapes().iter().map(type_of).collect());
    format!(
        "pub fn {name}{generics}({}) -> {results} {{",
        parameters.join(", ")
    )
}

/// One part as it is, and several as a tuple.
fn tuple(mut parts: Vec<String>) -> String {
    if parts.len() == 1 {
        parts.remove(0)
    } else {
        format!("({})", parts.join(", "))
    }
}

fn indent(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("    {line}"))
}
