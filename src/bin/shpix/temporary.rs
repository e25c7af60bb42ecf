//! The files that outputs are written to until they are whole.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

/// Dropping an entry removes its file.
type Unfinished = BTreeMap<PathBuf, TempPath>;

/// Every temporary file. One is made, renamed or removed only under this lock.
pub fn unfinished() -> MutexGuard<'static, Unfinished> {
    static UNFINISHED: Mutex<Unfinished> = Mutex::new(BTreeMap::new());
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file that is removed unless it is renamed.
pub struct Temporary(PathBuf);

impl Temporary {
    pub fn new_in(folder: &Path) -> io::Result<(File, Self)> {
        let mut unfinished = unfinished();
        let (file, path) = tempfile::Builder::new()
            .prefix(".shpix-")
            .make_in(folder, |path| File::create_new(path))?
            .into_parts();
        let temporary = Self(path.to_path_buf());
        unfinished.insert(path.to_path_buf(), path);
        Ok((file, temporary))
    }

    pub fn rename(self, target: &Path) -> io::Result<()> {
        let mut unfinished = unfinished();
        let path = unfinished.remove(&self.0).ok_or(io::ErrorKind::NotFound)?;
        path.persist(target).map_err(|failure| failure.error)
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        unfinished().remove(&self.0);
    }
}
