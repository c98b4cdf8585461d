//! Finds the values from which a branch, a count or an address is made.

use crate::ir::{Access, Base, Device, Program, Statement, Value, Variable, values, walk};
use std::collections::{HashMap, HashSet};

/// Those of `body`, and of the routines of `program`. It follows local arrays and areas of shared memory, but
/// not global memory, nor the results of inner routines, which keep their own values there.
pub fn steering(program: &Program, body: &[Statement]) -> HashSet<Value> {
    let statements = Vec::from_iter(program.bodies().chain([body]).flat_map(walk));
    let mut steers = HashSet::new();
    let mut variables: HashSet<Variable> = HashSet::new();
    let mut arrays = HashSet::new();
    let addresses = Addresses::new(program, body);
    let mut areas = HashSet::new();
    loop {
        let before = steers.len() + variables.len() + arrays.len() + areas.len();
        for &statement in statements.iter().rev() {
            let is_wanted = statement.defines().iter().any(|x| steers.contains(x));
            match statement {
                Statement::Run(run) => {
                    for line in run.iter().rev() {
                        if line.defines().any(|value| steers.contains(&value)) {
                            steers.extend(line.read_values());
                            steers.extend(line.flag_in.map(|flag| flag.source));
                        }
                    }
                }
                Statement::Read(_, variable) => variables.extend(is_wanted.then_some(*variable)),
                Statement::Write(variable, word) => {
                    steers.extend(word.value().filter(|_| variables.contains(variable)))
                }
                Statement::Load(_, array, index) => {
                    arrays.extend(is_wanted.then_some(*array));
                    steers.extend(index.values());
                }
                Statement::Store(array, index, word) => {
                    steers.extend(index.values());
                    steers.extend(word.value().filter(|_| arrays.contains(array)));
                }
                Statement::Call(call) => {
                    let routine = &program.routines[call.routine.0];
                    let results = call.results.iter().zip(&routine.results);
                    let results = results.filter(|_| !routine.is_inner);
                    let parameters = routine.parameters.iter().zip(&call.arguments);
                    for (value, word) in results.chain(parameters) {
                        steers.extend(word.value().filter(|_| steers.contains(value)));
                    }
                }
                Statement::Device(Device::Load(_, access)) => {
                    areas.extend(addresses.area(access).filter(|_| is_wanted));
                    steers.extend(values(&access.reads()));
                }
                Statement::Device(Device::Store(access, words)) => {
                    if addresses.area(access).is_some_and(|x| areas.contains(&x)) {
                        steers.extend(values(words));
                    }
                    steers.extend(values(&access.reads()));
                }
                Statement::Device(Device::WarpProduct(_) | Device::WarpgroupProducts(_))
                    if !is_wanted => {}
                _ => steers.extend(statement.reads()),
            }
        }
        if steers.len() + variables.len() + arrays.len() + areas.len() == before {
            return steers;
        }
    }
}

/// The area of shared memory from whose address each value is made.
struct Addresses(HashMap<Value, usize>);

impl Addresses {
    fn new(program: &Program, body: &[Statement]) -> Self {
        let mut areas = HashMap::new();
        for statement in [body].into_iter().chain(program.bodies()).flat_map(walk) {
            if let Statement::Device(Device::SharedMemory(value, area)) = statement {
                areas.insert(*value, *area);
            }
            for line in statement.lines() {
                let area = line.read_values().find_map(|x| areas.get(&x).copied());
                areas.extend(line.defines().filter_map(|value| Some((value, area?))));
            }
        }
        Self(areas)
    }

    fn area(&self, access: &Access) -> Option<usize> {
        match access.base {
            Base::Shared(word) => self.0.get(&word.value()?).copied(),
            Base::Global(_) => None,
        }
    }
}
