//! What the runtime needs of the operating system, where Rust's portable interface differs from C's.

pub(super) use platform::{await_input, make_folder, open, path, processor_time, standard_stream};

/// Those of `Stdlib.open_flag` that mean something on Unix.
pub(super) struct OpenFlags {
    pub writes: bool,
    pub appends: bool,
    pub creates: bool,
    pub truncates: bool,
    pub is_exclusive: bool,
    pub is_nonblocking: bool,
}

#[cfg(unix)]
#[allow(unsafe_code)]
mod platform {
    use std::ffi::OsStr;
    use std::fs::{DirBuilder, File};
    use std::io;
    use std::os::fd::{AsFd, AsRawFd};
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
    use std::path::Path;

    use super::OpenFlags;

    /// As in OCaml, a name with a zero byte is that of no file.
    pub fn path(name: &[u8]) -> io::Result<&Path> {
        if name.contains(&0) {
            return Err(io::Error::from_raw_os_error(libc::ENOENT));
        }
        Ok(Path::new(OsStr::from_bytes(name)))
    }

    /// The methods of `OpenOptions` refuse combinations that OCaml allows, such as creating a file to read it.
    pub fn open(path: &Path, wanted: &OpenFlags, permissions: u32) -> io::Result<File> {
        let flags = [
            (wanted.appends, libc::O_APPEND),
            (wanted.creates, libc::O_CREAT),
            (wanted.truncates, libc::O_TRUNC),
            (wanted.is_exclusive, libc::O_EXCL),
            (wanted.is_nonblocking, libc::O_NONBLOCK),
        ];
        let writes = wanted.writes || wanted.appends;
        File::options()
            .read(!writes)
            .write(writes)
            .custom_flags(flags.iter().filter(|it| it.0).map(|it| it.1).sum())
            .mode(permissions)
            .open(path)
    }

    pub fn make_folder(path: &Path, permissions: u32) -> io::Result<()> {
        DirBuilder::new().mode(permissions).create(path)
    }

    /// A duplicate of descriptor 0, 1 or 2, which shares its position.
    pub fn standard_stream(descriptor: i64) -> io::Result<File> {
        let duplicate = match descriptor {
            0 => io::stdin().as_fd().try_clone_to_owned(),
            1 => io::stdout().as_fd().try_clone_to_owned(),
            _ => io::stderr().as_fd().try_clone_to_owned(),
        };
        duplicate.map(File::from)
    }

    /// Waits until a read would not block. Gives false if a signal comes first, or after a while, since
    /// one may go to another thread.
    pub fn await_input(file: &File) -> bool {
        let mut wanted = libc::pollfd {
            fd: file.as_raw_fd(),
            events: libc::POLLIN,
            revents: 0,
        };
        // SAFETY: it is given one descriptor.
        let ready = unsafe { libc::poll(&mut wanted, 1, 100) };
        ready > 0 || ready < 0 && io::Error::last_os_error().kind() != io::ErrorKind::Interrupted
    }

    /// The seconds that this thread has run.
    pub fn processor_time() -> f64 {
        let mut time = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: it writes only `time`.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
    }
}

#[cfg(windows)]
mod platform {
    use std::fs::{self, File};
    use std::io;
    use std::os::windows::io::AsHandle;
    use std::path::Path;
    use std::time::UNIX_EPOCH;

    use super::OpenFlags;

    pub fn path(name: &[u8]) -> io::Result<&Path> {
        str::from_utf8(name)
            .map(Path::new)
            .map_err(io::Error::other)
    }

    pub fn open(path: &Path, wanted: &OpenFlags, _: u32) -> io::Result<File> {
        File::options()
            .read(!wanted.writes && !wanted.appends)
            .write(wanted.writes)
            .append(wanted.appends)
            .create(wanted.creates)
            .truncate(wanted.truncates)
            .create_new(wanted.creates && wanted.is_exclusive)
            .open(path)
    }

    pub fn make_folder(path: &Path, _: u32) -> io::Result<()> {
        fs::create_dir(path)
    }

    pub fn standard_stream(descriptor: i64) -> io::Result<File> {
        let duplicate = match descriptor {
            0 => io::stdin().as_handle().try_clone_to_owned(),
            1 => io::stdout().as_handle().try_clone_to_owned(),
            _ => io::stderr().as_handle().try_clone_to_owned(),
        };
        duplicate.map(File::from)
    }

    pub fn await_input(_: &File) -> bool {
        true
    }

    /// The clock stands in for it here.
    pub fn processor_time() -> f64 {
        UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
    }
}
