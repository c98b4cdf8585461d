//! Internal to carry-chain: the procedural macros.

mod tokens;
