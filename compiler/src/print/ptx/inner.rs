//! Inner routines as PTX. Each stands after the kernel's own code and shares its registers. A call notes
//! its number and jumps there, and the routine ends by jumping back to the call of that number.

use super::body::Printer;
use super::memory::Speller;
use crate::ir::Call;

/// A call of an inner routine that has been printed.
pub struct Site {
    routine: usize,
    /// How deep in loops and branches it is.
    depth: usize,
}

impl Printer<'_> {
    pub(super) fn jump_to(&mut self, call: &Call) {
        let index = call.routine.0;
        let routine = &self.context.entry.program.routines[index];
        for (&parameter, &argument) in routine.parameters.iter().zip(&call.arguments) {
            let copy = format!(
                "mov.u32 {}, {};",
                self.value(parameter),
                self.word(argument)
            );
            self.line(copy);
        }
        let number = self.sites.len();
        self.sites.push(Site {
            routine: index,
            depth: self.depth,
        });
        self.line(format!("mov.u32 %call, {number};"));
        self.line(format!("bra.uni ${}{index};", routine.name));
        self.line(format!("$back{number}:"));
        for (&result, &word) in call.results.iter().zip(&routine.results) {
            let copy = format!("mov.u32 {}, {};", self.value(result), self.word(word));
            self.line(copy);
        }
    }

    /// Each inner routine that has been called. The last is left to end the kernel's text.
    pub(super) fn inner_routines(&mut self) {
        let routines = &self.context.entry.program.routines;
        let mut ending = "ret;".to_owned();
        for (index, routine) in routines.iter().enumerate() {
            let mut calls = Vec::from_iter(0..self.sites.len());
            calls.retain(|&number| self.sites[number].routine == index);
            // The deepest calls are the most frequent, so they are tested first.
            calls.sort_by_key(|&number| std::cmp::Reverse(self.sites[number].depth));
            let Some(last) = calls.pop() else {
                continue;
            };
            self.line(ending);
            self.line(format!("${}{index}:", routine.name));
            self.block(&routine.body);
            for number in calls {
                let is_it = self.predicates.next();
                self.line(format!("setp.eq.u32 {is_it}, %call, {number};"));
                self.line(format!("@{is_it} bra.uni $back{number};"));
            }
            ending = format!("bra.uni $back{last};");
        }
        self.line(ending);
    }
}
