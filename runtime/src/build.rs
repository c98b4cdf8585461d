//! For build scripts: compiles a kernel crate to PTX.
//!
//! ```no_run
//! # use carry_chain_runtime as carry_chain;
//! // build.rs
//! fn main() -> Result<(), carry_chain::Error> {
//!     carry_chain::build::KernelCrate::new("kernel").compile("kernel.ptx")?;
//!     Ok(())
//! }
//! ```
//!
//! The program then has `include_str!(concat!(env!("OUT_DIR"), "/kernel.ptx"))`.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `CARRY_CHAIN_RUST_SRC` | rust-src's `library` folder, for a toolchain without that component |
//! | `CARRY_CHAIN_TARGET_DIR` | a target folder for kernel crates to share, so that `core` is built once |

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use crate::{Error, binary};

const RUST_SRC: &str = "CARRY_CHAIN_RUST_SRC";
const TARGET_DIR: &str = "CARRY_CHAIN_TARGET_DIR";

/// A `#![no_std]` library of `extern "ptx-kernel"` functions.
///
/// rustc builds these only with unstable features. The build's own toolchain is used if it is
/// nightly or `RUSTC_BOOTSTRAP` is set, and otherwise rustup's `nightly`.
#[derive(Clone, Debug)]
pub struct KernelCrate {
    folder: PathBuf,
    target: String,
    allows_stable: bool,
}

impl KernelCrate {
    /// The crate whose `Cargo.toml` is in `folder`, relative to the package that is being built.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            target: "sm_75".into(),
            allows_stable: false,
        }
    }

    /// The oldest GPU that the PTX must run on. The default is `sm_75`.
    pub fn target(mut self, target: &str) -> Self {
        self.target = target.into();
        self
    }

    /// Uses the build's own toolchain even if it is stable, by setting `RUSTC_BOOTSTRAP` for the kernel crate.
    pub fn allow_stable(mut self) -> Self {
        self.allows_stable = true;
        self
    }

    /// Writes one self-contained PTX file, `file_name` in `OUT_DIR`, and returns its path.
    /// Cargo runs the build script again when a source, a manifest or the lock file changes.
    pub fn compile(&self, file_name: &str) -> Result<PathBuf, Error> {
        binary::check_target(&self.target)?;
        let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or_else(|| {
            Error::Argument("OUT_DIR is not set: compile a kernel crate from a build script".into())
        })?);
        let manifest = self.folder.join("Cargo.toml");
        let manifest = fs::metadata(&manifest)
            .and_then(|_| std::path::absolute(&manifest))
            .map_err(at(&manifest))?;
        for variable in [RUST_SRC, TARGET_DIR, "RUSTC_BOOTSTRAP"] {
            println!("cargo::rerun-if-env-changed={variable}");
        }
        let target_dir =
            env::var_os(TARGET_DIR).map_or_else(|| out_dir.join("kernels"), PathBuf::from);
        let target_dir = std::path::absolute(&target_dir).map_err(at(&target_dir))?;

        // The PTX stays in the target folder, since cargo will not write it again while the crate is fresh.
        let mut hasher = DefaultHasher::new();
        (&manifest, &self.target).hash(&mut hasher);
        let ptx = target_dir.join(format!("{:016x}.ptx", hasher.finish()));
        let (archive, manifests) = self.run_cargo(&manifest, &target_dir, &ptx)?;

        let dependencies = archive.with_extension("d");
        let dependencies = fs::read_to_string(&dependencies).map_err(at(&dependencies))?;
        let sources = sources(&dependencies).map(PathBuf::from);
        for input in sources.chain(settings(&manifests)) {
            println!("cargo::rerun-if-changed={}", input.display());
        }
        let copy = out_dir.join(file_name);
        let text = fs::read_to_string(&ptx).map_err(at(&ptx))?;
        for name in unresolved(&text) {
            println!(
                "cargo::warning={file_name} calls `{name}`, which nothing defines, so a driver will refuse it: define it with #[unsafe(no_mangle)]"
            );
        }
        fs::write(&copy, text).map_err(at(&copy))?;
        Ok(copy)
    }

    /// Returns the path of the static library, which is built only for its by-products, and the
    /// manifests of the crates that were found by path.
    fn run_cargo(
        &self,
        manifest: &Path,
        target_dir: &Path,
        ptx: &Path,
    ) -> Result<(PathBuf, Vec<PathBuf>), Error> {
        let toolchain = Toolchain::find(self.allows_stable)?;
        check_supported(
            &self.target,
            &toolchain.ask_rustc("--version").unwrap_or_default(),
        )?;
        let mut emit = OsString::from("--emit=asm=");
        emit.push(ptx);
        let mut cargo = toolchain.command("cargo");
        cargo
            .args([
                "rustc",
                "--lib",
                "--release",
                "-Zbuild-std=core",
                "--target=nvptx64-nvidia-cuda",
            ])
            .args([
                "--crate-type=staticlib",
                "--message-format=json-render-diagnostics",
            ])
            .args([
                Path::new("--manifest-path"),
                manifest,
                Path::new("--target-dir"),
                target_dir,
            ])
            .args(["--".into(), emit])
            .env("CARGO_PROFILE_RELEASE_LTO", "fat")
            .env("CARGO_PROFILE_RELEASE_PANIC", "abort")
            .env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1")
            // ptxas refuses the debug information of optimised code. The flag overrules a package's own profile.
            .env("CARGO_PROFILE_RELEASE_DEBUG", "false")
            .env(
                "CARGO_ENCODED_RUSTFLAGS",
                format!("-Ctarget-cpu={}\x1f-Cdebuginfo=0", self.target),
            )
            // The outer build holds the lock on a build folder of its own.
            .env("CARGO_BUILD_BUILD_DIR", target_dir)
            // Under clippy, the kernel crate is still only compiled.
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            // Features that the host's crates share, `std` among them, must not reach it.
            .env_remove("CARGO_RESOLVER_FEATURE_UNIFICATION")
            .envs(
                toolchain
                    .outside_rust_src()?
                    .map(|library| ("__CARGO_TESTS_ONLY_SRC_ROOT", library)),
            );
        let done = cargo
            .stderr(Stdio::inherit())
            .output()
            .map_err(at(Path::new("cargo")))?;
        let messages = String::from_utf8_lossy(&done.stdout);
        let messages: Vec<serde_json::Value> =
            messages.lines().flat_map(serde_json::from_str).collect();
        let path = |value: &serde_json::Value| value.as_str().map(PathBuf::from);
        let local = messages.iter().filter(|message| {
            message["package_id"]
                .as_str()
                .is_some_and(|id| id.starts_with("path+"))
        });
        let manifests = local
            .filter_map(|message| path(&message["manifest_path"]))
            .collect();
        let archive = messages
            .iter()
            .rev()
            .find_map(|message| path(&message["filenames"][0]));
        archive
            .filter(|_| done.status.success())
            .map(|archive| (archive, manifests))
            .ok_or_else(|| {
                Error::Tool(format!(
                    "{} did not build for nvptx64: see cargo's messages above",
                    manifest.display()
                ))
            })
    }
}

