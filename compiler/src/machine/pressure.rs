//! How many words a program keeps alive, which stands for the registers that ptxas will need.

use crate::ir::{Device, Program, Statement, Value};

/// The first and the last place in the text at which a value is alive.
#[derive(Clone, Copy)]
struct Life {
    born: usize,
    last: usize,
}

struct Walk {
    lives: Vec<Option<Life>>,
    /// The earlier lives of values that were parked and restored.
    ended: Vec<Life>,
    /// Counts instructions and other statements.
    place: usize,
    /// For each loop that is open: where it starts, and the values from before it that it reads.
    loops: Vec<(usize, Vec<Value>)>,
}

/// How many values are alive at each instruction and each other statement of `body`, in the order of
/// the text. What a variable holds counts only while it is a value too.
pub fn live_words(program: &Program, body: &[Statement]) -> Vec<usize> {
    let mut walk = Walk {
        lives: vec![None; program.value_count as usize],
        ended: Vec::new(),
        place: 0,
        loops: Vec::new(),
    };
    walk.body(body);
    let mut changes = vec![0isize; walk.place + 1];
    for life in walk.lives.into_iter().flatten().chain(walk.ended) {
        changes[life.born] += 1;
        changes[life.last] -= 1;
    }
    let add = |alive: &mut isize, change| {
        *alive += change;
        Some(*alive as usize)
    };
    changes.into_iter().scan(0, add).collect()
}

impl Walk {
    fn body(&mut self, body: &[Statement]) {
        for statement in body {
            if let Statement::Run(run) = statement {
                (run.iter()).for_each(|line| self.visit(line.read_values(), line.defines()));
                continue;
            }
            let defined = match statement {
                Statement::Device(Device::Restore(values, _)) => values.clone(),
                _ => statement.defines(),
            };
            self.visit(statement.reads(), defined);
            let is_loop = matches!(statement, Statement::Loop(_));
            if is_loop {
                self.loops.push((self.place, Vec::new()));
            }
            self.body(statement.body());
            if let Some((_, outer)) = self.loops.pop_if(|_| is_loop) {
                outer.into_iter().for_each(|value| self.keep(value));
            }
        }
    }

    fn visit(
        &mut self,
        reads: impl IntoIterator<Item = Value>,
        defines: impl IntoIterator<Item = Value>,
    ) {
        reads.into_iter().for_each(|value| self.keep(value));
        for value in defines {
            let earlier = self.lives[value.0 as usize].replace(Life {
                born: self.place,
                last: self.place,
            });
            self.ended.extend(earlier);
        }
        self.place += 1;
    }

    /// Keeps `value` alive until here, and to the end of any loop that it is older than.
    fn keep(&mut self, value: Value) {
        let from_the_start = Life { born: 0, last: 0 };
        let life = self.lives[value.0 as usize].get_or_insert(from_the_start);
        life.last = self.place;
        if let Some((_, outer)) = self.loops.last_mut().filter(|open| open.0 > life.born) {
            outer.push(value);
        }
    }
}
