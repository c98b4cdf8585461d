//! Turns CUDA C++ and PTX into machine code, and keeps it for later runs.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use carry_chain_compiler::target::{Arch, Target};

use crate::Result;

/// Threads in a block, for every kernel that is not generated whole.
pub const BLOCK: u32 = 128;

macro_rules! sppark_headers {
    ($($folder:literal / $name:literal),*) => {
        [$(($name, include_str!(concat!(env!("SPPARK_ROOT"), "/", $folder, "/", $name)))),*]
    };
}

const HEADERS: [(&str, &str); 4] = sppark_headers!(
    "ff" / "mont_t.cuh",
    "ff" / "pow.hpp",
    "ec" / "xyzz_t.hpp",
    "ec" / "affine_t.hpp"
);

/// One kernel's machine code.
pub struct Cubin {
    pub image: Vec<u8>,
    pub entry: String,
    /// Where it is kept, for a disassembler.
    pub path: PathBuf,
}

#[derive(Clone)]
pub struct Toolchain {
    /// Holds nvcc and ptxas. Without one they come from `PATH`.
    tools: Option<PathBuf>,
    arch: String,
    cache: PathBuf,
}

impl Toolchain {
    pub fn new(arch: &str, cache: &Path) -> Result<Self> {
        fs::create_dir_all(cache).map_err(|error| format!("{}: {error}", cache.display()))?;
        let installed = Path::new(env!("CARGO_MANIFEST_DIR")).join("../.tools/cuda/bin");
        Ok(Self {
            tools: installed.is_dir().then_some(installed),
            arch: arch.to_owned(),
            cache: std::path::absolute(cache)?,
        })
    }

    /// The PTX of CUDA C++ source, which may include sppark's headers.
    pub fn ptx(&self, source: &str) -> Result<String> {
        let path = self.build("nvcc", &["-ptx", "-std=c++17"], source, ("cu", "ptx"))?;
        Ok(fs::read_to_string(path)?)
    }

    /// The GPU that it builds for.
    pub fn target(&self) -> Result<Target> {
        Ok(Target::new(self.arch.parse::<Arch>()?.number))
    }

    /// The same tools, with the features of this architecture alone if `ptx` asks for those.
    pub fn suiting(&self, ptx: &str) -> Self {
        let mut tools = self.clone();
        if ptx.contains(&format!(".target {}a", self.arch)) {
            tools.arch.push('a');
        }
        tools
    }

    /// Assembles one kernel. With `resident`, it gets the registers that leave room for that many
    /// blocks of [`BLOCK`] threads on a multiprocessor; without, ptxas chooses.
    pub fn assemble(&self, ptx: &str, entry: &str, resident: Option<u32>) -> Result<Cubin> {
        let mut options = vec![format!("--entry={entry}")];
        if let Some(blocks) = resident {
            options.push(format!("--maxntid={BLOCK}"));
            options.push(format!("--minnctapersm={blocks}"));
        }
        let options: Vec<_> = options.iter().map(String::as_str).collect();
        let path = self.build("ptxas", &options, ptx, ("ptx", "cubin"))?;
        Ok(Cubin {
            image: fs::read(&path)?,
            entry: entry.to_owned(),
            path,
        })
    }

    /// Runs `tool` unless the cache has its output, which is named after all that went into it.
    fn build(
        &self,
        tool: &str,
        options: &[&str],
        input: &str,
        (from, to): (&str, &str),
    ) -> Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        (&self.arch, options, input).hash(&mut hasher);
        let kept = self.cache.join(format!("{:016x}.{to}", hasher.finish()));
        if kept.exists() {
            return Ok(kept);
        }
        // Inside the cache, so that the finished file arrives by one rename.
        let folder = tempfile::tempdir_in(&self.cache)?;
        let input_name = format!("kernel.{from}");
        for (name, text) in HEADERS.into_iter().chain([(input_name.as_str(), input)]) {
            fs::write(folder.path().join(name), text)?;
        }
        let output = Command::new(self.tools.clone().unwrap_or_default().join(tool))
            .args(options)
            .args(["-arch", &self.arch, &input_name, "-o", "output"])
            .current_dir(folder.path())
            .output()
            .map_err(|error| format!("cannot run {tool} ({error}): put it on PATH"))?;
        if !output.status.success() {
            return Err(format!("{tool}: {}", String::from_utf8_lossy(&output.stderr)).into());
        }
        fs::rename(folder.path().join("output"), &kept)?;
        Ok(kept)
    }
}
