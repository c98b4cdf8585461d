//! The devices of this process. Each is opened on first use and kept, with the code compiled for it.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::process;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use carry_chain_runtime::driver::KeepContext;
use carry_chain_runtime::{Device, Error};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::{DeviceError, EmulatorWarning, raise};

/// The device that is called `name`. By default that is GPU `ordinal`, where the arrays are; or
/// else the first GPU; or else, with a warning, the emulator.
pub fn choose(py: Python<'_>, name: Option<&str>, ordinal: Option<usize>) -> PyResult<Device> {
    let device = match (name.filter(|&name| name != "auto"), ordinal) {
        (Some(name), _) => open(py, name),
        (None, Some(ordinal)) => open(py, &format!("cuda:{ordinal}")),
        (None, None) => match open(py, "cuda:0") {
            Err(Error::NoGpu(cause)) => {
                let message = format!(
                    "running on the emulator, which is slow: {cause}. Pass device=\"emulator\" to ask for it"
                );
                PyErr::warn(
                    py,
                    &py.get_type::<EmulatorWarning>(),
                    &CString::new(message)?,
                    1,
                )?;
                open(py, "emulator")
            }
            opened => opened,
        },
    };
    let device = device.map_err(raise)?;
    static FIRST_TO_USE_CUDA: OnceLock<u32> = OnceLock::new();
    if device.is_gpu() && *FIRST_TO_USE_CUDA.get_or_init(process::id) != process::id() {
        return Err(DeviceError::new_err(
            "CUDA cannot be used after a fork: start processes with multiprocessing's \"spawn\" method",
        ));
    }
    Ok(device)
}

fn open(py: Python<'_>, name: &str) -> Result<Device, Error> {
    static OPEN: Mutex<BTreeMap<String, Device>> = Mutex::new(BTreeMap::new());
    let devices = || OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    let name = if name == "cuda" { "cuda:0" } else { name };
    if let Some(device) = devices().get(name) {
        return Ok(device.clone());
    }
    py.detach(|| {
        let _keep = (name != "emulator").then(KeepContext::new);
        let device = name.parse()?;
        Ok(devices().entry(name.into()).or_insert(device).clone())
    })
}

/// Does `work`, which may use all cores. A fork copies no threads, so a child needs a pool of its own.
pub fn on_all_cores<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    static FIRST_TO_USE_THREADS: OnceLock<u32> = OnceLock::new();
    static POOLS: Mutex<BTreeMap<u32, Arc<ThreadPool>>> = Mutex::new(BTreeMap::new());
    let process = process::id();
    if *FIRST_TO_USE_THREADS.get_or_init(|| process) == process {
        return work();
    }
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let pool = match pools.get(&process) {
        Some(pool) => pool.clone(),
        None => {
            let pool = ThreadPoolBuilder::new().build();
            let pool =
                pool.map_err(|cause| Error::Run(format!("no threads could start: {cause}")))?;
            pools.entry(process).or_insert(Arc::new(pool)).clone()
        }
    };
    drop(pools);
    pool.install(work)
}
