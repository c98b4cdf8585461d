//! Runs one thread of a kernel on symbols. Whatever is not understood exactly stops the run.

mod arithmetic;
mod hint;
mod memory;
mod place;

use crate::Obligation;
use crate::algebra::{Dyadic, Poly};
use crate::core::Facts;
use crate::interface::Interface;
use carry_chain_ptx::Scoped;
use carry_chain_ptx::ast::{Function, Instruction, Operand, StatementKind, Variable};
use std::collections::HashMap;

/// The instructions by which threads work together.
pub const COLLECTIVE: [&str; 6] = ["shfl", "vote", "match", "redux", "bar", "barrier"];

/// A step's result, or what stands in its way.
type Step<T> = Result<T, String>;

/// What a register holds.
#[derive(Clone)]
enum Value {
    /// A function of the operands: the register's bits as an unsigned integer.
    Data(Poly),
    /// A function of the launch, modulo 2^(the register's width).
    Place(Poly),
    /// A predicate that has this value exactly when the thread's row is past the count.
    IsPast(bool),
}

/// What a thread with a row has done by its end.
pub struct Effect {
    /// For each result, the words that it stored and the line of its last store.
    pub results: Vec<(Vec<Poly>, u32)>,
    /// Indices are right in launches of at most 2^this threads.
    pub thread_bits: u32,
}

struct Thread<'a> {
    facts: &'a mut Facts,
    interface: &'a Interface,
    entry: &'a Function,
    code: &'a Scoped,
    /// The statement that is being run.
    position: usize,
    registers: HashMap<String, Value>,
    /// The adder's carry out, so after a subtraction 1 means no borrow.
    flag: Option<Poly>,
    /// The threads past the count have left.
    has_row: bool,
    operands: &'a [Vec<Poly>],
    /// Each word of each result, with the line that stored it.
    stored: Vec<Vec<Option<(Poly, u32)>>>,
    thread_bits: u32,
}

/// Runs `entry` on the words of `operands`.
pub fn run(
    facts: &mut Facts,
    interface: &Interface,
    entry: &Function,
    operands: &[Vec<Poly>],
) -> Result<Effect, Obligation> {
    let code = &Scoped::new(entry);
    let mut thread = Thread {
        facts,
        interface,
        entry,
        code,
        position: 0,
        registers: HashMap::new(),
        flag: None,
        has_row: false,
        operands,
        stored: interface
            .results
            .iter()
            .map(|column| vec![None; column.cells()])
            .collect(),
        thread_bits: place::MAX_THREAD_BITS,
    };
    while let Some(statement) = code.statements.get(thread.position) {
        let next = match &statement.kind {
            _ if thread.facts.is_out_of_time() => Err(crate::OUT_OF_TIME.to_owned()),
            StatementKind::Instruction(instruction) => thread.step(instruction),
            StatementKind::Comment(text) => {
                thread.take_hint(text);
                Ok(thread.position + 1)
            }
            _ => Ok(thread.position + 1),
        };
        thread.position = next.map_err(|reason| Obligation::new(statement.line, reason))?;
    }
    let last_line = code
        .statements
        .last()
        .map_or(entry.line, |statement| statement.line);
    let results = thread
        .results()
        .map_err(|reason| Obligation::new(last_line, reason))?;
    Ok(Effect {
        results,
        thread_bits: thread.thread_bits,
    })
}

impl<'a> Thread<'a> {
    /// Runs `instruction`, and gives the position of the next statement.
    fn step(&mut self, instruction: &Instruction) -> Step<usize> {
        let guard = match &instruction.guard {
            Some(guard) => Some(self.predicate(&guard.predicate, guard.negated)?),
            None => None,
        };
        if ["bra", "ret", "exit"].contains(&instruction.opcode.as_str()) {
            return self.jump(instruction, guard);
        }
        match guard {
            None => self.execute(instruction)?,
            Some(Value::Data(condition)) => self.execute_if(instruction, &condition)?,
            Some(_) => {
                return Err("threads past the count must leave by a branch or `ret`".to_owned());
            }
        }
        Ok(self.position + 1)
    }

