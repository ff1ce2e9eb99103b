//! Drives a server over HTTP on loopback, with one request under way on each of several connections.

use std::fs;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::ops::Range;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::event::{Timespec, epoll};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::call::{Call, Protocol};
use crate::check::{Checker, excerpt};

const TOKEN: &str = "0123456789abcdef0123456789abcdef";
const PATIENCE: Duration = Duration::from_secs(30);
const STATELESS_META: &str = concat!(
    r#"{"io.modelcontextprotocol/protocolVersion":"2026-07-28","#,
    r#""io.modelcontextprotocol/clientCapabilities":{}}"#
);

#[derive(Clone, Copy, PartialEq)]
pub enum Endpoint {
    Mcp,
    Rpc,
    Api,
}

/// A child process that listens. Killed when dropped.
pub struct HttpServer {
    pub child: Child,
    port: u16,
    stderr: NamedTempFile,
}

impl HttpServer {
    /// Starts a server, and waits until it has printed its URL.
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let stderr = NamedTempFile::new()?;
        command.env("WSP_TOKEN", TOKEN).stdin(Stdio::null()).stderr(stderr.reopen()?);
        let (mut this, start) = (Self { child: command.spawn()?, port: 0, stderr }, Instant::now());
        loop {
            let printed = fs::read_to_string(&this.stderr)?;
            let rest = printed.split_once("http://127.0.0.1:").map(|(_, rest)| rest);
            if let Some((port, _)) = rest.and_then(|rest| rest.split_once(char::is_whitespace)) {
                this.port = port.parse()?;
                return Ok(this);
            }
            ensure!(start.elapsed() < PATIENCE, "the server did not start: {printed}");
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn connect(&self) -> Result<Connection> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        Ok(Connection { stream, buffer: vec![0; 16 << 10], filled: 0, body: None })
    }

    /// A request's text. `start` is its method and path, and each of `headers` ends with CRLF.
    pub fn request(&self, start: &str, headers: &str, body: &str) -> String {
        let (port, length) = (self.port, body.len());
        format!(
            "{start} HTTP/1.1\r\nhost: 127.0.0.1:{port}\r\nauthorization: Bearer {TOKEN}\r\n\
             accept: application/json, text/event-stream\r\ncontent-type: application/json\r\n\
             {headers}content-length: {length}\r\n\r\n{body}"
        )
    }