#[derive(Clone, Copy)]
enum Toolchain {
    Own,
    RustupNightly,
}

impl Toolchain {
    fn find(allows_stable: bool) -> Result<Self, Error> {
        let is_nightly = |toolchain: Self| {
            toolchain
                .ask_rustc("--version")
                .is_some_and(|version| version.contains("-nightly") || version.contains("-dev"))
        };
        if allows_stable || env::var_os("RUSTC_BOOTSTRAP").is_some() || is_nightly(Self::Own) {
            Ok(Self::Own)
        } else if is_nightly(Self::RustupNightly) {
            Ok(Self::RustupNightly)
        } else {
            Err(Error::Tool(
                "a kernel crate needs nightly Rust: run `rustup toolchain install nightly --component rust-src`, \
                 or set RUSTC_BOOTSTRAP=1 to use this toolchain"
                    .into(),
            ))
        }
    }

    /// `tool` is `cargo` or `rustc`.
    fn command(self, tool: &str) -> Command {
        let mut command;
        match self {
            Self::Own => {
                command = Command::new(env::var_os(tool.to_uppercase()).unwrap_or(tool.into()));
                command.env("RUSTC_BOOTSTRAP", "1");
            }
            Self::RustupNightly => {
                command = Command::new("rustup");
                command
                    .args(["run", "nightly", tool])
                    .env_remove("RUSTC")
                    .env_remove("CARGO");
            }
        }
        command
    }

    fn ask_rustc(self, question: &str) -> Option<String> {
        let done = self
            .command("rustc")
            .arg(question)
            .output()
            .ok()
            .filter(|done| done.status.success())?;
        Some(String::from_utf8(done.stdout).ok()?.trim().to_owned())
    }

