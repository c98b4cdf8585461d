//! Every tuned number, with its reason. Unless one says otherwise, it was measured on an H100 by
//! `carry-chain-bench`.
