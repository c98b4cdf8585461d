//! Shows on standard error that long work is going on.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// How often a log gets a line.
const LOG_INTERVAL: Duration = Duration::from_secs(2);

/// A line that is redrawn on a terminal, and an occasional line elsewhere.
pub struct Progress {
    bar: ProgressBar,
    logged: Instant,
}

impl Progress {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} {human_pos} rows done in {elapsed}");
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr())
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(200));
        Self {
            bar,
            logged: Instant::now(),
        }
    }

    /// Prints `rows` more results, with the line out of their way.
    pub fn advance<T>(&mut self, rows: usize, print: impl FnOnce() -> T) -> T {
        let printed = self.bar.suspend(print);
        self.bar.inc(rows as u64);
        if !io::stderr().is_terminal() && self.logged.elapsed() >= LOG_INTERVAL {
            // Progress is not worth a failure.
            let _ = writeln!(
                io::stderr(),
                "carry-chain: {} rows done",
                self.bar.position()
            );
            self.logged = Instant::now();
        }
        printed
    }
}
