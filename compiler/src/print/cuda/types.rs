//! A declared type in C++: a struct with its operators, and their formulas inside it.

use super::backend::{Cpp, PRELUDE};
use super::check::scalar;
use super::function;
use crate::print::body::Routines;
use crate::print::code::Code;
use crate::print::form::hash;
use crate::print::spell::Language;
use crate::print::types::{Formula, Type};
use carry_chain_syntax::{Error, TypeSpec};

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
    let (this, mut routines) = (Type::new(declaration, Language::Cpp)?, Routines::default());
    let mut member = |formula: &Formula, is_public| {
        let (interface, routines) = (this.interface(formula), Some(&mut routines));
        function::define(interface, &formula.name, cpp, routines, is_public)
    };
    let (mut code, mut builtins) = (Code::default(), Code::default());
    let template = include_str!("type.cuh.in");
    code.lines(&this.fill(template, ["{", "}"], scalar(&this.forms[0])));
    // `copy` is given the user's own arrays.
    (this.builtins.iter()).for_each(|x| builtins.append(member(x, x.name == "copy")));
    (this.functions.iter()).for_each(|x| code.append(member(x, true)));
    code.lines("\nprivate:\nraw_type limbs;\ntypedef unsigned word;\n");
    code.open("struct formulas {");
    code.append(builtins);
    code.close("};");
    code.append(routines.code);
    code.line("}");
    Ok(code)
}
