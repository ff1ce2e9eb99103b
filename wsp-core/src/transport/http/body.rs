//! Reading a request's body, within the limits on its size, on all bodies' size, and on time.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::Poll;
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes};
use http::StatusCode;
use http_body::Body;
use http_body_util::BodyExt;

use super::response::Refusal;
use crate::error::{Error, code};
use crate::rpc::envelope::{WAITING, too_large};
use crate::task::limits::Limits;

/// A client must send this much, or all that is left, within each `stall-seconds`.
const MIN_BYTES_PER_PERIOD: usize = 64 << 10;

/// The size of the bodies that are being read.
#[derive(Default)]
pub(super) struct Budget(Arc<AtomicUsize>);

struct Share(Arc<AtomicUsize>, usize);

impl Drop for Share {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Relaxed);
    }
}

impl Budget {
    pub(super) async fn read(&self, body: impl Body, limits: &Limits) -> Result<Bytes, Refusal> {
        let over = || Refusal::of(StatusCode::PAYLOAD_TOO_LARGE, too_large(limits));
        let (mut body, period) = (pin!(body), Duration::from_secs(limits.stall_seconds));
        let expected = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        if expected > limits.message_bytes {
            return Err(over());
        }
        let (mut all, mut share, mut deadline) = (Vec::new(), None, None);
        while !body.is_end_stream() {
            let mut next = pin!(body.frame());
            // Most bodies come with their head, and need no timer.
            let frame = match poll_fn(|cx| Poll::Ready(next.as_mut().poll(cx))).await {
                Poll::Ready(frame) => frame,
                Poll::Pending => {
                    let now = tokio::time::Instant::now;
                    let (end, _) = *deadline.get_or_insert_with(|| (now() + period, all.len()));
                    tokio::time::timeout_at(end, next).await.map_err(|_| stalled(limits))?
                }
            };
            let Some(frame) = frame else { break };
            let broken = |_| Refusal::new(StatusCode::BAD_REQUEST, "the body broke off");
            let Ok(mut data) = frame.map_err(broken)?.into_data() else { continue };
            let size = data.remaining();
            if all.len() + size > limits.message_bytes {
                return Err(over());
            } else if all.is_empty() && size == expected && body.is_end_stream() {
                return Ok(data.copy_to_bytes(size));
            }
            share.get_or_insert_with(|| Share(self.0.clone(), 0)).1 += size;
            if self.0.fetch_add(size, Relaxed) + size
                > limits.waiting_bytes.max(limits.message_bytes)
            {
                let error =
                    Error::too_many(code::BUSY, WAITING, ("waiting-bytes", limits.waiting_bytes));
                return Err(Refusal::of(StatusCode::SERVICE_UNAVAILABLE, error));
            }
            all.reserve(expected.saturating_sub(all.len()));
            all.put(data);
            deadline.take_if(|(_, had)| all.len() - *had >= MIN_BYTES_PER_PERIOD);
        }
        Ok(all.into())
    }
}

fn stalled(limits: &Limits) -> Refusal {
    let message =
        format!("the body came too slowly: the limit 'stall-seconds' is {}", limits.stall_seconds);
    Refusal::new(StatusCode::REQUEST_TIMEOUT, message)
}
