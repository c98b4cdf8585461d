//! Loops that run for long, or for ever.

use std::sync::atomic::Ordering::Relaxed;

use super::Task;
use super::warp::Warp;
use crate::emulator::code::{Code, Kind, ONES, ZERO};
use crate::emulator::{Error, ErrorKind};

/// How many steps a warp takes before its loop is first looked at. Short kernels pay nothing.
const FIRST_LOOK: u64 = 1 << 16;

impl Code {
    /// Whether some path from `start` ends the thread or leaves its function.
    fn has_way_out(&self, start: u32) -> bool {
        let (mut seen, mut pending) = (vec![false; self.ops.len()], vec![start]);
        while let Some(at) = pending.pop() {
            if std::mem::replace(&mut seen[at as usize], true) {
                continue;
            }
            let op = &self.ops[at as usize];
            match op.kind {
                Kind::Exit | Kind::Return | Kind::Trap | Kind::Refuse(_) => return true,
                Kind::Branch(target) if op.sources[..2] == [ONES, ZERO] => pending.push(target),
                Kind::Branch(target) => pending.extend([target, at + 1]),
                _ => pending.push(at + 1),
            }
        }
        false
    }
}

impl Warp<'_> {
    /// Called when `lanes` branch back to `target`.
    pub fn check_loop(&mut self, target: u32, lanes: u32, task: &Task) -> Result<(), Error> {
        let stop = |message: String| self.fail(ErrorKind::StepLimit, lanes, message);
        let running = |steps| stop(format!("the kernel is still running after {steps} steps"));
        let options = task.grid.options;
        if let Some(limit) = options.step_limit.filter(|&limit| self.steps > limit) {
            return Err(running(limit));
        }
        if task.is_cancelled() {
            // An earlier task has failed, and its error is the one reported.
            return Err(stop("cancelled".into()));
        }
        if let Some(notice) = options.notice.filter(|notice| self.steps > notice.steps)
            && !task.grid.has_given_notice.swap(true, Relaxed)
        {
            (notice.report)(&running(notice.steps));
        }
        if self.steps > FIRST_LOOK + 2 * self.last_look {
            if !self.code.has_way_out(target) {
                let message = "this loop is endless: no path from it reaches `ret` or `exit`";
                return Err(stop(message.into()));
            }
            self.last_look = self.steps;
        }
        Ok(())
    }
}
