//! Runs the outside programs that the checks rely on.

use std::io::{Write, stderr};
use std::process::Command;
use std::{env, thread};

/// True if the test must be skipped, which it then says. With `CI=true` that is a failure.
pub fn missing(programs: &[&str]) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = |program: &str| env::split_paths(&path).any(|dir| dir.join(program).is_file());
    let Some(program) = programs.iter().find(|program| !found(program)) else {
        return false;
    };
    let message = format!(
        "{}: {program} is not on PATH. tests/run installs all but Node.js, which brings npm.",
        thread::current().name().unwrap_or_default()
    );
    assert!(env::var("CI").as_deref() != Ok("true"), "{message}");
    // Unlike eprintln!, this is not captured and hidden when the test passes.
    writeln!(stderr().lock(), "!!! SKIPPED {message}").unwrap();
    true
}

/// What the command printed if it succeeded, or all that it said if it failed.
pub fn attempt(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    if output.status.success() {
        Ok(stdout)
    } else {
        Err(stdout + &String::from_utf8_lossy(&output.stderr))
    }
}

#[track_caller]
pub fn run(command: &mut Command) -> String {
    attempt(command).unwrap_or_else(|said| panic!("{command:?} failed:\n{said}"))
}
