//! An HTTP/1.1 client that can also stall, hang up and send what a library would not.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::time::Duration;

use serde_json::Value;

use crate::support::assert_contains;

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

/// Where requests go, and the token that they carry.
#[derive(Clone)]
pub struct Client {
    pub address: SocketAddr,
    pub token: Option<String>,
}

impl Client {
    pub fn connect(&self) -> Connection {
        let stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Connection(BufReader::new(stream))
    }

    pub fn request(&self, method: &str, path: &str) -> Request {
        let (line, client) = (format!("{method} {path} HTTP/1.1"), self.clone());
        let request = Request { client, line, headers: Vec::new(), body: String::new() };
        let request = request.header("host", self.address);
        match &self.token {
            Some(token) => request.header("authorization", format!("Bearer {token}")),
            None => request,
        }
    }

    pub fn post(&self, path: &str, body: impl ToString) -> Request {
        let body = body.to_string();
        let request = self.request("POST", path).header("content-type", "application/json");
        Request { body: body.clone(), ..request.header("content-length", body.len()) }
    }
}

#[derive(Clone)]
pub struct Request {
    client: Client,
    line: String,
    headers: Vec<(&'static str, String)>,
    body: String,
}

impl Request {
    /// Sets a header, in place of any of that name.
    pub fn header(self, name: &'static str, value: impl ToString) -> Self {
        let mut this = self.without(name);
        this.headers.push((name, value.to_string()));
        this
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(other, _)| *other != name);
        self
    }

    /// Sends the body in chunks of this size, with no `Content-Length`.
    pub fn chunked(self, size: usize) -> Self {
        let chunks = self.body.as_bytes().chunks(size).map(|it| str::from_utf8(it).unwrap());
        let body = chunks.chain([""]).map(|it| format!("{:x}\r\n{it}\r\n", it.len())).collect();
        Self { body, ..self.without("content-length").header("transfer-encoding", "chunked") }
    }

    pub fn text(&self) -> String {
        let headers = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n"));
        format!("{}\r\n{}\r\n{}", self.line, headers.collect::<String>(), self.body)
    }

    /// Sends it on a new connection, and does not wait.
    pub fn start(&self) -> Connection {
        self.client.connect().write(&self.text())
    }

    /// Sends it on a new connection, and waits for the response's head.
    pub fn send(&self) -> Response {
        self.start().response()
    }
}

pub struct Connection(BufReader<TcpStream>);

impl Connection {
    pub fn write(mut self, text: &str) -> Self {
        self.0.get_mut().write_all(text.as_bytes()).unwrap();
        self
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        assert_ne!(self.0.read_line(&mut line).unwrap(), 0, "the connection has been closed");
        line.trim_end().into()
    }

    pub fn response(mut self) -> Response {
        let status = self.line()["HTTP/1.1 ".len()..][..3].parse().unwrap();
        let lines = std::iter::repeat_with(|| self.line()).take_while(|line| !line.is_empty());
        let split = |line: String| {
            let (name, value) = line.split_once(':').unwrap();
            (name.to_lowercase(), value.trim().into())
        };
        let headers = lines.map(split).collect();
        Response { status, headers, connection: self, unread: Vec::new(), has_ended: false }
    }

    /// All that comes until the server closes the connection.
    pub fn rest(mut self) -> String {
        let mut rest = Vec::new();
        if let Err(error) = self.0.read_to_end(&mut rest) {
            assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
        }
        String::from_utf8_lossy(&rest).into()
    }

    /// Closes it, and waits until the server has noticed.
    pub fn hang_up(self) {
        self.0.get_ref().shutdown(Shutdown::Write).unwrap();
        self.rest();
    }
}

pub struct Response {
    pub status: u16,
    headers: Vec<(String, String)>,
    pub connection: Connection,
    unread: Vec<u8>,
    has_ended: bool,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other == name).map(|(_, value)| &**value)
    }

    /// Reads the next piece of the body, and says whether there was one.
    fn read_more(&mut self) -> bool {
        if self.has_ended {
            return false;
        }
        let is_chunked = self.header("transfer-encoding").is_some();
        let size = match is_chunked {
            true => usize::from_str_radix(&self.connection.line(), 16).unwrap(),
            false => self.header("content-length").map_or(0, |size| size.parse().unwrap()),
        };
        let start = self.unread.len();
        self.unread.resize(start + size, 0);
        self.connection.0.read_exact(&mut self.unread[start..]).unwrap();
        assert!(!is_chunked || self.connection.line().is_empty());
        self.has_ended = !is_chunked || size == 0;
        size > 0
    }

    pub fn text(&mut self) -> String {
        while self.read_more() {}
        String::from_utf8(std::mem::take(&mut self.unread)).unwrap()
    }

    /// The next event of a stream, or else the whole body.
    pub fn next_message(&mut self) -> Option<Value> {
        let parse = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| panic!("{text}"));
        if self.header("content-type") != Some("text/event-stream") {
            return Some(self.text()).filter(|text| !text.is_empty()).map(|text| parse(&text));
        }
        loop {
            if let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                let line = String::from_utf8(self.unread.drain(..=end).collect()).unwrap();
                if let Some(data) = line.strip_prefix("data: ") {
                    return Some(parse(data));
                }
            } else if !self.read_more() {
                return None;
            }
        }
    }

    #[track_caller]
    pub fn message(&mut self) -> Value {
        self.next_message().expect("the response has ended")
    }

    /// The messages that are left, without the notifications.
    pub fn replies(&mut self) -> Vec<Value> {
        std::iter::from_fn(|| self.next_message()).filter(|it| it["method"].is_null()).collect()
    }

    /// The one reply, of a response that must have this status.
    #[track_caller]
    pub fn reply(&mut self, status: u16) -> Value {
        let mut replies = self.replies();
        assert_eq!((self.status, replies.len()), (status, 1), "{replies:?}");
        replies.remove(0)
    }

    #[track_caller]
    pub fn assert_refused(&mut self, status: u16, why: &str) {
        assert_contains(self.reply(status).to_string(), why);
    }
}
