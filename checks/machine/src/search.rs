//! Runs machine code on numbers, to find an input on which it differs from its PTX.

use carry_chain_prove::Parameter;
use carry_chain_sass::exact::{Access, Action, Domain, Effect, Formula, Operation, Place};
use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use crate::program::memory::{self, Content, Input};
use crate::program::{End, Program, StepKind};

/// No power of two, so that a wrong index shows; and the last block has threads without a row.
const BLOCK: usize = 7;
const MOST_STEPS: usize = 5_000_000;
/// What a result holds before it is stored, as on the emulator.
const UNWRITTEN: u8 = 0xa5;

/// Why a thread did not end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// A GPU would stop it too, or it has left its arrays.
    Fault { source: u32, what: String },
    /// It cannot be run here.
    Unknown,
}

/// A caller's array.
struct Array {
    start: u64,
    bytes: Vec<u8>,
    /// For each byte, the source of the last store to it.
    writers: Vec<Option<u32>>,
    is_result: bool,
}

/// What the threads of a launch share.
struct Launch<'a> {
    program: &'a Program,
    parameters: &'a [Parameter],
    /// One for each parameter. An operand that is passed by value is read from its array here.
    arrays: Vec<Array>,
    rows: usize,
    /// What each register and word holds before it is written.
    garbage: u32,
}

struct Thread<'a, 'b> {
    launch: &'a mut Launch<'b>,
    index: usize,
    /// By the index of a place, and then by its file.
    registers: [[Option<u32>; 4]; 512],
    /// The words of its own memory that it has written.
    own: FxHashMap<u64, u32>,
    source: u32,
}

/// What the machine code has left in one row of a result.
#[derive(PartialEq, Eq)]
pub struct Stored {
    pub value: BigUint,
    writers: Vec<Option<u32>>,
}

impl Stored {
    /// The store that gave the first byte that is not as in `expected`, if any store did.
    pub fn culprit(&self, expected: &BigUint) -> Option<u32> {
        self.writers[((&self.value ^ expected).trailing_zeros()? / 8) as usize]
    }
}

/// The results of the machine code for each row of operands, or the row at which it stops.
pub fn run(
    program: &Program,
    parameters: &[Parameter],
    rows: &[Vec<BigUint>],
    garbage: u32,
) -> Result<Vec<Vec<Stored>>, (usize, Stop)> {
    let results = parameters
        .iter()
        .filter(|each| matches!(each, Parameter::Result { .. }))
        .count();
    let array = |(index, parameter): (usize, &Parameter)| {
        let size = parameter.bytes();
        let mut bytes = vec![UNWRITTEN; size * rows.len()];
        for (row, cell) in rows
            .iter()
            .zip(bytes.chunks_mut(size.max(1)))
            .filter(|_| index >= results)
        {
            let mut value = row[index - results].to_bytes_le();
            value.resize(size, 0);
            cell.copy_from_slice(&value);
        }
        // Each array crosses a multiple of 2^32, so that its addresses need their carries.
        let start = ((index as u64 + 0x101) << 36) - (bytes.len() as u64 / 2).next_multiple_of(16);
        Array {
            start,
            writers: vec![None; bytes.len()],
            bytes,
            is_result: index < results,
        }
    };
    let mut launch = Launch {
        program,
        parameters,
        arrays: parameters.iter().enumerate().map(array).collect(),
        rows: rows.len(),
        garbage,
    };
    let threads = if launch.is_kernel() {
        launch.blocks() * BLOCK
    } else {
        rows.len()
    };
    for index in 0..threads {
        let mut thread = Thread {
            launch: &mut launch,
            index,
            registers: [[None; 4]; 512],
            own: FxHashMap::default(),
            source: 0,
        };
        thread
            .run()
            .map_err(|stop| (index.min(rows.len() - 1), stop))?;
    }
    let value = |result: usize, row| {
        let cell = launch.cell(result, row);
        Stored {
            value: BigUint::from_bytes_le(cell),
            writers: launch.arrays[result].writers[row * cell.len()..][..cell.len()].to_vec(),
        }
    };
    Ok((0..rows.len())
        .map(|row| (0..results).map(|result| value(result, row)).collect())
        .collect())
}

impl Launch<'_> {
    fn is_kernel(&self) -> bool {
        matches!(self.parameters.last(), Some(Parameter::Count))
    }

    fn blocks(&self) -> usize {
        self.rows / BLOCK + 1
    }

    fn cell(&self, parameter: usize, row: usize) -> &[u8] {
        let size = self.parameters[parameter].bytes();
        &self.arrays[parameter].bytes[row * size..][..size]
    }

    fn argument(&self, parameter: usize, word: usize, thread: usize) -> u32 {
        let whole = match self.parameters[parameter] {
            Parameter::Count => self.rows as u64,
            Parameter::Value { .. } => {
                return little_endian(
                    self.cell(parameter, thread)
                        .chunks(4)
                        .nth(word)
                        .unwrap_or_default(),
                );
            }
            _ if self.is_kernel() => self.arrays[parameter].start,
            pointer => self.arrays[parameter].start + (thread * pointer.bytes()) as u64,
        };
        whole.unbounded_shr(32 * word as u32) as u32
    }
}

fn little_endian(bytes: &[u8]) -> u32 {
    bytes
        .iter()
        .rfold(0, |word, &byte| word << 8 | u32::from(byte))
}

/// Where an access goes.
enum Target {
    /// An array, and an offset in it.
    Array(usize, usize),
    Own(u64),
}

