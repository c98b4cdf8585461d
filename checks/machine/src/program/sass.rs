//! A listing as a program: what a launch or a caller sets up, and then the code.

use std::collections::{HashMap, HashSet};

use carry_chain_ptx::ast::{Function, Variable};
use carry_chain_sass::exact::{Action, Effect, File, Formula, Place, Relation, Space};
use carry_chain_sass::{Code, Data, Routine};

use super::memory::{self, CODE, Content, DESCRIPTOR, GLOBALS, Input, LOCAL_WINDOW, Region};
use super::{Program, Refusal, Step, StepKind};

/// The stack pointer at the start, which is aligned to 16 bytes and no more.
const STACK_TOP: u64 = 0xff_7dd0;
/// The most that a thread can have.
const STACK_BYTES: u64 = 512 << 10;
/// Further apart than any routine or any section of data is long.
const SECTION_BYTES: u64 = 1 << 28;
/// Where a function's caller says that it is.
const RETURN_ADDRESS: u64 = CODE - 0x1230;

/// The offsets in constant bank 0 at which a launch puts what a kernel needs.
struct Bank {
    block_dimensions: usize,
    grid_dimensions: usize,
    local_window: usize,
    stack_pointer: usize,
    descriptor: usize,
    parameters: usize,
}

impl Bank {
    fn of(target: u32) -> Option<Self> {
        let before_blackwell = |descriptor, parameters| Self {
            block_dimensions: 0,
            grid_dimensions: 0xc,
            local_window: 0x20,
            stack_pointer: 0x28,
            descriptor,
            parameters,
        };
        match target {
            75..90 => Some(before_blackwell(0x118, 0x160)),
            90 => Some(before_blackwell(0x208, 0x210)),
            100..=121 => Some(Self {
                block_dimensions: 0x360,
                grid_dimensions: 0x370,
                local_window: 0x2f8,
                stack_pointer: 0x37c,
                descriptor: 0x358,
                parameters: 0x380,
            }),
            _ => None,
        }
    }

    fn words(&self, function: &Function) -> Vec<Content> {
        let mut words = vec![Content::Garbage; self.parameters / 4];
        for axis in 0..3 {
            words[self.block_dimensions / 4 + axis] = Content::Input(Input::Threads(axis));
            words[self.grid_dimensions / 4 + axis] = Content::Input(Input::Blocks(axis));
        }
        for (offset, pair) in [
            (self.local_window, LOCAL_WINDOW),
            (self.descriptor, DESCRIPTOR),
        ] {
            words[offset / 4..][..2].copy_from_slice(&memory::words(&pair.to_le_bytes()));
        }
        words[self.stack_pointer / 4] = Content::Constant(STACK_TOP);
        for (index, parameter) in function.parameters.iter().enumerate() {
            if function.is_entry {
                push_argument(&mut words, index, parameter);
            }
        }
        words
    }
}

/// How many words apart a parameter may start.
fn alignment(parameter: &Variable) -> usize {
    let bytes = parameter.align.or(parameter.element_size()).unwrap_or(1);
    bytes.div_ceil(4) as usize
}

fn push_argument(words: &mut Vec<Content>, index: usize, parameter: &Variable) {
    let start = words.len().next_multiple_of(alignment(parameter));
    words.resize(start, Content::Garbage);
    words.extend(memory::argument(index, parameter));
}

fn register(index: u32) -> Place {
    let file = File::General;
    Place { file, index }
}

/// The registers that a function must leave as it found them, each with a place for its first value.
fn preserved() -> impl Iterator<Item = [Place; 2]> {
    let is_preserved =
        |index: &u32| matches!(index, 1 | 2 | 16..32) || *index > 32 && index & 4 != 0;
    let indices = (0..255).filter(is_preserved);
    indices.map(|index| [register(index), register(256 + index)])
}

struct Builder<'a> {
    code: &'a Code,
    steps: Vec<Step>,
    regions: Vec<Region>,
    names: HashMap<String, Content>,
    /// The step at each address of the code.
    starts: HashMap<u64, usize>,
    /// Each jump and call, with the address that it goes to.
    links: Vec<(usize, u64)>,
}

