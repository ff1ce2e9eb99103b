//! The JSON-RPC envelope: reading a client's, and writing our own.

use serde::Serialize;

use super::dialect::Dialect;
use super::id_scan::IdScanner;
use super::request::{Action, Request};
use crate::error::{Error, code};
use crate::json::{self, Reader, Syntax};
use crate::method::parse_error;
use crate::schema::from_json_lenient;
use crate::task::limits::Limits;

/// What there are too many of, past a limit on waiting.
pub(crate) const WAITING: &str = "requests are waiting";

/// All that one message asks for.
#[derive(Default)]
pub(super) struct Incoming<'a, D> {
    single: Request<'a, D>,
    /// Empty unless the message is a batch.
    batch: Vec<Request<'a, D>>,
}

impl<'a, D: Default> Incoming<'a, D> {
    #[inline]
    pub(super) fn is_batch(&self) -> bool {
        !self.batch.is_empty()
    }

    #[inline]
    pub(super) fn requests(&mut self) -> &mut [Request<'a, D>] {
        if self.is_batch() { &mut self.batch } else { std::slice::from_mut(&mut self.single) }
    }

    /// Parses a whole message. Runs no handler.
    #[inline]
    pub(super) fn read<P: Dialect<Details = D>>(
        &mut self,
        message: &'a [u8],
        dialect: &P,
        limits: &Limits,
    ) {
        if let Err(error) = self.parse(message, dialect, limits) {
            self.refuse(message, error, dialect, limits);
        }
    }

    /// Takes `params` as a request for `method`, with the id 0. Runs no handler.
    pub(super) fn read_bare<P: Dialect<Details = D>>(
        &mut self,
        method: &'a str,
        params: &'a [u8],
        dialect: &P,
        limits: &Limits,
    ) {
        let request = &mut self.single;
        (request.id, request.method) = (Some("0".into()), method.into());
        let read = reader(params, limits).and_then(|mut reader| {
            let read = dialect.read(request, &mut reader).and_then(|()| reader.end());
            read.map_err(|fault| parse_error(reader.explain(fault, limits.nesting)))
        });
        if let Err(error) = read {
            self.single = Request::refused("0", error);
        }
    }

    #[inline]
    fn parse<P: Dialect<Details = D>>(
        &mut self,
        message: &'a [u8],
        dialect: &P,
        limits: &Limits,
    ) -> Result<(), Error> {
        if message.len() > limits.message_bytes {
            return Err(too_large(limits));
        }
        let mut reader = reader(message, limits)?;
        let count = match reader.peek() {
            b'[' if !dialect.allows_batches() => {
                let read = reader.skip().and_then(|()| reader.end());
                read.map_err(|fault| parse_error(reader.explain(fault, limits.nesting)))?;
                return Err(invalid_request("this version of the protocol has no batches"));
            }
            b'[' => self.read_batch(&mut reader, dialect, limits),
            _ => read_request(&mut reader, &mut self.single, dialect).map(|()| 1),
        };
        match count.and_then(|count| reader.end().map(|()| count)) {
            Err(fault) => Err(parse_error(reader.explain(fault, limits.nesting))),
            Ok(0) => Err(invalid_request("a batch cannot be empty")),
            // All but one of a batch's requests wait their turn.
            Ok(count) if count - 1 > limits.waiting_requests => Err(Error::too_many(
                P::BUSY,
                WAITING,
                ("waiting-requests", limits.waiting_requests),
            )),
            Ok(_) => Ok(()),
        }
    }

    /// Gives the number of entries. Those past the limit are not kept.
    #[inline(never)]
    fn read_batch<P: Dialect<Details = D>>(
        &mut self,
        reader: &mut Reader<'a>,
        dialect: &P,
        limits: &Limits,
    ) -> Result<usize, Syntax> {
        let mut count = 0;
        reader.items(|reader| {
            count += 1;
            if count - 1 > limits.waiting_requests {
                return reader.skip();
            }
            read_request(reader, self.batch.push_mut(Request::default()), dialect)
        })?;
        Ok(count)
    }

