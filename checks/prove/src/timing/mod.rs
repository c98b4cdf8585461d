//! Constant time: follows the secret operands through the PTX, to see whether one can reach a
//! branch, an address, the guard of an access, or anything else whose time can vary.
//!
//! Each register and each piece of memory gets a mark: the secret that it may depend on, and the
//! memory that it may point to. Marks only grow, and the code is read again until none does, so
//! loops need no count. Since no branch may depend on a secret, none can carry one implicitly.
//!
//! `mark` has the marks, `places` says where they are kept, `rules` says what each instruction does
//! with them, and `meeting` finds the exchanges that can take a value from another instruction.

mod mark;
mod meeting;
mod places;
mod rules;

use self::mark::{Mark, Memory, grow};
use self::places::{FLAG, Places, State};
use crate::Obligation;
use crate::flow::Program;
use crate::interface::Interface;
use crate::passing::Passing;
use carry_chain_ptx::ast::StatementKind;
use carry_chain_syntax::Spec;
use std::collections::HashMap;

/// Whether the time that some code takes can depend on a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Timing {
    /// No secret reaches a branch, an address, the guard of an access, a division, an atomic
    /// operation, or the choice of which threads wait for each other.
    Constant,
    /// One can, at this place.
    Leaks(Obligation),
    /// An instruction is not understood.
    Undecided(Obligation),
}

struct Flow<'a> {
    program: &'a Program<'a>,
    spec: &'a Spec,
    places: Places<'a>,
    /// By code and position.
    at_labels: HashMap<(usize, usize), State<'a>>,
    /// All that is put into the exchanges which can meet another instruction, by their family.
    pools: HashMap<&'a str, Mark<'a>>,
    /// Of the instruction that is being read.
    line: u32,
    /// The first line, in this reading, whose address has no value yet.
    unset_address: Option<u32>,
}

pub fn check<'a>(spec: &'a Spec, interface: &Interface, program: &'a Program<'a>) -> Timing {
    let pools = meeting::stray_families(program).into_iter();
    let mut flow = Flow {
        program,
        spec,
        places: Places::new(program),
        at_labels: HashMap::new(),
        pools: pools.map(|family| (family, Mark::default())).collect(),
        line: 0,
        unset_address: None,
    };
    flow.mark_parameters(interface);
    while std::mem::take(&mut flow.places.has_grown) {
        flow.unset_address = None;
        if let Err(finding) = (0..program.codes.len()).try_for_each(|index| flow.read_code(index)) {
            return finding;
        }
    }
    let mut operands = spec.operands.iter().zip(&interface.operands);
    let unclear =
        operands.find(|(operand, column)| !operand.public && column.passing == Passing::Unclear);
    if let Some((operand, _)) = unclear {
        let reason = format!(
            "`{}` may be passed by value or by pointer, as its 64 bits may be both a number and an \
             address; call the function from a kernel, and judge that",
            operand.name
        );
        return Timing::Undecided(Obligation::new(program.codes[0].function.line, reason));
    }
    flow.unset_address.map_or(Timing::Constant, |line| {
        let reason = "this address is never set, so it may be anything; set it first";
        Timing::Undecided(Obligation::new(line, reason.to_owned()))
    })
}

impl Flow<'_> {
    fn mark_parameters(&mut self, interface: &Interface) {
        let function = self.program.codes[0].function;
        for (index, parameter) in function.parameters.iter().enumerate() {
            let (content, is_pointer) = match index.checked_sub(interface.results.len()) {
                // A result may be the same array as an operand.
                None => (self.anything(), true),
                Some(operand) if let Some(column) = interface.operands.get(operand) => {
                    let secret = (!self.spec.operands[operand].public).then_some(operand);
                    (Mark::number(secret), column.passing != Passing::Value)
                }
                Some(count) if count == interface.operands.len() => (Mark::number(None), false),
                // Scratch memory may hold what an earlier launch left.
                Some(_) => (self.anything(), true),
            };
            let mut mark = content;
            if is_pointer {
                let pointer = Mark::pointer(Memory::Column(index));
                self.places.store(&pointer, &mark);
                mark = pointer;
            }
            self.places.give(&parameter.name, &mark);
        }
    }

    /// The mark of a value that nothing is known about.
    fn anything(&self) -> Mark<'static> {
        Mark::number(self.spec.operands.iter().position(|each| !each.public))
    }

    /// PTX does not carry the flag into a function or out of it.
    fn lose_flag(&mut self) {
        let anything = self.anything();
        self.places.state.insert(FLAG, anything);
    }

    fn read_code(&mut self, index: usize) -> Result<(), Timing> {
        (self.places.code, self.places.state) = (index, State::new());
        self.lose_flag();
        let code = &self.program.codes[index];
        for (position, statement) in code.scoped.statements.iter().enumerate() {
            if let Some(there) = self.at_labels.get(&(index, position)) {
                merge(&mut self.places.state, there);
            }
            let StatementKind::Instruction(instruction) = &statement.kind else {
                continue;
            };
            self.line = statement.line;
            self.read_instruction(instruction)?;
            let (successors, places) = (code.successors(position), &mut self.places);
            for &next in &successors {
                if next != position + 1 && next != code.end() {
                    let there = self.at_labels.entry((index, next)).or_default();
                    places.has_grown |= merge(there, &places.state);
                }
            }
            if !successors.contains(&(position + 1)) {
                places.state.clear();
            }
        }
        Ok(())
    }
}

/// Says whether `state` grew.
fn merge<'a>(state: &mut State<'a>, other: &State<'a>) -> bool {
    let marks = other.iter();
    marks.fold(false, |grew, (name, mark)| grow(state, name, mark) | grew)
}
