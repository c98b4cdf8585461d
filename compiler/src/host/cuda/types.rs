//! A declared type in C++: a struct of formulas and constants, and a struct of the library's that is
//! built on them.
//!
//! The linker takes functions of one name to be the same, whichever file they come from. So both
//! structs, and the library's namespace, are named after a hash of the declaration, and the user's
//! name is a `typedef`.

use super::check::{check, form_tag, modulus_tag, scalar};
use super::function::Function;
use super::grouped;
use crate::host::interface::Interface;
use crate::host::kind::{Kind, Reduction};
use crate::host::names::hash;
use crate::host::types::grouped::{Caller, Role};
use crate::host::types::{Formula, Type};
use crate::ir::Program;
use crate::print::body::Routines;
use crate::print::code::Code;
use crate::print::cuda::{Cpp, PRELUDE};
use crate::print::scope::Language;
use carry_chain_syntax::{Constant, Error, TypeSpec};
use num_bigint::BigUint;

const MACROS: &str = include_str!("library/macros.cuh");
const WORDS: &str = include_str!("library/words.cuh");
const OPERATIONS: &str = include_str!("library/operations.cuh");
const INTEGER_OPERATIONS: &str = include_str!("library/integer_operations.cuh");
const GROUP: &str = include_str!("library/group.cuh");
const GROUPED_INTEGER: &str = include_str!("library/grouped_integer.cuh");
const GROUPED_RESIDUE: &str = include_str!("library/grouped_residue.cuh");
const SHORTCUTS: &str = include_str!("library/shortcuts.cuh");
const NUMBER: &str = include_str!("library/number.cuh");
const FIELD: &str = concat!(
    include_str!("library/wide.cuh"),
    "\n",
    include_str!("library/field.cuh")
);
const INTEGER: &str = include_str!("library/integer.cuh");

/// A header that declares the type.
pub fn declaration(declaration: &TypeSpec) -> Result<String, Error> {
    let this = &Type::new(declaration, Language::Cpp)?;
    let code = define(this, Cpp::Lines).indented(" ");
    let guard = format!("CARRY_CHAIN_{}", unique_name(declaration));
    Ok(format!(
        "// {}\n#ifndef {guard}\n#define {guard}\n{PRELUDE}{}\n{};\n#endif\n",
        declaration.text,
        library(this)?,
        code.trim_end()
    ))
}

/// The lines that the type needs before it.
///
/// Each type has a copy of its own, since a header may be included inside any namespace.
pub fn library(this: &Type) -> Result<String, Error> {
    let name = unique_name(this.declaration);
    let files: &[&str] = match (&this.declaration.value.modulus, this.is_grouped()) {
        (Some(_), false) => &[NUMBER, FIELD],
        (None, false) => &[INTEGER_OPERATIONS, NUMBER, INTEGER],
        (Some(_), true) => &[GROUP, GROUPED_RESIDUE],
        (None, true) => &[INTEGER_OPERATIONS, GROUP, GROUPED_INTEGER],
    };
    let mut particular = files.join("\n");
    if this.has_shortcuts() {
        particular += SHORTCUTS;
    }
    if this.is_grouped() {
        particular += &grouped::code(this)?.indented(" ");
    }
    Ok(format!(
        "{MACROS}#ifndef CARRY_CHAIN_{name}_LIBRARY\n#define CARRY_CHAIN_{name}_LIBRARY\n\
         namespace {name}_library {{\n{WORDS}\n{OPERATIONS}\n{particular}}}\n#endif\n"
    ))
}

/// The user's name and a hash of all that decides the type's code, however that is spelled.
fn unique_name(declaration: &TypeSpec) -> String {
    let value = &declaration.value;
    let meaning = format!(
        "{} {} {} {:?} {} {} {:?} {} {}",
        env!("CARGO_PKG_VERSION"),
        value.result_columns()[0].value,
        value.limb_bits,
        value.split,
        value.flag_free,
        value.constant_time,
        value.lanes,
        declaration.is_grouped() && value.modulus.is_some(),
        declaration.body,
    );
    format!("{}_{:012x}", declaration.name, hash(&meaning) >> 16)
}

