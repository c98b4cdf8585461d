//! Runs the compiler's PTX on the emulator, against the spec's meaning on unbounded integers.

mod chains;
mod constant_time;
mod convolutions;
mod cuda;
mod grouped;
mod language;
mod layers;
mod layouts;
mod limits;
mod machine_code;
mod moduli;
mod oracle;
mod rns;
mod rust;
mod secret_exponents;
mod sharing;
mod symbolic;
mod tensor;
mod theory;
mod theory_moduli;
mod theory_wide;
mod towers;
