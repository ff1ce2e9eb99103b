//! Helper processes: this same program started again, and taken over before its `main` runs.
//!
//! So a helper needs no second file to be installed, no fork, and nothing of the author's `main`.

use std::process::Command;
use std::{env, io};

use crate::sys::executable;

/// Names the helper that a process is to be.
const VARIABLE: &str = "WSP_HELPER";

/// One kind of helper process. [`helper!`] declares it.
pub(crate) struct Helper(pub(crate) &'static str);

impl Helper {
    /// The command that starts it. It inherits our stdio unless that is set.
    pub(crate) fn command(&self) -> io::Result<Command> {
        let mut command = executable::command(self.0)?;
        command.env(VARIABLE, self.0);
        Ok(command)
    }

    /// If this process is the helper, runs `main` and exits with the status that it gives.
    pub(crate) fn take_over(&self, main: fn() -> i32) {
        if env::var_os(VARIABLE).is_some_and(|name| name == self.0) {
            executable::exit_now(main());
        }
    }
}

/// `helper!(static NAME = "name", main)` declares a [`Helper`] that runs `main`, a `fn() -> i32`.
///
/// Rust's own start-up has not run there: SIGPIPE ends the process, a stack overflow prints no
/// message, a panic aborts, and nothing flushes stdout at the end.
macro_rules! helper {
    (static $helper:ident = $name:literal, $main:path) => {
        static $helper: $crate::process::Helper = $crate::process::Helper($name);

        ::ctor::declarative::ctor! {
            #[ctor(unsafe)]
            fn take_over() {
                $helper.take_over($main);
            }
        }
    };
}

pub(crate) use helper;
