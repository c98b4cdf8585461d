//! What a type with a run-time modulus or with `lanes` adds in C++: its code, and the calls of that.

use super::function::Function;
use crate::function::Lanes;
use crate::host::interface::Interface;
use crate::host::types::grouped::{Caller, LENGTH, ON_LIMBS, Role, Roles};
use crate::host::types::{Formula, Type};
use crate::print::body::Routines;
use crate::print::code::Code;
use crate::print::cuda::Cpp;
use crate::print::scope::Language;
use carry_chain_syntax::Error;

/// The library's base of the type.
pub fn sort(this: &Type) -> &'static str {
    if this.has_run_time_modulus() {
        "run_time"
    } else if this.modulus().is_some() {
        "lanes_field"
    } else {
        "lanes_integer"
    }
}

/// The struct `code`, on lines of its own. With `lanes` there is one for the device and one for the host.
pub fn code(this: &Type) -> Result<Code, Error> {
    let mut code = Code::default();
    if this.lanes().is_none() {
        side(this, Cpp::Lines, &mut code)?;
        return Ok(code);
    }
    code.line("#ifdef __CUDA_ARCH__");
    side(this, Cpp::Device, &mut code)?;
    code.line("#else");
    side(this, Cpp::Host, &mut code)?;
    code.line("#endif");
    Ok(code)
}

fn side(this: &Type, cpp: Cpp, code: &mut Code) -> Result<(), Error> {
    let lanes = this.lanes().filter(|_| cpp == Cpp::Device);
    // Outside a template, clang would warn of subscripts in the branches that this length rules out.
    code.open(format!(
        "template <unsigned {LENGTH}> struct code_over : absent_formulas {{"
    ));
    code.line("typedef unsigned word;");
    let counts = [
        ("lanes", lanes.map_or(1, |lanes| lanes.count as usize)),
        ("part", this.part(lanes)),
        ("exponent_part", this.exponent_part(lanes)),
        ("prepared_part", this.prepared_part(lanes)),
    ];
    for (name, count) in counts {
        code.line(format!("static constexpr unsigned {name} = {count};"));
    }
    let mut routines = Routines::default();
    for (name, formula) in this.codes(cpp == Cpp::Host) {
        if formula.is_optional {
            code.line(format!("static constexpr bool has_{name} = true;"));
        }
        let on_host = (cpp == Cpp::Host).then(|| formula.on_host()).transpose()?;
        let formula = on_host.as_ref().unwrap_or(formula);
        define(formula, &name, cpp, lanes, &mut routines, code);
    }
    code.append(routines.code);
    code.close("};");
    code.line(format!("typedef code_over<{}> code;", this.limbs));
    Ok(())
}

fn define(
    formula: &Formula,
    name: &str,
    cpp: Cpp,
    lanes: Option<Lanes>,
    routines: &mut Routines,
    code: &mut Code,
) {
    let mut interface = formula.own_interface(Language::Cpp, lanes);
    interface.scope.shorten_names();
    let function = Function::new(&interface, "");
    for line in &formula.program.header {
        code.line(format!("// {line}"));
    }
    function.open(
        "CARRY_CHAIN_INLINE static",
        &format!("void {name}"),
        "",
        code,
    );
    if let Some(shortcut) = &formula.shortcut {
        let mut interface = formula.interface_of(&shortcut.program, Language::Cpp, lanes);
        interface.scope.shorten_names();
        code.line(format!("#if __CUDA_ARCH__ >= {}0", shortcut.oldest_gpu()));
        code.open(format!("if ({}) {{", shortcut.test()));
        code.append(Function::new(&interface, "").body(cpp, Some(routines)));
        code.line("return;");
        code.close("}");
        code.line("#endif");
    }
    code.append(function.body(cpp, Some(routines)));
    code.close("}");
}

/// The members of the struct of formulas that the library calls on values.
pub fn builtins(this: &Type, own: &str) -> Code {
    let mut code = Code::default();
    let lanes = this.declaration.value.lanes.unwrap_or(1);
    code.line(format!("typedef {own}_library::code code;"));
    code.line("static constexpr bool is_grouped = true;");
    code.line(format!(
        "static constexpr unsigned declared_lanes = {lanes};"
    ));
    for name in ["lanes", "part", "exponent_part", "prepared_part"] {
        code.line(format!("static constexpr unsigned {name} = code::{name};"));
    }
    let formulas = this.builtins.iter();
    for formula in formulas.filter(|x| !ON_LIMBS.contains(&&*x.name)) {
        if formula.is_optional {
            let name = &formula.name;
            code.line(format!(
                "static constexpr bool has_{name} = code::has_{name};"
            ));
        }
        let roles = this.roles(formula, Caller::Library);
        let interface = Interface::new(&formula.spec, &formula.program, Language::Cpp, "");
        let mut function = Function::new(&interface, "");
        function.read = &function.read[..function.read.len() - usize::from(roles.hides_modulus())];
        let head = format!("void {}", formula.name);
        function.open("CARRY_CHAIN_INLINE static", &head, "", &mut code);
        let callee = format!("code::{}", formula.name);
        call(this, own, &interface, &roles, &callee, &mut code);
        code.close("}");
    }
    code
}

/// The statements that call `callee` on the variables of `interface`, which the caller has declared.
pub fn call(
    this: &Type,
    own: &str,
    interface: &Interface,
    roles: &Roles,
    callee: &str,
    code: &mut Code,
) {
    let group = format!("{own}_library::group<{own}_formulas>");
    let operands = || interface.operands.iter().zip(&roles.operands);
    let results = || interface.results.iter().zip(&roles.results);
    let source = roles.source_of_modulus();
    let source = source.filter(|_| this.has_run_time_modulus());

    if let Some(index) = source {
        let place = &interface.operands[index];
        code.line(match roles.operands[index] {
            Role::Modulus => format!("const auto& _ring = {};", place.variable),
            _ => {
                let first = "[0]".repeat(place.form.outer);
                format!("const auto& _ring = {}{first}.ring();", place.variable)
            }
        });
        for (place, _) in operands().filter(|(_, role)| **role == Role::Value) {
            code.line(format!("_ring.check({});", place.variable));
        }
    }

    let mut arguments = Vec::new();
    for (place, role) in results() {
        let mut variable = place.variable.clone();
        if let Role::Dealt { .. } = role {
            variable = format!("_{variable}");
            code.line(format!("{group}::own_type {variable};"));
        }
        arguments.push(variable);
    }
    for (place, role) in operands() {
        let variable = &place.variable;
        arguments.push(match role {
            Role::Modulus => "_ring".to_owned(),
            Role::Dealt { blocks } => {
                let count = interface.scope.index(&place.form.lengths[0]);
                format!("{group}::take<{count}, {blocks}>({variable})")
            }
            Role::Value | Role::Plain => variable.clone(),
        });
    }
    code.list(&format!("{callee}("), arguments, ");");

    for (place, role) in results() {
        let variable = &place.variable;
        match role {
            Role::Value if source.is_some() => code.line(format!("_ring.adopt({variable});")),
            Role::Dealt { .. } => code.line(format!("{group}::put({variable}, _{variable});")),
            _ => {}
        }
    }
}
