//! lsp-server: its stdio threads, with the handlers on the main thread.

use anyhow::{Context, Result, bail};
use common::frames::Framing;
use common::in_process::{self, Arguments};
use common::model::Add;
use lsp_server::{Connection, ErrorCode, Message, Request, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;

fn answer(request: Request) -> Response {
    macro_rules! route {
        ($($name:ident: $type:ty),*) => {
            $(if request.method == stringify!($name) {
                return run(request, |params: $type| params);
            })*
        };
    }
    if request.method == "add" {
        return run(request, Add::sum);
    }
    common::core_echoes!(route);
    common::wide_echoes!(route);
    Response::new_err(request.id, ErrorCode::MethodNotFound as i32, request.method)
}

fn run<P: DeserializeOwned, R: Serialize>(request: Request, handler: impl Fn(P) -> R) -> Response {
    match serde_json::from_value(request.params) {
        Ok(params) => Response::new_ok(request.id, handler(params)),
        Err(error) => {
            Response::new_err(request.id, ErrorCode::InvalidParams as i32, error.to_string())
        }
    }
}

#[derive(Serialize)]
struct Reply {
    jsonrpc: &'static str,
    #[serde(flatten)]
    message: Message,
}

fn respond(message: Option<Message>) -> Result<Message> {
    let Some(Message::Request(request)) = message else { bail!("not a request") };
    Ok(answer(request).into())
}

/// The library's own reader and writer, which work only on whole frames.
fn documented() -> Result<()> {
    let mut frame = Vec::new();
    in_process::bytes(|message, reply| {
        frame.clear();
        Framing::Headers.write(message, &mut frame);
        respond(Message::read(&mut frame.as_slice())?)?.write(reply)?;
        let brace = reply.iter().position(|&byte| byte == b'{').context("no body")?;
        reply.drain(..brace);
        Ok(())
    })
}

/// Its message type given straight to serde_json, with no frame and no copy.
fn direct() -> Result<()> {
    in_process::bytes(|message, reply| {
        let message = respond(Some(serde_json::from_str(str::from_utf8(message)?)?))?;
        Ok(serde_json::to_writer(reply, &Reply { jsonrpc: "2.0", message })?)
    })
}

fn main() -> Result<()> {
    if Arguments::get().is_some() {
        return if std::env::var_os(common::DIRECT).is_some() { direct() } else { documented() };
    }
    let (connection, threads) = Connection::stdio();
    for message in &connection.receiver {
        if let Message::Request(request) = message {
            connection.sender.send(answer(request).into())?;
        }
    }
    drop(connection);
    Ok(threads.join()?)
}
