//! What the user's variables must be, in words and as assertions.

use crate::print::form::Form;
use crate::print::spell::Scope;

/// The type of the scalars of `form`. `-pedantic` would warn of the spelling `__int128`.
pub fn scalar(form: &Form) -> &'static str {
    match (form.bits, form.signed) {
        (1, _) => "bool",
        (32, _) => "unsigned",
        (64, false) => "unsigned long long",
        (64, true) => "long long",
        (_, false) => "__uint128_t",
        (_, true) => "__int128_t",
    }
}

/// For a comment or a message.
pub fn describe(form: &Form) -> String {
    let bits = form.bits;
    let Some((last, outer)) = form.lengths.split_last() else {
        return match bits {
            1 => "a bool".to_owned(),
            _ => format!("a {bits}-bit integer"),
        };
    };
    let arrays = outer.iter().filter_map(|length| length.constant());
    let arrays = String::from_iter(arrays.map(|length| format!("{length} arrays of ")));
    let limbs = match last.constant() {
        Some(count) => format!("{count} {bits}-bit integers"),
        None => format!("{bits}-bit integers as long as the spec says"),
    };
    format!("an array of {arrays}{limbs}, or a pointer to the first")
}

/// Assertions that `variable`, which is a reference, and which the user calls `name`, has `form`.
pub fn check(form: &Form, variable: &str, name: &str, scope: &Scope) -> Option<String> {
    let cell = |depth| format!("{variable}{}", "[0]".repeat(depth));
    let mut conditions = vec![is_integer(&cell(form.lengths.len()), form.bits)];
    for (depth, length) in form.lengths.iter().enumerate() {
        // Of arrays and pointers, only a pointer can take `nullptr`, in one of these ways.
        let (array, first, length) = (cell(depth), cell(depth + 1), scope.index(length));
        let types = format!("decltype({array}), decltype(nullptr)");
        conditions.push(format!(
            "(sizeof({array}) == {length} * sizeof({first}) \
             || __is_assignable({types}) || __is_constructible({types}))"
        ));
    }
    // nvcc would print a backtick as `?`.
    let (condition, wanted) = (conditions.join(" && "), describe(form));
    let mut text = format!(r#"static_assert({condition}, "'{name}' must be {wanted}");"#);
    if form.has_limbs() {
        // To an array this subscript is 0. A declared type reads the enumerator, and gives a `char`
        // if it means something else.
        let (tag, value, meaning) = (scope.local("tag"), cell(form.outer), form.meaning);
        text += &format!(
            " {{ enum {tag} {{ carry_chain_meaning = {meaning} }}; static_assert(sizeof({value}[{tag}()]) != 1, \
             \"the type of '{name}' has another modulus, form or sign than the spec\"); }}"
        );
    }
    (form.bits > 1).then_some(text)
}

/// `~` refuses anything but an integer.
pub fn is_integer(expression: &str, bits: u32) -> String {
    let bytes = bits / 8;
    format!("sizeof({expression}) == {bytes} && sizeof(~{expression}) == {bytes}")
}
