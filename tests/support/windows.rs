//! What the tests need of the system, on Windows.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use windows_sys::Win32::Foundation::CloseHandle;
use windows_sys::Win32::System::Threading::{
    OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject,
};

/// Python's own name here.
pub const PYTHON: &str = "python";

/// Those of `tests/programs/tools.rs`.
const TOOLS: &str =
    "cat echo env false ls printenv printf pwd python3 rm seq sleep test touch true yes";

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
    // SAFETY: the handle is used only if it is open, and is then closed once.
    unsafe {
        let process = OpenProcess(PROCESS_SYNCHRONIZE, 0, pid);
        !process.is_null() && (WaitForSingleObject(process, 0) != 0, CloseHandle(process)).0
    }
}

/// The processes that `parent` has started from its own file.
pub fn children(parent: u32) -> Vec<u32> {
    use windows_sys::Win32::System::Diagnostics::ToolHelp::*;
    let mut entry =
        PROCESSENTRY32 { dwSize: size_of::<PROCESSENTRY32>() as _, ..Default::default() };
    let mut all = Vec::new();
    // SAFETY: the entry has the size that it says, and the system checks the handle.
    unsafe {
        let snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
        let mut is_filled = Process32First(snapshot, &mut entry);
        while is_filled != 0 {
            let name = std::ffi::CStr::from_ptr(entry.szExeFile.as_ptr()).to_owned();
            all.push((entry.th32ProcessID, entry.th32ParentProcessID, name));
            is_filled = Process32Next(snapshot, &mut entry);
        }
        CloseHandle(snapshot);
    }
    let (.., file) = all.iter().find(|(id, ..)| *id == parent).unwrap();
    all.iter().filter(|it| it.1 == parent && it.2 == *file).map(|it| it.0).collect()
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
