//! Compiles the crate in `kernel/` to PTX.

use carry_chain::build::KernelCrate;

fn main() -> Result<(), carry_chain::Error> {
    KernelCrate::new("kernel")
        .allow_stable()
        .compile("kernel.ptx")?;
    Ok(())
}
