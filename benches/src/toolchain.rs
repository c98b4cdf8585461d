//! Turns CUDA C++ and PTX into machine code, and keeps it for later runs.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use carry_chain_compiler::machine::{Arch, Machine};

use crate::Result;

/// Threads in a block, for every kernel that is not generated whole.
pub const BLOCK: u32 = 128;

/// sppark, the libraries that it needs, and the example that adapts it, by path.
const SOURCES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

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
    /// Where [`SOURCES`] are unpacked.
    pub sources: PathBuf,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Toolchain {
    pub fn new(arch: &str, cache: &Path) -> Result<Self> {
        fs::create_dir_all(cache).map_err(|error| format!("{}: {error}", cache.display()))?;
        let installed = Path::new(env!("CARGO_MANIFEST_DIR")).join("../.tools/cuda/bin");
        let cache = std::path::absolute(cache)?;
        let sources = cache.join(format!("{:016x}", hash(SOURCES)));
        for (name, bytes) in SOURCES {
            let path = sources.join(name);
            fs::create_dir_all(path.parent().expect("it is in `sources`"))?;
            fs::write(path, bytes)?;
        }
        Ok(Self {
            tools: installed.is_dir().then_some(installed),
            arch: arch.to_owned(),
            cache,
            sources,
        })
    }

    /// The PTX of CUDA C++ source, which may include sppark's headers.
    pub fn ptx(&self, source: &str) -> Result<String> {
        let sppark = self.include("sppark");
        let path = self.build(
            "nvcc",
            &["-ptx", "-std=c++17", &sppark],
            source,
            ("cu", "ptx"),
        )?;
        Ok(fs::read_to_string(path)?)
    }

    /// The GPU that it builds for.
    pub fn machine(&self) -> Result<Machine> {
        Ok(Machine::new(self.arch.parse::<Arch>()?.number))
    }

    /// The same tools, with the features of this architecture alone if `ptx` asks for those.
    pub fn suiting(&self, ptx: &str) -> Self {
        let mut tools = self.clone();
        if ptx.contains(&format!(".target {}a", self.arch)) {
            tools.arch.push('a');
        }
        tools
    }

    /// The option that searches `folder` of the sources for headers.
    pub fn include(&self, folder: &str) -> String {
        format!("-I{}", self.sources.join(folder).display())
    }

    /// The object file of C, C++ or assembly at `path` in the sources.
    pub fn object(&self, path: &str, options: &[&str]) -> Result<String> {
        let (_, kind) = path.rsplit_once('.').ok_or("a source has an extension")?;
        let tool = if kind == "cpp" { "nvcc" } else { "cc" };
        let source = format!("#include \"{}\"\n", self.sources.join(path).display());
        let object = self.build(
            tool,
            &[&["-c", "-O2"], options].concat(),
            &source,
            (kind, "o"),
        )?;
        Ok(object.display().to_string())
    }

    /// The executable of CUDA C++ source. `options` name its objects too.
    pub fn program(&self, source: &str, options: &[&str]) -> Result<PathBuf> {
        let libraries = self
            .tools
            .iter()
            .map(|bin| format!("-L{}/../lib", bin.display()));
        let libraries: Vec<_> = libraries.collect();
        let mut all = vec!["-O2", "-std=c++17"];
        all.extend(
            options
                .iter()
                .copied()
                .chain(libraries.iter().map(String::as_str)),
        );
        self.build("nvcc", &all, source, ("cu", "program"))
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
        let kept = self
            .cache
            .join(format!("{:016x}.{to}", hash((&self.arch, options, input))));
        if kept.exists() {
            return Ok(kept);
        }
        // Inside the cache, so that the finished file arrives by one rename.
        let folder = tempfile::tempdir_in(&self.cache)?;
        let input_name = format!("kernel.{from}");
        fs::write(folder.path().join(&input_name), input)?;
        let (program, arch) = match tool {
            "cc" => (tool.into(), vec![]),
            _ => (
                self.tools.clone().unwrap_or_default().join(tool),
                vec!["-arch", &self.arch],
            ),
        };
        let output = Command::new(program)
            .args([&input_name, "-o", "output"])
            .args(options)
            .args(arch)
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
