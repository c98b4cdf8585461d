//! Internal to carry-chain: reads PTX text and runs it.
