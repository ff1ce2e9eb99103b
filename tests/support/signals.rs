//! Asks a child to end, as a person or a supervisor would.

use std::process::{Child, Command, ExitStatus};

/// Ctrl-C.
pub const INTERRUPT: i32 = 2;
/// SIGTERM. Windows has none, so there it is Ctrl-C too.
pub const TERMINATE: i32 = 15;
/// Every request that a test can make here.
pub const ALL: &[i32] = if cfg!(unix) { &[INTERRUPT, TERMINATE, 1] } else { &[INTERRUPT] };

cfg_select! {
    unix => {
        use std::os::unix::process::{CommandExt, ExitStatusExt};

        use rustix::process::{Pid, Signal, kill_process};

        /// Makes the command's process hear what is sent. A test that is run in the background, or
        /// under `nohup`, would pass on signals that are ignored.
        pub fn prepare(command: &mut Command) -> &mut Command {
            unsafe extern "C" {
                fn signal(number: i32, handler: usize) -> usize;
            }
            // SAFETY: `signal` may be called after a fork, and 0 stands for the default handler.
            unsafe {
                command.pre_exec(|| {
                    ALL.iter().for_each(|&number| _ = signal(number, 0));
                    Ok(())
                })
            }
        }

        pub fn send(child: &Child, signal: i32) {
            kill_process(Pid::from_child(child), Signal::from_named_raw(signal).unwrap()).unwrap();
        }

        pub fn died_of(status: ExitStatus, signal: i32) -> bool {
            status.signal() == Some(signal)
        }
    }
    windows => {
        use std::os::windows::process::CommandExt;

        /// Gives the command's process a console of its own, so that it alone hears what is sent.
        pub fn prepare(command: &mut Command) -> &mut Command {
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            command.creation_flags(CREATE_NO_WINDOW)
        }

        /// Only a process on the same console can send it.
        pub fn send(child: &Child, _signal: i32) {
            let mut sender = Command::new(super::program("tools"));
            assert!(sender.arg(child.id().to_string()).status().unwrap().success());
        }

        pub fn died_of(status: ExitStatus, _signal: i32) -> bool {
            const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
            status.code() == Some(STATUS_CONTROL_C_EXIT.cast_signed())
        }
    }
}
