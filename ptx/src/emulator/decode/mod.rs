//! Instructions to operations on rows.

mod arithmetic;
mod bits;
mod compare;
mod control;
mod convert;
mod form;
mod matrix;
mod memory;
mod names;
mod operands;
mod transfer;
mod warp;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use self::form::Form;
use super::claim::Claim;
use super::code::{Code, Kind, ONES, Op, POOL, Row, SINK, Scalar, Value, ZERO};
use super::globals::Globals;
use super::scalar::{Compute, Type};
use super::{Error, ErrorKind, Fault, Options};
use crate::ast::{Function, Instruction, Operand, StatementKind};
use crate::{Hint, MAX_NESTING, Module, Scoped};

/// Why an instruction has no operations.
enum Refusal {
    /// The emulator does not know this opcode with these modifiers.
    Unknown,
    /// It is known, but not in this use.
    Unsupported(String),
    /// ptxas would refuse it too.
    Invalid(String),
}

type Decoded<T = ()> = Result<T, Refusal>;

/// What a call needs to know. A function has one frame, so it cannot be recursive.
#[derive(Clone)]
struct Callee {
    start: u32,
    frame: Range<Row>,
    return_address: Row,
    returns: Vec<Vec<Row>>,
    parameters: Vec<Vec<Row>>,
}

/// What lasts from one function to the next.
struct Builder<'m> {
    module: &'m Module,
    globals: &'m Globals,
    fault: Option<Fault>,
    checks_hints: bool,
    code: Code,
    functions: HashMap<&'m str, &'m Function>,
    visited: HashSet<&'m str>,
    callees: HashMap<&'m str, Callee>,
    literals: HashMap<u32, Row>,
    /// Special registers, and the module's shared variables.
    specials: HashMap<String, Row>,
    shared: HashMap<String, u64>,
    temporaries: Vec<Row>,
    local_bytes: u64,
}

/// Decodes one function.
struct Decoder<'a, 'm> {
    builder: &'a mut Builder<'m>,
    function: &'m Function,
    scoped: &'a Scoped,
    registers: HashMap<String, Value>,
    /// By index into the function's variables.
    variables: HashMap<usize, names::Symbol>,
    /// Each branch, and the statement that it goes to.
    branches: Vec<(usize, usize)>,
    return_address: Row,
    temporaries_used: usize,
    line: u32,
}

pub fn kernel(
    module: &Module,
    globals: &Globals,
    entry: &Function,
    options: Options,
) -> Result<Code, Error> {
    let is_callable = |function: &&Function| !function.is_entry && function.body.is_some();
    let functions = module.functions.iter().filter(is_callable);
    let mut builder = Builder {
        module,
        globals,
        fault: options.fault,
        checks_hints: options.checks_hints,
        code: Code {
            initially_set: [&[u32::MAX, u32::MAX, 0, 0][..], &POOL.map(|_| 0)].concat(),
            architecture: architecture(module).unwrap_or(u32::MAX),
            literals: vec![(ONES, u32::MAX)],
            ..Code::default()
        },
        functions: functions
            .map(|function| (&function.name[..], function))
            .collect(),
        visited: HashSet::new(),
        callees: HashMap::new(),
        literals: HashMap::from([(0, ZERO), (u32::MAX, ONES)]),
        specials: HashMap::new(),
        shared: HashMap::new(),
        temporaries: Vec::new(),
        local_bytes: 0,
    };
    builder.code.start = builder.function(entry, 0)?.start;
    Ok(builder.code)
}

fn architecture(module: &Module) -> Option<u32> {
    let (_, number) = module.target.first()?.split_once('_')?;
    number.trim_end_matches(['a', 'f']).parse().ok()
}

impl<'m> Builder<'m> {
    /// Decodes what `function` calls, and then the function.
    fn function(&mut self, function: &'m Function, depth: usize) -> Result<Callee, Error> {
        let scoped = Scoped::new(function);
        for statement in &scoped.statements {
            if let StatementKind::Instruction(call) = &statement.kind
                && call.opcode == "call"
                && let Some(name) = call.operands.iter().find_map(|operand| operand.as_name())
                && let Some(&callee) = self.functions.get(name)
                && depth < MAX_NESTING
                && self.visited.insert(&callee.name)
            {
                let decoded = self.function(callee, depth + 1)?;
                self.callees.insert(&callee.name, decoded);
            }
        }
        let decoder = Decoder {
            return_address: self.rows(1),
            builder: self,
            function,
            scoped: &scoped,
            registers: HashMap::new(),
            variables: HashMap::new(),
            branches: Vec::new(),
            temporaries_used: 0,
            line: function.line,
        };
        decoder.body()
    }

