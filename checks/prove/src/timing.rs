//! Constant time: follows the secret operands through the PTX, to see whether one can reach a
//! branch, an address, the guard of an access, or a division.
//!
//! Each register and each piece of memory gets a mark: the secret that it may depend on, and the
//! memory that it may point to. Marks only grow, and the code is read again until none does, so
//! loops need no count. Since no branch may depend on a secret, none can carry one implicitly.

use crate::Obligation;
use crate::flow::{Call, Code, Program};
use crate::interface::Interface;
use crate::reliance::reads_flag;
use carry_chain_ptx::ast::{Instruction, Operand, StatementKind};
use carry_chain_syntax::Spec;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

/// Instructions that set their first operand from the others, in a time that no value changes.
const PURE: &str = "abs activemask add addc and bfe bfi bfind bmsk brev clz cnot cvt cvta dp2a dp4a lop3 mad \
    mad24 madc match max min mma mov movmatrix mul mul24 neg not or popc prmt redux sad selp set setp shf shfl \
    shl shr slct sub subc szext vote xor";
/// Those that only order threads and their accesses.
const ORDERING: &str = "bar barrier fence membar wgmma";

/// Whether the time that some code takes can depend on a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Timing {
    /// No secret reaches a branch, an address, the guard of an access, or a division.
    Constant,
    /// One can, at this place.
    Leaks(Obligation),
    /// An instruction is not understood.
    Undecided(Obligation),
}

/// A register or a variable: which code declares it, if not the module, and its name.
type Name<'a> = (Option<usize>, &'a str);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Memory<'a> {
    /// A result or an operand, by its parameter.
    Column(usize),
    Variable(Name<'a>),
    /// What is stored through a pointer of no known origin, and so may be anywhere.
    Anywhere,
}

#[derive(Clone, Default, PartialEq)]
struct Mark<'a> {
    /// An operand, by its index.
    secret: Option<usize>,
    targets: BTreeSet<Memory<'a>>,
}

impl<'a> Mark<'a> {
    /// Says whether this grew.
    fn absorb(&mut self, other: &Self) -> bool {
        let before = (self.secret, self.targets.len());
        self.secret = self.secret.or(other.secret);
        self.targets.extend(&other.targets);
        before != (self.secret, self.targets.len())
    }

    fn pointer(target: Memory<'a>) -> Self {
        Self {
            secret: None,
            targets: BTreeSet::from([target]),
        }
    }
}

/// The marks of the flag and of the registers that are set in several places.
type State<'a> = HashMap<&'a str, Mark<'a>>;

/// No register has this name.
const FLAG: &str = "";

struct Flow<'a> {
    program: &'a Program<'a>,
    spec: &'a Spec,
    /// The registers that are set in one place have one mark each.
    registers: HashMap<Name<'a>, Mark<'a>>,
    reused: BTreeSet<Name<'a>>,
    /// By code and position.
    at_labels: HashMap<(usize, usize), State<'a>>,
    memory: HashMap<Memory<'a>, Mark<'a>>,
    has_grown: bool,
    /// The code that is being read, and the state there.
    index: usize,
    state: State<'a>,
}

fn grow<'a, K: Eq + Hash>(marks: &mut HashMap<K, Mark<'a>>, key: K, mark: &Mark<'a>) -> bool {
    marks.entry(key).or_default().absorb(mark)
}

pub fn check<'a>(spec: &'a Spec, interface: &Interface, program: &'a Program<'a>) -> Timing {
    let mut flow = Flow {
        program,
        spec,
        registers: HashMap::new(),
        reused: BTreeSet::new(),
        at_labels: HashMap::new(),
        memory: HashMap::new(),
        has_grown: true,
        index: 0,
        state: State::new(),
    };
    for (index, code) in program.codes.iter().enumerate() {
        // A parameter or a result in a register is shared with the caller, and has one mark too.
        let signature = || {
            code.function
                .parameters
                .iter()
                .chain(&code.function.returns)
        };
        let written = code
            .instructions_from(0)
            .filter_map(|each| each.1.operands.first());
        let mut seen = BTreeSet::new();
        for name in written
            .filter(|first| !matches!(first, Operand::Address { .. }))
            .flat_map(Operand::names)
        {
            if !seen.insert(name) && signature().all(|parameter| parameter.name != name) {
                flow.reused.insert((Some(index), name));
            }
        }
    }
    let function = program.codes[0].function;
    for (index, parameter) in function.parameters.iter().enumerate() {
        let operand = index.checked_sub(interface.results.len());
        let is_secret =
            |&operand: &usize| spec.operands.get(operand).is_some_and(|own| !own.public);
        let content = Mark {
            secret: operand.filter(is_secret),
            ..Mark::default()
        };
        let mark = match operand.map(|operand| interface.operands.get(operand)) {
            Some(None) => Mark::default(),
            Some(Some(column)) if column.is_scalar && !function.is_entry => content,
            _ => {
                flow.memory.insert(Memory::Column(index), content);
                Mark::pointer(Memory::Column(index))
            }
        };
        flow.give(&parameter.name, &mark);
    }
    while std::mem::take(&mut flow.has_grown) {
        if let Err(finding) = (0..program.codes.len()).try_for_each(|index| flow.read_code(index)) {
            return finding;
        }
    }
    Timing::Constant
}

