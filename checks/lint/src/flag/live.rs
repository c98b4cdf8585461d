//! Where the flag may still be read. Elsewhere, worlds need not be told apart by it.

use std::collections::HashSet;

use crate::graph::{Call, CallKind, Program, Step};

/// For each function and node, whether the flag that comes into it may reach a reader.
pub fn find(program: &Program) -> Vec<Vec<bool>> {
    let functions = &program.functions;
    let mut is_live = Vec::from_iter(functions.iter().map(|it| vec![false; it.nodes.len()]));
    let (mut calls, mut waiting) = (vec![Vec::new(); functions.len()], Vec::new());
    for (function, body) in functions.iter().enumerate() {
        for (index, node) in body.nodes.iter().enumerate() {
            if node.arithmetic().is_some_and(|it| it.role.reads_flag) {
                waiting.push((function, index));
            } else if let Step::Call(_) = node.step {
                let callees = program.callees((function, index));
                callees
                    .iter()
                    .for_each(|&callee| calls[callee].push((function, index)));
            }
        }
    }
    // An object that makes chains starts its own, unless it is told something that may say otherwise.
    let touching = functions
        .iter()
        .zip(&program.touches_flag)
        .filter(|pair| *pair.1);
    let chain_makers = HashSet::<&str>::from_iter(touching.map(|pair| &*pair.0.scope));
    let starts_chain = |call: &Call| {
        let mut options = [
            call.class.arguments.as_deref().unwrap_or_default(),
            &call.arguments,
        ]
        .into_iter();
        call.kind == CallKind::Constructor
            && chain_makers.contains(&*call.name)
            && options.all(|list| {
                list.get(1).is_none_or(|it| it == "false")
                    && list.first().is_none_or(|it| it != "true")
            })
    };
    while let Some((function, index)) = waiting.pop() {
        if std::mem::replace(&mut is_live[function][index], true) {
            continue;
        } else if index == 0 {
            waiting.extend(&calls[function]);
        }
        for &previous in &functions[function].nodes[index].previous {
            let (at, node) = ((function, previous), &functions[function].nodes[previous]);
            let callees = match &node.step {
                Step::Call(call) if starts_chain(call) => continue,
                Step::Call(_) => program.callees(at),
                _ => &[],
            };
            for &callee in callees {
                let exit = program.touches_flag[callee]
                    .then(|| (callee, functions[callee].nodes.len() - 1));
                waiting.push(exit.unwrap_or(at));
            }
            if callees.is_empty() && !node.arithmetic().is_some_and(|it| it.role.sets_flag) {
                waiting.push(at);
            }
        }
    }
    is_live
}
