//! Removes what no result depends on, down to the `.cc` of a carry that nothing reads.

use crate::ir::{Instruction, Program, Statement, Storage, Value};

struct Live {
    values: Vec<bool>,
    /// By the value that names the flag.
    flags: Vec<bool>,
    variables: Vec<bool>,
    arrays: Vec<bool>,
    /// Whether a variable or an array came alive, which can revive a write already passed.
    grew: bool,
}

/// Removes what no result depends on.
pub fn remove_dead_code(program: &mut Program) {
    let mut live = Live {
        values: vec![false; program.value_count as usize],
        flags: vec![false; program.value_count as usize],
        variables: vec![false; program.variable_count as usize],
        arrays: vec![false; program.arrays.len()],
        grew: true,
    };
    for array in program.results.iter().filter_map(Storage::array) {
        live.arrays[array.0 as usize] = true;
    }
    live.revive(program.result_values());
    while std::mem::take(&mut live.grew) {
        live.mark(&program.body);
    }
    live.sweep(&mut program.body);
}

impl Live {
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
        let is_read = |value: Value| self.values[value.0 as usize];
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
            Statement::Read(value, _) | Statement::Load(value, ..) => self.values[value.0 as usize],
            Statement::Device(device) => {
                device.has_effect() || device.defines.iter().any(|x| self.values[x.0 as usize])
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
