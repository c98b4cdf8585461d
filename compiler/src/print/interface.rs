//! A function's parameters and results: what they are called, and which are of a declared type.

use super::form::Form;
use super::place::Place;
use super::spell::{Language, Scope};
use crate::ir::Program;
use carry_chain_syntax::{Error, Span, Spec};
use std::collections::HashSet;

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

/// The function's own names without their numbers, and those of Rust's prelude or of common macros.
const TAKEN: [&str; 2] = [
    "None Some Ok Err v array result limb carry borrow LENGTH multiply_add is_below words_of",
    "t v array wide both bit limb limbs tag word formulas result errno linux unix stdin stdout stderr",
];

/// A declared type's name, and the forms of its values.
pub type Own<'a> = Option<(&'a str, &'a [Form; 2])>;

pub struct Interface<'a> {
    pub scope: Scope<'a>,
    pub operands: Vec<Place>,
    pub results: Vec<Place>,
    /// The name of the type that it belongs to, or nothing.
    pub own: &'a str,
}

impl<'a> Interface<'a> {
    pub fn new((spec, program): (&'a Spec, &'a Program), language: Language, own: Own<'a>) -> Self {
        let (name, is_rust) = (own.map_or("", |own| own.0), language == Language::Rust);
        let symbol = |(index, (_, text)): (usize, &(_, String))| match text {
            _ if is_rust && text.contains(|c: char| !c.is_ascii_uppercase()) => {
                format!("LENGTH{index}")
            }
            _ => text.clone(),
        };
        let symbols = Vec::from_iter(spec.symbols.iter().enumerate().map(symbol));
        let mut taken: HashSet<_> = symbols.iter().cloned().chain([name.to_owned()]).collect();
        let place = |variable, form: Form| {
            let is_own = own.is_some_and(|(_, forms)| form.is_of(forms));
            let member = is_own.then_some([".0", ".limbs"][language as usize]);
            Place::new(variable, form, member.unwrap_or_default())
        };
        let operand = |(operand, form): (&crate::ir::Operand, _)| {
            let mut variable = operand.name.clone();
            let mut is_free = language.can_name_parameter(&variable);
            while !std::mem::replace(&mut is_free, true) || !taken.insert(variable.clone()) {
                variable += ["_", "_in"][language as usize];
            }
            place(variable, form)
        };
        let operands = program.operands.iter().zip(Form::operands(spec));
        let result = |(form, index)| match program.results.len() {
            1 => place("result".to_owned(), form),
            _ => place(format!("result{index}"), form),
        };
        let results = Form::results(spec).into_iter().zip(0..);
        Self {
            operands: operands.map(operand).collect(),
            results: results.map(result).collect(),
            scope: Scope::new((spec, program), language, "", symbols),
            own: name,
        }
    }
}

impl Language {
    pub fn is_identifier(self, name: &str) -> bool {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
            && !is_among([RUST_KEYWORDS, CPP_KEYWORDS][self as usize], name)
    }

    /// Refuses a `name` that a function or a type cannot have.
    pub fn check_name(self, name: &str, what: &str, span: Span) -> Result<(), Error> {
        let language = ["Rust", "C++"][self as usize];
        let advice = "use letters, digits and `_`";
        let message = format!("`{name}` cannot name a {language} {what}: {advice}, and no keyword");
        (self.is_identifier(name).then_some(())).ok_or(Error::new(span, message))
    }

    /// Whether `name` cannot be one of a value's, such as `a_0`, nor in C++ a macro's.
    fn can_name_parameter(self, name: &str) -> bool {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_numbered = |part: &str| part.starts_with(|c: char| c.is_ascii_digit());
        let is_plain = match self {
            Self::Rust => !name.split('_').any(is_numbered),
            Self::Cpp => stem.bytes().all(|byte| byte.is_ascii_lowercase()),
        };
        is_plain && self.is_identifier(name) && !is_among(TAKEN[self as usize], stem)
    }
}

pub fn is_among(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|word| word == name)
}
