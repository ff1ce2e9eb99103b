//! The packages that tests install.

use std::fs;
use std::path::PathBuf;

use crate::sandbox::Sandbox;
use crate::tools::PYTHON;

/// Builds a wheel with one empty module.
pub fn wheel(sandbox: &Sandbox, name: &str) -> PathBuf {
    let file = sandbox.root.join(format!("wheels/{name}-1-py3-none-any.whl"));
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    let script = r#"import sys, zipfile
_, file, name = sys.argv
with zipfile.ZipFile(file, "w") as wheel:
    wheel.writestr(f"{name}.py", "")
    wheel.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    wheel.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    listed = wheel.namelist() + [f"{name}-1.dist-info/RECORD"]
    wheel.writestr(listed[-1], "".join(f"{path},,\n" for path in listed))"#;
    sandbox.run(&[PYTHON.path.to_str().unwrap(), "-c", script, file.to_str().unwrap(), name]);
    file
}

/// A package's folder whose build never ends, and the file that gets that build's process id.
pub fn endless_build(sandbox: &Sandbox) -> (PathBuf, PathBuf) {
    let (folder, started) = (sandbox.root.join("endless"), sandbox.root.join("started"));
    fs::create_dir(&folder).unwrap();
    let settings = "[build-system]\nrequires = []\nbuild-backend = 'build'\nbackend-path = ['.']";
    fs::write(folder.join("pyproject.toml"), settings).unwrap();
    let build = format!(
        "import os, pathlib, time\npathlib.Path({started:?}).write_text(str(os.getpid()))\ntime.sleep(600)"
    );
    fs::write(folder.join("build.py"), build).unwrap();
    (folder, started)
}
