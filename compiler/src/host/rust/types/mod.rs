//! A declared type in Rust: a module that holds the struct, its formulas and its constants, and calls
//! the library's macros for the rest.

mod formulas;
mod grouped;
mod literal;

use super::function::Function;
use super::kinds::{form_type, modulus_type};
use super::{INLINE, Library, TARGETS, Target, documentation, module};
use crate::host::interface::Interface;
use crate::host::kind::Kind;
use crate::host::types::grouped::Caller;
use crate::host::types::{Formula, Type};
use crate::print::code::Code;
use crate::print::scope::Language;
use carry_chain_syntax::{Constant, Error, TypeSpec};

/// The items of the library's `__member!` that every type of a sort has.
const COMMON: &str = "ZERO ONE BITS new parse from_raw raw from_limbs to_limbs from_le_bytes \
    from_be_bytes to_le_bytes to_be_bytes is_zero double square pow pow_vartime";
const FIELD: &str = "MODULUS factor";
const INTEGER: &str = "MIN MAX cast from_f64 to_f64 abs bit bit_len count_ones trailing_zeros \
    overflowing_add overflowing_sub overflowing_mul checked_add checked_sub checked_mul";

/// The contents of a type's module, between which the macro puts the user's attributes.
///
/// They need `library`, `__grouped!`, `__member!` and `__operators!` in scope, and define `__Limbs` and
/// `__Coefficient` for the type's arrays.
pub struct MacroType {
    /// The struct.
    pub item: String,
    /// Each `const`, for an `impl`.
    pub constants: Vec<String>,
    /// Each `fn`, for an `impl`.
    pub functions: Vec<String>,
    /// All else.
    pub rest: String,
    /// What its values are.
    pub kind: Kind,
    /// What starts an `impl` of it.
    pub head: String,
    /// The name of the type of its run-time modulus, which is declared beside it.
    pub modulus: Option<String>,
}

/// A self-contained type for both targets.
pub fn declaration(declaration: &TypeSpec, library: Library) -> Result<String, Error> {
    let name = &declaration.name;
    let parts = parts(declaration, None)?;
    let mut code = Code::default();
    for item in [name].into_iter().chain(&parts.modulus) {
        code.line("#[allow(unused_imports)]");
        code.line(format!("pub use carry_chain_{name}::{item};"));
    }
    code.line("");
    code.line("#[allow(missing_docs, non_snake_case, non_upper_case_globals, unused, unused_comparisons)]");
    code.line("#[allow(clippy::all, clippy::pedantic)]");
    code.open(format!("mod carry_chain_{name} {{"));
    code.line("#[macro_use]");
    code.open("pub mod library {");
    code.line("pub trait Extras {}");
    code.line("impl<T> Extras for T {}");
    code.line("use self::{Extras as FieldExtras, Extras as IntegerExtras};");
    for (name, _) in library {
        code.line("#[macro_use]");
        code.append(module(library, name));
    }
    code.close("}");
    code.lines(&parts.item);
    code.open(format!("{} {{", parts.head));
    code.lines(&parts.constants.concat());
    code.lines(&parts.functions.concat());
    code.close("}");
    code.lines(&parts.rest);
    code.close("}");
    Ok(code.indented("    "))
}

/// The type as `carry_chain!` declares it for one target.
pub fn macro_type(declaration: &TypeSpec, target: Target) -> Result<MacroType, Error> {
    parts(declaration, Some(target))
}

/// For the macro if there is `only` one target, and otherwise for both.
fn parts(declaration: &TypeSpec, only: Option<Target>) -> Result<MacroType, Error> {
    let this = &Type::new(declaration, Language::Rust)?;
    if this.is_grouped() {
        return grouped::parts(this, only);
    }
    let mut rest = aliases(this);
    rest.append(literal::values(this));
    rest.append(number(this));
    rest.append(operators(this));
    rest.append(members(this));
    for (target, condition) in TARGETS {
        if only.is_none() {
            rest.line(condition);
        }
        if only.is_none_or(|only| only == target) {
            rest.append(formulas::module(this, target, only.is_some()));
        }
    }

    let functions = declaration.functions.iter().zip(&this.functions);
    let functions = functions.map(|(written, formula)| {
        let method = method(this, formula, written.is_method, only.is_some());
        method.indented("    ")
    });
    let constants = declaration.constants.iter().map(|x| constant(this, x));
    Ok(MacroType {
        item: format!(
            "/// `{}`\n#[derive(Clone, Copy)]\n#[repr(C, align({}))]\npub struct {}(__Limbs);\n",
            declaration.head,
            this.alignment(),
            declaration.name
        ),
        constants: constants.collect(),
        functions: functions.collect(),
        rest: rest.indented("    "),
        kind: this.form.kind.clone(),
        head: format!("impl {}", declaration.name),
        modulus: None,
    })
}

fn aliases(this: &Type) -> Code {
    let coefficient = format!("[u{}; {}]", this.form.bits, this.limbs);
    let bytes = format!("[u8; {}]", this.width() / 8);
    let whole = |coefficient: &str| match this.degree() {
        1 => coefficient.to_owned(),
        degree => format!("[{coefficient}; {degree}]"),
    };
    let mut code = Code::default();
    code.line(format!("type __Coefficient = {coefficient};"));
    code.line(format!("type __Limbs = {};", whole(&coefficient)));
    code.line(format!("type __Bytes = {};", whole(&bytes)));
    code
}

