//! Formulas and types in Rust, for `emit rust` and for the macro.
//!
//! Code for the macro has `$crate` where it names the facade. Code that is emitted needs no crate,
//! and has its own copy of what it uses of the facade's library.

mod assertions;
mod function;
mod kinds;
mod types;

use super::interface::{Interface, assertions};
use super::names;
use crate::ir::Program;
use crate::print::code::Code;
use crate::print::rust::Rust;
use crate::print::scope::Language;
use carry_chain_syntax::{Error, Span, Spec};
use function::Function;

pub use crate::print::rust::Target;
pub use function::scalar;
pub use kinds::{form_type, modulus_type};
pub use types::{MacroType, declaration, macro_type};

/// The facade's library: each module's name, and its source.
pub type Library<'a> = &'a [(&'a str, &'a str)];

const TARGETS: [(Target, &str); 2] = [
    (Target::Gpu, "#[cfg(target_arch = \"nvptx64\")]"),
    (Target::Host, "#[cfg(not(target_arch = \"nvptx64\"))]"),
];

const INLINE: &str = "#[cfg_attr(target_arch = \"nvptx64\", inline(always))]
#[cfg_attr(not(target_arch = \"nvptx64\"), inline)]";

/// A self-contained function for both targets, which takes the operands in order of first use.
pub fn function(spec: &Spec, name: &str, library: Library) -> Result<String, Error> {
    names::check(Language::Rust, name, "function", Span::default())?;
    let program = crate::lower(spec)?;
    let function = Function::new(Interface::new(spec, &program, Language::Rust, ""), "");

    let mut code = documentation(&program);
    code.lines(INLINE);
    code.line("#[allow(unused_assignments, unused_mut, unused_parens, unused_variables)]");
    code.line("#[allow(clippy::all, clippy::pedantic)]");
    let operands = program.operands.iter().map(|operand| &*operand.name);
    if !operands.chain([name]).all(is_snake_case) {
        code.line("#[allow(non_snake_case)]");
    }
    code.open(function.signature(name, &function.parameters()));
    for assertion in assertions(spec, &function.interface.scope) {
        let arguments = format!("{}, \"{}\"", assertion.condition, assertion.message);
        code.line(format!("const {{ ::core::assert!({arguments}) }};"));
    }
    for (target, condition) in TARGETS {
        let mut backend = Rust::new(target, false);
        let body = function.body(&mut backend, None);
        code.line(condition);
        code.open("{");
        code.append(imports(&backend, "unroll"));
        if backend.unrolls {
            // What is worth reading comes first.
            code.open("let results = {");
            code.append(body);
            code.close("};");
            code.line("#[allow(dead_code)]");
            code.append(module(library, "unroll"));
            code.line("results");
        } else {
            code.append(body);
        }
        code.close("}");
    }
    code.close("}");
    Ok(code.indented("    "))
}

/// The function `compute` that `carry_chain!` calls, with what it needs. It takes the operands in
/// `order`, then a `[(); LENGTH]` for each of [`Spec::symbols`], from which Rust infers its const
/// parameters.
pub fn macro_function(spec: &Spec, target: Target, order: &[usize]) -> Result<String, Error> {
    let program = crate::lower(spec)?;
    let function = Function::new(Interface::new(spec, &program, Language::Rust, ""), "");
    let operands = function.parameters();
    let mut parameters = Vec::from_iter(order.iter().map(|&index| operands[index].clone()));
    let symbols = function.interface.scope.symbols.iter();
    parameters.extend(symbols.map(|symbol| format!("_: [(); {}]", symbol.name)));

    let mut backend = Rust::new(target, true);
    let body = function.body(&mut backend, None);
    let mut code = imports(&backend, "$crate::__private::library::unroll");
    code.append(documentation(&program));
    code.line(match target {
        Target::Gpu => "#[inline(always)]",
        Target::Host if spec.modulus.is_some() => {
            "#[inline] #[cfg_attr(debug_assertions, track_caller)]"
        }
        Target::Host => "#[inline]",
    });
    code.open(function.signature("compute", &parameters));
    code.append(body);
    code.close("}");
    Ok(code.indented(""))
}

/// What the code that `backend` has printed needs in scope. `unroll` is the path of that module.
fn imports(backend: &Rust, unroll: &str) -> Code {
    let mut code = Code::default();
    if backend.unrolls {
        code.line(format!("use {unroll}::*;"));
    }
    for helper in &backend.helpers {
        code.lines(helper.text());
    }
    code
}

/// A copy of one of the library's modules. Its docs become comments, so that no test is made of them,
/// and its macros stay private.
fn module(library: Library, name: &str) -> Code {
    let mut code = Code::default();
    code.open(format!("pub mod {name} {{"));
    let sources = library.iter().filter(|module| module.0 == name);
    for line in sources.flat_map(|module| module.1.lines()) {
        if line != "#[macro_export]" {
            code.line(line.replace("///", "//").replace("//!", "//"));
        }
    }
    code.close("}");
    code
}

fn documentation(program: &Program) -> Code {
    let (spec, notes) = program.header.split_first().expect("it has the spec");
    let mut code = Code::default();
    code.lines(&format!("/// `{spec}`"));
    if !notes.is_empty() {
        code.line("///");
    }
    for note in notes {
        code.lines(&format!("/// {note}"));
    }
    code
}

/// Whether rustc would not warn of `name`, nor of the names of values that are made from it.
fn is_snake_case(name: &str) -> bool {
    !name.contains(char::is_uppercase) && !name.contains("__") && !name.ends_with('_')
}
