//! Internal to carry-chain: finds faults in hand-written carry chains.
