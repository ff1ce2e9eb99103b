//! The Unix programs that the tests run, for Windows. It is whichever one its file is named for,
//! and does no more than the tests ask of it.

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs, thread};

fn main() -> anyhow::Result<ExitCode> {
    let mut words = env::args();
    let (program, words): (_, Vec<_>) = (words.next().unwrap_or_default(), words.collect());
    let operands = || words.iter().filter(|word| *word != "--");
    let mut out = BufWriter::new(io::stdout().lock());
    match Path::new(&program).file_stem().and_then(|name| name.to_str()).unwrap_or_default() {
        "cat" if words.is_empty() => _ = io::copy(&mut io::stdin(), &mut out)?,
        "cat" => operands().try_for_each(|file| out.write_all(&fs::read(file)?))?,
        "echo" => writeln!(out, "{}", words.join(" "))?,
        "env" => {
            let variables = operands().map_while(|word| word.split_once('='));
            let argv: Vec<_> = operands().skip(variables.clone().count()).collect();
            run(Command::new(argv[0]).args(&argv[1..]).envs(variables));
        }
        "false" => return Ok(ExitCode::FAILURE),
        "ls" => {
            for entry in fs::read_dir(operands().next().map_or(".", String::as_str))? {
                writeln!(out, "{}", entry?.file_name().display())?;
            }
        }
        "printenv" => writeln!(out, "{}", env::var(&words[0])?)?,
        "printf" => printf(&words[0], &words[1..], &mut out)?,
        "pwd" => writeln!(out, "{}", env::current_dir()?.display())?,
        "python3" => run(Command::new("python").args(&words)),
        "rm" => operands().try_for_each(fs::remove_file)?,
        "seq" => (1..=words[0].parse()?).try_for_each(|number: u64| writeln!(out, "{number}"))?,
        "sleep" => thread::sleep(Duration::from_secs_f64(words[0].parse()?)),
        "test" => return Ok(u8::from(words[0] != words[2]).into()),
        "tool" | "python" => answer(&words, &mut out)?,
        #[cfg(windows)]
        "tools" => press_ctrl_c(words[0].parse()?)?,
        "touch" => operands().try_for_each(|file| {
            fs::File::options().create(true).append(true).open(file).map(drop)
        })?,
        "true" => {}
        "yes" => (0..).try_for_each(|_: u64| out.write_all(&b"y\n".repeat(1 << 18)))?,
        other => anyhow::bail!("there is no tool called {other}"),
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// Notes its arguments in the file `calls`. It then runs the Python in `script`, or else prints the
/// file that its first argument names, or else `help`, with its arguments in place of `$*`.
fn answer(words: &[String], out: &mut impl Write) -> io::Result<()> {
    let line = words.join(" ");
    let mut calls = fs::File::options().create(true).append(true).open("calls")?;
    calls.write_all(format!("{line}\n").as_bytes())?;
    if Path::new("script").exists() {
        run(Command::new("python3").arg("script"));
    }
    let named = words.first().and_then(|file| fs::read_to_string(file).ok());
    let text = named.map_or_else(|| fs::read_to_string("help"), Ok)?;
    out.write_all(text.replace("$*", &line).as_bytes())
}

/// Sends Ctrl-C to every other process on a process's console.
#[cfg(windows)]
fn press_ctrl_c(pid: u32) -> io::Result<()> {
    unsafe extern "system" {
        safe fn FreeConsole() -> i32;
        safe fn AttachConsole(pid: u32) -> i32;
        safe fn SetConsoleCtrlHandler(handler: extern "system" fn(u32) -> i32, add: i32) -> i32;
        safe fn GenerateConsoleCtrlEvent(event: u32, group: u32) -> i32;
    }
    extern "system" fn ignore(_: u32) -> i32 {
        1
    }
    FreeConsole();
    let is_sent = AttachConsole(pid) != 0
        && SetConsoleCtrlHandler(ignore, 1) != 0
        && GenerateConsoleCtrlEvent(0, 0) != 0;
    if is_sent { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn run(command: &mut Command) -> ! {
    std::process::exit(command.status().unwrap().code().unwrap())
}

/// Knows `%s`, `\n`, `\r`, `\t` and escapes of three octal digits.
fn printf(format: &str, values: &[String], out: &mut impl Write) -> anyhow::Result<()> {
    let mut values = values.iter().peekable();
    loop {
        let mut rest = format.as_bytes();
        while !rest.is_empty() {
            let (bytes, length) = match rest {
                [b'%', b's', ..] => (values.next().cloned().unwrap_or_default().into_bytes(), 2),
                [b'\\', b'n', ..] => (vec![b'\n'], 2),
                [b'\\', b'r', ..] => (vec![b'\r'], 2),
                [b'\\', b't', ..] => (vec![b'\t'], 2),
                [b'\\', ..] => (vec![u8::from_str_radix(str::from_utf8(&rest[1..4])?, 8)?], 4),
                _ => (vec![rest[0]], 1),
            };
            out.write_all(&bytes)?;
            rest = &rest[length..];
        }
        if values.peek().is_none() || !format.contains("%s") {
            return Ok(());
        }
    }
}
