//! The measured program's half of an in-process row.
//!
//! The driver starts `PROGRAM in-process ENTRY METHOD [CONFIG]` and sends jobs. For each, the
//! program runs a block of requests many times over, and reports the time and the block's replies.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::frames::{self, Framing};

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub requests: Vec<String>,
    pub passes: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub elapsed: Duration,
    /// The replies of one pass. Every other pass gave the same.
    pub replies: Vec<String>,
}

/// The program's arguments, if it was started for an in-process row.
pub struct Arguments {
    /// The way in: `bytes`, `dispatch` (JSON values) or `call` (typed), unless the program has more.
    pub entry: String,
    pub method: String,
    pub config: Option<String>,
}

impl Arguments {
    pub fn get() -> Option<Self> {
        let mut args = std::env::args().skip(1);
        args.next().filter(|first| first == "in-process")?;
        Some(Self { entry: args.next()?, method: args.next()?, config: args.next() })
    }
}

/// Times a function from a message's bytes to its reply's.
pub fn bytes(mut handle: impl FnMut(&[u8], &mut Vec<u8>) -> Result<()>) -> Result<()> {
    run_jobs(|requests, replies| {
        let start = Instant::now();
        for (request, reply) in requests.iter().zip(replies) {
            handle(request.as_bytes(), reply)?;
        }
        Ok(start.elapsed())
    })
}

/// Times a function from params to a result or an error code. Their JSON is handled off the clock.
pub fn values<P: DeserializeOwned, R: Serialize>(
    mut call: impl FnMut(P) -> Result<R, i32>,
) -> Result<()> {
    #[derive(Deserialize)]
    struct Request<P> {
        id: u64,
        params: P,
    }

    run_jobs(|requests, replies| {
        let requests = requests.iter().map(|request| serde_json::from_str::<Request<P>>(request));
        let requests = requests.collect::<Result<Vec<_>, _>>()?;
        let mut outcomes = Vec::with_capacity(requests.len());
        let start = Instant::now();
        outcomes.extend(requests.into_iter().map(|request| (request.id, call(request.params))));
        let elapsed = start.elapsed();
        for ((id, outcome), reply) in outcomes.into_iter().zip(replies) {
            let message = match outcome {
                Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
                Err(code) => json!({"jsonrpc": "2.0", "id": id, "error": {"code": code}}),
            };
            serde_json::to_writer(reply, &message)?;
        }
        Ok(elapsed)
    })
}

fn run_jobs(mut pass: impl FnMut(&[String], &mut [Vec<u8>]) -> Result<Duration>) -> Result<()> {
    let mut replies = Vec::new();
    frames::serve(Framing::Headers, |job, out| {
        let job: Job = serde_json::from_slice(job)?;
        replies.resize(job.requests.len(), Vec::new());
        let (mut elapsed, mut first) = (Duration::ZERO, None);
        for _ in 0..job.passes {
            replies.iter_mut().for_each(Vec::clear);
            elapsed += pass(&job.requests, &mut replies)?;
            let first = first.get_or_insert_with(|| replies.clone());
            ensure!(*first == replies, "the same request got two different replies");
        }
        let replies = first.into_iter().flatten().map(String::from_utf8);
        let report = Report { elapsed, replies: replies.collect::<Result<_, _>>()? };
        Framing::Headers.write(&serde_json::to_vec(&report)?, out);
        Ok(())
    })
}
