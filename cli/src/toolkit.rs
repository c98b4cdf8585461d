//! NVIDIA's assembler and disassemblers.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use carry_chain_runtime::{binary, tools};
use tempfile::TempDir;

use crate::input;

/// Where an ELF file says what it runs on, and what a cubin says there.
const ELF_MACHINE: (usize, u8) = (18, 190);

/// Runs the tools in a folder of their own.
pub struct Toolkit {
    folder: TempDir,
    /// A tool that is still running then is ended, with an error of the kind `TimedOut`.
    deadline: Option<Instant>,
}

fn find(name: &str) -> io::Result<PathBuf> {
    let advice = "install the CUDA toolkit, or set CUDA_HOME";
    let missing = || io::Error::other(format!("{name} is not in {}: {advice}", tools::SEARCHED));
    std::path::absolute(tools::find(name).ok_or_else(missing)?)
}

impl Toolkit {
    pub fn new(deadline: Option<Instant>) -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        Ok(Self { folder, deadline })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// What a tool prints.
    fn run(&self, name: &str, arguments: &[&str]) -> io::Result<String> {
        let tool = find(name)?;
        let mut child = Command::new(&tool)
            .args(arguments)
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stdout(File::create(self.path("printed"))?)
            .stderr(File::create(self.path("errors"))?)
            .spawn()?;
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if self
                .deadline
                .is_some_and(|deadline| Instant::now() > deadline)
            {
                child.kill()?;
                child.wait()?;
                return Err(io::ErrorKind::TimedOut.into());
            }
            std::thread::sleep(Duration::from_millis(5));
        };
        let read = |name| input::text(&fs::read(self.path(name))?);
        if !status.success() {
            let said = read("errors")?;
            return Err(io::Error::other(format!(
                "{} failed: {}",
                tool.display(),
                said.trim()
            )));
        }
        read("printed")
    }

    /// The listing of what ptxas makes of `ptx`. Only relocatable code keeps its device functions.
    pub fn assemble(&self, ptx: &str, target: &str, is_relocatable: bool) -> io::Result<String> {
        fs::write(self.path("module.ptx"), ptx)?;
        let mut arguments = vec!["-arch", target, "module.ptx", "-o", "module"];
        arguments.extend(is_relocatable.then_some("-c"));
        self.run("ptxas", &arguments)?;
        self.run("nvdisasm", &["module"])
    }

    /// A listing for each cubin in a file, or the file itself if it is text.
    pub fn listings(&self, path: &Path) -> io::Result<Vec<String>> {
        let bytes = input::read(path)?;
        if !binary::is_machine_code(&bytes) {
            return Ok(vec![input::text(&bytes)?]);
        }
        fs::write(self.path("input"), &bytes)?;
        if bytes.starts_with(b"\x7fELF") && bytes.get(ELF_MACHINE.0) == Some(&ELF_MACHINE.1) {
            return Ok(vec![self.run("nvdisasm", &["input"])?]);
        }
        // Each line ends with the name of a file that it has written.
        let extracted = self.run("cuobjdump", &["-xelf", "all", "input"])?;
        let names = extracted.lines().filter_map(|line| line.rsplit(' ').next());
        let cubins = Vec::from_iter(names.filter(|name| name.ends_with(".cubin")));
        if cubins.is_empty() {
            return Err(io::Error::other("there is no machine code for a GPU in it"));
        }
        cubins
            .iter()
            .map(|name| self.run("nvdisasm", &[name]))
            .collect()
    }
}
