//! Holds `prove` to its time limit.
//!
//! The prover watches the clock itself, and can then say at which line it stopped. Compiling, reading
//! PTX and running the emulator cannot be stopped half way, so for those the process is ended.

use std::io::{self, Write};
use std::process;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// How long the prover has, after the limit, to give its own report.
const GRACE: Duration = Duration::from_millis(250);
const UNDECIDED: i32 = 3;

/// Reports "undecided" and ends the process, unless it is dropped in time.
pub struct Watchdog {
    cancel: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Watchdog {
    pub fn start(limit: Duration, spec: &str) -> io::Result<Self> {
        let report = format!(
            "undecided: {spec}\n  the time limit was reached while the code was being built, read or \
             run; raise `--time-limit`, or prove the formula in parts\n"
        );
        let (cancel, cancelled) = mpsc::channel();
        let thread = thread::Builder::new().spawn(move || {
            if cancelled.recv_timeout(limit.saturating_add(GRACE)) == Err(RecvTimeoutError::Timeout)
            {
                // The status is the verdict, even if nobody reads the report.
                let _ = io::stdout().write_all(report.as_bytes());
                process::exit(UNDECIDED);
            }
        })?;
        Ok(Self {
            cancel,
            thread: Some(thread),
        })
    }
}

impl Drop for Watchdog {
    /// Does not return if the time is up already, so that there is only ever one report.
    fn drop(&mut self) {
        let _ = self.cancel.send(());
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
