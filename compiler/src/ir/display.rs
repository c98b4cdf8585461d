//! The IR as text, for reading and for tests.
//!
//! ```text
//! v4, carry = Add(v0, v2)         an instruction that sets its flag, which is named `carry(v4)`
//! v5 = Add(v1, v3, carry(v4))     and one that reads it
//! ```

use super::{
    Access, Array, Base, Device, Family, Index, IndexOp, Instruction, Long, LongOp, Program,
    Statement, Storage, Value, Word,
};
use std::fmt::{self, Display, Formatter};

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

impl Display for Long {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Display for Word {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => value.fmt(f),
            Self::Constant(small @ 0..=32) => small.fmt(f),
            Self::Constant(constant) => write!(f, "{constant:#x}"),
        }
    }
}

impl Display for Family {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Carry => "carry",
            Self::Borrow => "borrow",
        })
    }
}

impl Display for Index {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(word) => word.fmt(f),
            Self::Symbol(span) => write!(f, "length@{}", span.start),
            Self::Binary(IndexOp::Add, x, y) => write!(f, "({x} + {y})"),
            Self::Binary(IndexOp::Subtract, x, y) => write!(f, "({x} - {y})"),
            Self::Binary(IndexOp::Multiply, x, y) => write!(f, "({x} * {y})"),
            Self::Binary(op, x, y) => write!(f, "{op:?}({x}, {y})"),
        }
    }
}

impl<T: Display> Display for Storage<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Words(words) => write!(f, "[{}]", list(words)),
            Self::Array(array) => write!(f, "array{}", array.0),
        }
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", list(self.defines()))?;
        if let Some(flag) = self.flag_out() {
            write!(f, ", {}", flag.family)?;
        }
        let words = self.reads().iter().map(Word::to_string);
        let flag = (self.flag_in).map(|flag| format!("{}({})", flag.family, flag.source));
        write!(f, " = {:?}({})", self.op, list(words.chain(flag)))
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let size = if self.is_byte { " byte" } else { "" };
        match self.base {
            Base::Global(long) => write!(f, "global{size}[{long} + {}]", self.offset)?,
            Base::Shared(word) => write!(f, "shared{size}[{word} + {}]", self.offset)?,
        }
        (self.guard).map_or(Ok(()), |[x, y]| write!(f, " if {x} < {y}"))
    }
}

impl Display for LongOp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Parameter(index) => write!(f, "parameter {index}"),
            Self::Table(array) => write!(f, "address of array{}", array.0),
            Self::Widen(word) => write!(f, "long {word}"),
            Self::ProductOfWords { x, y, addend } => write!(f, "long {x} * {y} + {addend}"),
            Self::Multiple { x, factor, addend } => write!(f, "long {x} * {factor} + {addend}"),
            Self::Subtract(x, y) => write!(f, "long {x} - {y}"),
            Self::Min(x, most) => write!(f, "long Min({x}, {most})"),
        }
    }
}

impl Display for Device {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let defines = list(self.defines());
        match self {
            Self::Special(_, special) => write!(f, "{defines} = {special:?}"),
            Self::Long(_, op) => write!(f, "{defines} = {op}"),
            Self::Narrow(_, long) => write!(f, "{defines} = low word of {long}"),
            Self::ExitUnlessLess(x, y) => write!(f, "exit unless {x} < {y}"),
            Self::SharedMemory(_, area) => write!(f, "{defines} = shared area {area}"),
            Self::Load(_, access) => write!(f, "{defines} = {access}"),
            Self::Store(access, words) => write!(f, "store {} in {access}", list(words)),
            Self::Restore(values, access) => write!(f, "restore {} from {access}", list(values)),
            Self::Prefetch(access) => write!(f, "prefetch {access}"),
            Self::Transfer(transfer, barrier) => write!(f, "{transfer} {barrier}"),
            Self::AwaitProducts => write!(f, "await the products"),
            Self::AtomicMin(access, long) => write!(f, "lower to {long} {access}"),
            Self::AtomicAdd(access, word) => write!(f, "add {word} to {access}"),
            Self::Barrier(scope) => write!(f, "barrier {scope:?}"),
            Self::LoadMatrices(_, access) => write!(f, "{defines} = matrices at {access}"),
            Self::WarpProduct(_) => write!(f, "{defines} = WarpProduct({})", list(self.reads())),
            Self::WarpgroupProducts(_) => {
                write!(f, "{defines} = WarpgroupProducts({})", list(self.reads()))
            }
        }
    }
}

fn write_body(f: &mut Formatter<'_>, body: &[Statement], depth: usize) -> fmt::Result {
    let indent = "    ".repeat(depth);
    for statement in body {
        let head = match statement {
            Statement::Run(run) => {
                let lines = Vec::from_iter(run.iter().map(Instruction::to_string));
                lines.join(&format!("\n{indent}"))
            }
            Statement::Read(value, variable) => format!("{value} = variable{}", variable.0),
            Statement::Write(variable, word) => format!("variable{} = {word}", variable.0),
            Statement::Load(value, array, at) => format!("{value} = array{}[{at}]", array.0),
            Statement::Store(array, at, word) => format!("array{}[{at}] = {word}", array.0),
            Statement::Loop(looped) => format!("for {} in 0..{} {{", looped.counter, looped.count),
            Statement::Branch(branch) => {
                let rarely = if branch.is_rare { " rarely" } else { "" };
                format!("if{rarely} {} < {} {{", branch.x, branch.y)
            }
            Statement::Call(call) => {
                let results = list(&call.results);
                let arguments = list(&call.arguments);
                format!("{results} = routine{}({arguments})", call.routine.0)
            }
            Statement::Device(device) => device.to_string(),
        };
        writeln!(f, "{indent}{head}")?;
        if matches!(statement, Statement::Loop(_) | Statement::Branch(_)) {
            write_body(f, statement.body(), depth + 1)?;
            writeln!(f, "{indent}}}")?;
        }
    }
    Ok(())
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for line in &self.header {
            writeln!(f, "// {line}")?;
        }
        for operand in &self.operands {
            writeln!(f, "operand {} = {}", operand.name, operand.storage)?;
        }
        for array in self.arrays_in_use() {
            match &self.arrays[array.0 as usize] {
                Array::Scratch(length) => writeln!(f, "array{} has {length} words", array.0)?,
                Array::Constant(words) => {
                    let words = words.iter().copied().map(Word::Constant);
                    writeln!(f, "array{} = [{}]", array.0, list(words))?;
                }
            }
        }
        let routines = self.routines.iter().enumerate();
        for (number, routine) in routines.filter(|(_, routine)| !routine.results.is_empty()) {
            let parameters = list(&routine.parameters);
            writeln!(f, "routine{number}({parameters}) {{ // {}", routine.name)?;
            write_body(f, &routine.body, 1)?;
            writeln!(f, "    return {}\n}}", list(&routine.results))?;
        }
        write_body(f, &self.body, 0)?;
        (self.results.iter()).try_for_each(|result| writeln!(f, "result {result}"))
    }
}