/// The program of the routine at `index`, which ptxas made of `function`. Each source counts
/// instructions from the start of the listing.
pub fn lower(code: &Code, index: usize, function: &Function) -> Result<Program, Refusal> {
    let routine = &code.routines[index];
    let source = first_source(code, index);
    let Some(bank) = routine.target.and_then(Bank::of) else {
        let reason = "only machine code for sm_75 to sm_121 is covered".into();
        return Err(Refusal { source, reason });
    };
    let mut builder = Builder {
        code,
        steps: Vec::new(),
        regions: Vec::new(),
        names: special_registers(),
        starts: HashMap::new(),
        links: Vec::new(),
    };
    let bank_start = memory::window(Space::Constant(0)).0;
    builder
        .regions
        .push(Region::read_only(bank_start, bank.words(function)));
    builder.place_symbols(routine);

    let on_stack = builder.enter(function, start_of(index), source);
    let top = LOCAL_WINDOW + STACK_TOP;
    builder.regions.push(Region {
        is_writable: true,
        ..Region::read_only(top, on_stack)
    });
    builder.regions.push(Region {
        addresses: top - STACK_BYTES..top,
        words: Vec::new(),
        is_writable: true,
    });

    // A device function may call those of other sections.
    let mut added = HashSet::new();
    let mut followed = 0;
    while let Some(&(_, address)) = builder.links.get(followed) {
        followed += 1;
        let other = (address.wrapping_sub(CODE) / SECTION_BYTES) as usize;
        if other < code.routines.len() && added.insert(other) {
            builder.add(other);
        }
    }
    builder.link();
    Program::new(builder.steps, builder.regions, builder.names)
}

fn first_source(code: &Code, routine: usize) -> u32 {
    let earlier = code.routines[..routine].iter();
    earlier.map(|routine| routine.steps.len() as u32).sum()
}

fn start_of(routine: usize) -> u64 {
    CODE + routine as u64 * SECTION_BYTES
}

fn special_registers() -> HashMap<String, Content> {
    let mut names = HashMap::new();
    for (axis, letter) in ["X", "Y", "Z"].into_iter().enumerate() {
        names.insert(
            format!("SR_TID.{letter}"),
            Content::Input(Input::Thread(axis)),
        );
        names.insert(
            format!("SR_CTAID.{letter}"),
            Content::Input(Input::Block(axis)),
        );
    }
    names.extend((0..16).map(|barrier| (format!("B{barrier}"), Content::Garbage)));
    names
}

