//! The host's debug assertions that a formula's operands are in range.

use crate::host::interface::Interface;
use crate::ir::{Storage, Value};
use crate::limbs::symbolic;
use crate::print::body::Printer;
use crate::print::rust::{Helper, Rust};
use carry_chain_syntax::Modulus;
use num_bigint::BigUint;

/// Every word of every operand has its name by now.
pub fn check_operands(interface: &Interface, printer: &mut Printer<Rust>) {
    let spec = interface.spec;
    if let (Some(Modulus::Operand(at)), true) = (&spec.modulus, spec.needs_odd_modulus()) {
        let modulus = numbers(interface, *at).remove(0);
        let message = format!("the modulus `{}` is even", spec.operands[*at].name);
        let check = format!("::core::debug_assert!(({modulus})[0] & 1 == 1, {message:?});");
        printer.code.line(check);
    }
    let constant = |value: BigUint| {
        let words = value.iter_u32_digits();
        let words = words.map(|word| interface.scope.word(word.into()));
        format!("&[{}]", Vec::from_iter(words).join(", "))
    };
    for (index, operand) in spec.operands.iter().enumerate() {
        if let Some(bits) = operand.bits {
            let bound = constant(BigUint::from(1u32) << bits);
            check_below(interface, printer, index, &bound, &format!("2^{bits}"));
        }
        let bound = match &spec.modulus {
            _ if !operand.is_residue => continue,
            Some(Modulus::Constant(modulus)) => constant(modulus << u32::from(operand.lazy)),
            Some(Modulus::Operand(at)) if !operand.lazy => numbers(interface, *at).remove(0),
            _ => continue,
        };
        let what = if operand.lazy {
            "twice the modulus"
        } else {
            "the modulus"
        };
        check_below(interface, printer, index, &bound, what);
    }
}

/// Asserts that each number of an operand is below the slice `bound`, which a message calls `what`.
fn check_below(
    interface: &Interface,
    printer: &mut Printer<Rust>,
    operand: usize,
    bound: &str,
    what: &str,
) {
    printer.backend.helpers.insert(Helper::IsBelow);
    let names = interface.spec.operands[operand].element_names();
    for (number, name) in numbers(interface, operand).iter().zip(names) {
        let message = format!("`{name}` is not below {what}");
        let check = format!("::core::debug_assert!(is_below({number}, {bound}), {message:?});");
        printer.code.line(check);
    }
}

/// Each number of an operand, as a slice of words. A prepared modulus starts with itself.
fn numbers(interface: &Interface, operand: usize) -> Vec<String> {
    let Interface { spec, scope, .. } = interface;
    let end = match interface.operands[operand].form.is_prepared {
        true => scope.index(&(symbolic::limbs(&spec.limbs) * (spec.limb_bits as usize / 32))),
        false => String::new(),
    };
    match &scope.program.operands[operand].storage {
        Storage::Array(array) => vec![format!("&{}[..{end}]", scope.array(*array))],
        Storage::Words(all) => {
            let slice = |words: &[Value]| format!("&[{}][..{end}]", scope.names(words).join(", "));
            let length = all.len() / spec.operands[operand].count();
            all.chunks(length).map(slice).collect()
        }
    }
}
