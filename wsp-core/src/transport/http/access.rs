//! Keeps out web pages that their user did not mean to let in: by `Origin`, and by `Host`, since a
//! page can make its own name resolve to us.

use std::net::IpAddr;

use http::header::{self, HeaderValue};
use http::request::Parts;
use http::uri::Authority;
use http::{StatusCode, Uri};

use super::misconfigured;
use super::response::{Refusal, Response};
use crate::error::{Error, clip};

const EXPOSED_HEADERS: &str = "mcp-session-id, retry-after, www-authenticate";

#[derive(Default)]
pub(super) struct Access {
    origins: Vec<String>,
    hosts: Vec<String>,
}

impl Access {
    pub(super) fn allow_origin(&mut self, origin: &str) -> Result<(), Error> {
        let uri = origin
            .parse::<Uri>()
            .ok()
            .filter(|uri| uri.path_and_query().is_none_or(|it| it == "/"));
        let parts = uri.as_ref().and_then(|uri| uri.scheme_str().zip(uri.authority()));
        let Some((scheme, authority)) = parts.filter(|(_, it)| !it.as_str().contains(['*', '@']))
        else {
            let origin = clip(origin);
            return Err(misconfigured(format!(
                "'{origin}' is not an origin like https://app.example"
            )));
        };
        // A browser leaves out the default port.
        let authority = match (scheme, authority.port_u16()) {
            ("http", Some(80)) | ("https", Some(443)) => authority.host(),
            _ => authority.as_str(),
        };
        self.origins.push(format!("{scheme}://{authority}"));
        Ok(())
    }

    pub(super) fn allow_host(&mut self, host: &str) -> Result<(), Error> {
        let authority = host.parse::<Authority>().ok().filter(|_| !host.contains(['*', '@']));
        let mistake =
            || misconfigured(format!("'{}' is not a host name like mcp.example", clip(host)));
        self.hosts.push(authority.ok_or_else(mistake)?.host().into());
        Ok(())
    }

    /// Gives the request's origin if it is another than our own, and so needs CORS headers.
    pub(super) fn check(&self, request: &Parts) -> Result<Option<HeaderValue>, Refusal> {
        let forbidden = |what: &str, value: &[u8], flag: &str| {
            let value = String::from_utf8_lossy(value);
            let message = format!("the {what} '{}' is not allowed; see {flag}", clip(&value));
            Err(Refusal::new(StatusCode::FORBIDDEN, message))
        };
        let in_header = || request.headers.get(header::HOST).map(HeaderValue::as_bytes);
        let authority = request.uri.authority().map(|it| it.as_str().as_bytes()).or_else(in_header);
        // Every browser names a host, so a request without one is not a page's.
        if let Some(authority) = authority.filter(|it| !self.is_allowed_host(it)) {
            return forbidden("host", authority, "--allow-host");
        }
        let Some(origin) = request.headers.get(header::ORIGIN) else { return Ok(None) };
        let text = origin.as_bytes();
        let own = text.strip_prefix(b"http://").or(text.strip_prefix(b"https://"));
        if self.origins.iter().any(|allowed| allowed.as_bytes().eq_ignore_ascii_case(text)) {
            Ok(Some(origin.clone()))
        } else if own.zip(authority).is_some_and(|(own, host)| own.eq_ignore_ascii_case(host)) {
            Ok(None)
        } else {
            forbidden("origin", text, "--allow-origin")
        }
    }

    fn is_allowed_host(&self, authority: &[u8]) -> bool {
        let Ok(authority) = str::from_utf8(authority) else { return false };
        let is_port = |port: &str| port.bytes().all(|byte| byte.is_ascii_digit());
        let host =
            authority.rsplit_once(':').filter(|it| is_port(it.1)).map_or(authority, |it| it.0);
        host == "127.0.0.1"
            || host.eq_ignore_ascii_case("localhost")
            || self.hosts.iter().any(|allowed| allowed.eq_ignore_ascii_case(host))
            || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    }
}

/// The answer to a browser that asks what a page of an allowed origin may send.
pub(super) fn preflight(request: &Parts) -> Response {
    let mut response = super::response::empty(StatusCode::NO_CONTENT);
    let headers = response.headers_mut();
    headers.insert(
        header::ACCESS_CONTROL_ALLOW_METHODS,
        HeaderValue::from_static("GET, POST, DELETE"),
    );
    headers.insert(header::ACCESS_CONTROL_MAX_AGE, HeaderValue::from_static("600"));
    if let Some(wanted) = request.headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, wanted.clone());
    }
    response
}

/// Lets the pages of `origin` read `response`.
pub(super) fn share(response: &mut Response, origin: HeaderValue) {
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    headers
        .insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static(EXPOSED_HEADERS));
    headers.insert(header::VARY, HeaderValue::from_static("origin"));
}
