//! The system account that runs Postgres, which refuses to run as root.

use std::env;
use std::fs::{Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use nix::unistd::{Uid, User};
use tempfile::TempDir;

use super::error::{AtPath, ClusterError};

pub(super) const SHELL: &str = "/bin/sh";

pub(super) enum SystemAccount {
    /// The account that runs this process.
    Current,
    /// An account that this process, being root, switches to.
    Other { name: String, uid: u32, gid: u32 },
}

impl SystemAccount {
    pub fn for_new_data() -> Result<Self, ClusterError> {
        if !Uid::effective().is_root() {
            return Ok(Self::Current);
        }
        let user = ["postgres", "nobody"]
            .into_iter()
            .find_map(|name| User::from_name(name).ok().flatten())
            .ok_or(ClusterError::NoAccount)?;
        Ok(Self::Other { name: user.name, uid: user.uid.as_raw(), gid: user.gid.as_raw() })
    }

    /// The account for existing data. Postgres insists on running as its owner, whichever accounts exist by now.
    pub fn for_data_owned_by(data: Metadata) -> Result<Self, ClusterError> {
        let uid = data.uid();
        let gid = data.gid();
        if !Uid::effective().is_root() || uid == 0 {
            return Self::for_new_data();
        }
        let user = User::from_uid(uid.into()).ok().flatten();
        let name = user.map_or_else(|| uid.to_string(), |user| user.name);
        Ok(Self::Other { name, uid, gid })
    }

    /// A command run as this account, which sees neither our secrets nor any `PG*` setting.
    pub fn command(&self, program: &Path) -> Command {
        let mut path = env::var_os("PATH").map_or_else(Default::default, |mut path| {
            path.push(":");
            path
        });
        path.push("/usr/bin:/bin");

        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", path)
            .env("LC_ALL", "C")
            .envs(env::var_os("LD_LIBRARY_PATH").map(|value| ("LD_LIBRARY_PATH", value)))
            .current_dir("/")
            .stdin(Stdio::null());
        if let Self::Other { uid, gid, .. } = *self {
            command.uid(uid).gid(gid);
        }
        command
    }

    pub fn take_ownership(&self, path: &Path) -> Result<(), ClusterError> {
        match *self {
            Self::Current => Ok(()),
            Self::Other { uid, gid, .. } => lchown(path, Some(uid), Some(gid)).at("change the owner of", path),
        }
    }

    /// A new folder that only this account can enter, under a name nobody could have claimed first.
    pub fn private_folder(&self, parent: &Path, prefix: &str) -> Result<TempDir, ClusterError> {
        let folder = tempfile::Builder::new()
            .prefix(prefix)
            .rand_bytes(12)
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent)
            .at("create a folder in", parent)?;
        self.take_ownership(folder.path())?;
        Ok(folder)
    }

    pub fn check_can_reach(&self, folder: &Path) -> Result<(), ClusterError> {
        let Self::Other { name, .. } = self else {
            return Ok(());
        };
        check_reachable(name, folder, |ancestor| self.can_enter(ancestor))
    }

    /// Whether this account can enter the folder. It is tried, since mode bits say nothing of access control lists.
    pub fn can_enter(&self, folder: &Path) -> Result<bool, ClusterError> {
        let shell = Path::new(SHELL);
        let mut command = self.command(shell);
        command.args(["-c", r#"cd "$1""#, "sh"]).arg(folder);
        Ok(command.output().at("run", shell)?.status.success())
    }
}

/// Fails if the account cannot enter `folder`, and names the folder that bars the way: the outermost that is closed.
pub(super) fn check_reachable(
    account: &str,
    folder: &Path,
    can_enter: impl Fn(&Path) -> Result<bool, ClusterError>,
) -> Result<(), ClusterError> {
    let mut closed = None;
    for ancestor in folder.ancestors() {
        if can_enter(ancestor)? {
            break;
        }
        closed = Some(ancestor);
    }
    let Some(closed) = closed else { return Ok(()) };
    Err(ClusterError::Unreachable { account: account.to_owned(), folder: folder.to_owned(), closed: closed.to_owned() })
}
