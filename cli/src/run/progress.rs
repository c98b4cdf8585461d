//! Shows on standard error that long work is going on.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// How often a log gets a line.
const LOG_INTERVAL: Duration = Duration::from_secs(2);

/// A line that is redrawn on a terminal, and an occasional line elsewhere.
pub struct Progress {
    bar: ProgressBar,
    /// The log ends when this is dropped.
    _logging: Sender<()>,
}

impl Progress {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} {human_pos} rows done in {elapsed}");
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr())
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(200));
        let (_logging, ended) = mpsc::channel();
        let rows = bar.downgrade();
        // From a thread of its own, so that a kernel that never ends is not silent.
        let log = move || {
            let mut before = 0;
            while ended.recv_timeout(LOG_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let Some(rows) = rows.upgrade() else { break };
                let (done, time) = (rows.position(), rows.elapsed());
                let stall = match done == std::mem::replace(&mut before, done) {
                    true => format!(", and still running after {time:.0?}"),
                    false => String::new(),
                };
                // Progress is not worth a failure.
                let _ = writeln!(io::stderr(), "carry-chain: {done} rows done{stall}");
            }
        };
        if !io::stderr().is_terminal() {
            let _ = thread::Builder::new().spawn(log);
        }
        Self { bar, _logging }
    }

    /// Prints `rows` more results, with the line out of their way.
    pub fn advance<T>(&self, rows: usize, print: impl FnOnce() -> T) -> T {
        let printed = self.bar.suspend(print);
        self.bar.inc(rows as u64);
        printed
    }
}
