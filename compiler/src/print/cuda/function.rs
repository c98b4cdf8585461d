//! A formula as a C++ function: a free one for `emit cuda`, or a member of a type.

use super::backend::Cpp;
use super::check::{check, describe, scalar};
use crate::ir::Program;
use crate::print::body::Routines;
use crate::print::code::Code;
use crate::print::interface::Interface;
use crate::print::spell::Language;
use carry_chain_syntax::{Error, Span, Spec};

/// clang has `__CUDACC__` and the qualifiers only from CUDA's headers.
const QUALIFIERS: &str = "\
#if defined(__CUDACC__)
__host__ __device__ __forceinline__
#elif defined(__CUDA__)
__attribute__((host, device, always_inline)) inline
#else
inline
#endif";

/// A `__host__ __device__` function called `name`, which takes the results and then the operands.
///
/// It is a template, so that it can take arrays or pointers of any integer type of the right width
/// and refuse an array of the wrong length. A symbolic length is its first template parameter.
pub fn function(spec: &Spec, name: &str) -> Result<String, Error> {
    function_from(spec, &crate::lower(spec)?, name)
}

/// [`function`] for a program that is already lowered, such as one with a forced tuning.
pub fn function_from(spec: &Spec, program: &Program, name: &str) -> Result<String, Error> {
    Language::Cpp.check_name(name, "function", Span::default())?;
    if let Some((span, _)) = (spec.symbols.iter()).find(|x| !Language::Cpp.is_identifier(&x.1)) {
        let message = "a function's length is a literal, or a name for its template parameter";
        return Err(Error::new(*span, message));
    }
    let interface = Interface::new((spec, program), Language::Cpp, None);
    Ok(define(interface, name, Cpp::Lines, None, true).indented("    "))
}

/// With `routines` it is a member, which gives a lone result as its value, unless that is an array
/// or bare limbs. Unless it `is_public`, it is kept small: short names, and no checks.
pub fn define(
    interface: Interface,
    name: &str,
    cpp: Cpp,
    routines: Option<&mut Routines>,
    is_public: bool,
) -> Code {
    let (own, mut scope, mut code) = (interface.own, interface.scope, Code::default());
    let (operands, results) = (interface.operands, interface.results);
    // A short name could hide a type's that starts in lower case.
    if !is_public && !own.starts_with(char::is_lowercase) {
        scope.shorten_names();
    }
    let returned = match &results[..] {
        [only] if !only.member.is_empty() && only.form.outer == 0 => Some(own),
        [only] if routines.is_some() && only.form.lengths.is_empty() => Some(scalar(&only.form)),
        _ => None,
    };
    (scope.program.header.iter()).for_each(|line| code.line(format!("// {line}")));
    let mut generics = Vec::from_iter(scope.symbols.iter().map(|x| format!("unsigned {x}")));
    let (mut parameters, mut checks) = (Vec::new(), Code::default());
    let written = &results[usize::from(returned.is_some())..];
    for (at, place) in written.iter().chain(&operands).enumerate() {
        let (variable, form, member) = (&place.variable, &place.form, place.member);
        let is_result = at < written.len();
        let constant = if is_result { "" } else { "const " };
        if is_public && member.is_empty() {
            code.line(format!("//   {variable}: {}", describe(form)));
        }
        let lengths = form.lengths[..form.outer].iter();
        let lengths = String::from_iter(lengths.map(|x| format!("[{}]", scope.index(x))));
        parameters.push(match (member, form.lengths.is_empty()) {
            ("", true) if !is_result => format!("{} {variable}", scalar(form)),
            ("", is_scalar) => {
                generics.push(format!("class {variable}_type"));
                let check = check(form, variable, variable, &scope).filter(|_| is_public);
                checks.lines(&check.unwrap_or_default());
                let reference = if is_result && !is_scalar { "&&" } else { "&" };
                format!("{constant}{variable}_type{reference} {variable}")
            }
            _ if lengths.is_empty() => format!("{constant}{own}& {variable}"),
            _ => format!("{constant}{own} (&{variable}){lengths}"),
        });
    }
    if !generics.is_empty() {
        code.list("template <", generics, ">");
    }
    code.lines((routines.as_ref()).map_or(QUALIFIERS, |_| "CARRY_CHAIN_INLINE static"));
    let (kind, parameters) = (returned.unwrap_or("void"), parameters.join(", "));
    code.open(format!("{kind} {name}({parameters}) {{"));
    code.lines(&scope.requirements());
    code.append(checks);
    returned.inspect(|kind| code.line(format!("{kind} result;")));
    let results = Vec::from_iter(results.into_iter().map(Some));
    code.append(cpp.body(&scope, (&operands, &results), routines));
    returned.inspect(|_| code.line("return result;"));
    code.close("}");
    code
}
