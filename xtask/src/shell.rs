//! Running other programs, and reading the manual, from the top of the workspace.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// `program` with `arguments`, which are split at spaces. Add paths with `arg`.
pub fn command(program: impl AsRef<OsStr>, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root()).args(arguments.split_whitespace());
    command
}

pub fn cargo(arguments: &str) -> Command {
    command(env!("CARGO"), arguments)
}

/// Announces a command and runs it; an error if it fails.
pub fn run(command: &mut Command) -> Result<()> {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let line = words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ");
    eprintln!("\n$ {line}");
    let status = command.status().with_context(|| format!("cannot run `{line}`"))?;
    ensure!(status.success(), "`{line}` failed");
    Ok(())
}

/// What a command prints; an error if it fails.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}

/// Builds `unmix` with Cargo's `profile`, and returns where it is.
pub fn build_command(profile: &str) -> Result<PathBuf> {
    // Selecting a test enables the dev-dependencies' features, so what `verify` built is used again.
    let targets = if profile == "dev" { "--bin unmix --test command" } else { "--bin unmix" };
    let line = format!(
        "build --locked {targets} --message-format json-render-diagnostics --profile {profile}"
    );
    let messages = output(&mut cargo(&line))?;
    let program = messages.lines().find_map(|line| {
        let message = serde_json::from_str::<serde_json::Value>(line).ok()?;
        Some(
            message["executable"].as_str().filter(|_| message["target"]["name"] == "unmix")?.into(),
        )
    });
    program.context("cargo built no program")
}

/// The first example in this `language` on a `page` of the manual.
pub fn example(page: &str, language: &str) -> Result<String> {
    let text = fs::read_to_string(root().join(page))?;
    let code =
        text.split(&format!("```{language}\n")).nth(1).and_then(|rest| rest.split("```").next());
    Ok(code.with_context(|| format!("{page} has no example in {language}"))?.to_owned())
}