impl Thread<'_, '_> {
    fn run(&mut self) -> Result<(), Stop> {
        let program = self.launch.program;
        let mut block = &program.blocks[0];
        let mut steps = 0;
        let mut writes = Vec::new();
        while steps < MOST_STEPS {
            steps += 1 + block.steps.len();
            for step in &program.steps[block.steps.clone()] {
                self.source = step.source;
                if let StepKind::Act(action) = &step.kind {
                    self.act(action, &mut writes)?;
                }
            }
            block = match &block.end {
                End::Goto(next) => &program.blocks[*next],
                End::Branch(truth, both) => &program.blocks[both[usize::from(!self.holds(truth)?)]],
                End::Exit => return Ok(()),
                End::Unknown(_) => break,
            };
        }
        Err(Stop::Unknown)
    }

    fn holds(&mut self, truth: &Formula) -> Result<bool, Stop> {
        Ok(truth.evaluate(self)? & 1 == 1)
    }

    fn act(&mut self, action: &Action, writes: &mut Vec<(Place, i128)>) -> Result<(), Stop> {
        if !self.holds(&action.guard)? {
            return Ok(());
        }
        for effect in &action.effects {
            match effect {
                Effect::Assign(assignment) => assignment.evaluate(self, writes)?,
                Effect::Store(access, value) => {
                    let (address, value) = (access.address.evaluate(self)?, value.evaluate(self)?);
                    self.store(access, address, value as u32)?;
                }
                _ => return Err(Stop::Unknown),
            }
        }
        for (place, value) in writes.drain(..) {
            self.registers[place.index as usize][place.file as usize] = Some(value as u32);
        }
        Ok(())
    }

    fn content(&self, content: Content) -> u64 {
        let word = match content {
            Content::Constant(value) => return value,
            Content::Garbage => self.launch.garbage,
            Content::Input(Input::Argument { parameter, word }) => {
                self.launch.argument(parameter, word, self.index)
            }
            Content::Input(Input::Thread(0)) => (self.index % BLOCK) as u32,
            Content::Input(Input::Block(0)) => (self.index / BLOCK) as u32,
            Content::Input(Input::Threads(0)) => BLOCK as u32,
            Content::Input(Input::Blocks(0)) => self.launch.blocks() as u32,
            Content::Input(Input::Thread(_) | Input::Block(_)) => 0,
            Content::Input(Input::Threads(_) | Input::Blocks(_)) => 1,
        };
        word.into()
    }

    fn fault(&self, what: &str) -> Stop {
        let (source, what) = (self.source, what.to_owned());
        Stop::Fault { source, what }
    }

    fn locate(&self, access: &Access, address: i128, is_store: bool) -> Result<Target, Stop> {
        let (window, bits) = memory::window(access.space);
        let address = window + Operation::Low(address, bits).value() as u64;
        let is_near = |array: &Array| address.abs_diff(array.start) < 1 << 35;
        let target = match self.launch.arrays.iter().position(is_near) {
            Some(index) => {
                let array = &self.launch.arrays[index];
                let offset = address.wrapping_sub(array.start) as usize;
                if offset.saturating_add(access.bytes.into()) > array.bytes.len() {
                    return Err(self.fault("goes outside its array"));
                }
                if is_store && !array.is_result {
                    return Err(Stop::Unknown);
                }
                Target::Array(index, offset)
            }
            // It may be memory that the listing does not show.
            None => {
                let region = self.launch.program.region(address).ok_or(Stop::Unknown)?;
                (region.is_writable || !is_store)
                    .then_some(Target::Own(address))
                    .ok_or(Stop::Unknown)?
            }
        };
        match address.is_multiple_of(access.alignment.into()) {
            true => Ok(target),
            false if matches!(target, Target::Own(_)) => Err(Stop::Unknown),
            false => Err(self.fault("makes an access that is not aligned")),
        }
    }

    fn own_word(&self, address: u64) -> u32 {
        let initial = || {
            let region = self.launch.program.region(address);
            self.content(region.map_or(Content::Garbage, |region| region.word(address))) as u32
        };
        self.own
            .get(&(address / 4))
            .copied()
            .unwrap_or_else(initial)
    }

    fn store(&mut self, access: &Access, address: i128, value: u32) -> Result<(), Stop> {
        let bytes = &value.to_le_bytes()[..access.bytes.into()];
        match self.locate(access, address, true)? {
            Target::Array(index, offset) => {
                let array = &mut self.launch.arrays[index];
                array.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
                array.writers[offset..][..bytes.len()].fill(Some(self.source));
            }
            Target::Own(address) => {
                let mut word = self.own_word(address).to_le_bytes();
                word[address as usize % 4..][..bytes.len()].copy_from_slice(bytes);
                self.own.insert(address / 4, u32::from_le_bytes(word));
            }
        }
        Ok(())
    }
}

impl Domain for Thread<'_, '_> {
    type Value = i128;
    type Error = Stop;

    fn constant(&mut self, number: i128) -> i128 {
        number
    }

    fn apply(&mut self, operation: Operation<i128>) -> i128 {
        operation.value()
    }

    fn read(&mut self, place: Place) -> i128 {
        let word = self.registers[place.index as usize][place.file as usize];
        let word = word.unwrap_or(self.launch.garbage);
        (if place.is_predicate() { word & 1 } else { word }).into()
    }

    fn load(&mut self, access: &Access, address: i128) -> Result<i128, Stop> {
        let size = usize::from(access.bytes);
        let value = match self.locate(access, address, false)? {
            Target::Array(index, offset) => {
                little_endian(&self.launch.arrays[index].bytes[offset..][..size])
            }
            Target::Own(address) => {
                little_endian(&self.own_word(address).to_le_bytes()[address as usize % 4..][..size])
            }
        };
        Ok(value.into())
    }

    fn look_up(&mut self, name: &str) -> Result<i128, Stop> {
        let content = self.launch.program.names.get(name).ok_or(Stop::Unknown)?;
        Ok(self.content(*content).into())
    }
}
