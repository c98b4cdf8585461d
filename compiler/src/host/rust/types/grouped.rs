//! A type with a run-time modulus or with `lanes` in Rust: its code, and the calls of that on values.

use super::{MacroType, formulas, literal};
use crate::host::interface::Interface;
use crate::host::place::Place;
use crate::host::rust::function::{Function, tuple};
use crate::host::rust::{INLINE, TARGETS, Target, documentation, imports};
use crate::host::types::grouped::{Caller, LENGTH, ON_LIMBS, Role, Roles};
use crate::host::types::{Formula, Type};
use crate::print::body::Routines;
use crate::print::code::Code;
use crate::print::rust::Rust;
use crate::print::scope::Language;
use carry_chain_syntax::{Constant, Error};

/// The builtins that are methods as they are.
const METHODS: &str = "square half inv sqrt abs gcd div_rem bit bit_len count_ones trailing_zeros \
    overflowing_add overflowing_sub overflowing_mul";

/// How the parts of one type are spelled.
struct Printer<'a> {
    this: &'a Type<'a>,
    /// The lifetime of its modulus, if it borrows one.
    generics: &'static str,
    /// The type with that.
    value: String,
    /// The type of its run-time modulus.
    modulus: String,
}

/// For the macro if there is `only` one target, and otherwise for both.
pub fn parts(this: &Type, only: Option<Target>) -> Result<MacroType, Error> {
    let declaration = this.declaration;
    let name = &declaration.name;
    let generics = if this.has_run_time_modulus() {
        "<'n>"
    } else {
        ""
    };
    let printer = Printer {
        this,
        generics,
        value: format!("{name}{generics}"),
        modulus: format!("{name}Modulus"),
    };
    let Printer { value, modulus, .. } = &printer;

    let mut rest = super::aliases(this);
    rest.append(printer.library());
    for (target, condition) in TARGETS {
        if only.is_none() {
            rest.line(condition);
        }
        if only.is_none_or(|only| only == target) {
            rest.append(printer.module(target, only.is_some())?);
        }
    }

    let member = |(formula, is_method): (&Formula, bool)| {
        printer.method(formula, &format!("fn_{}", formula.name), is_method)
    };
    let mut functions = this.members().map(member);
    let written = functions.by_ref().take(this.functions.len());
    let written = written.map(|code| code.indented("    ")).collect();
    rest.open(format!("impl{generics} {value} {{"));
    functions.for_each(|code| rest.append(code));
    for formula in &this.builtins {
        let name = &formula.name;
        if METHODS.split_whitespace().any(|each| each == name) && !declaration.defines(name) {
            rest.append(printer.method(formula, name, true));
        }
    }
    rest.close("}");

    let ring = match this.has_run_time_modulus() {
        true => format!("&'n {modulus}"),
        false => "()".to_owned(),
    };
    let constants = declaration.constants.iter().map(|x| constant(this, x));
    Ok(MacroType {
        item: format!(
            "/// `{}`\n#[derive(Clone, Copy)]\npub struct {value}(formulas::Own, {ring});\n",
            declaration.head
        ),
        constants: constants.collect(),
        functions: written,
        rest: rest.indented("    "),
        kind: this.form.kind.clone(),
        head: format!("impl{generics} {value}"),
        modulus: this.has_run_time_modulus().then(|| modulus.clone()),
    })
}

