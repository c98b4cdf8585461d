//! Internal to carry-chain: explains SASS listings.
