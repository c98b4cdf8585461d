//! The module that has a type's formulas for one target, behind the library's traits.

use super::literal;
use crate::host::interface::Interface;
use crate::host::rust::function::Function;
use crate::host::rust::{Target, documentation, imports};
use crate::host::types::grouped::Caller;
use crate::host::types::{Formula, Type};
use crate::ir::Program;
use crate::print::body::Routines;
use crate::print::code::Code;
use crate::print::rust::Rust;
use crate::print::scope::Language;

/// What the type is called in the module.
const VALUE: &str = "Value";

/// The builtins that belong to the trait `Formulas`. The others are those of a field or an integer.
pub const COMMON: [&str; 17] = [
    "add",
    "sub",
    "mul",
    "mul_word",
    "neg",
    "square",
    "equal",
    "choose",
    "decode",
    "div_rem",
    "half",
    "inv",
    "sqrt",
    "pow_long",
    "pow_long_vartime",
    "pow_short",
    "pow_short_vartime",
];

struct Module<'a> {
    of: &'a Type<'a>,
    backend: Rust,
    routines: Routines,
    /// Whether a formula calls `_product`.
    calls_product: bool,
    code: Code,
}

pub fn module(of: &Type, target: Target, is_expansion: bool) -> Code {
    let mut module = Module {
        of,
        backend: Rust::new(target, is_expansion),
        routines: Routines::default(),
        calls_product: false,
        code: Code::default(),
    };
    module.common();
    match of.modulus() {
        Some(_) => module.field(),
        None => module.integer(),
    }
    for formula in &of.functions {
        module.function(formula);
    }
    if module.calls_product {
        module.product();
    }

    let library = if is_expansion {
        "$crate::__private"
    } else {
        "super"
    };
    let mut code = Code::default();
    code.open("mod formulas {");
    code.line(format!(
        "use super::{{{} as {VALUE}, __Coefficient}};",
        of.declaration.name
    ));
    code.line(format!("use {library}::library::formulas::*;"));
    code.append(imports(
        &module.backend,
        &format!("{library}::library::unroll"),
    ));
    code.line("pub struct All;");
    code.append(module.code);
    code.append(module.routines.code);
    code.close("}");
    code
}

