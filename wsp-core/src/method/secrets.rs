//! Keeps a call's secrets out of its progress and its error.

use std::sync::{Arc, Mutex};

use crate::error::secrets::Secrets;
use crate::method::context::Context;
use crate::method::handler::PreparedCall;
use crate::task::progress::{Listener, Progress, Stream};
use crate::util::sync::lock;

impl Context {
    /// Those of this call, of the calls that led to it, and of the process.
    #[inline]
    pub(crate) fn secrets(&self) -> Secrets {
        Secrets::kept().and(self.extensions.get())
    }
}

impl Secrets {
    /// `call`, in a context that knows these secrets.
    pub(super) fn guarding(self, call: PreparedCall<'_>) -> PreparedCall<'_> {
        if self.is_empty() {
            return call;
        }
        Box::new(move |context, out| {
            let mut context = context.clone();
            context.extensions.insert(self.clone().and(context.extensions.get()));
            call(&context, out).map_err(|error| self.redact_error(error))
        })
    }

    #[inline]
    pub(super) fn redact_progress(&self, mut progress: Progress) -> Progress {
        match &mut progress {
            _ if self.is_empty() => {}
            Progress::Step { message, .. } => *message = self.redact(message).into_owned(),
            Progress::Output { bytes, .. } => *bytes = self.redact_bytes(bytes).into_owned(),
        }
        progress
    }

    /// The listener for one command, whose output may come with a secret split between two chunks.
    pub(super) fn redacting(self, listener: Listener) -> Listener {
        if self.is_empty() {
            return listener;
        }
        let filter = Mutex::new(OutputFilter { secrets: self, listener, held: Default::default() });
        Arc::new(move |progress| lock(&filter).pass(progress))
    }
}

struct OutputFilter {
    secrets: Secrets,
    listener: Listener,
    /// For stdout and for stderr: the bytes not yet passed on, and whether they are the result.
    held: [(Vec<u8>, bool); 2],
}

impl OutputFilter {
    fn pass(&mut self, progress: &Progress) {
        let Progress::Output { stream, bytes, is_result } = progress else {
            return (self.listener)(&self.secrets.redact_progress(progress.clone()));
        };
        let held = &mut self.held[*stream as usize];
        held.0.extend_from_slice(bytes);
        held.1 = *is_result;
        let settled = self.secrets.settled(&held.0);
        self.release(*stream, settled);
    }

    fn release(&mut self, stream: Stream, length: usize) {
        let (held, is_result) = &mut self.held[stream as usize];
        if length > 0 {
            let (bytes, is_result) = (held.drain(..length).collect(), *is_result);
            let progress = Progress::Output { stream, bytes, is_result };
            (self.listener)(&self.secrets.redact_progress(progress));
        }
    }
}

impl Drop for OutputFilter {
    fn drop(&mut self) {
        for stream in
            [Stream::Stdout, Stream::Stderr].into_iter().filter(|_| !std::thread::panicking())
        {
            self.release(stream, self.held[stream as usize].0.len());
        }
    }
}