    /// Refuses the whole message, under each id that can be read in it.
    #[cold]
    fn refuse<P: Dialect>(&mut self, message: &[u8], error: Error, dialect: &P, limits: &Limits) {
        let (mut scanner, mut ids, mut count) = (IdScanner::default(), Vec::new(), 0);
        scanner.scan(message, |id| {
            count += 1;
            ids.extend((count - 1 <= limits.waiting_requests && is_id(&id)).then_some(id));
        });
        *self = Self::default();
        // JSON-RPC has a single error for a batch that is not JSON, as opposed to JSON that we refuse.
        let is_json = || {
            let text = String::from_utf8_lossy(message);
            serde_json::from_str::<serde::de::IgnoredAny>(text.trim_start_matches('\u{feff}'))
                .is_ok()
        };
        if !scanner.is_whole()
            || (scanner.is_batch() && !(dialect.allows_batches() && is_json()))
            || ids.is_empty()
            || ids.len() < count
        {
            self.refuse_one::<P>(None, error);
        } else if scanner.is_batch() {
            self.batch = ids.into_iter().map(|id| Request::refused(id, error.clone())).collect();
        } else {
            self.refuse_one::<P>(ids.pop().filter(|_| count == 1), error);
        }
    }

    /// Refuses a message of which only the id may be known.
    pub(super) fn refuse_one<P: Dialect>(&mut self, id: Option<String>, error: Error) {
        self.single =
            Request::refused(id.filter(|id| is_id(id)).unwrap_or(P::UNKNOWN_ID.into()), error);
    }
}

#[inline]
fn reader<'a>(message: &'a [u8], limits: &Limits) -> Result<Reader<'a>, Error> {
    if message.len() < 256 && message.is_ascii() {
        // SAFETY: ASCII is UTF-8. For a short message, finding that out takes a third of the time.
        return Ok(Reader::new(unsafe { str::from_utf8_unchecked(message) }, limits.nesting));
    }
    let text = simdutf8::basic::from_utf8(message)
        .map_err(|_| parse_error("the message is not UTF-8".into()))?;
    Ok(Reader::new(text.strip_prefix('\u{feff}').unwrap_or(text), limits.nesting))
}

/// How often a key has been met.
#[derive(Default)]
struct Counts {
    version: usize,
    id: usize,
    method: usize,
    params: usize,
}

/// Reads one element of a message into `request`. Where the method comes before the params, as it
/// nearly always does, the dialect's pass over those is the only one.
fn read_request<'a, P: Dialect>(
    reader: &mut Reader<'a>,
    request: &mut Request<'a, P::Details>,
    dialect: &P,
) -> Result<(), Syntax> {
    let refuse = |request: &mut Request<'a, _>, id: Option<&'a str>, mistake| {
        *request = Request::refused(
            id.filter(|id| *id != "null").unwrap_or(P::UNKNOWN_ID),
            invalid_request(mistake),
        );
        Ok(())
    };
    if reader.peek() != b'{' {
        return reader.skip().and_then(|()| refuse(request, None, "a request must be an object"));
    }
    let (mut counts, mut id, mut unread, mut response) = (Counts::default(), None, None, None);
    let (mut has_version, mut has_method) = (false, false);
    let read_params = |request: &mut Request<'a, _>, reader: &mut Reader<'a>| {
        let start = reader.position();
        dialect.read(request, reader).map(|()| request.params = reader.since(start))
    };
    reader.members_usually(
        &["jsonrpc", "id", "method", "params"],
        #[inline(always)]
        |reader, key| {
            match key {
                "jsonrpc" => {
                    counts.version += 1;
                    has_version = reader.eat(0, ["\"2.0\""])
                        || reader.string_or_skip()?.is_some_and(|version| version == "2.0");
                }
                "id" => {
                    counts.id += 1;
                    id = Some(
                        read_id(reader)?.filter(|id| *id != "null" || P::UNKNOWN_ID == "null"),
                    );
                }
                "method" => {
                    counts.method += 1;
                    has_method =
                        reader.string_or_skip()?.map(|method| request.method = method).is_some();
                }
                "params" if has_method && counts.params == 0 => {
                    counts.params += 1;
                    read_params(request, reader)?;
                }
                "params" => {
                    counts.params += 1;
                    unread = Some(*reader);
                    reader.skip()?;
                }
                "result" => response = Some(Ok(reader.raw()?)),
                "error" => response = Some(Err(reader.raw()?)),
                _ => reader.skip()?,
            }
            Ok(())
        },
    )?;
    if let Some(response) = response.filter(|_| counts.method == 0) {
        request.action = response_action(id.flatten(), response);
        return Ok(());
    } else if counts.id > 1 || id == Some(None) {
        return refuse(request, None, "there must be one 'id', a string or an integer");
    }
    let id = id.flatten();
    if counts.version.max(counts.method).max(counts.params) > 1 {
        return refuse(request, id, "'jsonrpc', 'method' and 'params' may each be given only once");
    } else if !has_version {
        return refuse(request, id, "'jsonrpc' must be \"2.0\"");
    } else if !has_method {
        return refuse(request, id, "'method' must be a string");
    }
    if unread.is_some() || counts.params == 0 {
        read_params(request, &mut unread.unwrap_or(Reader::new("null", 0)))?;
    }
    if !matches!(request.params.as_bytes().first(), Some(b'{' | b'[' | b'n')) {
        return refuse(request, id, "'params' must be an object");
    }
    request.id = id.map(Into::into);
    Ok(())
}

