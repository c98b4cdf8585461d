//! Internal to carry-chain: proves that PTX computes a spec.