    fn calling(&self, endpoint: Endpoint, call: &Call) -> String {
        let (name, params) = (call.method, &call.params);
        let message = |method: &str, params: &str| {
            format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{params}}}"#)
        };
        match endpoint {
            Endpoint::Api => self.request(&format!("POST /api/{name}"), "", params),
            Endpoint::Rpc => self.request("POST /rpc", "", &message(name, params)),
            Endpoint::Mcp => {
                let (method, members) = match call.is_tool_call(Protocol::Mcp) {
                    true => ("tools/call", format!(r#""name":"{name}","arguments":{params}"#)),
                    false => (name, params[1..params.len() - 1].into()),
                };
                let params = format!(r#"{{{members},"_meta":{STATELESS_META}}}"#);
                let given: Value = serde_json::from_str(&params).unwrap_or_default();
                let named = given["name"].as_str().or(given["uri"].as_str());
                let named = named.map(|name| format!("mcp-name: {name}\r\n")).unwrap_or_default();
                let headers =
                    format!("mcp-protocol-version: 2026-07-28\r\nmcp-method: {method}\r\n{named}");
                self.request("POST /mcp", &headers, &message(method, &params))
            }
        }
    }

    /// Makes a call once, and checks the reply.
    pub fn check(&self, endpoint: Endpoint, call: Call) -> Result<Vec<u8>> {
        let mut connection = self.connect()?;
        let body = connection.ask(&self.calling(endpoint, &call))?.to_vec();
        let protocol = if endpoint == Endpoint::Mcp { Protocol::Mcp } else { Protocol::Wsp };
        let mut checker = Checker::new(call, protocol);
        match (endpoint, connection.buffer.starts_with(b"HTTP/1.1 200")) {
            (Endpoint::Api, true) => checker.outcome(str::from_utf8(&body)?, "")?,
            (Endpoint::Api, false) => checker.outcome("null", str::from_utf8(&body)?)?,
            _ => checker.messages(1, [body.as_slice()].into_iter())?,
        }
        Ok(body)
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub struct Connection {
    stream: TcpStream,
    buffer: Vec<u8>,
    filled: usize,
    /// The body's place in the buffer, once the head has come. A stream's is taken as empty.
    body: Option<Range<usize>>,
}

impl Connection {
    /// Sends a request, and gives the response's body.
    pub fn ask(&mut self, request: &str) -> Result<&[u8]> {
        self.send(request)?;
        loop {
            if let Some(body) = self.receive()? {
                return Ok(&self.buffer[body]);
            }
        }
    }

    /// A header of the last response.
    pub fn header(&self, name: &str) -> Result<&str> {
        let (_, value) = parse_head(&self.buffer[..self.filled], name)?.context("no response")?;
        value.with_context(|| format!("no {name} in {}", excerpt(&self.buffer[..self.filled])))
    }

    fn send(&mut self, request: &str) -> Result<()> {
        (self.filled, self.body) = (0, None);
        Ok(self.stream.write_all(request.as_bytes())?)
    }

    /// Reads once, and gives the body's place if the response is now whole.
    fn receive(&mut self) -> Result<Option<Range<usize>>> {
        match self.stream.read(&mut self.buffer[self.filled..])? {
            0 => bail!("the server closed the connection"),
            count => self.filled += count,
        }
        if self.body.is_none()
            && let Some((start, length)) =
                parse_head(&self.buffer[..self.filled], "content-length")?
        {
            let end = start + length.map_or(Ok(0), str::parse)?;
            self.buffer.resize(self.buffer.len().max(end), 0);
            self.body = Some(start..end);
        }
        Ok(self.body.clone().filter(|body| body.end <= self.filled))
    }
}

/// The length of a response's head and the value of one header, or nothing if more is to come.
fn parse_head<'a>(bytes: &'a [u8], name: &str) -> Result<Option<(usize, Option<&'a str>)>> {
    let mut headers = [httparse::EMPTY_HEADER; 12];
    let mut response = httparse::Response::new(&mut headers);
    let httparse::Status::Complete(length) = response.parse(bytes)? else { return Ok(None) };
    let header = response.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
    Ok(Some((length, header.map(|header| str::from_utf8(header.value)).transpose()?)))
}

/// One call, to be made over and over. Every reply must equal the first, which has been checked.
pub struct Load {
    connections: Vec<Connection>,
    request: String,
    reply: Vec<u8>,
    _server: HttpServer,
}

pub struct Timings {
    pub elapsed: Duration,
    /// From each request's first byte to its response's last.
    pub latencies: Vec<Duration>,
}

impl Load {
    pub fn new(server: HttpServer, endpoint: Endpoint, call: Call, width: usize) -> Result<Self> {
        let (request, reply) = (server.calling(endpoint, &call), server.check(endpoint, call)?);
        Self::expecting(server, request, reply, width)
    }

    /// For a server that sends each body back.
    pub fn echoed(server: HttpServer, call: &Call, width: usize) -> Result<Self> {
        let request = server.calling(Endpoint::Mcp, call);
        let body = request.split_once("\r\n\r\n").context("no body")?.1.into();
        Self::expecting(server, request, body, width)
    }

    fn expecting(
        server: HttpServer,
        request: String,
        reply: Vec<u8>,
        width: usize,
    ) -> Result<Self> {
        let connections = (0..width).map(|_| server.connect()).collect::<Result<_>>()?;
        Ok(Self { connections, request, reply, _server: server })
    }

    /// Makes `count` calls, or three on each connection if that is more.
    pub fn run(&mut self, count: usize) -> Result<Timings> {
        let (width, poller) = (self.connections.len(), epoll::create(epoll::CreateFlags::CLOEXEC)?);
        let count = count.max(3 * width);
        let (mut latencies, mut events) = (Vec::with_capacity(count), Vec::with_capacity(width));
        let (start, mut sent_at) = (Instant::now(), Vec::new());
        for (index, connection) in self.connections.iter_mut().enumerate() {
            let key = epoll::EventData::new_u64(index as u64);
            epoll::add(&poller, &connection.stream, key, epoll::EventFlags::IN)?;
            sent_at.push(Instant::now());
            connection.send(&self.request)?;
        }
        let patience = Timespec::try_from(PATIENCE)?;
        while latencies.len() < count {
            epoll::wait(&poller, rustix::buffer::spare_capacity(&mut events), Some(&patience))?;
            ensure!(!events.is_empty(), "the server stopped answering");
            for index in events.drain(..).map(|event| event.data.u64() as usize) {
                let connection = &mut self.connections[index];
                let Some(body) = connection.receive()? else { continue };
                let (now, body) = (Instant::now(), &connection.buffer[body]);
                ensure!(body == self.reply, "wrong reply {}", excerpt(body));
                latencies.push(now - std::mem::replace(&mut sent_at[index], now));
                if latencies.len() + width <= count {
                    connection.send(&self.request)?;
                }
            }
        }
        Ok(Timings { elapsed: start.elapsed(), latencies })
    }
}
