//! Removes what no result depends on, down to the `.cc` of a carry that nothing reads.

use crate::ir::{Call, Instruction, Program, Routine, Statement, Storage, Value, Word, values};

struct Live {
    values: Vec<bool>,
    /// By the value that names the flag.
    flags: Vec<bool>,
    variables: Vec<bool>,
    arrays: Vec<bool>,
    /// For each routine, its parameters, and which of its results some caller reads.
    routines: Vec<(Vec<Value>, Vec<bool>)>,
    is_inner: Vec<bool>,
    /// Whether something came alive that can revive a statement already passed.
    grew: bool,
}

/// Removes what no result depends on.
pub fn remove_dead_code(program: &mut Program) {
    let mut live = Live::new(program);
    for array in program.results.iter().filter_map(Storage::array) {
        live.arrays[array.0 as usize] = true;
    }
    live.revive(program.result_values());
    live.settle(&program.body, &program.routines);
    live.sweep(&mut program.body);
    for (routine, (_, is_read)) in program.routines.iter_mut().zip(&live.routines) {
        keep(&mut routine.results, is_read.iter().copied());
        routine.parameters.retain(|&value| live.is_live(value));
        match routine.results.is_empty() {
            true => routine.body.clear(),
            false => live.sweep(&mut routine.body),
        }
    }
}

/// What is left of `body`, a detached part of `program`, if only `results` are wanted of it. It is
/// for looking at, unless it has no calls.
pub fn needed_for(program: &Program, mut body: Vec<Statement>, results: &[Word]) -> Vec<Statement> {
    let mut live = Live::new(program);
    live.revive(values(results));
    live.settle(&body, &program.routines);
    live.sweep(&mut body);
    body
}

/// Keeps each of `items` for which `wanted` has true.
fn keep<T>(items: &mut Vec<T>, wanted: impl IntoIterator<Item = bool>) {
    let mut wanted = wanted.into_iter();
    items.retain(|_| wanted.next() == Some(true));
}

impl Live {
    fn new(program: &Program) -> Self {
        let unread = |routine: &Routine| {
            let is_read = vec![false; routine.results.len()];
            (routine.parameters.clone(), is_read)
        };
        Self {
            values: vec![false; program.value_count as usize],
            flags: vec![false; program.value_count as usize],
            variables: vec![false; program.variable_count as usize],
            arrays: vec![false; program.arrays.len()],
            routines: program.routines.iter().map(unread).collect(),
            is_inner: program.routines.iter().map(|each| each.is_inner).collect(),
            grew: true,
        }
    }

    /// Marks until nothing more comes alive.
    fn settle(&mut self, body: &[Statement], routines: &[Routine]) {
        while std::mem::take(&mut self.grew) {
            self.mark(body);
            for (index, routine) in routines.iter().enumerate().rev() {
                let mut results = routine.results.clone();
                keep(&mut results, self.routines[index].1.iter().copied());
                if results.is_empty() {
                    continue;
                }
                // Parameters and captured values are defined by statements that were passed.
                let before = self.count();
                self.revive(values(&results));
                self.mark(&routine.body);
                self.grew |= self.count() > before;
            }
        }
    }

    fn count(&self) -> usize {
        self.values.iter().filter(|&&is_live| is_live).count()
    }

    fn is_live(&self, value: Value) -> bool {
        self.values[value.0 as usize]
    }

    /// `call`, without the arguments that its routine does not read and the results that no caller does.
    fn trim_call(&self, call: &Call) -> Call {
        let (parameters, is_read) = &self.routines[call.routine.0];
        let mut call = call.clone();
        keep(&mut call.results, is_read.iter().copied());
        let wanted = parameters.iter().map(|&value| self.is_live(value));
        keep(&mut call.arguments, wanted);
        call
    }

    fn mark_call(&mut self, call: &Call) {
        for (index, &value) in call.results.iter().enumerate() {
            if self.is_live(value) || self.is_inner[call.routine.0] {
                let is_read = &mut self.routines[call.routine.0].1[index];
                self.grew |= !std::mem::replace(is_read, true);
            }
        }
        self.revive(values(&self.trim_call(call).arguments));
    }

    fn revive(&mut self, values: impl IntoIterator<Item = Value>) {
        (values.into_iter()).for_each(|value| self.values[value.0 as usize] = true);
    }

    fn mark(&mut self, body: &[Statement]) {
        for statement in body.iter().rev() {
            for line in statement.lines().iter().rev() {
                if let Some(line) = self.trim(line) {
                    self.revive(line.read_values());
                    (line.flag_in).inspect(|flag| self.flags[flag.source.0 as usize] = true);
                }
            }
            self.mark(statement.body());
            if !statement.lines().is_empty() || !self.is_needed(statement) {
                continue;
            }
            if let Statement::Call(call) = statement {
                self.mark_call(call);
                continue;
            }
            self.revive(statement.reads());
            let source = match statement {
                Statement::Read(_, variable) => &mut self.variables[variable.0 as usize],
                Statement::Load(_, array, _) => &mut self.arrays[array.0 as usize],
                _ => continue,
            };
            self.grew |= !std::mem::replace(source, true);
        }
    }

    /// What is left of `line` without the flag, or the half of a product, that nothing reads.
    fn trim(&self, line: &Instruction) -> Option<Instruction> {
        let is_read = |value: Value| self.is_live(value);
        let mut line = *line;
        line.sets_flag &= self.flags[line.top().0 as usize];
        let needs_top = line.sets_flag || is_read(line.top());
        match line.halves() {
            Some([low, _]) if !needs_top => self.trim(&low),
            Some([_, high]) if line.is_bare() && !is_read(line.destination) => Some(high),
            _ => needs_top.then_some(line),
        }
    }

    fn is_needed(&self, statement: &Statement) -> bool {
        match statement {
            Statement::Run(run) => run.iter().any(|line| self.trim(line).is_some()),
            Statement::Read(value, _) | Statement::Load(value, ..) => self.is_live(*value),
            Statement::Call(call) if self.is_inner[call.routine.0] => true,
            Statement::Call(call) => call.results.iter().any(|&value| self.is_live(value)),
            Statement::Device(device) => {
                let defines = device.defines();
                defines.is_empty() || defines.into_iter().any(|value| self.is_live(value))
            }
            Statement::Write(variable, _) => self.variables[variable.0 as usize],
            Statement::Store(array, ..) => self.arrays[array.0 as usize],
            _ => statement.body().iter().any(|inner| self.is_needed(inner)),
        }
    }

    fn sweep(&self, body: &mut Vec<Statement>) {
        for mut statement in std::mem::take(body) {
            if !self.is_needed(&statement) {
                continue;
            }
            if let Some(inner) = statement.body_mut() {
                self.sweep(inner);
            }
            if let Statement::Call(call) = &mut statement {
                *call = self.trim_call(call);
            }
            if let Statement::Run(run) = &mut statement {
                *run = run.iter().filter_map(|line| self.trim(line)).collect();
                // What parted two runs may be gone.
                if let Some(Statement::Run(previous)) = body.last_mut() {
                    previous.append(run);
                    continue;
                }
            }
            body.push(statement);
        }
    }
}
