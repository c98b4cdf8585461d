//! A declared type in Rust: a module that holds the struct, its operators and their formulas.

use carry_chain_syntax::{Error, TypeSpec};

use super::backend::Rust;
use super::function::{Function, scalar};
use super::{ALLOW, INLINE, TARGETS, Target, check_name, documentation, with_helpers};
use crate::print::body::Routines;
use crate::print::code::Code;
use crate::print::types::{Formula, Type};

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
    let (parts, name) = (parts(declaration, None)?, &declaration.name);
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

/// The type that `carry_chain!` declares.
pub fn macro_type(declaration: &TypeSpec, target: Target) -> Result<MacroType, Error> {
    parts(declaration, Some(target))
}

fn parts(declaration: &TypeSpec, only: Option<Target>) -> Result<MacroType, Error> {
    check_name(&declaration.name, "type", declaration.name_span)?;
    (declaration.functions.iter()).try_for_each(|x| check_name(&x.name, "function", x.span))?;
    let this = Type::new(declaration)?;
    let function = |formula| function(&this, formula);
    let signature = |formula: &Formula, function: &Function, name: &str, is_checked| {
        function.signature(
            name,
            &Vec::from_iter(0..formula.spec.operands.len()),
            false,
            is_checked,
        )
    };

    let mut code = Code::default();
    for (target, condition) in TARGETS
        .into_iter()
        .filter(|x| only.is_none_or(|only| only == x.0))
    {
        let (mut backend, mut routines) = (Rust::new(target, only.is_some()), Routines::default());
        let mut formulas = Code::default();
        let builtins = this.builtins.iter().filter(|x| x.name != "copy");
        // Rust's operators have names that are keywords in C++.
        let builtins = builtins.map(|x| (x, x.name.replace("bit_", "bit")));
        let functions = this.functions.iter().map(|x| (x, format!("fn_{}", x.name)));
        for (formula, name) in builtins.chain(functions) {
            let function = function(formula);
            formulas.append(documentation(&formula.program));
            formulas.line(["#[inline]", "#[inline(always)]"][usize::from(target == Target::Gpu)]);
            formulas.open(signature(formula, &function, &name, false));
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
    let method = |formula: &'_ Formula| {
        let (function, mut code) = (
            self::function(&this, formula),
            documentation(&formula.program),
        );
        code.lines(INLINE);
        code.open(signature(formula, &function, &formula.name, only.is_some()));
        code.line(format!(
            "formulas::fn_{}({})",
            formula.name,
            function.parameters().join(", ")
        ));
        code.close("}");
        code.indented("    ")
    };

    let form = &this.forms[0];
    let wrap = |inside, length: &crate::ir::Index| {
        format!("[{inside}; {}]", length.constant().unwrap_or(0))
    };
    let raw = form.lengths.iter().rfold(scalar(form), wrap);
    let fill = |template| this.fill(template, ["[", "]"], &raw);
    let item = "#[derive(Clone, Copy)]\n#[repr(C, align($ALIGN))]\npub struct $NAME($RAW);\n";
    let mut meanings = Vec::from_iter(this.forms.iter().map(|form| form.meaning));
    meanings.dedup();
    Ok(MacroType {
        item: format!("/// `{}`\n{}", declaration.head, fill(item)),
        rest: fill(include_str!("type.rs.in")) + &code.indented("    "),
        functions: this.functions.iter().map(method).collect(),
        meanings,
        raw,
    })
}

fn function<'a>(this: &'a Type, formula: &'a Formula) -> Function<'a> {
    let own = (&*this.declaration.name, &this.forms);
    Function::new(
        &formula.spec,
        &formula.program,
        formula.is_typed.then_some(own),
    )
}
