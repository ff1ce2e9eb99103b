//! The one thread that keeps an issuer's keys up to date.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::issuer::Issuer;
use super::tokens::KeySet;
use crate::error::Error;

/// The pause between two fetches, however many tokens name unknown keys.
const PAUSE: Duration = Duration::from_secs(2);
/// Keys are fetched again at this age, unless the issuer asks for sooner.
const MAX_AGE: Duration = Duration::from_secs(300);
const RETRY: Duration = Duration::from_secs(15);
/// While the issuer is out of reach, its keys are trusted up to this age.
const MAX_STALE_AGE: Duration = Duration::from_secs(3600);
/// How long a request waits for a fetch.
const PATIENCE: Duration = Duration::from_secs(5);

/// The thread ends when this is dropped.
pub(super) struct Keeper {
    state: watch::Receiver<State>,
    wake: SyncSender<()>,
}

struct State {
    keys: Arc<KeySet>,
    /// When the fetch of these keys began.
    fetched: Instant,
    /// When the last fetch that has ended began.
    tried: Instant,
}

impl Keeper {
    pub(super) fn start(issuer: Issuer) -> Result<Self, Error> {
        let (now, (keys, max_age)) = (Instant::now(), issuer.fetch_keys()?);
        if keys.is_empty() {
            return Err(Error::failed(
                "issuer",
                "the issuer publishes no public key for signatures",
            ));
        }
        let (sender, state) = watch::channel(State { keys: keys.into(), fetched: now, tried: now });
        let (wake, woken) = mpsc::sync_channel(1);
        thread::Builder::new()
            .name("wsp-oauth-keys".into())
            .spawn(move || keep(&issuer, max_age, &sender, &woken))
            .map_err(|error| Error::internal(format!("cannot start a thread: {error}")))?;
        Ok(Self { state, wake })
    }

    /// The keys, unless they are too old to trust.
    pub(super) fn keys(&self) -> Option<Arc<KeySet>> {
        let state = self.state.borrow();
        (state.fetched.elapsed() < MAX_STALE_AGE).then(|| state.keys.clone())
    }

    /// Keys that the issuer has given since this call, unless it fails or is slow.
    pub(super) async fn fresh_keys(&self) -> Option<Arc<KeySet>> {
        let (now, mut state) = (Instant::now(), self.state.clone());
        // If the channel is full, a fetch is coming already.
        let _ = self.wake.try_send(());
        let tried = state.wait_for(|state| state.tried >= now);
        let state = tokio::time::timeout(PATIENCE, tried).await.ok()?.ok()?;
        (state.fetched >= now).then(|| state.keys.clone())
    }
}

fn keep(
    issuer: &Issuer,
    mut max_age: Option<Duration>,
    state: &watch::Sender<State>,
    woken: &Receiver<()>,
) {
    let time_left =
        |age: Option<Duration>| age.unwrap_or(MAX_AGE).min(MAX_AGE).saturating_sub(PAUSE);
    while woken.recv_timeout(time_left(max_age)) != Err(RecvTimeoutError::Disconnected) {
        let now = Instant::now();
        match issuer.fetch_keys() {
            Ok((keys, age)) => {
                max_age = age;
                state.send_replace(State { keys: keys.into(), fetched: now, tried: now });
            }
            Err(error) => {
                log::warn!("{}", error.message());
                max_age = Some(RETRY);
                state.send_modify(|state| state.tried = now);
            }
        }
        thread::sleep(PAUSE);
    }
}
