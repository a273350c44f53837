//! The scratch folder and the user of one confined process.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use parlab_base::layer::Layer;
use parlab_base::private;

use crate::policy::{Policy, ProcessKind};
use crate::system;
use crate::workspace::Workspace;

/// A scratch folder, and the policy for the one process that works in it. The folder goes when this does.
#[derive(Debug)]
pub struct Sandbox {
    pub policy: Policy,
    folder: private::TempDir,
    _workspace: Arc<Workspace>,
}

impl Sandbox {
    pub(super) fn new(
        workspace: &Arc<Workspace>,
        layers: &[Layer],
        kind: ProcessKind,
        tools: Vec<PathBuf>,
        memory_bytes: u64,
    ) -> io::Result<Self> {
        let folder = workspace.private_folder()?;
        let user = layers.contains(&Layer::User).then(system::next_user);
        if user.is_some() {
            std::os::unix::fs::chown(folder.path(), user, user)?;
        }
        let policy = Policy {
            kind,
            layers: layers.to_vec(),
            user,
            scratch: folder.path().to_owned(),
            shared: Vec::new(),
            tools,
            memory_bytes,
            is_sanitized: false,
        };
        Ok(Self { policy, folder, _workspace: Arc::clone(workspace) })
    }

    pub fn scratch(&self) -> &Path {
        self.folder.path()
    }

    /// Where a sandbox for ranks holds their program.
    pub fn program(&self) -> PathBuf {
        self.scratch().join("solution")
    }

    /// Makes `folder` and its files the property of the sandbox's user, before the process starts.
    pub fn hand_over(&self, folder: &Path) -> io::Result<()> {
        let give = |path: &Path| std::os::unix::fs::lchown(path, self.policy.user, self.policy.user);
        for entry in fs::read_dir(folder)? {
            match give(&entry?.path()) {
                // A compiler that is at work has removed it meanwhile.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                given => given?,
            }
        }
        give(folder)
    }

    /// Puts a file in the scratch folder, before the process starts.
    pub fn add_file(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> io::Result<()> {
        let path = self.scratch().join(name);
        fs::write(&path, contents)?;
        fs::set_permissions(path, fs::Permissions::from_mode(0o644))
    }
}
