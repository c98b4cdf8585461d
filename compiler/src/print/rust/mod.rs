//! Prints formulas and types as Rust, for `emit rust` and for the macro.

mod backend;
mod function;
mod helpers;
mod types;

use super::code::Code;
use super::interface::Interface;
use super::spell::Language;
use crate::ir::Program;
use backend::Rust;
use carry_chain_syntax::{Error, Span, Spec};
use function::Function;
pub use function::scalar;
pub use types::{MacroType, declaration, macro_type};

/// What the code is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Anything but nvptx64.
    Host,
    /// nvptx64.
    Gpu,
}

const TARGETS: [(Target, &str); 2] = [
    (Target::Gpu, "#[cfg(target_arch = \"nvptx64\")]"),
    (Target::Host, "#[cfg(not(target_arch = \"nvptx64\"))]"),
];

const INLINE: &str = "#[cfg_attr(target_arch = \"nvptx64\", inline(always))]
#[cfg_attr(not(target_arch = \"nvptx64\"), inline)]";

const ALLOW: &str = "#[allow(non_snake_case, unused, clippy::all, clippy::pedantic)]";

/// A self-contained function for both targets, which takes the operands in order of first use.
pub fn function(spec: &Spec, name: &str) -> Result<String, Error> {
    Language::Rust.check_name(name, "function", Span::default())?;
    let program = crate::lower(spec)?;
    let function = Function(Interface::new((spec, &program), Language::Rust, None));
    let mut code = documentation(&program);
    code.lines(INLINE);
    code.line(ALLOW);
    code.open(function.signature(name, &[], [false; 2]));
    code.lines(&function.0.scope.requirements());
    for (target, condition) in TARGETS {
        code.line(condition);
        code.open("{");
        code.append(whole_body(&function, Rust::new(target, false)));
        code.close("}");
    }
    code.close("}");
    Ok(code.indented("    "))
}

/// The function `compute` that `carry_chain!` calls. It takes the operands in `order`, then a
/// `[(); LENGTH]` for each of [`Spec::symbols`], from which Rust infers its const parameters.
pub fn macro_function(spec: &Spec, target: Target, order: &[usize]) -> Result<String, Error> {
    let program = crate::lower(spec)?;
    let function = Function(Interface::new((spec, &program), Language::Rust, None));
    let mut code = documentation(&program);
    code.line(match target {
        Target::Gpu => "#[inline(always)]",
        Target::Host if spec.modulus.is_some() => {
            "#[inline] #[cfg_attr(debug_assertions, track_caller)]"
        }
        Target::Host => "#[inline]",
    });
    code.open(function.signature("compute", order, [true, false]));
    code.append(whole_body(&function, Rust::new(target, true)));
    code.close("}");
    Ok(code.indented(""))
}

fn whole_body(function: &Function, mut backend: Rust) -> Code {
    let body = function.body(&mut backend, None);
    with_helpers(&backend, body)
}

/// A macro must come before its use, so the helpers go first.
fn with_helpers(backend: &Rust, rest: Code) -> Code {
    let mut code = Code::default();
    (backend.helpers.iter()).for_each(|helper| code.lines(helper.text()));
    code.append(rest);
    code
}

fn documentation(program: &Program) -> Code {
    let mut code = Code::default();
    code.lines(&format!("/// `{}`", program.header[0]));
    code.lines(if program.header.len() > 1 { "///" } else { "" });
    (program.header[1..].iter()).for_each(|line| code.lines(&format!("/// {line}")));
    code
}