impl Builder<'_> {
    fn push(&mut self, source: u32, kind: StepKind) {
        self.steps.push(Step { source, kind });
    }

    fn name(&mut self, name: &str, address: u64) {
        self.names
            .insert(name.to_owned(), Content::Constant(address));
    }

    fn place_symbols(&mut self, own: &Routine) {
        let code = self.code;
        for (index, routine) in code.routines.iter().enumerate() {
            if let Some(name) = &routine.name {
                self.name(name, start_of(index));
            }
        }

        let is_visible = |data: &&Data| data.owner.is_none() || data.owner == own.name;
        let sections = Vec::from_iter(code.data.iter().filter(is_visible));
        let start = |data: &Data| {
            data.bank
                .map_or(GLOBALS, |bank| memory::window(Space::Constant(bank)).0)
        };
        for data in &sections {
            // The address of a constant is its offset in the bank.
            let base = if data.bank.is_some() { 0 } else { GLOBALS };
            for (label, offset) in &data.labels {
                self.name(label, base + *offset as u64);
            }
        }
        for data in sections {
            let mut words = memory::words(&data.bytes);
            for (name, offset) in &data.addresses {
                let address = match self.names.get(name) {
                    Some(Content::Constant(address)) if offset % 4 == 0 => {
                        memory::words(&address.to_le_bytes())
                    }
                    _ => vec![Content::Garbage; (offset % 4 + 8).div_ceil(4)],
                };
                words[offset / 4..][..address.len()].copy_from_slice(&address);
            }
            self.regions.push(Region::read_only(start(data), words));
        }
    }

    /// Starts a kernel, or calls a function as the ABI does. Gives the arguments that are on the stack.
    fn enter(&mut self, function: &Function, start: u64, source: u32) -> Vec<Content> {
        let mut on_stack = Vec::new();
        if function.is_entry {
            self.links.push((self.steps.len(), start));
            self.push(source, StepKind::Jump(Formula::Truth(true), 0));
            return on_stack;
        }

        // Each argument takes the first of R4 to R15 that it fits in, or else goes on the stack.
        let mut in_registers = [None; 12];
        for (index, parameter) in function.parameters.iter().enumerate() {
            let words = memory::argument(index, parameter);
            let is_free = |&first: &usize| {
                let wanted = in_registers.get(first..first + words.len());
                wanted.is_some_and(|wanted| wanted.iter().all(Option::is_none))
            };
            match (0..12).step_by(alignment(parameter)).find(is_free) {
                Some(first) => (first..)
                    .zip(words)
                    .for_each(|(at, word)| in_registers[at] = Some(word)),
                None => push_argument(&mut on_stack, index, parameter),
            }
        }
        let set = |place, value| Effect::assign([Some(place)], value);
        let mut effects = vec![
            set(register(1), Formula::Number(STACK_TOP.into())),
            Effect::assign(
                [20, 21].map(register).map(Some),
                Formula::Number(RETURN_ADDRESS.into()),
            ),
        ];
        for (index, word) in (4..).zip(in_registers) {
            let Some(word) = word else { continue };
            let name = format!("the argument in R{index}");
            self.names.insert(name.clone(), word);
            effects.push(set(register(index), Formula::Special(name)));
        }
        self.push(source, StepKind::unguarded(effects));
        let copies = preserved().map(|[own, copy]| set(copy, Formula::Read(own)));
        self.push(source, StepKind::unguarded(copies.collect()));

        self.links.push((self.steps.len(), start));
        let return_address = Some(RETURN_ADDRESS);
        self.push(
            source,
            StepKind::Call {
                target: 0,
                return_address,
            },
        );
        for [own, copy] in preserved() {
            let is_same = Formula::Read(own).compare(Relation::Equal, Formula::Read(copy));
            self.push(source, StepKind::Jump(is_same, self.steps.len() + 2));
            let reason = format!("the function may not restore {own}, as its callers expect");
            self.push(source, StepKind::Unknown(reason));
        }
        self.push(source, StepKind::Exit);
        on_stack
    }

    fn add(&mut self, index: usize) {
        let routine = &self.code.routines[index];
        let start = start_of(index);
        let first_source = first_source(self.code, index);
        for step in &routine.steps {
            for (label, offset) in step.labels.iter().zip(step.address.into_iter().cycle()) {
                self.name(label, start + offset);
            }
        }
        for (source, step) in (first_source..).zip(&routine.steps) {
            let (Some(offset), Some(action)) = (step.address, &step.action) else {
                self.starts.extend(
                    step.address
                        .map(|offset| (start + offset, self.steps.len())),
                );
                let reason = "the exact meaning of this instruction is not known".into();
                self.push(source, StepKind::Unknown(reason));
                continue;
            };
            self.starts.insert(start + offset, self.steps.len());
            self.add_action(action, start, offset, source);
        }
        let last_source = first_source + routine.steps.len() as u32 - 1;
        self.push(
            last_source,
            StepKind::Unknown("the code runs on past this".into()),
        );
    }

    fn add_action(&mut self, action: &Action, start: u64, offset: u64, source: u32) {
        let (kind, target) = match &action.effects[..] {
            [Effect::Jump { condition, target }] => {
                (StepKind::Jump(condition.clone(), 0), Some(target))
            }
            [Effect::Call(target)] => {
                let return_address = Some(start + offset + 16);
                (
                    StepKind::Call {
                        target: 0,
                        return_address,
                    },
                    Some(target),
                )
            }
            [Effect::Return(address)] => (StepKind::Return(Some(address.clone())), None),
            [Effect::Exit] => (StepKind::Exit, None),
            _ => return self.push(source, StepKind::Act(action.clone())),
        };
        let kind = match (kind, &action.guard) {
            (kind, Formula::Truth(true)) => kind,
            (StepKind::Jump(Formula::Truth(true), _), guard) => StepKind::Jump(guard.clone(), 0),
            (kind, guard) => {
                self.push(
                    source,
                    StepKind::Jump(guard.clone().complement(1), self.steps.len() + 2),
                );
                kind
            }
        };
        let address = |target: &Formula| match target {
            Formula::Number(offset) => start.wrapping_add(*offset as u64),
            _ => match self.names.get(&target.to_string()) {
                Some(&Content::Constant(address)) => address,
                _ => 0,
            },
        };
        let link = target.map(|target| (self.steps.len(), address(target)));
        self.links.extend(link);
        self.push(source, kind);
    }

    fn link(&mut self) {
        for &(step, address) in &self.links {
            let kind = &mut self.steps[step].kind;
            match (&mut *kind, self.starts.get(&address)) {
                (StepKind::Jump(_, target) | StepKind::Call { target, .. }, Some(&start)) => {
                    *target = start;
                }
                _ => *kind = StepKind::Unknown("this goes to code that the listing lacks".into()),
            }
        }
    }
}
