//! Finds NVIDIA's command-line tools.

use std::env;
use std::path::PathBuf;

/// Where the tools are looked for, in words, for a message that one is missing.
pub const SEARCHED: &str = "PATH, $CUDA_HOME/bin, $CUDA_PATH/bin or /usr/local/cuda/bin";

/// The path of a tool such as `ptxas`: the first in `PATH`, `CUDA_HOME`, `CUDA_PATH` or `/usr/local/cuda`.
pub fn find(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let toolkits = ["CUDA_HOME", "CUDA_PATH"]
        .into_iter()
        .filter_map(env::var_os)
        .map(PathBuf::from)
        .chain([PathBuf::from("/usr/local/cuda")]);
    env::split_paths(&path)
        .chain(toolkits.map(|toolkit| toolkit.join("bin")))
        .filter(|folder| !folder.as_os_str().is_empty())
        .map(|folder| folder.join(format!("{name}{}", env::consts::EXE_SUFFIX)))
        .find(|tool| tool.is_file())
}
