//! PTX as a program. This is the meaning of PTX that the comparison trusts.

mod arithmetic;
mod bits;
mod operands;
mod transfer;

use std::collections::HashMap;

use carry_chain_ptx::ast::{Function, Instruction, Operand, StatementKind, Variable};
use carry_chain_ptx::{Module, Scoped};
use carry_chain_sass::exact::{Action, Formula, Space};

use self::operands::Reader;
use super::memory::{self, Content, GLOBALS, Input, Region};
use super::{Program, Refusal, Step, StepKind};

/// The room on each side of a variable, so that an address near it can mean no other.
pub const MARGIN: u64 = 1 << 15;
/// No variable of a kernel is larger.
const LARGEST_VARIABLE: u64 = 1 << 24;
/// The bank that stands for `.const`.
const CONSTANTS: Space = Space::Constant(3);

/// Registers and variables. There is no recursion, so each function has one set for all its calls.
#[derive(Default)]
struct Storage {
    /// The first index of each register, by its function and its name.
    registers: HashMap<(usize, String), u32>,
    /// The address of each variable in its own space, by its function and its name.
    variables: HashMap<(Option<usize>, String), u64>,
    regions: Vec<Region>,
    used_bytes: u64,
}

impl Storage {
    /// The address of a variable, which is given one when it is first asked for.
    fn address(&mut self, owner: Option<usize>, name: &str, variable: &Variable) -> Option<u64> {
        let key = (owner, name.to_owned());
        if let Some(&address) = self.variables.get(&key) {
            return Some(address);
        }
        let (space, first, words) = match variable.space.as_str() {
            "local" | "param" => (Space::Local, 0, Vec::new()),
            "const" => (CONSTANTS, 0, initial_words(variable)?),
            "global" => (Space::Global, GLOBALS, initial_words(variable)?),
            _ => return None,
        };
        let size = variable.size().unwrap_or(4 * words.len() as u64);
        let offset = self.used_bytes + MARGIN;
        self.used_bytes = (offset + size.min(LARGEST_VARIABLE) + MARGIN).next_multiple_of(MARGIN);
        if size > LARGEST_VARIABLE || self.used_bytes >> 31 != 0 {
            return None;
        }
        let start = memory::window(space).0 + first + offset;
        self.regions.push(Region {
            addresses: start..start + size.next_multiple_of(4),
            words,
            is_writable: space == Space::Local,
        });
        self.variables.insert(key, first + offset);
        Some(first + offset)
    }
}

/// What a variable starts with, if that is a number or a plain list of them.
fn initial_words(variable: &Variable) -> Option<Vec<Content>> {
    let items = match variable.initializer.as_ref()? {
        Operand::Vector(items) => &items[..],
        single => std::slice::from_ref(single),
    };
    let mut bytes = Vec::new();
    for item in items {
        let Operand::Integer(value) = item else {
            return None;
        };
        bytes.extend(
            value
                .to_le_bytes()
                .get(..variable.element_size()? as usize)?,
        );
    }
    let size = variable.size().unwrap_or(bytes.len() as u64);
    bytes.resize(size.min(LARGEST_VARIABLE) as usize, 0);
    Some(memory::words(&bytes))
}

/// Where a jump or a call goes, before that has been lowered.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Target {
    /// An index into `Builder::functions`.
    function: usize,
    statement: usize,
}

struct Builder<'a> {
    module: &'a Module,
    /// Those that have been called so far, after the one to judge.
    functions: Vec<&'a Function>,
    storage: Storage,
    steps: Vec<Step>,
    starts: HashMap<Target, usize>,
    links: Vec<(usize, Target)>,
}

/// The program of `function`. Each source is a line of the text.
pub fn lower(module: &Module, function: &Function) -> Result<Program, Refusal> {
    let mut builder = Builder {
        module,
        functions: vec![function],
        storage: Storage::default(),
        steps: Vec::new(),
        starts: HashMap::new(),
        links: Vec::new(),
    };
    for (index, parameter) in function.parameters.iter().enumerate() {
        let storage = &mut builder.storage;
        if storage
            .address(Some(0), &parameter.name, parameter)
            .is_none()
        {
            let reason = "only `.param` parameters are covered".into();
            return Err(Refusal {
                source: parameter.line,
                reason,
            });
        }
        storage.regions[index].words = memory::argument(index, parameter);
    }
    let mut lowered = 0;
    while lowered < builder.functions.len() {
        builder.add_function(lowered);
        lowered += 1;
    }
    for (step, target) in builder.links {
        if let StepKind::Jump(_, next) | StepKind::Call { target: next, .. } =
            &mut builder.steps[step].kind
        {
            *next = builder.starts[&target];
        }
    }
    Program::new(builder.steps, builder.storage.regions, special_registers())
}