    /// The source of `core`, unless the toolchain has its own, which is sure to match it.
    fn outside_rust_src(self) -> Result<Option<PathBuf>, Error> {
        let has_core = |library: &Path| library.join("core/Cargo.toml").is_file();
        let sysroot = self
            .ask_rustc("--print=sysroot")
            .ok_or_else(|| Error::Tool("rustc does not run".into()))?;
        if has_core(&Path::new(&sysroot).join("lib/rustlib/src/rust/library")) {
            return Ok(None);
        }
        let library = env::var_os(RUST_SRC).and_then(|library| std::path::absolute(library).ok());
        library.filter(|library| has_core(library)).map(Some).ok_or_else(|| {
            let toolchain = if matches!(self, Self::RustupNightly) { " --toolchain nightly" } else { "" };
            Error::Tool(format!(
                "a kernel crate needs rust-src: run `rustup component add rust-src{toolchain}`, \
                 or set {RUST_SRC} to the `library` folder of the same version of Rust"
            ))
        })
    }
}

/// `version` is what `rustc --version` prints.
fn check_supported(target: &str, version: &str) -> Result<(), Error> {
    let minor = version
        .split('.')
        .nth(1)
        .and_then(|minor| minor.parse::<u32>().ok());
    let is_before_volta = target["sm_".len()..]
        .parse()
        .is_ok_and(|number: u32| number < 70);
    if is_before_volta && minor >= Some(97) {
        return Err(Error::Argument(format!(
            "{version} cannot build for {target}, since Rust 1.97 and later start at sm_70: raise the target, \
             or use Rust 1.96 or older with `allow_stable`. `kernel!` runs on such GPUs with any Rust"
        )));
    }
    Ok(())
}

/// The files beside and above these manifests that cargo reads: workspaces, locks and configuration.
fn settings(manifests: &[PathBuf]) -> BTreeSet<PathBuf> {
    let folders = manifests
        .iter()
        .flat_map(|manifest| manifest.ancestors().skip(1));
    let files = folders.flat_map(|folder| {
        ["Cargo.toml", "Cargo.lock", ".cargo/config.toml"].map(|name| folder.join(name))
    });
    files.filter(|file| file.is_file()).collect()
}

/// The functions that `ptx` only declares, other than those that the driver has.
fn unresolved(ptx: &str) -> Vec<String> {
    let functions = carry_chain_ptx::parse(ptx).map_or(Vec::new(), |module| module.functions);
    let is_defined = |name: &str| {
        ["vprintf", "malloc", "free", "__assertfail"].contains(&name)
            || functions
                .iter()
                .any(|function| function.name == name && function.body.is_some())
    };
    let names = functions.iter().map(|function| function.name.clone());
    names.filter(|name| !is_defined(name)).collect()
}

/// The prerequisites in a Makefile's rule, in which a path's own spaces are escaped.
fn sources(rule: &str) -> impl Iterator<Item = String> {
    let prerequisites = rule
        .lines()
        .next()
        .and_then(|line| line.split_once(": "))
        .map_or("", |(_, rest)| rest);
    let paths: Vec<_> = prerequisites
        .replace("\\ ", "\0")
        .split(' ')
        .map(|path| path.replace('\0', " "))
        .collect();
    paths.into_iter().filter(|path| !path.is_empty())
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Tool(format!("{}: {cause}", path.display()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn rust_1_97_starts_at_sm_70() {
        let (old, new) = (
            "rustc 1.96.1 (abc 2026-05-01)",
            "rustc 1.97.0-nightly (abc 2026-05-19)",
        );
        let refusal = super::check_supported("sm_61", new).unwrap_err();
        assert!(refusal.to_string().contains("start at sm_70"));
        for (target, version) in [
            ("sm_52", old),
            ("sm_70", new),
            ("sm_90a", new),
            ("sm_120", new),
        ] {
            assert_eq!(super::check_supported(target, version), Ok(()));
        }
    }

    #[test]
    fn sources_may_have_spaces_in_their_paths() {
        let sources: Vec<_> =
            super::sources("C:\\my\\ work\\k.a: /my\\ work/lib.rs /b.rs\n").collect();
        assert_eq!(sources, ["/my work/lib.rs", "/b.rs"]);
    }
}
