//! Results, errors, help and progress on a terminal.

use crate::harness::{SLEEPER, command, pid_in, quoted, tool, write};
use crate::screen::Screen;
use crate::support::{assert_contains, eventually, is_running, python};

fn finished(line: &str) -> Screen {
    Screen::start(&command("cli_tool", line)).finished()
}

#[test]
fn json_is_indented_with_its_order_and_digits_kept() {
    let expected = r#"{
  "zebra": 340282366920938463463374607431768211455,
  "apple": [
    "Hello, \"{[,\u009b! "
  ],
  "none": []
}"#;
    assert_eq!(finished("report --json").text(), expected);
}

#[test]
fn an_error_is_readable() {
    let expected = "error: Unknown flag: '--nmae'\nDid you mean '--name'?\n\
                    For more, see 'cli_tool help greet'.";
    assert_eq!(finished("greet --nmae Ada").text(), expected);
}

#[test]
fn each_violation_and_any_other_detail_has_a_line() {
    let expected =
        "error: 2 arguments are wrong:\n  --offset must be an integer\n  --sizes[0] must";
    assert_contains(finished("echo --offset x --sizes x").text(), expected);
    assert_contains(finished("--limit nesting=2 echo --grid [[1]]").text(), "nesting");
}

#[test]
fn an_errors_text_is_shown_and_not_obeyed() {
    assert_eq!(finished("fail").text(), "error: out of\\u001b]0;title\\u0007 luck\n  | red");
}

#[test]
fn help_has_colour_unless_no_color_is_set() {
    let coloured = finished("help echo");
    assert_contains(coloured.written(), "\x1b[");
    assert_eq!(coloured.text(), tool("help echo").text().trim_end());
    let plain = Screen::start(command("cli_tool", "help echo").env("NO_COLOR", "1")).finished();
    assert_eq!(plain.written().replace("\r\n", "\n"), tool("help echo").text());
}

#[test]
fn a_long_call_shows_one_line_of_progress_and_erases_it() {
    for (flags, shown) in [("", "[==========          ]  50%"), ("--silent", "s wait")] {
        let folder = tempfile::tempdir().unwrap();
        let line = format!("wait {flags} --until {}", quoted(folder.path().join("go")));
        let screen = Screen::start(&command("cli_tool", &line));
        screen.shows(shown);
        write(folder.path(), "go", "");
        let screen = screen.finished();
        assert_eq!(screen.text(), "done");
        assert!(!screen.written().contains("\x1b]"));
    }
}

#[test]
fn the_spinner_shows_a_commands_last_line_and_ctrl_c_stops_it() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("pid");
    let mut call = command("cli_tool", "run --");
    let script = python(&format!(r"out('one\ntwo\n'); {SLEEPER}"));
    let mut screen = Screen::start(call.args(script).arg(&file));
    screen.shows("s two");
    let sleeper = pid_in(&file);
    screen.press("\x03");
    assert_eq!(screen.finished().text(), "");
    eventually("the command has ended", || !is_running(sleeper));
}

#[test]
fn a_command_that_prompts_on_the_terminal_fails_and_does_not_hang() {
    let screen = finished("run -- python3 -c 'import getpass; getpass.getpass()'");
    assert_contains(screen.text(), "exit_code: 1");
}

#[test]
fn the_quit_key_leaves_no_command_running() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("pid");
    let mut call = command("cli_tool", "run --");
    // Any core dump goes with the folder.
    let mut screen =
        Screen::start(call.args(python(SLEEPER)).arg(&file).current_dir(folder.path()));
    let sleeper = pid_in(&file);
    screen.press("\x1c");
    screen.finished();
    eventually("the command has ended", || !is_running(sleeper));
}
