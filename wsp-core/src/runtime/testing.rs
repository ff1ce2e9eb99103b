//! A caller for an author's own tests.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Error;
use crate::method::context::Context;
use crate::method::question::{Answer, Question, cannot_ask};
use crate::runtime::registry::Registry;
use crate::task::progress::Progress;
use crate::util::sync::lock;

/// Calls methods in a unit test: it gives scripted answers, and keeps the questions and progress.
///
/// ```
/// use wsp_core::{Answer, Context, Error, Registry, TestCaller, register};
///
/// #[register]
/// fn wipe(context: &Context) -> Result<bool, Error> {
///     context.progress("looking");
///     context.confirm("Wipe it?")
/// }
///
/// let caller = TestCaller::new(&Registry::linked()?).with_answers([Answer::confirm(true)]);
/// assert_eq!(caller.call("wipe", ()), Ok(true));
/// assert_eq!(caller.questions()[0].message, "Wipe it?");
/// assert_eq!(caller.progress(), ["looking".into()]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct TestCaller {
    context: Context,
    record: Arc<Mutex<Record>>,
}

#[derive(Debug, Default)]
struct Record {
    answers: VecDeque<Answer>,
    questions: Vec<Question>,
    progress: Vec<Progress>,
}

impl TestCaller {
    /// A caller of `registry`'s methods, which run with its state, middleware and limits.
    pub fn new(registry: &Registry) -> Self {
        let record = Arc::<Mutex<Record>>::default();
        let (listener, answerer) = (record.clone(), record.clone());
        let context = (registry.context())
            .with_progress(move |progress| lock(&listener).progress.push(progress.clone()))
            .with_answerer(move |question, _| {
                let mut record = lock(&answerer);
                record.questions.push(question.clone());
                record.answers.pop_front().ok_or_else(|| cannot_ask(question))
            });
        Self { context, record }
    }

    /// Adds answers, which are given in order. A question after the last fails with `cannot-ask`.
    #[must_use]
    pub fn with_answers(self, answers: impl IntoIterator<Item = Answer>) -> Self {
        lock(&self.record).answers.extend(answers);
        self
    }

    /// Calls a method, with all its checks. Pass `()` for no params.
    pub fn call<R: DeserializeOwned>(
        &self,
        name: &str,
        params: impl Serialize,
    ) -> Result<R, Error> {
        self.context.call(name, params)
    }

    /// The context of its calls, to pass to a handler that the test calls as a plain function.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The questions asked so far.
    pub fn questions(&self) -> Vec<Question> {
        lock(&self.record).questions.clone()
    }

    /// The progress reported so far.
    pub fn progress(&self) -> Vec<Progress> {
        lock(&self.record).progress.clone()
    }
}