impl Module<'_> {
    fn common(&mut self) {
        let of = self.of;
        let code = &mut self.code;
        code.open(format!("impl Formulas<{VALUE}> for All {{"));
        facts(of, of.long_exponent(), code);
        self.builtins(|name| COMMON.contains(&name));
        self.code.close("}");
    }

    fn field(&mut self) {
        let of = self.of;
        let modulus = literal::coefficient(of, of.modulus().expect("a field has one"));
        let radix = match of.declaration.value.montgomery {
            true => format!(
                "Some({})",
                literal::coefficient(of, &of.stored_power_of_two(of.width()))
            ),
            false => "None".to_owned(),
        };
        let root = match &of.root_of_unity {
            Some(root) => format!(
                "Some(({}, {}))",
                root.log_order,
                literal::value(of, VALUE, &root.stored)
            ),
            None => "None".to_owned(),
        };
        let code = &mut self.code;
        code.line(format!("pub const MODULUS: __Coefficient = {modulus};"));
        code.open(format!("impl FieldFormulas<{VALUE}> for All {{"));
        code.line("type Coefficient = __Coefficient;");
        code.line(format!(
            "const MODULUS: &'static [u{}] = &MODULUS;",
            of.form.bits
        ));
        code.line(format!("const RADIX: Option<__Coefficient> = {radix};"));
        code.line(format!(
            "const ROOT_OF_UNITY: Option<(u32, {VALUE})> = {root};"
        ));
        if !of.has("scale") {
            code.line("#[inline(always)]");
            code.line("fn scale(a: Value, k: __Coefficient) -> Value { Self::mul(a, Value(k)) }");
        }
        if of.has("factor") {
            code.line("type Parts = [Value; 2];");
        } else {
            code.line("type Parts = Value;");
            code.line("#[inline(always)]");
            code.line("fn factor(a: Value) -> Value { a }");
            code.line("#[inline(always)]");
            code.line("fn mul_factor(a: Value, w: Value) -> Value { Self::mul(a, w) }");
        }
        self.builtins(|name| !COMMON.contains(&name));
        self.code.close("}");
    }

    fn integer(&mut self) {
        let [least, greatest] = self.of.bounds().map(|x| literal::value(self.of, VALUE, &x));
        self.code
            .open(format!("impl IntegerFormulas<{VALUE}> for All {{"));
        self.code.line(format!("const MIN: {VALUE} = {least};"));
        self.code.line(format!("const MAX: {VALUE} = {greatest};"));
        self.builtins(|name| !COMMON.contains(&name));
        self.code.close("}");
    }

    /// Defines the builtins whose names are wanted, as the items of a trait's `impl`.
    fn builtins(&mut self, is_wanted: impl Fn(&str) -> bool) {
        let own = &self.of.form;
        for formula in self.of.builtins.iter().filter(|x| is_wanted(&x.name)) {
            if formula.is_optional {
                let name = formula.name.to_uppercase();
                self.code.line(format!("const HAS_{name}: bool = true;"));
            }
            let program = self.own_program(formula);
            let mut interface = interface(formula, program.as_ref());
            // The library holds even plain limbs in the type.
            let operands = interface.operands.iter_mut();
            let values = operands.filter(|place| ["a", "b", "w"].contains(&&*place.variable));
            for place in values.chain(&mut interface.results) {
                if place.form.is_stored_as(own) {
                    place.is_own = true;
                    place.form.outer = place.form.lengths.len() - own.lengths.len();
                }
            }
            let function = Function::new(interface, VALUE);
            let signature = function.private_signature(&formula.name, &function.parameters());
            self.define(&function, signature);
        }
    }

    /// Defines a `fn` of the user's.
    fn function(&mut self, formula: &Formula) {
        let program = self.own_program(formula);
        let mut interface = interface(formula, program.as_ref());
        interface.claim(&self.of.roles(formula, Caller::User));
        let function = Function::new(interface, VALUE);
        let signature = function.signature(&format!("fn_{}", formula.name), &function.parameters());
        self.define(&function, signature);
    }

    /// The program that this target has in place of the formula's.
    fn own_program(&mut self, formula: &Formula) -> Option<Program> {
        let program = match self.backend.target {
            Target::Gpu => None,
            Target::Host => formula.host_program(),
        };
        self.calls_product |= program.is_some();
        program
    }

    /// Defines `_product`, which packs words for the library's product.
    fn product(&mut self) {
        let limbs = self.of.width() / 64;
        let words = |name: &'static str| (0..2 * limbs).map(move |at| format!("{name}{at}: u32"));
        let packed = |name: &'static str| {
            let limb = move |at| {
                format!(
                    "{name}{} as u64 | ({name}{} as u64) << 32",
                    2 * at,
                    2 * at + 1
                )
            };
            (0..limbs).map(limb)
        };
        let code = &mut self.code;
        code.line("#[cfg_attr(not(debug_assertions), inline(always))]");
        code.list("fn _product(", words("x").chain(words("y")), ")");
        code.open(format!("-> [u32; {}] {{", 2 * limbs));
        code.line("#[inline]");
        code.open(format!(
            "fn product(x: &[u64; {limbs}], y: &[u64; {limbs}]) -> [u64; {limbs}] {{"
        ));
        code.line("super::__VALUES.product(x, y)");
        code.close("}");
        code.list("let x = [", packed("x"), "];");
        code.list("let y = [", packed("y"), "];");
        code.line("super::library::limbs::split(product(&x, &y))");
        code.close("}");
    }

    fn define(&mut self, function: &Function, signature: String) {
        self.code
            .append(documentation(function.interface.scope.program));
        self.code.line(match self.backend.target {
            Target::Gpu => "#[inline(always)]",
            Target::Host => "#[inline]",
        });
        self.code.open(signature);
        let body = function.body(&mut self.backend, Some(&mut self.routines));
        self.code.append(body);
        self.code.close("}");
    }
}

/// The types and constants of the trait `Formulas`, where a thread holds `exponent` limbs of a long exponent.
pub fn facts(of: &Type, exponent: usize, code: &mut Code) {
    let value = &of.declaration.value;
    let limb = format!("u{}", of.form.bits);
    code.line(format!("type LongExponent = [{limb}; {}];", exponent));
    code.line(format!(
        "type ShortExponent = [{limb}; {}];",
        of.short_exponent()
    ));
    code.line(format!("const DEGREE: usize = {};", of.degree()));
    code.line(format!("const IS_SIGNED: bool = {};", value.signed));
    code.line(format!(
        "const IS_CONSTANT_TIME: bool = {};",
        value.constant_time
    ));
}

fn interface<'a>(formula: &'a Formula, own_program: Option<&'a Program>) -> Interface<'a> {
    let program = own_program.unwrap_or(&formula.program);
    Interface::new(&formula.spec, program, Language::Rust, "All")
}
