//! Gathers the peers' sources and compiles the Rust kernels, so that the benchmark can embed both and
//! run where there is no Rust.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use carry_chain::build::KernelCrate;

/// Folders of assembly for other systems, and the scripts that wrote it.
const UNUSED: [&str; 5] = ["asm", "cheri", "coff", "mach-o", "win64"];

/// Adds `(name, bytes),` to `list` for each file at or under `path`.
fn embed(list: &mut String, path: &Path, name: &str) -> Result<(), Box<dyn Error>> {
    if path.is_file() {
        return Ok(writeln!(list, "({name:?}, include_bytes!({path:?})),")?);
    }
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let own = entry.file_name().to_string_lossy().into_owned();
        if !UNUSED.contains(&own.as_str()) {
            embed(list, &entry.path(), &format!("{name}/{own}"))?;
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = |variable| env::var(variable).map(PathBuf::from);
    let example = folder("CARGO_MANIFEST_DIR")?.join("../examples/sppark");
    println!("cargo::rerun-if-changed={}", example.display());
    let mut list = String::new();
    for (name, path) in [
        ("sppark", folder("DEP_SPPARK_ROOT")?),
        ("blst/src", folder("DEP_BLST_C_SRC")?),
        ("blst/build", folder("DEP_BLST_C_SRC")?.join("../build")),
        ("semolina", folder("DEP_SEMOLINA_C_INCLUDE")?),
        ("example", example),
    ] {
        embed(&mut list, &path, name)?;
    }
    fs::write(folder("OUT_DIR")?.join("sources.rs"), format!("&[{list}]"))?;
    KernelCrate::new("rust-loop")
        .allow_stable()
        .compile("rust-loop.ptx")?;
    Ok(())
}
