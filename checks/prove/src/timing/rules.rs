//! For each instruction: which of its operands must be public, and where the marks go.

use super::mark::Mark;
use super::places::FLAG;
use super::{Flow, Timing, meeting};
use crate::Obligation;
use crate::flow::Call;
use crate::reliance::reads_flag;
use carry_chain_ptx::ast::{Instruction, Operand};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Sets its first operand from the others, in a time that no value changes.
    Pure,
    /// The same, but from the operands of several threads.
    Exchange,
    /// A warpgroup's product, which reads shared memory too.
    Product,
    Division,
    Load,
    Store,
    Prefetch,
    Atomic,
    /// A bulk copy from global memory to shared memory.
    Copy,
    /// Counts arrivals at an mbarrier, or asks about them.
    Count,
    Branch,
    Call,
    /// Only orders threads and their accesses.
    Barrier,
    Unknown,
}

const BULK_COPY: [&str; 5] = [
    "async",
    "bulk",
    "shared::cluster",
    "global",
    "mbarrier::complete_tx::bytes",
];

impl Class {
    pub fn of(instruction: &Instruction) -> Self {
        let is_opaque = |operand: &Operand| matches!(operand, Operand::Other { .. });
        match instruction.opcode.as_str() {
            _ if instruction.operands.iter().any(is_opaque) => Self::Unknown,
            "cp" if instruction.modifiers == BULK_COPY => Self::Copy,
            "mbarrier" if !instruction.has("pending_count") => Self::Count,
            _ if instruction.has("bulk") => Self::Unknown,
            "st" | "red" if instruction.has("async") => Self::Unknown,
            "abs" | "activemask" | "add" | "addc" | "and" | "bfe" | "bfi" | "bfind" | "bmsk"
            | "brev" | "clz" | "cnot" | "cvt" | "cvta" | "dp2a" | "dp4a" | "lop3" | "mad"
            | "mad24" | "madc" | "max" | "min" | "mov" | "mul" | "mul24" | "neg" | "not" | "or"
            | "popc" | "prmt" | "sad" | "selp" | "set" | "setp" | "shf" | "shl" | "shr"
            | "slct" | "sub" | "subc" | "szext" | "xor" => Self::Pure,
            // Not `match`, whose time may grow with the number of different values.
            "shfl" | "vote" | "redux" | "mma" | "movmatrix" => Self::Exchange,
            "bar" | "barrier" if instruction.has("red") => Self::Exchange,
            "wgmma" if instruction.has("mma_async") => Self::Product,
            "bar" | "barrier" | "fence" | "membar" | "wgmma" => Self::Barrier,
            "prefetch" => Self::Prefetch,
            "div" | "rem" => Self::Division,
            "ld" | "ldu" | "ldmatrix" => Self::Load,
            "st" | "stmatrix" => Self::Store,
            "atom" | "red" => Self::Atomic,
            "bra" | "brx" | "ret" | "exit" | "trap" => Self::Branch,
            "call" => Self::Call,
            _ => Self::Unknown,
        }
    }
}

/// Where a secret must not go, and what to do instead.
type Sink = (&'static str, &'static str);

const BRANCH: Sink = ("this branch", "compute every case and select one");
const ADDRESS: Sink = ("this address", "read every entry and select one");
const GUARD: Sink = ("this guard", "run it always, and select afterwards");
const MEMBERS: Sink = ("the choice of threads that wait here", "let all take part");
const DESCRIPTOR: Sink = ("this descriptor", "keep the matrix in one place");
const DIVISION: Sink = (
    "this division, which becomes code with branches",
    "multiply by a reciprocal",
);
const ATOMIC: Sink = (
    "this atomic operation, which may become a loop",
    "give each thread a place of its own",
);