/// The structs and the `typedef`, without the `;` after it.
pub fn define(this: &Type, cpp: Cpp) -> Code {
    let declaration = this.declaration;
    let name = &unique_name(declaration);
    let mut code = Code::default();

    code.open(format!(
        "struct {name}_formulas : {name}_library::absent_formulas {{"
    ));
    facts(this, &mut code);
    code.append(match this.is_grouped() {
        true => grouped::builtins(this, name),
        false => formulas(this, name, cpp),
    });
    code.close("};");

    let sort = if this.is_grouped() {
        grouped::sort(this)
    } else if this.modulus().is_some() {
        "field"
    } else {
        "integer"
    };
    let base = format!("{name}_library::{sort}_type<{name}, {name}_formulas>");
    code.open(match this.is_grouped() {
        true => format!("struct {name} : {base} {{"),
        false => format!("struct alignas({}) {name} : {base} {{", this.alignment()),
    });
    code.line(format!("using {base}::{sort}_type;"));
    for constant in &declaration.constants {
        code.line(define_constant(this, name, constant));
    }
    for (formula, is_method) in this.members() {
        code.append(member(this, name, formula, Receiver::None));
        if is_method {
            code.append(member(this, name, formula, Receiver::This));
        }
    }
    code.close("};");
    code.line(format!("typedef {name} {}", declaration.name));
    code
}

/// The formulas of a type whose values are their limbs.
fn formulas(this: &Type, name: &str, cpp: Cpp) -> Code {
    let mut code = Code::default();
    let mut formulas = Formulas {
        cpp,
        routines: Routines::default(),
        calls_product: false,
    };
    for formula in &this.builtins {
        if formula.is_optional {
            let name = &formula.name;
            code.line(format!("static constexpr bool has_{name} = true;"));
        }
        code.append(formulas.define(formula, &formula.name));
    }
    for formula in &this.functions {
        let name = format!("fn_{}", formula.name);
        code.append(formulas.define(formula, &name));
    }
    code.line("typedef unsigned word;");
    code.append(formulas.routines.code);
    if formulas.calls_product {
        code.append(product(this, name));
    }
    code
}

/// What the library must know of the type.
fn facts(this: &Type, code: &mut Code) {
    let value = &this.declaration.value;
    let kind = &this.form.kind;
    let lengths = match this.degree() {
        1 => format!("[{}]", this.limbs),
        degree => format!("[{degree}][{}]", this.limbs),
    };
    code.line(format!("typedef {} limb_type;", scalar(&this.form)));
    code.line(format!("typedef limb_type raw_type{lengths};"));

    let as_lazy_operand = Kind {
        reduction: Reduction::Either,
        ..kind.clone()
    };
    // A sign and a final zero come with the digits.
    let digits = (BigUint::from(1u32) << this.width()).to_string().len() + 2;
    let counts = [
        ("limbs", this.limbs as u64),
        ("degree", this.degree() as u64),
        ("bits", this.bits() as u64),
        ("digits", digits as u64),
        ("long_exponent", this.long_exponent() as u64),
        ("modulus_tag", modulus_tag(kind)),
        ("base_tag", modulus_tag(&kind.base())),
        ("form_tag", form_tag(kind)),
        ("lazy_operand_tag", form_tag(&as_lazy_operand)),
    ];
    for (name, count) in counts {
        code.line(format!("static constexpr unsigned {name} = {count};"));
    }
    let truths = [
        ("is_integer", value.modulus.is_none()),
        ("is_signed", value.signed),
        ("is_montgomery", value.montgomery),
        ("is_constant_time", value.constant_time),
        ("is_prime", this.root_of_unity.is_some()),
    ];
    for (name, truth) in truths {
        code.line(format!("static constexpr bool {name} = {truth};"));
    }

    let mut numbers = Vec::from_iter(this.modulus().map(|modulus| ("modulus", modulus.clone())));
    if !this.is_grouped() {
        code.line("static constexpr unsigned exponent_part = long_exponent;");
        numbers.push(("one", this.stored_power_of_two(0)));
    }
    if this.modulus().is_some() && !this.is_grouped() {
        let root = this.root_of_unity.as_ref();
        let two_adicity = root.map_or(0, |root| root.log_order);
        let negated_inverse = this.negated_inverse().unwrap_or(0);
        code.line(format!(
            "static constexpr unsigned two_adicity = {two_adicity};"
        ));
        code.line(format!(
            "static constexpr unsigned long long negated_inverse = {negated_inverse:#x};"
        ));
        numbers.push(("stored_2_64", this.stored_power_of_two(64)));
        numbers.push(("stored_radix", this.stored_power_of_two(this.width())));
        numbers.push((
            "root",
            root.map(|root| root.stored.clone()).unwrap_or_default(),
        ));
    }
    for (name, number) in numbers {
        let words = words(&[number], this.width() / 32);
        code.line(format!(
            "CARRY_CHAIN_INLINE static constexpr const char32_t* {name}() {{ return {words}; }}"
        ));
    }
}

