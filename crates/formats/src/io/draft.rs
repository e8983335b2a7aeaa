//! A file that takes its place only once it is whole.

use std::{fs::File, io, path::Path};

use tempfile::{Builder, NamedTempFile};

const PREFIX: &str = ".jobtrace-";

pub(super) enum Draft {
    /// It has no name yet, so nothing is left of it however the process ends.
    #[cfg(target_os = "linux")]
    Nameless(File),
    /// It has a hidden name, where the file system has no nameless files.
    Hidden(NamedTempFile),
}

impl Draft {
    pub fn new(folder: &Path) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{Mode, OFlags, open};
            let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
            if let Ok(file) = open(folder, flags, Mode::from_raw_mode(0o666))
                && Path::new("/proc/self/fd").is_dir()
            {
                return Ok(Self::Nameless(file.into()));
            }
        }
        Builder::new().prefix(PREFIX).make_in(folder, |path| File::create_new(path)).map(Self::Hidden)
    }

    pub fn file(&mut self) -> &mut File {
        match self {
            #[cfg(target_os = "linux")]
            Self::Nameless(file) => file,
            Self::Hidden(file) => file.as_file_mut(),
        }
    }

    /// Makes it the file `target`, which is in its folder.
    pub fn replace(self, target: &Path) -> io::Result<()> {
        let hidden = match self {
            #[cfg(target_os = "linux")]
            Self::Nameless(file) => {
                use rustix::fs::{AtFlags, CWD, linkat};
                let open = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file));
                let link = |path: &Path| Ok(linkat(CWD, &open, CWD, path, AtFlags::SYMLINK_FOLLOW)?);
                // A link cannot take the place of an old file, as a renaming can.
                Builder::new()
                    .prefix(PREFIX)
                    .make_in(super::destination::folder_of(target), link)?
                    .into_temp_path()
            }
            Self::Hidden(file) => {
                // A network file system may report a full disk no sooner than this.
                file.as_file().sync_data()?;
                file.into_temp_path()
            }
        };
        hidden.persist(target).map_err(|error| error.error)
    }
}
