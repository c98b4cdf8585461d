//! A formula as a C++ function: a free one for `emit cuda`, or a member of a type.

use carry_chain_syntax::{Error, Span, Spec};

use super::backend::Cpp;
use super::check::{check, describe, scalar};
use crate::ir::Program;
use crate::print::body::Routines;
use crate::print::code::Code;
use crate::print::form::Form;
use crate::print::place::Place;
use crate::print::spell::{Language, Scope, is_identifier};

/// clang has `__CUDACC__` and the qualifiers only from CUDA's headers.
const QUALIFIERS: &str = "\
#if defined(__CUDACC__)
__host__ __device__ __forceinline__
#elif defined(__CUDA__)
__attribute__((host, device, always_inline)) inline
#else
inline
#endif";

const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char \
    char8_t char16_t char32_t class co_await co_return co_yield compl concept const const_cast \
    consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum \
    explicit export extern false float for friend goto if inline int long mutable namespace new \
    noexcept not not_eq nullptr operator or or_eq private protected public register \
    reinterpret_cast requires return short signed sizeof static static_assert static_cast struct \
    switch template this thread_local throw true try typedef typeid typename typeof union unsigned \
    using virtual void volatile wchar_t while xor xor_eq";

/// The function's own names without their numbers, and the lower-case macros of common headers.
const TAKEN: &str = "t v array wide both bit limb limbs tag word formulas result errno linux unix stdin stdout stderr";

/// A `__host__ __device__` function called `name`, which takes the results and then the operands.
///
/// It is a template, so that it can take arrays or pointers of any integer type of the right width
/// and refuse an array of the wrong length. A symbolic length is its first template parameter.
pub fn function(spec: &Spec, name: &str) -> Result<String, Error> {
    function_from(spec, &crate::lower(spec)?, name)
}

/// [`function`] for a program that is already lowered, such as one with a forced tuning.
pub fn function_from(spec: &Spec, program: &Program, name: &str) -> Result<String, Error> {
    check_name(name, "function", Span::default())?;
    if let Some((span, _)) = (spec.symbols.iter()).find(|x| !is_identifier(&x.1, KEYWORDS)) {
        let message = "a function's length is a literal, or a name for its template parameter";
        return Err(Error::new(*span, message));
    }
    Ok(define((spec, program), name, Cpp::Lines, None).indented("    "))
}

/// What a static member function knows of its type.
pub struct Member<'a> {
    pub name: &'a str,
    /// Limbs of these forms are values of the type.
    pub forms: Option<&'a [Form; 2]>,
    pub routines: &'a mut Routines,
    /// Only the type's own code calls it, so it is kept small: short names, and no checks.
    pub is_builtin: bool,
}

/// A member gives a lone result as its value, unless that is an array or bare limbs.
pub fn define(formula: (&Spec, &Program), name: &str, cpp: Cpp, member: Option<Member>) -> Code {
    let ((spec, program), mut code) = (formula, Code::default());
    let symbols = spec.symbols.iter().map(|symbol| symbol.1.clone()).collect();
    let (own, own_forms) = member.as_ref().map_or(("", None), |x| (x.name, x.forms));
    let is_builtin = member.as_ref().is_some_and(|x| x.is_builtin);
    let mut scope = Scope::new(formula, Language::Cpp, "", symbols);
    if is_builtin && !own.starts_with(char::is_lowercase) {
        scope = scope.brief();
    }
    let place = |variable, form: Form| {
        let is_own = own_forms.is_some_and(|forms| form.is_of(forms));
        let member = if is_own { ".limbs" } else { "" };
        Place {
            variable,
            form,
            member,
        }
    };
    let operands = program.operands.iter().zip(Form::operands(spec));
    let operands =
        Vec::from_iter(operands.map(|(x, form)| place(parameter_name(&x.name, own), form)));
    let result = |(index, form)| match program.results.len() {
        1 => place("result".to_owned(), form),
        _ => place(format!("result{index}"), form),
    };
    let results = Vec::from_iter(Form::results(spec).into_iter().enumerate().map(result));
    let returned = match &results[..] {
        [only] if !only.member.is_empty() && only.form.outer == 0 => Some(own),
        [only] if member.is_some() && only.form.lengths.is_empty() => Some(scalar(&only.form)),
        _ => None,
    };

    (program.header.iter()).for_each(|line| code.line(format!("// {line}")));
    let mut generics = Vec::from_iter(scope.symbols.iter().map(|x| format!("unsigned {x}")));
    let (mut parameters, mut checks) = (Vec::new(), Vec::new());
    let written = results
        .iter()
        .filter(|_| returned.is_none())
        .map(|place| (place, true));
    for (place, is_result) in written.chain(operands.iter().map(|place| (place, false))) {
        let Place { variable, form, .. } = place;
        let constant = if is_result { "" } else { "const " };
        if !place.member.is_empty() {
            let lengths = form.lengths[..form.outer]
                .iter()
                .map(|x| format!("[{}]", scope.index(x)));
            parameters.push(match String::from_iter(lengths) {
                lengths if lengths.is_empty() => format!("{constant}{own}& {variable}"),
                lengths => format!("{constant}{own} (&{variable}){lengths}"),
            });
            continue;
        }
        if !is_builtin {
            code.line(format!("//   {variable}: {}", describe(form)));
            checks.extend(
                check(form, variable, variable, &scope)
                    .filter(|_| is_result || !form.lengths.is_empty()),
            );
        }
        if form.lengths.is_empty() && !is_result {
            parameters.push(format!("{} {variable}", scalar(form)));
            continue;
        }
        let reference = if is_result && !form.lengths.is_empty() {
            "&&"
        } else {
            "&"
        };
        generics.push(format!("class {variable}_type"));
        parameters.push(format!("{constant}{variable}_type{reference} {variable}"));
    }
    if !generics.is_empty() {
        code.list("template <", generics, ">");
    }
    code.lines(if member.is_some() {
        "CARRY_CHAIN_INLINE static"
    } else {
        QUALIFIERS
    });
    code.open(format!(
        "{} {name}({}) {{",
        returned.unwrap_or("void"),
        parameters.join(", ")
    ));
    code.lines(&scope.requirements());
    checks.into_iter().for_each(|check| code.line(check));
    returned.inspect(|kind| code.line(format!("{kind} result;")));
    let results = Vec::from_iter(results.into_iter().map(Some));
    code.append(cpp.body(&scope, (&operands, &results), member.map(|x| x.routines)));
    returned.inspect(|_| code.line("return result;"));
    code.close("}");
    code
}

/// The operand's own name, unless that could be a keyword, a macro, the `own` type or one of ours.
fn parameter_name(name: &str, own: &str) -> String {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_plain = stem.bytes().all(|byte| byte.is_ascii_lowercase()) && name != own;
    if is_plain && is_identifier(name, KEYWORDS) && is_identifier(stem, TAKEN) {
        return name.to_owned();
    }
    format!("{name}_in")
}

pub fn check_name(name: &str, what: &str, span: Span) -> Result<(), Error> {
    let message =
        format!("`{name}` cannot name a C++ {what}: use letters, digits and `_`, and no keyword");
    (is_identifier(name, KEYWORDS).then_some(())).ok_or(Error::new(span, message))
}
