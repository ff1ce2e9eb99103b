//! Checks every reply, after the clock has stopped.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::call::{Call, Expect, Layout, Protocol};

const INVALID_PARAMS: i32 = -32602;

#[derive(Deserialize)]
struct Reply<'a> {
    jsonrpc: &'a str,
    id: usize,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

/// Checks the replies to one call.
pub struct Checker {
    pub call: Call,
    protocol: Protocol,
    /// The last result and error found right. A repeat needs only a comparison of bytes.
    right: Option<[String; 2]>,
}

impl Checker {
    pub fn new(call: Call, protocol: Protocol) -> Self {
        Self { call, protocol, right: None }
    }

    /// Checks that the messages answer each request from `first_id` up once, in any order.
    pub fn messages<'a>(
        &mut self,
        first_id: usize,
        messages: impl ExactSizeIterator<Item = &'a [u8]>,
    ) -> Result<()> {
        let mut answered = vec![false; messages.len() * self.call.requests_per_message()];
        for message in messages {
            self.message(message, first_id, &mut answered)
                .with_context(|| format!("wrong reply {}", excerpt(message)))?;
        }
        ensure!(!answered.contains(&false), "a request was not answered");
        Ok(())
    }

    fn message(&mut self, message: &[u8], first_id: usize, answered: &mut [bool]) -> Result<()> {
        let replies: Vec<Reply> = match self.call.layout {
            Layout::Batch(_) => serde_json::from_slice(message)?,
            _ => vec![serde_json::from_slice(message)?],
        };
        for reply in replies {
            ensure!(reply.jsonrpc == "2.0", "not JSON-RPC 2.0");
            let seen = reply.id.checked_sub(first_id).and_then(|index| answered.get_mut(index));
            ensure!(seen.is_some_and(|seen| !std::mem::replace(seen, true)), "unexpected id");
            let result = reply.result.map_or("null", RawValue::get);
            self.outcome(result, reply.error.map_or("", RawValue::get))?;
        }
        Ok(())
    }

    /// Checks a result's JSON text or, if `error` is not empty, the error object's.
    pub fn outcome(&mut self, result: &str, error: &str) -> Result<()> {
        if self.right.as_ref().is_some_and(|right| *right == [result, error]) {
            return Ok(());
        }
        let expect = &self.call.expect;
        if !error.is_empty() {
            ensure!(matches!(expect, Expect::BadParams), "the call failed");
            ensure!(serde_json::from_str::<Value>(error)?["code"] == INVALID_PARAMS, "wrong code");
        } else if self.call.is_tool_call(self.protocol) {
            tool_result(expect, &serde_json::from_str(result)?)?;
        } else {
            value(expect, &serde_json::from_str(result)?)?;
        }
        self.right = Some([result.into(), error.into()]);
        Ok(())
    }
}

fn value(expect: &Expect, result: &Value) -> Result<()> {
    match expect {
        Expect::Result(expected) => ensure!(**expected == *result, "not the expected result"),
        Expect::Passes(test) => ensure!(test(result), "not the expected result"),
        Expect::BadParams => bail!("bad params were accepted"),
    }
    Ok(())
}

/// An MCP result must hold the value twice: as structure, and as text.
fn tool_result(expect: &Expect, result: &Value) -> Result<()> {
    if result["isError"] == true {
        ensure!(matches!(expect, Expect::BadParams), "the call failed");
        return Ok(());
    }
    let text = result["content"][0]["text"].as_str().context("no text content")?;
    value(expect, &serde_json::from_str(text)?)?;
    value(expect, &result["structuredContent"])
}

pub fn excerpt(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(400)]).into_owned()
}