impl Printer<'_> {
    /// The calls of the library's macros, and what they need.
    fn library(&self) -> Code {
        let Self {
            this,
            value,
            modulus,
            ..
        } = self;
        let spec = &this.declaration.value;
        let name = &this.declaration.name;
        let mut code = Code::default();
        code.line("use library::formulas::Formulas as _;");
        code.line(format!("type __Limb = u{};", this.form.bits));
        code.line(format!("const __BITS: u32 = {};", this.bits()));
        code.line(format!("const __LANES: u32 = {};", spec.lanes.unwrap_or(1)));
        let range = format!("bits: {}, is_signed: {}", this.width(), spec.signed);
        let values = "library::constant::Values";
        code.line(format!(
            "const __VALUES: {values}<{}> = {values}::Integers {{ {range} }};",
            this.width().div_ceil(64)
        ));

        code.line(format!("__grouped!(number {value});"));
        if let Some(constant) = this.modulus() {
            let limbs = literal::coefficient(this, constant);
            code.line(format!("__grouped!(constant modulus {name}, {limbs});"));
        } else if this.has_run_time_modulus() {
            code.line(format!("__grouped!(run time modulus {name}, {modulus});"));
        } else {
            code.line(format!("__grouped!(integer {name});"));
        }
        if spec.modulus.is_some() && this.has("inv") {
            code.line(format!("__operators!(field division {value});"));
        } else if this.has("div_rem") {
            code.line(format!("__operators!(integer division {name});"));
        }
        code
    }

    /// The module `formulas` for one target: the code, and the calls of it that the library makes.
    fn module(&self, target: Target, is_expansion: bool) -> Result<Code, Error> {
        let Self {
            this,
            generics,
            value,
            ..
        } = self;
        let lanes = this.lanes().filter(|_| target == Target::Gpu);
        let library = if is_expansion {
            "$crate::__private"
        } else {
            "super"
        };
        let limb = format!("u{}", this.form.bits);
        let part = this.part(lanes);
        let count = lanes.map_or(1, |lanes| lanes.count);
        let callers = this.declaration.value.lanes.unwrap_or(1);

        let mut code = Code::default();
        code.open("mod formulas {");
        code.line(format!(
            "use super::{{formulas, {}}};",
            this.declaration.name
        ));
        if this.has_run_time_modulus() {
            code.line(format!("use super::{};", self.modulus));
        }
        code.line(format!(
            "use {library}::library::{{self, formulas::*, group::Group}};"
        ));
        if lanes.is_some() && this.has_shortcuts() {
            code.line("use library::shortcuts::*;");
        }
        code.line(format!("pub type Own = [{limb}; {part}];"));
        code.line(format!(
            "pub type Prepared = [u32; {}];",
            this.prepared_part(lanes)
        ));
        code.line(format!(
            "pub const GROUP: Group = Group {{ lanes: {count}, part: {part}, callers: {callers} }};"
        ));
        code.line(format!("pub const {LENGTH}: usize = {};", this.limbs));
        code.line("pub struct All;");

        code.open(format!(
            "impl{generics} Formulas<{value}, {limb}> for All {{"
        ));
        formulas::facts(this, this.exponent_part(lanes), &mut code);
        self.builtins(
            target,
            |name| formulas::COMMON.contains(&name),
            "",
            &mut code,
        );
        code.close("}");
        code.open("impl All {");
        let is_other = |name: &str| !formulas::COMMON.contains(&name) && !ON_LIMBS.contains(&name);
        self.builtins(target, is_other, "pub ", &mut code);
        code.close("}");

        let mut backend = Rust::new(target, is_expansion);
        let mut routines = Routines::default();
        let is_gathered = self.is_gathered(target);
        for (name, formula) in this.codes(is_gathered) {
            let on_host = is_gathered.then(|| formula.on_host()).transpose()?;
            let formula = on_host.as_ref().unwrap_or(formula);
            let function = Function::new(formula.own_interface(Language::Rust, lanes), "");
            code.append(documentation(&formula.program));
            code.lines(INLINE);
            code.open(function.signature(&format!("code_{name}"), &function.parameters()));
            if let Some(shortcut) = &formula.shortcut {
                let interface = formula.interface_of(&shortcut.program, Language::Rust, lanes);
                code.open(format!(
                    "if HAS_SM_{} && {} {{",
                    shortcut.oldest_gpu(),
                    shortcut.test()
                ));
                code.open("return {");
                code.append(Function::new(interface, "").body(&mut backend, Some(&mut routines)));
                code.close("};");
                code.close("}");
            }
            code.append(function.body(&mut backend, Some(&mut routines)));
            code.close("}");
        }
        code.append(routines.code);
        code.append(imports(&backend, "library::unroll"));
        code.close("}");
        Ok(code)
    }

    /// Whether one thread of `target` holds what lanes share on the GPU.
    fn is_gathered(&self, target: Target) -> bool {
        self.this.lanes().is_some() && target == Target::Host
    }

    /// Calls of the builtins whose names are wanted, as the items of an `impl`.
    fn builtins(
        &self,
        target: Target,
        is_wanted: impl Fn(&str) -> bool,
        visibility: &str,
        code: &mut Code,
    ) {
        let lanes = self.this.lanes().filter(|_| target == Target::Gpu);
        let formulas = self.this.builtins_where(self.is_gathered(target));
        for formula in formulas.filter(|x| is_wanted(&x.name)) {
            let name = &formula.name;
            if formula.is_optional && visibility.is_empty() {
                code.line(format!("const HAS_{}: bool = true;", name.to_uppercase()));
            }
            let roles = self.this.roles(formula, Caller::Library);
            let mut interface = formula.own_interface(Language::Rust, lanes);
            interface.claim(&roles);
            let function = Function::new(interface, &self.value);
            // In the trait's `impl`, the lifetime is declared already.
            let generics = if visibility.is_empty() {
                ""
            } else {
                self.generics
            };
            let parameters = self.parameters(&function, &roles);
            let signature = function.private_signature(&format!("{name}{generics}"), &parameters);
            code.line("#[inline(always)]");
            code.open(format!("{visibility}{signature}"));
            self.call(&function.interface, &roles, name, code);
            code.close("}");
        }
    }

    /// A `fn` for the user, whose code is called `callee`.
    fn method(&self, formula: &Formula, callee: &str, has_receiver: bool) -> Code {
        let roles = self.this.roles(formula, Caller::User);
        let name = &self.this.declaration.name;
        let mut interface = Interface::new(&formula.spec, &formula.program, Language::Rust, name);
        interface.claim(&roles);
        let function = Function::new(interface, "Self");
        let mut parameters = self.parameters(&function, &roles);
        if has_receiver {
            parameters[0] = "self".to_owned();
        }

        let mut code = documentation(&formula.program);
        code.lines(INLINE);
        code.open(function.signature(&formula.name, &parameters));
        if has_receiver {
            code.line(format!(
                "let {} = self;",
                function.interface.operands[0].variable
            ));
        }
        self.call(&function.interface, &roles, callee, &mut code);
        code.close("}");
        code
    }

    fn parameters(&self, function: &Function, roles: &Roles) -> Vec<String> {
        let parameter = |(place, role): (&Place, &Role)| {
            let kind = match role {
                Role::Modulus if roles.hides_modulus() => return None,
                Role::Modulus => format!("&'n {}", self.modulus),
                Role::Dealt { .. } => {
                    let limbs = function.type_of(place);
                    format!("impl library::group::Source<{limbs}, Limb = __Limb>")
                }
                Role::Value | Role::Plain => function.type_of(place),
            };
            Some(format!("{}: {kind}", place.variable))
        };
        let operands = function.interface.operands.iter();
        operands
            .zip(&roles.operands)
            .filter_map(parameter)
            .collect()
    }

    /// The body of a function that calls the code `callee` on the variables of `interface`.
    fn call(&self, interface: &Interface, roles: &Roles, callee: &str, code: &mut Code) {
        let borrows = self.this.has_run_time_modulus();
        let ring = match roles.source_of_modulus().filter(|_| borrows) {
            Some(index) if roles.operands[index] == Role::Value => {
                let place = &interface.operands[index];
                format!("{}{}.1", place.variable, "[0]".repeat(place.form.outer))
            }
            Some(index) => interface.operands[index].variable.clone(),
            None => "()".to_owned(),
        };
        code.line(format!("let __ring = {ring};"));

        let argument = |(place, role): (&Place, &Role)| {
            let variable = &place.variable;
            match role {
                Role::Value if borrows => each_value(place, &|x| format!("__ring.limbs_of({x})")),
                Role::Value => each_value(place, &|x| format!("{x}.0")),
                Role::Modulus => "__ring.prepared".to_owned(),
                Role::Dealt { blocks } => {
                    format!("library::group::Source::deal(&{variable}, formulas::GROUP, {blocks})")
                }
                Role::Plain => variable.clone(),
            }
        };
        let arguments = interface.operands.iter().zip(&roles.operands).map(argument);
        let results = tuple(interface.results.iter().map(|x| x.variable.clone()));
        code.list(
            &format!("let {results} = formulas::code_{callee}("),
            arguments,
            ");",
        );

        let name = &self.this.declaration.name;
        let result = |(place, role): (&Place, &Role)| match role {
            Role::Value => each_value(place, &|x| format!("{name}({x}, __ring)")),
            Role::Dealt { .. } => format!("formulas::GROUP.gather(&{})", place.variable),
            Role::Modulus | Role::Plain => place.variable.clone(),
        };
        code.line(tuple(
            interface.results.iter().zip(&roles.results).map(result),
        ));
    }
}

/// `place` with `convert` in place of each value of the type that it holds.
fn each_value(place: &Place, convert: &dyn Fn(&str) -> String) -> String {
    let variable = &place.variable;
    let outer = 0..place.form.outer;
    outer.fold(convert(variable), |inner, _| {
        format!("{variable}.map(|{variable}| {inner})")
    })
}

/// A function that takes an index for each of the constant's lengths, since each lane has its own part.
fn constant(this: &Type, constant: &Constant) -> String {
    let values = constant.values.iter();
    let limbs = values.map(|stored| literal::coefficient(this, stored));
    let (kind, table) = super::table("__Limbs", limbs.collect(), &constant.lengths);
    let depths = 0..constant.lengths.len();
    let parameters =
        Vec::from_iter(depths.clone().map(|at| format!("index{at}: usize"))).join(", ");
    let subscripts = String::from_iter(depths.map(|at| format!("[index{at}]")));
    let name = &constant.name;
    format!(
        "/// The `const {name}` of the type's formulas.\n#[inline(always)]\n#[allow(non_snake_case)]\n\
         pub fn {name}({parameters}) -> Self {{ static ALL: {kind} = {table}; Self::from_raw(&ALL{subscripts}) }}\n"
    )
}
