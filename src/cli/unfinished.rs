//! A file that gets its name only once it is whole.

use std::fs::File;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};
use tokio::signal::unix::{SignalKind, signal};

use crate::base::error::{Error, Result};

/// A file beside `path` that only its owner can read. Persist it there once it is whole.
/// It holds sensitive text, so it is removed even if a signal ends the command.
pub fn file_beside(path: &Path) -> Result<(File, TempPath)> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    // From here on these signals are kept until they are asked for, so none can come between the file and its removal.
    let mut signals = Vec::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup(), SignalKind::quit()] {
        signals.push((kind, signal(kind).map_err(Error::internal)?));
    }
    let (file, temporary) =
        NamedTempFile::new_in(folder).map_err(|error| Error::file(folder, error.kind()))?.into_parts();
    for (kind, mut arrivals) in signals {
        let temporary = PathBuf::from(&temporary);
        tokio::spawn(async move {
            if arrivals.recv().await.is_some() {
                // This fails only if the file has just been given its name.
                std::fs::remove_file(temporary).ok();
                std::process::exit(128 + kind.as_raw_value());
            }
        });
    }
    Ok((file, temporary))
}