/// `count` words of each of `numbers`, as a literal. Only a string has static storage on both the host
/// and the device, and can be read in a constant expression too.
fn words(numbers: &[BigUint], count: usize) -> String {
    let mut literal = "U\"".to_owned();
    for number in numbers {
        let words = number.iter_u32_digits().chain(std::iter::repeat(0));
        literal.extend(words.take(count).map(|word| format!("\\x{word:x}")));
    }
    literal + "\""
}

/// What the formulas of one type share.
struct Formulas {
    cpp: Cpp,
    routines: Routines,
    /// Whether one of them calls `_product`.
    calls_product: bool,
}

impl Formulas {
    /// A function that is kept small: it has short names, and checks nothing.
    fn define(&mut self, formula: &Formula, name: &str) -> Code {
        let mut code = Code::default();
        for line in &formula.program.header {
            code.line(format!("// {line}"));
        }
        let interface = brief_interface(formula, &formula.program);
        let function = Function::new(&interface, "");
        function.open(
            "CARRY_CHAIN_INLINE static",
            &format!("void {name}"),
            "",
            &mut code,
        );
        let body = function.body(self.cpp, Some(&mut self.routines));
        if let Some(program) = formula.host_program() {
            self.calls_product = true;
            let interface = brief_interface(formula, &program);
            code.open("if (CARRY_CHAIN_HOST(true) CARRY_CHAIN_DEVICE(false)) {");
            code.append(Function::new(&interface, "").body(self.cpp, Some(&mut self.routines)));
            code.close("}");
            code.open("else {");
            code.append(body);
            code.close("}");
        } else {
            code.append(body);
        }
        code.close("}");
        code
    }
}

fn brief_interface<'a>(formula: &'a Formula, program: &'a Program) -> Interface<'a> {
    let mut interface = Interface::new(&formula.spec, program, Language::Cpp, "");
    interface.scope.shorten_names();
    interface
}

/// Defines `_product`, which hands words to the library's product.
fn product(this: &Type, own: &str) -> Code {
    let count = this.width() / 32;
    let names = |stem: &'static str| (0..count).map(move |at| format!("{stem}{at}"));
    let outputs = names("z").map(|name| format!("word& {name}"));
    let inputs = names("x")
        .chain(names("y"))
        .map(|name| format!("word {name}"));
    let words = format!("const {own}_library::words<{count}>");
    let mut code = Code::default();
    code.list(
        "CARRY_CHAIN_FORCE_INLINE static void _product(",
        outputs.chain(inputs),
        ")",
    );
    code.open("{");
    code.list(&format!("{words} x = {{{{"), names("x"), "}};");
    code.list(&format!("{words} y = {{{{"), names("y"), "}};");
    code.line(format!(
        "{words} z = {own}_library::residues<{own}_formulas>::host_product(x, y);"
    ));
    code.list("", (0..count).map(|at| format!("z{at} = z[{at}]")), ";");
    code.close("}");
    code
}