    /// The first of `count` new rows.
    fn rows(&mut self, count: usize) -> Row {
        let first = self.code.initially_set.len();
        self.code.initially_set.resize(first + count, 0);
        first as Row
    }

    /// A new row that is set from the start.
    fn given_row(&mut self) -> Row {
        self.code.initially_set.push(u32::MAX);
        self.code.initially_set.len() as Row - 1
    }
}

impl Decoder<'_, '_> {
    fn body(mut self) -> Result<Callee, Error> {
        let start = self.here();
        let mut parameters = self.signature().map_err(|refusal| self.error(refusal))?;
        let returns = parameters.drain(..self.function.returns.len()).collect();
        let mut positions = Vec::with_capacity(self.scoped.statements.len());
        for statement in &self.scoped.statements {
            positions.push(self.here());
            self.line = statement.line;
            let decoded = match &statement.kind {
                StatementKind::Instruction(instruction) => self.guarded(instruction),
                StatementKind::Comment(text) if self.builder.checks_hints => self.claim(text),
                _ => Ok(()),
            };
            decoded.map_err(|refusal| self.error(refusal))?;
        }
        self.leave();
        for &(branch, statement) in &self.branches {
            self.builder.code.ops[branch].kind = Kind::Branch(positions[statement]);
        }
        let return_address = self.return_address;
        let frame = return_address..self.builder.rows(0);
        Ok(Callee {
            start,
            frame,
            return_address,
            returns,
            parameters,
        })
    }

    fn error(&self, refusal: Refusal) -> Error {
        let error = match refusal {
            Refusal::Unknown => Error::new(
                ErrorKind::Unsupported,
                "the emulator does not know this type",
            ),
            Refusal::Unsupported(message) => Error::new(ErrorKind::Unsupported, message),
            Refusal::Invalid(message) => Error::new(ErrorKind::Invalid, message),
        };
        error.at(self.line)
    }

    /// Checks the claim of a `comment`, if it makes one.
    fn claim(&mut self, comment: &str) -> Decoded {
        let Some(hint) = Hint::parse(comment) else {
            return Ok(());
        };
        let mut rows = Vec::new();
        for limb in &hint.limbs {
            rows.push(match limb {
                Operand::Name(name) => self.rows_of(name)?[0],
                Operand::Integer(word) => self.literal(*word as u32),
                _ => unreachable!("a hint has only names and literals"),
            });
        }
        let claims = &mut self.builder.code.claims;
        claims.push(Claim::new(&hint, rows, comment));
        let index = claims.len() as u32 - 1;
        self.push(Kind::Check(index), [], []);
        Ok(())
    }

    /// A guard is a branch over the instruction, so that no other operation needs one.
    fn guarded(&mut self, instruction: &Instruction) -> Decoded {
        let Some(guard) = &instruction.guard else {
            return self.known_or_refused(instruction);
        };
        let predicate = self.register(&guard.predicate, Type::PREDICATE)?[0];
        let (holds, fails) = if guard.negated {
            (ONES, ZERO)
        } else {
            (ZERO, ONES)
        };
        if instruction.opcode == "bra" {
            return self.branch(&mut Form::new(instruction), [predicate, holds]);
        }
        let skip = self.here() as usize;
        self.push(Kind::Branch(0), [], [predicate, fails]);
        self.known_or_refused(instruction)?;
        self.builder.code.ops[skip].kind = Kind::Branch(self.here());
        Ok(())
    }

    fn known_or_refused(&mut self, instruction: &Instruction) -> Decoded {
        let (start, branches) = (self.here() as usize, self.branches.len());
        let mut form = Form::new(instruction);
        self.temporaries_used = 0;
        let outcome = self.instruction(&mut form);
        let message = match if form.is_understood() {
            outcome
        } else {
            Err(Refusal::Unknown)
        } {
            Err(Refusal::Unknown) => {
                format!("the emulator does not know `{}`", instruction.mnemonic())
            }
            Err(Refusal::Unsupported(message)) => message,
            outcome => return outcome,
        };
        let code = &mut self.builder.code;
        code.ops.truncate(start);
        code.lines.truncate(start);
        self.branches.truncate(branches);
        let index = code.refusals.len() as u32;
        code.refusals.push(message);
        self.push(Kind::Refuse(index), [], []);
        Ok(())
    }