fn number(this: &Type) -> Code {
    let name = &this.declaration.name;
    let zero = literal::value(this, "Self", &0u32.into());
    let one = literal::value(this, "Self", &this.stored_power_of_two(0));
    let mut code = Code::default();
    code.open(format!("impl library::number::Number for {name} {{"));
    code.line(format!("type Limb = u{};", this.form.bits));
    code.line("type Limbs = __Limbs;");
    code.line("type Bytes = __Bytes;");
    code.line("type Formulas = formulas::All;");
    code.line(format!("const ZERO: Self = {zero};"));
    code.line(format!("const ONE: Self = {one};"));
    code.line(format!("const BITS: u32 = {};", this.bits()));
    code.line("#[inline(always)] fn from_raw(raw: __Limbs) -> Self { Self(raw) }");
    code.line("#[inline(always)] fn raw(self) -> __Limbs { self.0 }");
    code.close("}");
    code
}

fn operators(this: &Type) -> Code {
    let groups: &[&str] = if this.modulus().is_some() {
        &["field"]
    } else if this.declaration.value.signed {
        &["integer", "signed"]
    } else {
        &["integer", "unsigned"]
    };
    let division = match this.modulus() {
        Some(_) if this.has("inv") => "field division",
        None if this.has("div_rem") => "integer division",
        _ => "no division",
    };
    let mut code = Code::default();
    code.line("use library::formulas::{FieldFormulas as _, Formulas as _, IntegerFormulas as _};");
    for group in groups.iter().chain([&division]) {
        code.line(format!("__operators!({group} {});", this.declaration.name));
    }
    code
}

/// The library's constants and methods, less those that a `fn` or a `const` hides.
fn members(this: &Type) -> Code {
    let (sort, particular) = match this.modulus() {
        Some(_) => ("field", FIELD),
        None => ("integer", INTEGER),
    };
    let mut names = Vec::from_iter(
        COMMON
            .split_whitespace()
            .chain(particular.split_whitespace()),
    );
    let optional = ["half", "inv", "sqrt", "div_rem", "gcd"];
    names.extend(optional.into_iter().filter(|name| this.has(name)));
    if this.root_of_unity.is_some() {
        names.extend(["TWO_ADICITY", "root_of_unity"]);
    }
    names.retain(|name| !this.declaration.defines(name));

    let mut code = Code::default();
    code.open(format!("impl {} {{", this.declaration.name));
    for name in names {
        code.line(format!("__member!({sort} {name});"));
    }
    code.close("}");
    code
}

fn constant(this: &Type, constant: &Constant) -> String {
    let values = constant.values.iter();
    let values = values.map(|stored| literal::value(this, "Self", stored));
    let (kind, table) = table("Self", values.collect(), &constant.lengths);
    let name = &constant.name;
    let summary = format!("/// The `const {name}` of the type's formulas.");
    format!("{summary}\npub const {name}: {kind} = {table};\n")
}

/// The type and the literal of arrays of these `lengths`, whose `entries` are of the type `element`.
fn table(element: &str, mut entries: Vec<String>, lengths: &[usize]) -> (String, String) {
    let mut kind = element.to_owned();
    for &length in lengths.iter().rev() {
        kind = format!("[{kind}; {length}]");
        let row = |row: &[String]| format!("[{}]", row.join(", "));
        entries = entries.chunks(length).map(row).collect();
    }
    (kind, entries.swap_remove(0))
}

/// A `fn` of the user's. If it `takes_types`, limbs that are not of its own type may be of any type
/// that means the same.
fn method(this: &Type, formula: &Formula, has_receiver: bool, takes_types: bool) -> Code {
    let name = &this.declaration.name;
    let mut interface = Interface::new(&formula.spec, &formula.program, Language::Rust, name);
    interface.claim(&this.roles(formula, Caller::User));
    let function = Function::new(interface, name);

    let mut parameters = function.parameters();
    let mut arguments = Vec::new();
    for (place, parameter) in function.interface.operands.iter().zip(&mut parameters) {
        let variable = &place.variable;
        if has_receiver && arguments.is_empty() {
            *parameter = "self".to_owned();
            arguments.push("self".to_owned());
        } else if takes_types && !place.is_own && place.form.has_limbs() {
            let limbs = function.type_of(place);
            let modulus = modulus_type(&place.form.kind);
            let form = form_type(&place.form.kind);
            let operand = format!("$crate::__private::Operand<{limbs}, {modulus}, {form}>");
            *parameter = format!("{variable}: impl {operand}");
            arguments.push(format!("$crate::__private::Operand::read(&{variable})"));
        } else {
            arguments.push(variable.clone());
        }
    }
    let mut code = documentation(&formula.program);
    code.lines(INLINE);
    code.open(function.signature(&formula.name, &parameters));
    code.list(&format!("formulas::fn_{}(", formula.name), arguments, ")");
    code.close("}");
    code
}
