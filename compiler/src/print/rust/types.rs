//! A declared type in Rust: a module that holds the struct, its operators and their formulas.

use super::backend::Rust;
use super::function::{Function, scalar};
use super::{ALLOW, INLINE, TARGETS, Target, documentation, with_helpers};
use crate::print::body::Routines;
use crate::print::code::Code;
use crate::print::spell::Language;
use crate::print::types::{Formula, Type};
use carry_chain_syntax::{Error, TypeSpec};

const TEMPLATE: &str = concat!(
    include_str!("type.rs.in"),
    include_str!("operators.rs.in"),
    include_str!("text.rs.in")
);

/// The parts of a module, between which the macro puts the user's attributes.
pub struct MacroType {
    /// The struct.
    pub item: String,
    /// Its operators, and all that they call.
    pub rest: String,
    /// Each `fn`, for an `impl`. They need the facade's trait `Operand` in scope.
    pub functions: Vec<String>,
    /// The type of its limbs.
    pub raw: String,
    /// Those of [`crate::form::Form::of_type`].
    pub meanings: Vec<u32>,
}

/// A self-contained type for both targets.
pub fn declaration(declaration: &TypeSpec) -> Result<String, Error> {
    let (parts, name) = (macro_type(declaration, None)?, &declaration.name);
    let mut code = Code::default();
    code.line(format!(
        "#[allow(unused_imports)]\npub use carry_chain_{name}::{name};\n"
    ));
    code.line(ALLOW);
    code.open(format!("mod carry_chain_{name} {{"));
    code.lines(&(parts.item + &parts.rest));
    code.open(format!("impl {name} {{"));
    code.lines(&parts.functions.concat());
    code.close("}");
    code.close("}");
    Ok(code.indented("    "))
}

/// The type for `only` one target, as `carry_chain!` declares it, or for both.
pub fn macro_type(declaration: &TypeSpec, only: Option<Target>) -> Result<MacroType, Error> {
    let (this, mut code) = (Type::new(declaration, Language::Rust)?, Code::default());
    for (target, condition) in TARGETS {
        if only.is_some_and(|only| only != target) {
            continue;
        }
        let (mut backend, mut routines) = (Rust::new(target, only.is_some()), Routines::default());
        let mut formulas = Code::default();
        let builtins = this.builtins.iter().filter(|x| x.name != "copy");
        // Rust's operators have names that are keywords in C++.
        let builtins = builtins.map(|x| (x, x.name.replace("bit_", "bit")));
        let functions = this.functions.iter().map(|x| (x, format!("fn_{}", x.name)));
        for (formula, name) in builtins.chain(functions) {
            let function = Function(this.interface(formula));
            formulas.append(documentation(&formula.program));
            formulas.line(["#[inline]", "#[inline(always)]"][usize::from(target == Target::Gpu)]);
            formulas.open(function.signature(&name, &[], [false; 2]));
            formulas.append(function.body(&mut backend, Some(&mut routines)));
            formulas.close("}");
        }
        formulas.append(routines.code);
        code.line(if only.is_some() { "" } else { condition });
        code.open("mod formulas {");
        code.line(format!("use super::{};", declaration.name));
        code.append(with_helpers(&backend, formulas));
        code.close("}");
    }
    let method = |formula: &Formula| {
        let (function, name) = (Function(this.interface(formula)), &formula.name);
        let operands = Vec::from_iter(function.0.operands.iter().map(|x| &*x.variable));
        let mut code = documentation(&formula.program);
        code.lines(INLINE);
        code.open(function.signature(name, &[], [false, only.is_some()]));
        code.list(&format!("formulas::fn_{name}("), operands, ")");
        code.close("}");
        code.indented("    ")
    };

    let form = &this.forms[0];
    let lengths = form.lengths.iter().filter_map(|length| length.constant());
    let raw = lengths.rfold(scalar(form), |inside, count| format!("[{inside}; {count}]"));
    let fill = |template| this.fill(template, ["[", "]"], &raw);
    let item = "#[derive(Clone, Copy)]\n#[repr(C, align($ALIGN))]\npub struct $NAME($RAW);\n";
    let mut meanings = Vec::from_iter(this.forms.iter().map(|form| form.meaning));
    meanings.dedup();
    Ok(MacroType {
        item: format!("/// `{}`\n{}", declaration.head, fill(item)),
        rest: fill(TEMPLATE) + &code.indented("    "),
        functions: this.functions.iter().map(method).collect(),
        meanings,
        raw,
    })
}
