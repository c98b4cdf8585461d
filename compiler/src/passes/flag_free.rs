//! Computes carries by comparison, so that no instruction touches the carry flag.

use crate::ir::{Instruction, Op, Program, Value, Word};

/// Rewrites each link of a chain. Its flag becomes a mask, which `masks` notes by the flag's source.
pub fn rewrite(run: &mut Vec<Instruction>, masks: &mut [Option<Value>], program: &mut Program) {
    for line in std::mem::take(run) {
        if line.flag_in.is_none() && !line.sets_flag {
            run.push(line);
            continue;
        }
        let mut emit = |op, arguments: &[Word], destination: Option<Value>| {
            let destination = destination.unwrap_or_else(|| program.new_value());
            run.push(Instruction::new(op, destination, arguments, line.step));
            Word::Value(destination)
        };
        let mask_in = line.flag_in.map(|flag| {
            Word::Value(masks[flag.source.0 as usize].expect("a flag is set before it is read"))
        });
        let [x, y, z, _] = line.arguments;
        // A mask is -1, so it is subtracted for a carry and added for a borrow.
        let (op, inverse, x, y) = match line.op {
            Op::Subtract => (Op::Subtract, Op::Add, x, y),
            Op::Add => (Op::Add, Op::Subtract, x, y),
            product => (Op::Add, Op::Subtract, emit(product, &[x, y], None), z),
        };
        let mut steps = Vec::new();
        if y != Word::ZERO || mask_in.is_none() {
            steps.push((op, y));
        }
        steps.extend(mask_in.map(|mask| (inverse, mask)));

        let mut before = x;
        let mut mask_out = None;
        for (index, &(step, term)) in steps.iter().enumerate() {
            let destination = (index + 1 == steps.len()).then_some(line.destination);
            let after = emit(step, &[before, term], destination);
            if line.sets_flag {
                // A sum wrapped if it shrank, and a difference if it grew.
                let order = match op {
                    Op::Add => [after, before],
                    _ => [before, after],
                };
                let wrapped = emit(Op::Less, &order, None);
                mask_out =
                    Some(mask_out.map_or(wrapped, |mask| emit(Op::Or, &[mask, wrapped], None)));
            }
            before = after;
        }
        masks[line.destination.0 as usize] = mask_out.and_then(Word::value);
    }
}