fn special_registers() -> HashMap<String, Content> {
    let mut names = HashMap::new();
    for (axis, letter) in ["x", "y", "z"].into_iter().enumerate() {
        let inputs = [
            ("tid", Input::Thread(axis)),
            ("ctaid", Input::Block(axis)),
            ("ntid", Input::Threads(axis)),
            ("nctaid", Input::Blocks(axis)),
        ];
        names.extend(
            inputs.map(|(name, input)| (format!("%{name}.{letter}"), Content::Input(input))),
        );
    }
    names
}

impl<'a> Builder<'a> {
    fn push(&mut self, source: u32, kind: StepKind) {
        self.steps.push(Step { source, kind });
    }

    fn add_function(&mut self, function: usize) {
        let scoped = Scoped::new(self.functions[function]);
        let mut line = self.functions[function].line;
        self.starts.insert(
            Target {
                function,
                statement: 0,
            },
            self.steps.len(),
        );
        for (statement, each) in scoped.statements.iter().enumerate() {
            line = each.line;
            match &each.kind {
                StatementKind::Label(_) => {
                    self.starts.insert(
                        Target {
                            function,
                            statement,
                        },
                        self.steps.len(),
                    );
                }
                StatementKind::Instruction(instruction) => {
                    let first = self.steps.len();
                    if self.add(function, &scoped, instruction, line).is_none() {
                        self.steps.truncate(first);
                        let reason =
                            format!("this use of `{}` is not covered", instruction.mnemonic());
                        self.push(line, StepKind::Unknown(reason));
                    }
                }
                _ => {}
            }
        }
        self.push(line, StepKind::Return(None));
    }

    fn reader<'r>(
        &'r mut self,
        function: usize,
        scoped: &'r Scoped,
        instruction: &'r Instruction,
    ) -> Reader<'r> {
        Reader {
            module: self.module,
            function,
            scoped,
            storage: &mut self.storage,
            instruction,
            modifiers: instruction.modifiers.iter().map(String::as_str).collect(),
        }
    }

    fn add(
        &mut self,
        function: usize,
        scoped: &Scoped,
        instruction: &Instruction,
        line: u32,
    ) -> Option<()> {
        let mut reader = self.reader(function, scoped, instruction);
        let guard = reader.guard()?;
        let opcode = instruction.opcode.as_str();
        if !matches!(opcode, "bra" | "ret" | "exit" | "call") {
            let effects = reader.effects()?;
            self.push(line, StepKind::Act(Action { guard, effects }));
            return Some(());
        }
        reader.take("uni");
        reader.modifiers.is_empty().then_some(())?;
        if let ("bra", [Operand::Name(label)]) = (opcode, &instruction.operands[..]) {
            let statement = scoped.label(label)?;
            self.links.push((
                self.steps.len(),
                Target {
                    function,
                    statement,
                },
            ));
            self.push(line, StepKind::Jump(guard, 0));
            return Some(());
        }

        let kinds = match opcode {
            "ret" => vec![StepKind::Return(None)],
            "exit" => vec![StepKind::Exit],
            "call" => self.call(function, scoped, instruction, guard != Formula::Truth(true))?,
            _ => return None,
        };
        if guard != Formula::Truth(true) {
            let after = self.steps.len() + 1 + kinds.len();
            self.push(line, StepKind::Jump(guard.complement(1), after));
        }
        kinds.into_iter().for_each(|kind| self.push(line, kind));
        Some(())
    }

    /// Copies the arguments to the callee's own parameters, calls it, and copies its results back.
    fn call(
        &mut self,
        function: usize,
        scoped: &Scoped,
        instruction: &Instruction,
        is_guarded: bool,
    ) -> Option<Vec<StepKind>> {
        use Operand::{List, Name};
        let (results, name, arguments) = match &instruction.operands[..] {
            [Name(name)] => (&[][..], name, &[][..]),
            [Name(name), List(arguments)] => (&[][..], name, &arguments[..]),
            [List(results), Name(name)] => (&results[..], name, &[][..]),
            [List(results), Name(name), List(arguments)] => (&results[..], name, &arguments[..]),
            _ => return None,
        };
        let callee = self.module.function(name)?;
        let known = self.functions.iter().position(|other| other.name == *name);
        let index = known.unwrap_or(self.functions.len());
        self.functions.extend(known.is_none().then_some(callee));

        let mut reader = self.reader(function, scoped, instruction);
        let before = reader.pass(arguments, index, &callee.parameters, true)?;
        let after = reader.pass(results, index, &callee.returns, false)?;
        let call = self.steps.len() + usize::from(is_guarded) + 1;
        self.links.push((
            call,
            Target {
                function: index,
                statement: 0,
            },
        ));
        Some(vec![
            StepKind::unguarded(before),
            StepKind::Call {
                target: 0,
                return_address: None,
            },
            StepKind::unguarded(after),
        ])
    }
}
