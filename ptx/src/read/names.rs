//! Refuses a module in which a name is declared twice, or could mean two things.

use std::collections::HashMap;

use crate::Error;
use crate::ast::{Function, Operand, StatementKind, Variable};
use crate::scope::{Meaning, Scopes};

/// PTX's own registers, by how they start. ptxas lets a function hide them.
const SPECIAL_FAMILIES: [&str; 4] = ["lanemask_", "cluster_", "globaltimer", "reserved_smem_"];
const SPECIAL_REGISTERS: [&str; 21] = [
    "tid",
    "ntid",
    "ctaid",
    "nctaid",
    "laneid",
    "warpid",
    "nwarpid",
    "smid",
    "nsmid",
    "gridid",
    "clusterid",
    "nclusterid",
    "is_explicit_cluster",
    "clock",
    "clock_hi",
    "clock64",
    "envreg",
    "total_smem_size",
    "aggr_smem_size",
    "dynamic_smem_size",
    "current_graph_exec",
];

/// Whether a module may not declare this name.
pub fn is_reserved(name: &str) -> bool {
    let is_special = |name: &str| {
        SPECIAL_REGISTERS.contains(&name)
            || SPECIAL_FAMILIES.iter().any(|start| name.starts_with(start))
    };
    matches!(name, "_" | "$" | "WARP_SZ" | "function_name" | "inlined_at")
        || name.strip_prefix('%').is_some_and(is_special)
}

#[derive(Clone, Copy)]
enum Known {
    /// Not declared, but used on this line.
    Used(u32),
    Variable {
        is_defined: bool,
    },
    Function {
        is_defined: bool,
    },
}

/// What has been seen of the names outside any function.
#[derive(Default)]
pub struct Names(HashMap<String, Known>);

fn used_early(name: &str, line: u32) -> Error {
    Error::new(line, format!("`{name:.60}` is used before it is declared"))
}

impl Names {
    fn declare(&mut self, name: &str, line: u32, new: Known) -> Result<(), Error> {
        match (self.0.get(name).copied(), new) {
            (Some(Known::Used(line)), _) => return Err(used_early(name, line)),
            (Some(Known::Variable { .. }), Known::Variable { is_defined: false }) => {}
            (None, _)
            | (Some(Known::Variable { is_defined: false }), Known::Variable { .. })
            | (Some(Known::Function { is_defined: false }), Known::Function { .. }) => {
                self.0.insert(name.to_owned(), new);
            }
            _ => return Err(Error::new(line, format!("`{name:.60}` is declared twice"))),
        }
        Ok(())
    }

    fn note_use(&mut self, name: &str, line: u32) {
        if !self.0.contains_key(name) {
            self.0.insert(name.to_owned(), Known::Used(line));
        }
    }

    pub fn variable(&mut self, variable: &Variable) -> Result<(), Error> {
        for name in variable.initializer.iter().flat_map(Operand::names) {
            self.note_use(name, variable.line);
        }
        let is_defined = !variable.attributes.iter().any(|word| word == "extern");
        self.declare(
            &variable.name,
            variable.line,
            Known::Variable { is_defined },
        )
    }

    pub fn function(&mut self, function: &Function) -> Result<(), Error> {
        let is_defined = function.body.is_some();
        self.declare(
            &function.name,
            function.line,
            Known::Function { is_defined },
        )?;
        let (mut scopes, mut outside) = (Scopes::new(function), Vec::new());
        let body = function.body.as_deref().unwrap_or_default();
        for (position, statement) in body.iter().enumerate() {
            let refusal = |message| Error::new(statement.line, message);
            scopes.enter(position);
            for name in statement.kind.names() {
                let name = name.split_once('.').map_or(name, |(vector, _)| vector);
                let meaning = scopes.resolve(name);
                scopes.check(name, meaning).map_err(refusal)?;
                match (meaning, self.0.get(name)) {
                    (Meaning::Outside, _) => outside.push((name, statement.line)),
                    (
                        Meaning::Label { .. },
                        Some(Known::Variable { .. } | Known::Function { .. }),
                    ) => {
                        return Err(refusal(format!(
                            "`{name:.60}` names both a label and something of the module: rename the label"
                        )));
                    }
                    _ => {}
                }
            }
        }
        scopes.fault.take().map_or(Ok(()), Err)?;
        for (name, line) in outside {
            // Only the outermost block is still open, and `Scoped` does not rename its names.
            if scopes.resolve(name) != Meaning::Outside {
                return Err(used_early(name, line));
            }
            self.note_use(name, line);
        }
        Ok(())
    }
}

impl StatementKind {
    /// The names that it uses.
    fn names(&self) -> Vec<&str> {
        match self {
            Self::Instruction(instruction) => {
                let guard = instruction.guard.iter().map(|guard| &*guard.predicate);
                let operands = instruction.operands.iter().flat_map(Operand::names);
                guard.chain(operands).collect()
            }
            Self::Directive(list) if list.name.ends_with("targets") => {
                list.arguments.iter().map(String::as_str).collect()
            }
            _ => Vec::new(),
        }
    }
}