/// A function that takes an index for each of the constant's lengths.
fn define_constant(this: &Type, own: &str, constant: &Constant) -> String {
    let count = this.width() * this.degree() / 32;
    let mut parameters = Vec::new();
    let mut start = "0".to_owned();
    for (depth, length) in constant.lengths.iter().enumerate() {
        parameters.push(format!("unsigned index{depth}"));
        start = format!("({start} * {length} + index{depth})");
    }
    let head = format!("{own} {}({})", constant.name, parameters.join(", "));
    let first = format!("&{}[{start} * {count}]", words(&constant.values, count));
    if this.is_grouped() {
        return format!(
            "CARRY_CHAIN_INLINE static {head} {{ return from_stored_words({first}); }}"
        );
    }
    let value = format!("{own}_library::from_words<{own}>({first}, {count})");
    format!("CARRY_CHAIN_CONSTEXPR static {head} {{ return {value}; }}")
}

/// Where a member's first operand comes from.
#[derive(Clone, Copy, PartialEq)]
enum Receiver {
    /// A parameter: it is a static member.
    None,
    This,
}

/// A `fn` of the user's. It gives a lone result as its value, unless that is an array.
fn member(this: &Type, own: &str, formula: &Formula, receiver: Receiver) -> Code {
    let mut interface = Interface::new(&formula.spec, &formula.program, Language::Cpp, own);
    let roles = this.roles(formula, Caller::User);
    interface.claim(&roles);
    let places = interface.results.iter().chain(&interface.operands);
    let mut arguments = Vec::from_iter(places.map(|place| &*place.variable));
    let mut function = Function::new(&interface, own);
    let returned = match &interface.results[..] {
        [only] if only.is_own && only.form.outer == 0 => Some(own),
        [only] if only.form.lengths.is_empty() => Some(scalar(&only.form)),
        _ => None,
    };
    if returned.is_some() {
        function.written = &[];
    }
    let (qualifiers, after) = match receiver {
        Receiver::None => ("CARRY_CHAIN_INLINE static", ""),
        Receiver::This => {
            function.read = &interface.operands[1..];
            arguments[interface.results.len()] = "*this";
            ("CARRY_CHAIN_INLINE", " const")
        }
    };

    function.read = &function.read[..function.read.len() - usize::from(roles.hides_modulus())];
    if this.is_grouped() {
        // As a template, it costs a compiler nothing unless it is called.
        function.last_generic = Some(format!("class _code = {own}_library::code"));
    }

    let mut code = function.documentation();
    let head = format!("{} {}", returned.unwrap_or("void"), formula.name);
    function.open(qualifiers, &head, after, &mut code);
    let places = interface.results.iter().chain(&interface.operands);
    for (place, role) in places.zip(roles.results.iter().chain(&roles.operands)) {
        let is_written = function
            .written
            .iter()
            .any(|x| x.variable == place.variable);
        if *role == Role::Plain && (is_written || !place.form.lengths.is_empty()) {
            let name = &place.variable;
            check(&place.form, name, name, &interface.scope, &mut code);
        }
    }
    if let Some(kind) = returned {
        code.line(format!("{kind} result;"));
    }
    if this.is_grouped() {
        if receiver == Receiver::This {
            let first = &interface.operands[0].variable;
            code.line(format!("const {own}& {first} = *this;"));
        }
        let callee = format!("_code::fn_{}", formula.name);
        grouped::call(this, own, &interface, &roles, &callee, &mut code);
    } else {
        let callee = format!("{own}_formulas::fn_{}(", formula.name);
        code.list(&callee, arguments, ");");
    }
    if returned.is_some() {
        code.line("return result;");
    }
    code.close("}");
    code
}
