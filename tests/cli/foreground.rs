//! On a terminal, the command of a `--raw` call is the foreground job.

#![cfg(unix)]

use std::process::Command;

use crate::harness::{command, quoted};
use crate::screen::Screen;
use crate::support::{eventually, is_running, program, python};

/// Turns the terminal's echo off, and says so.
const SILENCE: &str = "import termios; modes = termios.tcgetattr(0); modes[3] &= ~termios.ECHO; \
                       termios.tcsetattr(0, termios.TCSANOW, modes); \
                       modes = termios.tcgetattr(0); print('silent')";
/// A shell's command that says whether the terminal echoes.
const ECHOES: &str = "stty -a | grep -q ' -echo ' && echo echo=$((0)) || echo echo=$((1))";

/// A shell's command that runs a script with `--raw`.
fn raw(script: &str) -> String {
    let words = python(script).map(quoted).join(" ");
    format!("{} --raw run -- {words}", quoted(program("cli_tool")))
}

/// A shell that runs `line`. Unlike bash at a prompt, it leaves the terminal's modes alone.
fn shell(options: &str, line: &str) -> Screen {
    Screen::start(Command::new("bash").args([options, line]))
}

fn number_after(screen: &Screen, word: &str) -> u32 {
    screen.shows(&format!("{word} "));
    let text = screen.text();
    text.split_once(&format!("{word} ")).unwrap().1.lines().next().unwrap().parse().unwrap()
}

#[test]
fn a_repl_works_and_gets_ctrl_c() {
    let mut call = command("cli_tool", "--raw run -- python3 -q -S");
    let mut screen = Screen::start(call.env("PYTHON_BASIC_REPL", "1"));
    screen.shows(">>>");
    screen.press(
        "import os, time; [os.isatty(n) for n in range(3)], os.tcgetpgrp(0) == os.getpid()\r",
    );
    screen.shows("([True, True, True], True)");
    screen.press("print(6 * 7); time.sleep(600)\r");
    screen.shows("\n42");
    screen.press("\x03");
    screen.shows("KeyboardInterrupt\n>>>");
    screen.press("7 * 8\r");
    screen.shows("56\n>>>");
    screen.press("\x04");
    screen.finished();
}

#[test]
fn a_debugger_works_in_a_pipeline_too() {
    for tail in ["", "| cat"] {
        let call = raw("x = 6 * 7; breakpoint(); sys.exit(5)");
        let mut screen = shell("-c", &format!("set -o pipefail; {call} {tail}; echo status=$?"));
        screen.shows("(Pdb)");
        screen.press("p x\r");
        screen.shows("42\n");
        screen.press("c\r");
        screen.shows("status=5");
    }
}

#[test]
fn a_pager_after_it_keeps_the_terminal() {
    let pager = "(read first; echo $first; read key </dev/tty; echo got-$key; cat >/dev/null)";
    let mut screen = shell("-c", &format!("{} | {pager}", raw(r"out('ready\n'); hang()")));
    screen.shows("ready");
    screen.press("q\r");
    screen.shows("got-q");
    screen.press("\x03");
    screen.finished();
}

#[test]
fn ctrl_z_stops_the_job_and_each_side_gets_its_modes_back() {
    let script = format!("{SILENCE}; input(); print('same', termios.tcgetattr(0) == modes)");
    let line = format!("{}; {ECHOES}; read; fg >/dev/null; echo status=$?", raw(&script));
    let mut screen = shell("-mc", &line);
    screen.shows("silent");
    screen.press("\x1a");
    screen.shows("echo=1");
    screen.press("\rgo\r");
    screen.shows("same True\nstatus=0");
}

#[test]
fn ctrl_z_stops_a_command_in_a_pipeline() {
    let call = raw("print('started', os.getpid(), flush=True); hang()");
    let mut screen = shell("-mc", &format!("{call} | cat; echo back; read; kill -9 %1"));
    let pid = number_after(&screen, "started");
    screen.press("\x1a");
    screen.shows("back");
    let state = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap();
    assert!(state.stdout.trim_ascii().starts_with(b"T"));
    screen.press("\r");
    eventually("the command is gone", || !is_running(pid));
}

#[test]
fn ctrl_c_that_ends_the_command_ends_the_script_too() {
    let call = raw("print('started', flush=True); hang()");
    let mut screen = shell("-c", &format!("{call}; echo went-$((1))"));
    screen.shows("started");
    screen.press("\x03");
    assert!(!screen.finished().text().contains("went-1"));
}

#[test]
fn a_cancel_gives_the_terminal_back_as_it_was() {
    let script = format!("{SILENCE}; print('child', sleeper()); os.kill(os.getppid(), 15); hang()");
    let mut screen = shell("-c", &format!("{}; {ECHOES}; read word; echo got-$word", raw(&script)));
    let grandchild = number_after(&screen, "child");
    screen.shows("echo=1");
    screen.press("it\r");
    screen.shows("got-it");
    eventually("the grandchild is gone", || !is_running(grandchild));
}
