//! NVIDIA's tools, as `scripts/install-tools` puts them inside the checkout.

use std::path::{Path, PathBuf};
use std::process::Command;

/// The targets that every emitted module must assemble for.
pub const TARGETS: [&str; 5] = ["sm_52", "sm_61", "sm_75", "sm_90", "sm_120"];

/// The path of something under `.tools`, such as `cuda/bin/nvcc`. Panics if it is not installed.
pub fn path(relative: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .with_file_name(".tools")
        .join(relative);
    assert!(path.exists(), "no {relative}: run scripts/install-tools");
    path
}

/// What `command` prints on standard output and on standard error. Panics if it fails.
pub fn run(command: &mut Command) -> (String, String) {
    let output = command.output().expect("the tool starts");
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
    assert!(output.status.success(), "{command:?}:\n{stdout}{stderr}");
    (stdout, stderr)
}

/// A module that ptxas accepted.
pub struct Assembled {
    folder: tempfile::TempDir,
    /// What `ptxas -v` says of registers, stack and spills.
    pub report: String,
}

/// Assembles `ptx` for `target`. Panics with the message of ptxas if it refuses.
pub fn assemble(ptx: &str, target: &str) -> Assembled {
    let folder = tempfile::tempdir().expect("a temporary folder");
    std::fs::write(folder.path().join("module.ptx"), ptx).expect("the module is written");
    // CUDA 13 starts at sm_75, and calls sm_101 by another name.
    let is_old = ["sm_5", "sm_6", "sm_70", "sm_72", "sm_101"]
        .iter()
        .any(|old| target.starts_with(old));
    let toolkit = if is_old { "cuda12" } else { "cuda" };
    let (_, report) = run(Command::new(path(&format!("{toolkit}/bin/ptxas")))
        .args(["-v", "-arch", target, "module.ptx", "-o", "module.cubin"])
        .current_dir(folder.path()));
    Assembled { folder, report }
}

impl Assembled {
    /// Where the machine code is.
    pub fn cubin(&self) -> PathBuf {
        self.folder.path().join("module.cubin")
    }

    /// The instructions, one a line, without addresses or encodings. For sm_75 and later.
    pub fn sass(&self) -> Vec<String> {
        let nvdisasm = path("cuda/bin/nvdisasm");
        let (listing, _) = run(Command::new(nvdisasm).arg("-c").arg(self.cubin()));
        let instruction = |line: &str| {
            let (_, rest) = line.trim_start().strip_prefix("/*")?.split_once("*/")?;
            Some(rest.split_once(';')?.0.trim().to_owned())
        };
        listing.lines().filter_map(instruction).collect()
    }

    /// Whether any kernel has a stack frame, which spills and indexed arrays both need.
    pub fn uses_local_memory(&self) -> bool {
        let mut frames = self
            .report
            .lines()
            .filter(|line| line.contains("stack frame"));
        frames.any(|line| !line.trim_start().starts_with("0 bytes"))
    }
}
