//! What the tests need of the system, on Windows.

use std::ffi::c_void;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// Python's own name here.
pub const PYTHON: &str = "python";

/// Those of `tests/programs/tools.rs`.
const TOOLS: &str =
    "cat echo env false printenv printf pwd python3 rm seq sleep test touch true yes";

unsafe extern "system" {
    fn OpenProcess(access: u32, is_inherited: i32, pid: u32) -> *mut c_void;
    fn WaitForSingleObject(handle: *mut c_void, milliseconds: u32) -> u32;
    fn CloseHandle(handle: *mut c_void) -> i32;
}

/// Puts the tools first on PATH, unless the test that started this process has.
#[ctor::ctor(unsafe)]
fn add_tools() {
    if env::var_os("WSP_TEST_TOOLS").is_some() {
        return;
    }
    let tools = super::program("tools");
    let built = tools.metadata().unwrap().modified().unwrap();
    let stamp = built.duration_since(std::time::UNIX_EPOCH).unwrap().as_millis();
    let folder = tools.with_file_name(format!("tools-at-{stamp}"));
    fs::create_dir_all(&folder).unwrap();
    for name in TOOLS.split(' ').map(|name| folder.join(name).with_extension("exe")) {
        assert!(fs::hard_link(&tools, &name).is_ok() || name.exists(), "cannot make {name:?}");
    }
    let path = format!("{};{}", folder.display(), env::var("PATH").unwrap());
    // SAFETY: on Windows it always is.
    unsafe { (env::set_var("PATH", path), env::set_var("WSP_TEST_TOOLS", folder)) };
}

/// Whether a process is running.
pub fn is_running(pid: u32) -> bool {
    const SYNCHRONIZE: u32 = 0x10_0000;
    // SAFETY: the handle is used only if it is open, and is then closed once.
    unsafe {
        let process = OpenProcess(SYNCHRONIZE, 0, pid);
        !process.is_null() && (WaitForSingleObject(process, 0) != 0, CloseHandle(process)).0
    }
}

/// Ends a process that the test has caused to start.
pub fn kill(pid: u32) {
    let killed = Command::new("taskkill").args(["/f", "/pid", &pid.to_string()]).output();
    assert!(killed.unwrap().status.success());
}

/// Makes a symbolic link, which needs an administrator or Developer Mode. Wine cannot make one,
/// though it reports success.
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    let (target, link) = (target.as_ref().iter().collect::<std::path::PathBuf>(), link.as_ref());
    match link.with_file_name("").join(&target).is_dir() {
        true => std::os::windows::fs::symlink_dir(target, link)?,
        false => std::os::windows::fs::symlink_file(target, link)?,
    }
    link.symlink_metadata().map(drop)
}
