//! Finds sppark's headers and compiles the Rust kernels, so that the benchmark can embed both and
//! run where there is no Rust.

use carry_chain::build::KernelCrate;

fn main() -> Result<(), carry_chain::Error> {
    let root = std::env::var("DEP_SPPARK_ROOT").expect("sppark says where its headers are");
    println!("cargo::rustc-env=SPPARK_ROOT={root}");
    KernelCrate::new("rust-loop")
        .allow_stable()
        .compile("rust-loop.ptx")?;
    Ok(())
}
