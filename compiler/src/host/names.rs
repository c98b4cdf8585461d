//! Which names a function, a type or a parameter can have.

use crate::print::scope::Language;
use carry_chain_syntax::{Error, Span};

const RUST_KEYWORDS: &str = "_ abstract as async await become box break const continue crate do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return \
    self Self static struct super trait true try type typeof unsafe unsized use virtual where while yield";

const CPP_KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char \
    char8_t char16_t char32_t class co_await co_return co_yield compl concept const const_cast \
    consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum \
    explicit export extern false float for friend goto if inline int long mutable namespace new \
    noexcept not not_eq nullptr operator or or_eq private protected public register \
    reinterpret_cast requires return short signed sizeof static static_assert static_cast struct \
    switch template this thread_local throw true try typedef typeid typename typeof union unsigned \
    using virtual void volatile wchar_t while xor xor_eq";

/// A function's own names without their numbers, and those of Rust's prelude.
const TAKEN_IN_RUST: &str = "None Some Ok Err Value MODULUS v array result limb carry borrow LENGTH \
    multiply_add is_below words_of unrolled";

/// The same, with the names of common macros.
const TAKEN_IN_CPP: &str = "t v array wide both bit limb limbs tag word formulas result errno linux \
    unix stdin stdout stderr";

pub fn is_among(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|word| word == name)
}

pub fn is_identifier(language: Language, name: &str) -> bool {
    let keywords = match language {
        Language::Rust => RUST_KEYWORDS,
        Language::Cpp => CPP_KEYWORDS,
    };
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
        && !is_among(keywords, name)
}

/// Refuses a `name` that `what`, such as a function, cannot have.
pub fn check(language: Language, name: &str, what: &str, span: Span) -> Result<(), Error> {
    if is_identifier(language, name) {
        return Ok(());
    }
    let language = match language {
        Language::Rust => "Rust",
        Language::Cpp => "C++",
    };
    let advice = "use letters, digits and `_`, and no keyword";
    let message = format!("`{name}` cannot name a {language} {what}: {advice}");
    Err(Error::new(span, message))
}

/// The operand `name` as a parameter that hides nothing, and that `is_taken` does not hold for.
pub fn parameter(language: Language, name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let suffix = match language {
        Language::Rust => "_",
        Language::Cpp => "_in",
    };
    let mut name = name.to_owned();
    if !can_name_parameter(language, &name) {
        name += suffix;
    }
    while is_taken(&name) {
        name += suffix;
    }
    name
}

/// Whether `name` cannot be one of a value's, such as `a_0`, nor in C++ a macro's.
fn can_name_parameter(language: Language, name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_numbered = |part: &str| part.starts_with(|c: char| c.is_ascii_digit());
    let is_free = match language {
        Language::Rust => !name.split('_').any(is_numbered) && !is_among(TAKEN_IN_RUST, stem),
        Language::Cpp => {
            stem.bytes().all(|byte| byte.is_ascii_lowercase()) && !is_among(TAKEN_IN_CPP, stem)
        }
    };
    is_free && is_identifier(language, name)
}

/// FNV-1a, which unlike the standard library's hash is the same in every release of Rust.
pub fn hash(text: &str) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    // A last byte reaches the top bits only some steps later.
    text.bytes().chain([0; 4]).fold(0xcbf2_9ce4_8422_2325, step)
}
