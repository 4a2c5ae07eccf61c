//! Starts or joins the watchdog, the shell script that runs Postgres while the cluster has users.
//!
//! Each user holds a named pipe open for writing, and the watchdog reads it. The kernel closes
//! the pipe however a user dies, so the end of the pipe means that the last one has gone.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::thread;

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::sys::stat::Mode;
use nix::unistd::mkfifo;

use super::account::{SHELL, SystemAccount};
use super::error::{AtPath, ClusterError};
use super::folder::DataFolder;
use super::programs::Programs;
use super::{PORT, postmaster};

const SCRIPT: &str = include_str!("watchdog.sh");
const USERS_PIPE: &str = "users";

/// Postgres's settings. They are given on the command line, where they outrank `postgresql.conf`.
const SETTINGS: [&str; 13] = [
    "listen_addresses=",
    "unix_socket_permissions=0700",
    "fsync=on",
    // Compiling takes longer than any of our queries.
    "jit=off",
    "logging_collector=off",
    "log_destination=stderr",
    "log_checkpoints=off",
    // Statements, parameters, details and even error messages can quote a dialogue.
    // For this setting, `log` ranks above `error` and below `fatal`.
    "log_min_messages=log",
    "log_min_error_statement=panic",
    "log_error_verbosity=terse",
    "log_statement=none",
    "log_min_duration_statement=-1",
    "log_parameter_max_length=0",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lifetime {
    Lasting,
    Throwaway,
}

/// One user's claim on the cluster, given up when it is dropped or the process dies.
#[derive(Debug)]
pub(super) struct Attachment {
    socket_folder: PathBuf,
    _pipe: Option<File>,
    _folder_lock: Option<File>,
}

impl Attachment {
    fn new(socket_folder: PathBuf, pipe: Option<File>) -> Self {
        // systemd clears old files out of /tmp, but spares a folder that is locked.
        let folder_lock = File::open(&socket_folder).ok().filter(|folder| folder.try_lock_shared().is_ok());
        Self { socket_folder, _pipe: pipe, _folder_lock: folder_lock }
    }

    pub fn socket_folder(&self) -> &Path {
        &self.socket_folder
    }

    /// How often Postgres has ended unasked. The watchdog adds a byte to a file each time.
    pub fn postgres_exits(&self) -> u64 {
        fs::metadata(self.socket_folder.join("exits")).map_or(0, |file| file.len())
    }
}

pub(super) fn spawn(
    folder: &DataFolder,
    programs: &Programs,
    account: &SystemAccount,
    running_lock: File,
    lifetime: Lifetime,
) -> Result<Attachment, ClusterError> {
    // Not in the data folder or TMPDIR, because a socket's path ends at about 100 bytes.
    let socket_folder = account.private_folder(Path::new("/tmp"), "blindpair-")?;
    let sockets = socket_folder.path().display().to_string();
    let pipe = socket_folder.path().join(USERS_PIPE);
    let PipeEnds { reader, writer } = create_pipe(&pipe).at("create", &pipe)?;
    account.take_ownership(&pipe)?;
    fs::write(folder.socket_note(), &sockets).at("write", &folder.socket_note())?;

    let remove_at_end = match lifetime {
        Lifetime::Lasting => Path::new(""),
        Lifetime::Throwaway => folder.path(),
    };
    let mut command = account.command(Path::new(SHELL));
    command
        .args(["-c", SCRIPT, "postgres-watchdog", &sockets])
        .args([remove_at_end, &programs.postgres()])
        .args(["-k", &sockets, "-p", &PORT.to_string(), "-D"])
        .arg(folder.pgdata())
        .args(SETTINGS.into_iter().flat_map(|setting| ["-c", setting]));
    if lifetime == Lifetime::Throwaway {
        command.args(["-c", "max_connections=300"]);
    }
    let mut watchdog = command
        .current_dir(folder.pgdata())
        .stdin(reader)
        .stdout(running_lock)
        .stderr(folder.open_log()?)
        // Ctrl-C must reach only our own process, which still needs Postgres while it drains.
        .process_group(0)
        .spawn()
        .at("start Postgres in", &folder.pgdata())?;
    // Leaves no zombie if this process outlives the cluster.
    thread::spawn(move || watchdog.wait());
    Ok(Attachment::new(socket_folder.keep(), Some(writer)))
}

/// Joins the running cluster. `None` means that it may be stopping: ask again in a moment.
pub(super) fn join(folder: &DataFolder) -> Result<Option<Attachment>, ClusterError> {
    let note = folder.socket_note();
    let socket_folder = match fs::read_to_string(&note) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        read => PathBuf::from(read.at("read", &note)?),
    };
    let pipe_path = socket_folder.join(USERS_PIPE);
    let pipe = match announce(&pipe_path) {
        Ok(pipe) => Some(pipe),
        Err(cause) if cause.raw_os_error() == Some(Errno::ENXIO as i32) => None,
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::BrokenPipe) => {
            return Ok(None);
        }
        Err(cause) => return Err(cause).at("open", &pipe_path),
    };

    // In this order, because a watchdog that has finished removes the pipe and then the mark.
    if socket_folder.join("closing").exists() || !pipe_path.exists() {
        return Ok(None);
    }
    if pipe.is_none() {
        let pgdata = folder.pgdata();
        if !postmaster::is_ready(&pgdata, &socket_folder) {
            return Ok(None);
        }
        tracing::warn!(
            "Postgres's watchdog was killed, so Postgres will not stop by itself. \
             When you are done, run `pg_ctl stop -D {}`.",
            pgdata.display()
        );
    }
    Ok(Some(Attachment::new(socket_folder, pipe)))
}

struct PipeEnds {
    reader: File,
    writer: File,
}

fn create_pipe(path: &Path) -> io::Result<PipeEnds> {
    mkfifo(path, Mode::S_IRUSR | Mode::S_IWUSR)?;
    // Opening either end alone would wait for the other.
    let _both_ends = File::options().read(true).write(true).open(path)?;
    let reader = File::open(path)?;
    let writer = File::options().write(true).open(path)?;
    Ok(PipeEnds { reader, writer })
}

/// Tells the watchdog of a new user. Fails with `ENXIO` if no watchdog is reading.
fn announce(path: &Path) -> io::Result<File> {
    let mut pipe = File::options().write(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(path)?;
    pipe.write_all(b"\n")?;
    Ok(pipe)
}