impl<'a> Flow<'a> {
    pub(super) fn read_instruction(&mut self, instruction: &'a Instruction) -> Result<(), Timing> {
        let (class, operands) = (Class::of(instruction), &instruction.operands[..]);
        let guard = instruction.guard.as_ref();
        let guard = guard.map_or(Mark::default(), |guard| self.places.mark(&guard.predicate));
        match class {
            Class::Pure => {}
            Class::Branch | Class::Call => self.forbid(&guard, BRANCH)?,
            _ => self.forbid(&guard, GUARD)?,
        }
        let (first, rest) = operands.split_at(operands.len().min(1));
        let mut value = match class {
            Class::Pure => self.compute(instruction),
            Class::Division => {
                self.forbid(&self.places.operands(rest), DIVISION)?;
                self.compute(instruction)
            }
            Class::Exchange => self.exchange(instruction)?,
            Class::Product => {
                let descriptors = rest
                    .iter()
                    .filter(|each| !matches!(each, Operand::Vector(_)));
                self.forbid(&self.places.operands(descriptors), DESCRIPTOR)?;
                let matrices = self.places.load(&Mark::number(None));
                Mark::number(self.places.operands(operands).secret.or(matrices.secret))
            }
            Class::Load => {
                let address = self.accessed(instruction, rest)?;
                self.places.load(&address)
            }
            Class::Store => {
                let address = self.accessed(instruction, first)?;
                let value = self.places.operands(rest);
                // What follows the value is a cache policy.
                self.forbid(&self.places.operands(rest.iter().skip(1)), ADDRESS)?;
                self.places.store(&address, &value);
                return Ok(());
            }
            Class::Prefetch => return self.address(operands).map(drop),
            Class::Copy => {
                let (to, from) = (self.address(first)?, self.address(rest)?);
                let copied = self.places.load(&from);
                self.places.store(&to, &copied);
                return Ok(());
            }
            Class::Count => {
                // A barrier is memory too, in which a store could leave a secret.
                let is_address = |each: &&Operand| matches!(each, Operand::Address { .. });
                let barrier = self.places.operands(operands.iter().filter(is_address));
                self.forbid(&barrier, ADDRESS)?;
                self.forbid(&self.places.operands(rest), MEMBERS)?;
                if first.iter().any(|each| is_address(&each)) {
                    return Ok(());
                }
                Mark::number(self.places.load(&barrier).secret)
            }
            Class::Atomic if instruction.opcode == "red" => return self.update(operands).map(drop),
            Class::Atomic => self.update(rest)?,
            Class::Branch => return self.forbid(&self.places.operands(operands), BRANCH),
            Class::Barrier => return self.forbid(&self.places.operands(operands), MEMBERS),
            Class::Call if self.call(instruction).is_some() => return Ok(()),
            Class::Call | Class::Unknown => {
                let reason = format!(
                    "the timing of this `{}` is not known; keep to integer instructions, and to \
                     functions that are in this file",
                    instruction.mnemonic()
                );
                return Err(Timing::Undecided(Obligation::new(self.line, reason)));
            }
        };
        value.secret = value.secret.or(guard.secret);
        if reads_flag(instruction) {
            value.secret = value.secret.or(self.places.mark(FLAG).secret);
        }
        let flag = instruction.has("cc").then_some(FLAG);
        for name in first.iter().flat_map(Operand::names).chain(flag) {
            self.places.set(name, &value, instruction.guard.is_none());
        }
        Ok(())
    }

    fn forbid(&self, mark: &Mark, (place, remedy): Sink) -> Result<(), Timing> {
        let Some(operand) = mark.secret else {
            return Ok(());
        };
        let name = &self.spec.operands[operand].name;
        let reason = format!("`{name}` reaches {place}; {remedy}, or declare `{name}: public`");
        Err(Timing::Leaks(Obligation::new(self.line, reason)))
    }

    fn compute(&self, instruction: &'a Instruction) -> Mark<'a> {
        let sources = instruction.operands.iter().skip(1);
        let sources = Vec::from_iter(sources.map(|source| self.places.operand(source)));
        Mark::computed(instruction, &sources)
    }

    /// The mark of the address that `operands` start with. All of them must be public.
    fn address(&mut self, operands: &'a [Operand]) -> Result<Mark<'a>, Timing> {
        self.forbid(&self.places.operands(operands), ADDRESS)?;
        let address = self.places.operands(operands.first());
        if address.reach().next().is_none() {
            self.unset_address.get_or_insert(self.line);
        }
        Ok(address)
    }

    /// The same for a load or a store, which may reach only one word.
    fn accessed(
        &mut self,
        access: &Instruction,
        operands: &'a [Operand],
    ) -> Result<Mark<'a>, Timing> {
        let address = self.address(operands)?;
        let word = operands.first().and_then(|at| self.places.word(access, at));
        Ok(word.unwrap_or(address))
    }

    /// An atomic operation on an address and its values. Gives what may be in that memory.
    fn update(&mut self, operands: &'a [Operand]) -> Result<Mark<'a>, Timing> {
        let (first, rest) = operands.split_at(operands.len().min(1));
        let address = self.address(first)?;
        let value = Mark::union([self.places.load(&address), self.places.operands(rest)]);
        self.forbid(&value, ATOMIC)?;
        self.places.store(&address, &value);
        Ok(value)
    }

    fn exchange(&mut self, instruction: &'a Instruction) -> Result<Mark<'a>, Timing> {
        let members = meeting::members(instruction);
        self.forbid(&self.places.operands(members), MEMBERS)?;
        let mut value = self.compute(instruction);
        if let Some(pool) = meeting::family(instruction).and_then(|key| self.pools.get_mut(key)) {
            self.places.has_grown |= pool.absorb(&value);
            value = pool.clone();
        }
        Ok(value)
    }

    /// Passes marks to a function in this module, and back. It has one set of them for all its callers.
    fn call(&mut self, instruction: &'a Instruction) -> Option<()> {
        let call = Call::of(instruction)?;
        let (callee, places) = (self.program.callee(&call)?, &mut self.places);
        let function = self.program.codes[callee].function;
        let counts = (function.parameters.len(), function.returns.len());
        if counts != (call.arguments.len(), call.results.len()) {
            return None;
        }
        let caller = places.code;
        for (parameter, argument) in function.parameters.iter().zip(call.arguments) {
            match argument {
                Operand::Name(name) => places.pass((caller, name), (callee, &parameter.name)),
                _ => {
                    let mark = places.operand(argument);
                    places.code = callee;
                    places.give(&parameter.name, &mark);
                    places.code = caller;
                }
            }
        }
        for (result, returned) in call.results.iter().zip(&function.returns) {
            places.pass((callee, &returned.name), (caller, result.as_name()?));
        }
        self.lose_flag();
        Some(())
    }
}
