//! Lists every page, so that a new one cannot be left out.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=../../docs");
    let checkout = fs::canonicalize("../..")?;
    let mut pages = vec![checkout.join("README.md")];
    for entry in fs::read_dir(checkout.join("docs"))? {
        pages.push(entry?.path());
    }

    let mut modules = String::new();
    for page in pages {
        let file = page.file_name().unwrap_or_default().to_string_lossy();
        if let Some(name) = file.strip_suffix(".md") {
            let name = name.to_lowercase().replace('-', "_");
            writeln!(modules, "#[doc = include_str!({page:?})] mod {name} {{}}")?;
        }
    }
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    Ok(fs::write(folder.join("pages.rs"), modules)?)
}