#[cold]
fn response_action(id: Option<&str>, response: Result<&str, &str>) -> Action {
    let error = |json| {
        from_json_lenient(json)
            .unwrap_or_else(|_| invalid_request("the client's error is malformed"))
    };
    let outcome = response.map(String::from).map_err(error);
    id.and_then(|id| id.parse().ok()).map_or(Action::Ignore, |id| Action::Response(id, outcome))
}

pub(crate) fn invalid_request(mistake: &str) -> Error {
    Error::new(code::INVALID_REQUEST, format!("Invalid Request: {mistake}"))
}

#[cold]
pub(crate) fn too_large(limits: &Limits) -> Error {
    let limit = limits.message_bytes;
    invalid_request(&format!("the message is larger than the limit 'message-bytes' of {limit}"))
}

/// Reads one value, and gives its JSON text if it may serve as an id.
#[inline(always)]
pub(crate) fn read_id<'a>(reader: &mut Reader<'a>) -> Result<Option<&'a str>, Syntax> {
    let start = reader.position();
    let is_id = reader.natural(|_| true).is_some() || read_other_id(reader, start)?;
    Ok(is_id.then(|| reader.since(start)))
}

#[inline(never)]
fn read_other_id(reader: &mut Reader<'_>, start: usize) -> Result<bool, Syntax> {
    Ok(match reader.peek() {
        b'-' | b'0'..=b'9' => {
            reader.skip().map(|()| !reader.since(start).contains(['.', 'e', 'E']))?
        }
        first => reader.skip().map(|()| matches!(first, b'"' | b'n'))?,
    })
}

fn is_id(text: &str) -> bool {
    text != "null" && read_id(&mut Reader::new(text, 0)) == Ok(Some(text))
}

/// Whether two ids are one, however their strings are escaped.
pub(super) fn same_id(a: &str, b: &str) -> bool {
    let text = |id| Reader::new(id, 0).string_or_skip();
    a == b
        || (a.starts_with('"')
            && b.starts_with('"')
            && (a.contains('\\') || b.contains('\\'))
            && text(a) == text(b))
}

/// Appends a reply, whose result `write_result` appends. An empty `id` is left out.
#[inline]
pub(crate) fn write_reply(
    id: &str,
    out: &mut Vec<u8>,
    write_result: impl FnOnce(&mut Vec<u8>) -> Result<(), Error>,
) {
    out.extend_from_slice(br#"{"jsonrpc":"2.0","id":"#);
    if id.is_empty() {
        out.truncate(out.len() - br#","id":"#.len());
    }
    out.extend_from_slice(id.as_bytes());
    let after_id = out.len();
    out.extend_from_slice(br#","result":"#);
    if let Err(error) = write_result(out) {
        out.truncate(after_id);
        out.extend_from_slice(br#","error":"#);
        json::write(&error, out).expect("an error holds only JSON");
    }
    out.push(b'}');
}

/// Where the result or the error lies in what [`write_reply`] has made, and the error if it is one.
/// A batch has neither.
pub(crate) fn split_reply(reply: &[u8]) -> (std::ops::Range<usize>, Option<Error>) {
    let after_version = reply.strip_prefix(br#"{"jsonrpc":"2.0""#).unwrap_or_default();
    // A quote inside an id is escaped, so neither key can be found there.
    let keys = memchr::memchr_iter(b',', after_version).map(|at| &after_version[at..]);
    let value = { keys }.find_map(|rest| {
        let result = rest.strip_prefix(br#","result":"#).map(|value| (value, false));
        result.or(rest.strip_prefix(br#","error":"#).map(|value| (value, true)))
    });
    let Some((value, is_error)) = value else { return (0..0, None) };
    let range = reply.len() - value.len()..reply.len() - 1;
    let error = is_error.then(|| from_json_lenient(json::as_text(&reply[range.clone()])).ok());
    (range, error.flatten())
}

/// A request of ours, or without an `id` a notification.
pub(crate) fn outgoing(
    id: Option<u64>,
    method: &str,
    params: &(impl Serialize + ?Sized),
) -> Result<Vec<u8>, Error> {
    #[derive(Serialize)]
    struct Outgoing<'a, P> {
        jsonrpc: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<u64>,
        method: &'a str,
        params: P,
    }

    json::result(&Outgoing { jsonrpc: "2.0", id, method, params }).map(String::into_bytes)
}
