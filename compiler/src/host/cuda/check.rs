//! What the user's variables must be, in words and as assertions.

use crate::host::form::Form;
use crate::host::kind::Kind;
use crate::host::names::hash;
use crate::print::code::Code;
use crate::print::scope::Scope;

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
pub fn check(form: &Form, variable: &str, name: &str, scope: &Scope, code: &mut Code) {
    if form.bits == 1 {
        return;
    }
    let cell = |depth| format!("{variable}{}", "[0]".repeat(depth));
    let mut conditions = vec![is_integer(&cell(form.lengths.len()), form.bits)];
    for (depth, length) in form.lengths.iter().enumerate() {
        let array = cell(depth);
        let size = format!("{} * sizeof({})", scope.factor(length), cell(depth + 1));
        // Of arrays and pointers, only a pointer can take `nullptr`, in one of these ways.
        let types = format!("decltype({array}), decltype(nullptr)");
        conditions.push(format!(
            "(sizeof({array}) == {size} || __is_assignable({types}) || __is_constructible({types}))"
        ));
    }
    let condition = conditions.join(" && ");
    let wanted = describe(form);
    code.line(format!(
        r#"static_assert({condition}, "'{name}' must be {wanted}");"#
    ));
    if form.has_limbs() {
        check_kind(&form.kind, &cell(form.outer), name, scope, code);
    }
}

/// To an array the subscript that this tries is 0. A declared type reads its enumerator, and gives
/// a `char` if it means something else: see `library/number.cuh`.
fn check_kind(kind: &Kind, value: &str, name: &str, scope: &Scope, code: &mut Code) {
    let tag = scope.local("tag");
    let questions = [
        ("modulus", modulus_tag(kind), "modulus or extension"),
        ("form", form_tag(kind), "form or sign"),
    ];
    for (question, wanted, what) in questions {
        let message = format!("the type of '{name}' has another {what} than the spec");
        code.line(format!(
            "{{ enum {tag} {{ carry_chain_{question} = {wanted} }}; \
             static_assert(sizeof({value}[{tag}()]) != 1, \"{message}\"); }}"
        ));
    }
}

/// A hash of the modulus and the tower, which any compiler's `int` holds.
pub fn modulus_tag(kind: &Kind) -> u64 {
    hash(&format!("{:?} {:?}", kind.modulus, kind.tower)) >> 33
}

/// A number for how a value is stored, and how far it is reduced.
pub fn form_tag(kind: &Kind) -> u64 {
    10 * kind.encoding as u64 + kind.reduction as u64
}

/// `~` refuses anything but an integer.
pub fn is_integer(expression: &str, bits: u32) -> String {
    let bytes = bits / 8;
    format!("sizeof({expression}) == {bytes} && sizeof(~{expression}) == {bytes}")
}