    fn execute(&mut self, instruction: &Instruction) -> Step<()> {
        let is_place = |name: &&str| {
            place::special(name).is_some()
                || matches!(self.registers.get(*name), Some(Value::Place(_)))
        };
        let reads_place = instruction
            .operands
            .iter()
            .skip(1)
            .flat_map(Operand::names)
            .any(|name| is_place(&name));
        let written = instruction
            .operands
            .first()
            .map(Operand::names)
            .unwrap_or_default();
        match instruction.opcode.as_str() {
            _ if (1..written.len()).any(|index| written[..index].contains(&written[index])) => {
                Err("this sets one register twice".to_owned())
            }
            "ld" | "st" => self.access(instruction),
            _ if reads_place => self.compute_place(instruction),
            _ => self.compute(instruction),
        }
    }

    /// A predicated instruction is a select between its effect and none.
    fn execute_if(&mut self, instruction: &Instruction, condition: &Poly) -> Step<()> {
        let destination = instruction
            .operands
            .first()
            .filter(|first| first.as_name().is_some());
        let destination = destination.ok_or_else(|| not_covered(instruction))?;
        let bits = self.width(destination)?;
        let (before, flag_before) = (self.read(destination, bits)?, self.flag.clone());
        self.execute(instruction)?;
        let after = self.read(destination, bits)?;
        let value = self.facts.select(condition, &after, &before);
        self.write(destination, bits, Value::Data(value))?;
        // If the flag was not set before, only the same predicate could make it safe to read.
        if let (Some(before), Some(after)) = (flag_before.as_ref(), self.flag.as_ref()) {
            if before != after {
                self.flag = Some(self.facts.select(condition, after, before));
            }
        } else {
            self.flag = None;
        }
        Ok(())
    }

    /// Follows the threads that have a row. The others may only leave.
    fn jump(&mut self, instruction: &Instruction, guard: Option<Value>) -> Step<usize> {
        let (next, target) = (self.position + 1, self.target(instruction)?);
        let (with_row, without) = match guard {
            _ if target <= self.position => return Err("loops are not covered".to_owned()),
            None => return Ok(target),
            Some(Value::IsPast(true)) => (next, target),
            Some(Value::IsPast(false)) => (target, next),
            Some(_) => {
                return Err("branches that depend on the operands are not covered".to_owned());
            }
        };
        if !self.only_leaves(without) {
            return Err("threads past the count must do nothing but leave".to_owned());
        }
        self.has_row = true;
        Ok(with_row)
    }

    fn target(&self, instruction: &Instruction) -> Step<usize> {
        let target = match (instruction.opcode.as_str(), instruction.operands.as_slice()) {
            // `.uni` promises that no threads part here.
            _ if instruction.guard.is_some() && !instruction.modifiers.is_empty() => None,
            ("ret" | "exit", []) => Some(self.code.statements.len()),
            ("bra", [Operand::Name(label)]) => self.code.label(label),
            _ => None,
        };
        target.ok_or_else(|| not_covered(instruction))
    }

    fn only_leaves(&self, mut position: usize) -> bool {
        while let Some((at, instruction)) = self.instructions_from(position).next() {
            match self.target(instruction) {
                Ok(target) if target > at && instruction.guard.is_none() => position = target,
                _ => return false,
            }
        }
        true
    }

