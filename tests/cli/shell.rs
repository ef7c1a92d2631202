//! An empty home to run the binary in, out of reach of any real cluster.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_kubesnag");
/// Past every threshold in every recording.
pub const NOW: &str = "--now=2026-12-25T12:00:00Z";

pub struct Shell(TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

pub fn recording(name: &str) -> String {
    format!(
        "{}/tests/recordings/{name}/cluster.json",
        env!("CARGO_MANIFEST_DIR")
    )
}

pub fn kubeconfig(address: &str) -> String {
    format!(
        "current-context: here
contexts: [{{name: here, context: {{cluster: here, user: me}}}}]
clusters: [{{name: here, cluster: {{server: 'http://{address}'}}}}]
users: [{{name: me, user: {{token: hush-hush}}}}]
"
    )
}

impl Shell {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn home(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: &str) -> PathBuf {
        let path = self.home().join(name);
        fs::write(&path, content).unwrap();
        path
    }

    /// `KUBECONFIG` is the file `kubeconfig`, which does not exist until a test writes it.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(env::var_os("PATH").map(|path| ("PATH", path)))
            .env("HOME", self.home())
            .env("KUBECONFIG", self.home().join("kubeconfig"))
            .env("KUBESNAG_WEB_LISTEN_ADDRESS", "127.0.0.1:0")
            .current_dir(self.home());
        command
    }

    pub fn kubesnag(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        run(&mut self.kubesnag(arguments))
    }
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    Ran {
        code: output.status.code(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

impl Ran {
    /// Requires exit code 2, no output, and one line that has all of `parts`.
    #[track_caller]
    pub fn is_refusal(&self, parts: &[&str]) {
        assert_eq!(
            (self.code, &*self.out, self.err.lines().count()),
            (Some(2), "", 1),
            "{self:?}"
        );
        assert!(self.err.starts_with("kubesnag: "), "{}", self.err);
        for part in parts {
            assert!(self.err.contains(part), "no `{part}` in: {}", self.err);
        }
    }
}
