//! A formula as a C++ function, which takes its results and then its operands.
//!
//! It is a template, so that it can take arrays or pointers of any integer type of the right width,
//! and refuse an array of the wrong length. A symbolic length is its first template parameter.

use super::body::{Body, check_lengths};
use super::check::{check, describe, scalar};
use crate::host::interface::Interface;
use crate::host::names;
use crate::host::place::Place;
use crate::ir::Program;
use crate::print::body::Routines;
use crate::print::code::Code;
use crate::print::cuda::Cpp;
use crate::print::scope::Language;
use carry_chain_syntax::{Error, Span, Spec};

/// It is `static`, so that the linker never takes it, or its tables, for another file's function of
/// the same name. clang has `__CUDACC__` and the qualifiers only from CUDA's headers.
const QUALIFIERS: &str = "\
#if defined(__CUDACC__)
static __host__ __device__ __forceinline__
#elif defined(__CUDA__)
__attribute__((host, device, always_inline)) static inline
#else
static inline
#endif";

/// A `__host__ __device__` function called `name`.
pub fn function(spec: &Spec, name: &str) -> Result<String, Error> {
    function_from(spec, &crate::lower(spec)?, name)
}

/// [`function`] for a program that is already lowered, such as one with a forced tuning.
pub fn function_from(spec: &Spec, program: &Program, name: &str) -> Result<String, Error> {
    names::check(Language::Cpp, name, "function", Span::default())?;
    for (span, text) in &spec.symbols {
        if !names::is_identifier(Language::Cpp, text) {
            let message = "a function's length is a literal, or a name for its template parameter";
            return Err(Error::new(*span, message));
        }
    }
    let interface = Interface::new(spec, program, Language::Cpp, "");
    let function = Function::new(&interface, "");
    let mut code = function.documentation();
    function.open(QUALIFIERS, &format!("void {name}"), "", &mut code);
    function.check(&mut code);
    code.append(function.body(Cpp::Lines, None));
    code.close("}");
    Ok(code.indented("    "))
}

pub struct Function<'a> {
    interface: &'a Interface<'a>,
    /// The declared type that it belongs to.
    own: &'a str,
    /// The results that are parameters.
    pub written: &'a [Place],
    /// The operands that are.
    pub read: &'a [Place],
    /// A further parameter of the template, with its default.
    pub last_generic: Option<String>,
}

impl<'a> Function<'a> {
    pub fn new(interface: &'a Interface, own: &'a str) -> Self {
        Self {
            interface,
            own,
            written: &interface.results,
            read: &interface.operands,
            last_generic: None,
        }
    }

    /// The spec, what was chosen for it, and what the parameters must be.
    pub fn documentation(&self) -> Code {
        let mut code = Code::default();
        for line in &self.interface.scope.program.header {
            code.line(format!("// {line}"));
        }
        for place in self.written.iter().chain(self.read).filter(|x| !x.is_own) {
            code.line(format!(
                "//   {}: {}",
                place.variable,
                describe(&place.form)
            ));
        }
        code
    }

    /// Up to the opening brace. `head` is the type and the name, and `after` follows the parameters.
    pub fn open(&self, qualifiers: &str, head: &str, after: &str, code: &mut Code) {
        let symbols = self.interface.generics.iter();
        let mut generics = Vec::from_iter(symbols.map(|name| format!("unsigned {name}")));
        let mut parameters = Vec::new();
        for place in self.written {
            parameters.push(self.parameter(place, "", &mut generics));
        }
        for place in self.read {
            parameters.push(match place.form.lengths.is_empty() {
                true => format!("{} {}", scalar(&place.form), place.variable),
                false => self.parameter(place, "const ", &mut generics),
            });
        }
        generics.extend(self.last_generic.clone());
        if !generics.is_empty() {
            code.list("template <", generics, ">");
        }
        code.lines(qualifiers);
        code.open(format!("{head}({}){after} {{", parameters.join(", ")));
    }

    /// A reference. Unless it is to the function's own type, its type is a new one of `generics`.
    fn parameter(&self, place: &Place, constant: &str, generics: &mut Vec<String>) -> String {
        let Place { variable, form, .. } = place;
        let own = self.own;
        if !place.is_own {
            generics.push(format!("class {variable}_type"));
            // A result may go to a pointer that is a temporary.
            let takes_any = constant.is_empty() && !form.lengths.is_empty();
            let reference = if takes_any { "&&" } else { "&" };
            format!("{constant}{variable}_type{reference} {variable}")
        } else if form.outer == 0 {
            format!("{constant}{own}& {variable}")
        } else {
            let bracketed = |length| format!("[{}]", self.interface.scope.index(length));
            let lengths = String::from_iter(form.lengths[..form.outer].iter().map(bracketed));
            format!("{constant}{own} (&{variable}){lengths}")
        }
    }

    /// Asserts that the template's arguments are what the spec needs.
    pub fn check(&self, code: &mut Code) {
        let Interface { spec, scope, .. } = self.interface;
        check_lengths(spec, scope, code);
        let arrays = self.read.iter().filter(|x| !x.form.lengths.is_empty());
        for place in self.written.iter().chain(arrays).filter(|x| !x.is_own) {
            check(&place.form, &place.variable, &place.variable, scope, code);
        }
    }

    pub fn body(&self, cpp: Cpp, routines: Option<&mut Routines>) -> Code {
        let body = Body {
            spec: self.interface.spec,
            scope: &self.interface.scope,
            operands: &self.interface.operands,
            results: self.interface.results.iter().map(Some).collect(),
        };
        body.print(cpp, routines)
    }
}
