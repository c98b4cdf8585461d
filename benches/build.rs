//! Finds sppark's headers, so that the benchmark can embed them and run where there is no Rust.

fn main() {
    let root = std::env::var("DEP_SPPARK_ROOT").expect("sppark says where its headers are");
    println!("cargo::rustc-env=SPPARK_ROOT={root}");
    println!("cargo::rerun-if-changed=build.rs");
}