impl<'a> Flow<'a> {
    fn code(&self) -> &'a Code<'a> {
        &self.program.codes[self.index]
    }

    fn read_code(&mut self, index: usize) -> Result<(), Timing> {
        (self.index, self.state) = (index, State::new());
        self.lose_flag();
        let code = self.code();
        for (position, statement) in code.scoped.statements.iter().enumerate() {
            match &statement.kind {
                StatementKind::Label(_) => {
                    for (name, mark) in self.at_labels.get(&(index, position)).into_iter().flatten()
                    {
                        grow(&mut self.state, name, mark);
                    }
                }
                StatementKind::Instruction(instruction) => {
                    self.read_instruction(instruction, statement.line)?;
                    let successors = code.successors(position);
                    for &next in successors.iter().filter(|&&next| next != position + 1) {
                        let there = self.at_labels.entry((index, next)).or_default();
                        self.state
                            .iter()
                            .for_each(|(name, mark)| self.has_grown |= grow(there, name, mark));
                    }
                    if !successors.contains(&(position + 1)) {
                        self.state.clear();
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn read_instruction(&mut self, instruction: &'a Instruction, line: u32) -> Result<(), Timing> {
        let (opcode, operands, spec) = (
            instruction.opcode.as_str(),
            &instruction.operands[..],
            self.spec,
        );
        let forbid = |mark: Mark, place: &str, remedy: &str| match mark.secret {
            Some(operand) => {
                let name = &spec.operands[operand].name;
                let reason =
                    format!("`{name}` reaches {place}; {remedy}, or declare `{name}: public`");
                Err(Timing::Leaks(Obligation::new(line, reason)))
            }
            None => Ok(()),
        };
        let guard = instruction
            .guard
            .as_ref()
            .map(|guard| self.mark(&guard.predicate))
            .unwrap_or_default();
        let (first, rest) = operands.split_at(operands.len().min(1));
        let is_listed = |list: &str| list.split(' ').any(|listed| listed == opcode);
        let addresses = operands
            .iter()
            .filter(|operand| matches!(operand, Operand::Address { .. } | Operand::Other { .. }));
        let address = self.marks(addresses);
        forbid(
            address.clone(),
            "this address",
            "read every entry and select one",
        )?;
        match opcode {
            "bra" | "brx" | "ret" | "exit" | "trap" | "call" => forbid(
                guard.clone(),
                "this branch",
                "compute both sides and select one",
            )?,
            "shfl" | "vote" | "match" | "redux" | "mma" | "movmatrix" => forbid(
                guard.clone(),
                "the guard of this exchange",
                "select afterwards",
            )?,
            _ if is_listed(PURE) => {}
            _ => forbid(
                guard.clone(),
                "the guard of this instruction",
                "run it always, and select afterwards",
            )?,
        }
        let mut value = self.marks(rest);
        match opcode {
            "bra" | "ret" | "exit" | "trap" => return Ok(()),
            "brx" => {
                return forbid(
                    self.marks(operands),
                    "this branch",
                    "compute every case and select one",
                );
            }
            "call" if self.call(instruction).is_some() => return Ok(()),
            "div" | "rem" => forbid(
                value.clone(),
                "this division, which becomes code with branches",
                "multiply by a reciprocal",
            )?,
            "ld" | "ldu" | "ldmatrix" => value = self.load(&address),
            "st" | "stmatrix" | "red" => {
                self.store(&address, &value);
                return Ok(());
            }
            "atom" => {
                self.store(&address, &value);
                value = self.load(&address);
            }
            "wgmma" if instruction.has("mma_async") => {
                let descriptors =
                    self.marks(rest.iter().filter(|operand| operand.as_name().is_some()));
                forbid(
                    descriptors,
                    "this descriptor",
                    "keep the matrix in one place",
                )?;
                value.absorb(&self.marks(first));
                value.absorb(&self.load(&Mark::default()));
            }
            "bar" | "barrier" if instruction.has("red") => {}
            _ if is_listed(ORDERING) => {
                return forbid(
                    self.marks(operands),
                    "this barrier",
                    "let every thread wait alike",
                );
            }
            _ if is_listed(PURE) => {}
            _ => {
                let reason = format!(
                    "the timing of this `{}` is not known; keep to integer instructions, and to functions that are in this file",
                    instruction.mnemonic()
                );
                return Err(Timing::Undecided(Obligation::new(line, reason)));
            }
        }
        value.absorb(&guard);
        if reads_flag(instruction) {
            value.secret = value.secret.or(self.mark(FLAG).secret);
        }
        let flag = instruction.has("cc").then_some(FLAG);
        for name in first.iter().flat_map(Operand::names).chain(flag) {
            // A part of a vector register leaves the rest as it was.
            self.set(
                name,
                &value,
                instruction.guard.is_none() && !name.contains('.'),
            );
        }
        Ok(())
    }

    /// Passes marks to a function in this module, and back. It has one set of them for all its callers.
    fn call(&mut self, instruction: &'a Instruction) -> Option<()> {
        let call = Call::of(instruction)?;
        let callee = self.program.callee(&call)?;
        let (caller, function) = (self.index, self.program.codes[callee].function);
        let arguments = Vec::from_iter(
            call.arguments
                .iter()
                .map(|argument| self.take(argument.as_name().unwrap_or("_"))),
        );
        self.index = callee;
        function
            .parameters
            .iter()
            .zip(&arguments)
            .for_each(|(parameter, mark)| self.give(&parameter.name, mark));
        let returned = Vec::from_iter(
            function
                .returns
                .iter()
                .map(|result| self.take(&result.name)),
        );
        self.index = caller;
        call.results
            .iter()
            .flat_map(Operand::names)
            .zip(&returned)
            .for_each(|(result, mark)| self.give(result, mark));
        self.lose_flag();
        Some(())
    }

    /// A flag that is not set may hold anything.
    fn lose_flag(&mut self) {
        let secret = self
            .spec
            .operands
            .iter()
            .position(|operand| !operand.public);
        self.state.insert(
            FLAG,
            Mark {
                secret,
                ..Mark::default()
            },
        );
    }

    /// What a register or a `.param` holds.
    fn take(&self, name: &'a str) -> Mark<'a> {
        match self.variable(name) {
            Some(variable) => self.load(&Mark::pointer(variable)),
            None => self.mark(name),
        }
    }

    fn give(&mut self, name: &'a str, mark: &Mark<'a>) {
        match self.variable(name) {
            Some(variable) => self.store(&Mark::pointer(variable), mark),
            None => self.set(name, mark, false),
        }
    }

    fn variable(&self, name: &'a str) -> Option<Memory<'a>> {
        match self.code().scoped.variable(name) {
            Some(variable) => {
                (variable.space != "reg").then_some(Memory::Variable((Some(self.index), name)))
            }
            None => {
                let variable = self
                    .program
                    .module
                    .variables
                    .iter()
                    .find(|variable| variable.name == name)?;
                // All the arrays of dynamic shared memory start at one address.
                let is_dynamic = variable.space == "shared" && variable.size().is_none();
                Some(Memory::Variable((None, if is_dynamic { "" } else { name })))
            }
        }
    }

    fn register(&self, name: &'a str) -> (Name<'a>, bool) {
        let whole = (Some(self.index), name.split('.').next().unwrap_or(name));
        (whole, name == FLAG || self.reused.contains(&whole))
    }

    fn mark(&self, name: &'a str) -> Mark<'a> {
        if let Some(variable) = self.variable(name) {
            return Mark::pointer(variable);
        }
        let mark = match self.register(name) {
            (whole, true) => self.state.get(whole.1),
            (whole, false) => self.registers.get(&whole),
        };
        mark.cloned().unwrap_or_default()
    }

    fn marks(&self, operands: impl IntoIterator<Item = &'a Operand>) -> Mark<'a> {
        let mut all = Mark::default();
        for name in operands.into_iter().flat_map(Operand::names) {
            all.absorb(&self.mark(name));
        }
        all
    }

    fn set(&mut self, name: &'a str, mark: &Mark<'a>, replaces: bool) {
        match self.register(name) {
            _ if name == "_" => {}
            (whole, true) if replaces => drop(self.state.insert(whole.1, mark.clone())),
            (whole, true) => drop(grow(&mut self.state, whole.1, mark)),
            (whole, false) => self.has_grown |= grow(&mut self.registers, whole, mark),
        }
    }

    fn load(&self, address: &Mark<'a>) -> Mark<'a> {
        let mut value = Mark::default();
        for (memory, mark) in &self.memory {
            if address.targets.is_empty()
                || address.targets.contains(memory)
                || *memory == Memory::Anywhere
            {
                value.secret = value.secret.into_iter().chain(mark.secret).min();
                value.targets.extend(&mark.targets);
            }
        }
        value
    }

    fn store(&mut self, address: &Mark<'a>, value: &Mark<'a>) {
        let anywhere = address.targets.is_empty().then_some(Memory::Anywhere);
        for target in address.targets.iter().copied().chain(anywhere) {
            self.has_grown |= grow(&mut self.memory, target, value);
        }
    }
}