    fn instruction(&mut self, form: &mut Form) -> Decoded {
        match form.opcode {
            "add" | "addc" | "sub" | "subc" => self.add(form),
            "mul" | "mad" | "madc" | "mul24" | "mad24" => self.multiply(form),
            "dp4a" | "dp2a" => self.dot_product(form),
            "min" | "max" => self.extreme(form),
            "prmt" => self.permute(form),
            "neg" => self.negate(form),
            "and" | "or" | "xor" | "not" | "cnot" => self.logic(form),
            "shl" | "shr" => self.shift(form),
            "shf" => self.funnel_shift(form),
            "set" | "setp" => self.set(form),
            "selp" | "slct" => self.select(form),
            "mov" => self.mov(form),
            "cvt" => self.convert(form),
            "cvta" => self.convert_address(form),
            "isspacep" => self.is_in_space(form),
            "ld" | "ldu" => self.load(form),
            "st" => self.store(form),
            "atom" | "red" => self.atomic(form),
            "membar" | "fence" | "prefetch" | "prefetchu" | "nanosleep" => self.hint(form),
            "bra" => self.branch(form, [ONES, ZERO]),
            "brx" => self.indexed_branch(form),
            "call" => self.call(form),
            "ret" | "exit" | "trap" => self.end(form),
            "bar" | "barrier" => self.barrier(form),
            "shfl" => self.shuffle(form),
            "vote" => self.vote(form),
            "redux" => self.reduce_over_lanes(form),
            "activemask" => self.active_mask(form),
            "ldmatrix" | "stmatrix" => self.transfer(form),
            "movmatrix" => self.transpose(form),
            "mma" => self.product(form),
            "wgmma" => self.warpgroup(form),
            "mbarrier" => self.mbarrier(form),
            "cp" => self.bulk_copy(form),
            _ => self.rare(form),
        }
    }

    /// Refuses an instruction that is newer than the module's target.
    fn needs(&self, form: &Form, architecture: u32) -> Decoded {
        if self.builder.code.architecture >= architecture {
            return Ok(());
        }
        Err(Refusal::Invalid(format!(
            "`{}` needs `.target sm_{architecture}` or later",
            form.instruction.mnemonic()
        )))
    }

    fn here(&self) -> u32 {
        self.builder.code.ops.len() as u32
    }

    fn push<const R: usize, const S: usize>(
        &mut self,
        kind: Kind,
        results: [Row; R],
        sources: [Row; S],
    ) {
        let mut op = Op {
            kind,
            results: [SINK; 2],
            sources: [ZERO; 4],
        };
        op.results[..R].copy_from_slice(&results);
        op.sources[..S].copy_from_slice(&sources);
        self.builder.code.ops.push(op);
        self.builder.code.lines.push(self.line);
    }

    /// A row that lasts to the end of this instruction.
    fn temporary(&mut self) -> Row {
        if self.temporaries_used == self.builder.temporaries.len() {
            let row = self.builder.rows(1);
            self.builder.temporaries.push(row);
        }
        self.temporaries_used += 1;
        self.builder.temporaries[self.temporaries_used - 1]
    }

    /// An operation's first result, in a temporary.
    fn compute<const S: usize>(&mut self, kind: Kind, sources: [Row; S]) -> Row {
        let result = self.temporary();
        self.push(kind, [result], sources);
        result
    }

    fn scalar(
        &mut self,
        compute: Compute,
        ty: Type,
        (result, result_bits): (Value, u32),
        given: &[Value],
    ) {
        let mut sources = [[ZERO; 2]; 4];
        sources[..given.len()].copy_from_slice(given);
        let scalars = &mut self.builder.code.scalars;
        let index = scalars.len() as u32;
        scalars.push(Scalar {
            compute,
            ty,
            sources,
            result_bits,
        });
        self.push(Kind::Scalar(index), result, []);
    }
}

/// The rows that a value of this type uses.
fn words(ty: Type) -> Range<usize> {
    0..ty.bits.div_ceil(32) as usize
}
