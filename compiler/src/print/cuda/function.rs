//! `emit cuda`: a spec as one self-contained function.

use super::body::{Side, body};
use super::code::{Code, Names};
use super::place::{Content, Place, Places, check_lengths};
use crate::ir::Program;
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

const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char \
    char8_t char16_t char32_t class co_await co_return co_yield compl concept const const_cast \
    consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum \
    explicit export extern false float for friend goto if inline int long mutable namespace new \
    noexcept not not_eq nullptr operator or or_eq private protected public register \
    reinterpret_cast requires return short signed sizeof static static_assert static_cast struct \
    switch template this thread_local throw true try typedef typeid typename typeof union unsigned \
    using virtual void volatile wchar_t while xor xor_eq";

/// The function's own names without their numbers, and the lower-case macros of common headers.
const TAKEN: &str = "t v array wide bit limb result errno linux unix stdin stdout stderr";

/// A `__host__ __device__` function called `name`, which takes the results and then the operands.
///
/// It is a template, so that it can take arrays or pointers of any integer type of the right width
/// and refuse an array of the wrong length. A symbolic length is its first template parameter.
pub fn function(spec: &Spec, name: &str) -> Result<String, Error> {
    function_from(spec, &crate::lower(spec)?, name)
}

/// [`function`] for a program that is already lowered, such as one with a forced tuning.
pub fn function_from(spec: &Spec, program: &Program, name: &str) -> Result<String, Error> {
    if !is_identifier(name) {
        let message = format!(
            "`{name}` cannot name a C++ function: use letters, digits and `_`, and no keyword"
        );
        return Err(Error::new(Span::default(), message));
    }
    if let Some((span, _)) = spec.symbols.iter().find(|(_, text)| !is_identifier(text)) {
        let message = "a function's length is a literal, or a name for its template parameter";
        return Err(Error::new(*span, message));
    }
    let symbol = |span| {
        let symbol = spec.symbols.iter().find(|symbol| symbol.0 == span);
        symbol.expect("every symbol is listed").1.clone()
    };
    let names = Names::new(program, "", &symbol);
    let (operands, results) = Content::of(spec, program);
    let numbered = results.len() > 1;
    let results = results.into_iter().enumerate().map(|(index, content)| {
        let variable = if numbered {
            format!("result{index}")
        } else {
            "result".to_owned()
        };
        Some(Place { variable, content })
    });
    let operands = operands.into_iter().zip(&program.operands);
    let operands = operands.map(|(content, operand)| {
        let variable = parameter_name(&operand.name);
        Place { variable, content }
    });
    let places = Places {
        operands: operands.collect(),
        results: results.collect(),
    };

    let mut code = Code::default();
    for line in &program.header {
        code.line(format!("// {line}"));
    }
    signature(name, spec, &places, &mut code);
    check_lengths(spec, &names, &mut code);
    for Place { variable, content } in places.results.iter().flatten().chain(&places.operands) {
        if let Some(check) = content.check(variable, variable, &names) {
            code.line(check);
        }
    }
    code.line("#ifdef __CUDA_ARCH__");
    body(Side::Device, program, &places, &names, &mut code);
    code.line("#else");
    body(Side::Host, program, &places, &names, &mut code);
    code.line("#endif");
    code.close("}");
    Ok(code.indented())
}

fn signature(name: &str, spec: &Spec, places: &Places, code: &mut Code) {
    let lengths = spec.symbols.iter();
    let mut generics = Vec::from_iter(lengths.map(|(_, length)| format!("unsigned {length}")));
    let mut parameters = vec![];
    let results = places.results.iter().flatten().map(|place| (place, true));
    let operands = places.operands.iter().map(|place| (place, false));
    for (Place { variable, content }, is_result) in results.chain(operands) {
        code.line(format!("//   {variable}: {}", content.describe()));
        let kind = match (content, is_result) {
            (Content::Bool, false) => "bool".to_owned(),
            (Content::Word, false) => "unsigned".to_owned(),
            (Content::Limbs(..), false) => format!("const {variable}_type&"),
            (Content::Limbs(..), true) => format!("{variable}_type&&"),
            (_, true) => format!("{variable}_type&"),
        };
        if kind.ends_with('&') {
            generics.push(format!("class {variable}_type"));
        }
        parameters.push(format!("{kind} {variable}"));
    }
    code.list("template <", generics, ">");
    QUALIFIERS.lines().for_each(|line| code.line(line));
    code.open(format!("void {name}({}) {{", parameters.join(", ")));
}

/// The operand's own name, unless that could be a keyword, a macro or one of ours.
fn parameter_name(name: &str) -> String {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_plain = stem.bytes().all(|byte| byte.is_ascii_lowercase());
    if is_plain && is_identifier(name) && !TAKEN.split(' ').any(|word| word == stem) {
        return name.to_owned();
    }
    format!("{name}_in")
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
        && !KEYWORDS.split(' ').any(|keyword| keyword == text)
}
