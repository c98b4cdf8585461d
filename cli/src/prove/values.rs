//! Operands as `run` takes them, and results as it prints them.

use carry_chain_syntax::Spec;
use num_bigint::BigUint;

use crate::run::Column;

pub fn operands(spec: &Spec, values: &[BigUint]) -> String {
    let operands = spec.operands.iter().zip(spec.operand_columns());
    let operands = operands.zip(values).map(|((operand, column), value)| {
        let (name, shown) = (&operand.name, Column::new(&column).show(value));
        match operand.dimensions[..] {
            [] => format!("{name}={shown}"),
            _ => format!("{name}=[{shown}]"),
        }
    });
    Vec::from_iter(operands).join(" ")
}

pub fn results(spec: &Spec, values: &[BigUint]) -> String {
    let columns = spec.result_columns().into_iter().zip(values);
    Vec::from_iter(columns.map(|(column, value)| Column::new(&column).show(value))).join(",")
}
