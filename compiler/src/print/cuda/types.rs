//! A declared type in C++: a struct with its operators, and their formulas inside it.

use carry_chain_syntax::{Error, TypeSpec};

use super::backend::{Cpp, PRELUDE};
use super::check::scalar;
use super::function::{self, Member, check_name};
use crate::print::body::Routines;
use crate::print::code::Code;
use crate::print::form::hash;
use crate::print::types::{Formula, Type};

/// A header that declares the type.
pub fn declaration(declaration: &TypeSpec) -> Result<String, Error> {
    let (name, text) = (&declaration.name, &declaration.text);
    let code = define(declaration, Cpp::Lines)?.indented(" ");
    let guard = format!("CARRY_CHAIN_{name}_{:X}", hash(text));
    Ok(format!(
        "// {text}\n#ifndef {guard}\n#define {guard}\n{PRELUDE}\n{};\n#endif\n",
        code.trim_end()
    ))
}

/// The struct, without the `;` after it.
pub fn define(declaration: &TypeSpec, cpp: Cpp) -> Result<Code, Error> {
    let name = &declaration.name;
    check_name(name, "type", declaration.name_span)?;
    (declaration.functions.iter()).try_for_each(|x| check_name(&x.name, "function", x.span))?;
    let (this, mut routines) = (Type::new(declaration)?, Routines::default());
    let mut member = |formula: &Formula, is_builtin| {
        let (forms, routines) = (formula.is_typed.then_some(&this.forms), &mut routines);
        let member = Some(Member {
            name,
            forms,
            routines,
            is_builtin,
        });
        function::define(
            (&formula.spec, &formula.program),
            &formula.name,
            cpp,
            member,
        )
    };

    let mut code = Code::default();
    code.lines(&this.fill(
        include_str!("type.cuh.in"),
        ["{", "}"],
        scalar(&this.forms[0]),
    ));
    // `copy` is given the user's own arrays.
    let builtins = Vec::from_iter(this.builtins.iter().map(|x| member(x, x.name != "copy")));
    this.functions
        .iter()
        .for_each(|formula| code.append(member(formula, false)));
    code.lines("\nprivate:\nraw_type limbs;\ntypedef unsigned word;\n");
    code.open("struct formulas {");
    builtins
        .into_iter()
        .for_each(|formula| code.append(formula));
    code.close("};");
    code.append(routines.code);
    code.line("}");
    Ok(code)
}
