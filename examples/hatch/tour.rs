//! Runs this example's own command line on a throwaway project, and checks each answer.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

const PROJECT: &str = r#"
[project]
name = "tour"
version = "0"

[tool.hatch.envs.scratch]
skip-install = true
python-sources = ["external"]
"#;

pub fn run() -> Result<()> {
    let project = tempfile::tempdir()?;
    let project = project.path();
    fs::write(project.join("pyproject.toml"), PROJECT)?;
    fs::write(project.join("settings.toml"), "")?;
    let call = |args: &[&str]| -> Result<Value> {
        let output = show(project, args)?;
        ensure!(output.status.success(), "the call failed");
        Ok(serde_json::from_slice(&output.stdout)?)
    };

    ensure!(show(project, &["help"])?.status.success(), "help failed");
    ensure!(call(&["environment/list"])? == json!([]), "a new project has environments");

    let created = call(&["environment/create", "--name", "scratch"])?;
    let version = &created["python_version"];
    let listed = json!([{ "id": "scratch", "name": "scratch", "python_version": version }]);
    ensure!(call(&["environment/list"])? == listed, "the list is not the new environment");
    ensure!(call(&["environment/get", "--id", "scratch"])? == created, "get and create disagree");

    let script = "import platform; print(platform.python_version(), {1:2})";
    let ran = call(&["environment/execute", "--id", "scratch", "--", "python", "-c", script])?;
    let printed = format!("{} {{1: 2}}\n", version.as_str().unwrap_or_default());
    ensure!(ran["exit_code"] == 0 && ran["stdout"] == printed, "it should have printed {printed}");

    let deleted = call(&["environment/delete", "--id", "scratch"])?;
    ensure!(deleted == json!({ "id": "scratch" }), "delete named another environment");
    let error = show(project, &["environment/get", "--id", "scratch"])?.stderr;
    let error: Value = serde_json::from_slice(&error)?;
    ensure!(
        error["code"] == wsp_core::code::ENVIRONMENT_NOT_FOUND,
        "the environment is still there"
    );
    println!("That last error is the right answer, as was every answer before it.");
    Ok(())
}

/// Prints a command line, runs it with Hatch's files kept inside `project`, and prints its output.
fn show(project: &Path, args: &[&str]) -> Result<Output> {
    let quote = |arg: &&str| if arg.contains(' ') { format!("'{arg}'") } else { (*arg).to_owned() };
    println!("$ hatch-wsp {}", args.iter().map(quote).collect::<Vec<_>>().join(" "));
    let mut command = Command::new(std::env::current_exe()?);
    // One of these could point Hatch at a real project.
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("HATCH_"))
    {
        command.env_remove(name);
    }
    let output = command
        .args(args)
        .current_dir(project)
        .env("HATCH_CONFIG", project.join("settings.toml"))
        .env("HATCH_DATA_DIR", project.join("data"))
        .env("HATCH_CACHE_DIR", project.join("cache"))
        .output()?;
    println!(
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(output)
}