    fn instructions_from(
        &self,
        position: usize,
    ) -> impl Iterator<Item = (usize, &'a Instruction)> + use<'a> {
        let statements = self.code.statements.iter().enumerate().skip(position);
        statements.filter_map(|(at, statement)| match &statement.kind {
            StatementKind::Instruction(instruction) => Some((at, instruction)),
            _ => None,
        })
    }

    fn line(&self) -> u32 {
        self.code.statements[self.position].line
    }

    fn register(&self, name: &str) -> Step<Value> {
        let unset = || {
            format!(
                "`{}` is read before it is set, or is not covered",
                Scoped::written(name)
            )
        };
        self.registers
            .get(name)
            .cloned()
            .or_else(|| place::special(name).map(Value::Place))
            .ok_or_else(unset)
    }

    fn predicate(&self, name: &str, negated: bool) -> Step<Value> {
        self.expect_width(&Operand::Name(name.to_owned()), 1)?;
        match self.register(name)? {
            Value::Data(bit) if negated => Ok(Value::Data(bit.complement())),
            Value::IsPast(value) => Ok(Value::IsPast(value != negated)),
            other => Ok(other),
        }
    }

    /// The bits of a register, as declared.
    fn width(&self, operand: &Operand) -> Step<i64> {
        let name = operand.as_name().unwrap_or_default();
        let bits = match self.code.variable(name) {
            Some(variable) => type_bits(&variable.ty).filter(|_| is_plain_register(name, variable)),
            None => place::special(name).map(|_| 32),
        };
        bits.ok_or_else(|| {
            format!(
                "`{}` is not an integer register that the prover covers",
                Scoped::written(&operand.to_string())
            )
        })
    }

    fn expect_width(&self, operand: &Operand, bits: i64) -> Step<()> {
        match self.width(operand)? {
            width if width == bits => Ok(()),
            width => Err(format!(
                "`{}` has {width} bits where {bits} are needed",
                Scoped::written(&operand.to_string())
            )),
        }
    }

    fn value(&self, operand: &Operand, bits: i64) -> Step<Value> {
        match operand {
            Operand::Integer(literal) if bits > 1 || *literal <= 1 => Ok(Value::Data(
                Poly::constant(Dyadic::from(*literal).divide(bits).1),
            )),
            Operand::Not(name) if bits == 1 => self.predicate(name, true),
            _ => {
                self.expect_width(operand, bits)?;
                self.register(operand.as_name().unwrap_or_default())
            }
        }
    }

    fn read(&self, operand: &Operand, bits: i64) -> Step<Poly> {
        match self.value(operand, bits)? {
            Value::Data(data) => Ok(self.facts.as_known_mask(&data)),
            _ => Err("a value that depends on the launch is used as data".to_owned()),
        }
    }

    fn write(&mut self, operand: &Operand, bits: i64, value: Value) -> Step<()> {
        let name = operand
            .as_name()
            .filter(|name| self.code.variable(name).is_some());
        let name = name.ok_or_else(|| format!("the destination `{operand}` is not covered"))?;
        self.expect_width(operand, bits)?;
        self.registers.insert(name.to_owned(), value);
        Ok(())
    }
}

/// Whether `name` is a whole scalar register, in the only spelling that it has.
fn is_plain_register(name: &str, variable: &Variable) -> bool {
    let suffix = Scoped::written(name)
        .strip_prefix(&variable.name)
        .unwrap_or(".");
    let is_canonical = suffix.is_empty()
        || suffix
            .parse::<u32>()
            .is_ok_and(|number| number.to_string() == suffix);
    is_canonical
        && !name.contains('.')
        && variable.space == "reg"
        && variable.vector.is_none()
        && variable.dimensions.is_empty()
}

/// The bits of an integer type or a predicate.
fn type_bits(name: &str) -> Option<i64> {
    match name.split_at_checked(1)? {
        ("p", "red") => Some(1),
        ("u" | "s" | "b", bits @ ("8" | "16" | "32" | "64")) => bits.parse().ok(),
        _ => None,
    }
}

/// An integer type.
#[derive(Clone, Copy)]
struct Type {
    bits: i64,
    is_signed: bool,
}

/// An instruction's modifiers that are not types, and those that are. Every pattern that matches
/// them names all of both, so that no modifier can be overlooked.
fn modifiers(instruction: &Instruction) -> (Vec<&str>, Vec<Type>) {
    let all = instruction.modifiers.iter().map(String::as_str);
    let as_type = |name: &str| {
        Some(Type {
            bits: type_bits(name)?,
            is_signed: name.starts_with('s'),
        })
    };
    (
        all.clone()
            .filter(|name| type_bits(name).is_none())
            .collect(),
        all.filter_map(as_type).collect(),
    )
}

fn not_covered(instruction: &Instruction) -> String {
    let mnemonic = instruction.mnemonic();
    match instruction.opcode.as_str() {
        opcode if COLLECTIVE.contains(&opcode) => {
            format!("`{mnemonic}` joins threads, and only one number per thread is covered")
        }
        _ => format!("this use of `{mnemonic}` is not covered"),
    }
}
