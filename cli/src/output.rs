//! Files that a command writes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::Failure;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Replaces a file whole or not at all, and keeps any link to it. A device or a pipe is written through.
pub fn save(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let replace = || {
        let old = path.metadata().ok();
        let is_file = old.as_ref().is_none_or(|old| old.is_file());
        let Some(target) = follow(path)?.filter(|_| is_file) else {
            return fs::write(path, bytes);
        };
        let folder = target.parent().unwrap_or(&target);
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all(bytes)?;
        if let Some(old) = old {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.persist(target).map(drop).map_err(|error| error.error)
    };
    replace().map_err(|cause| Failure::file(path, cause))
}

/// Where links lead, whether or not anything is there yet. It is `None` for an open file, such as
/// `/dev/stdout`, whose holder would not see a replacement.
fn follow(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = path.to_owned();
    for _ in 0..=MOST_LINKS {
        if path.starts_with("/proc") || path.starts_with("/dev/fd") {
            return Ok(None);
        } else if !path.is_symlink() {
            return Ok(Some(path));
        }
        path = path.with_file_name("").join(path.read_link()?);
    }
    Err(io::Error::other("its symbolic links lead in a circle"))
}
