//! What a handler can reach beyond its params.

use std::any::{Any, TypeId, type_name};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, io};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Violation};
use crate::json;
use crate::method::peer::Peer;
#[cfg(feature = "commands")]
use crate::process::{Command, Passthrough};
use crate::schema;
use crate::sys::stdio::Stdio;
use crate::task::cancel::Cancel;
use crate::task::executor;
use crate::task::limits::Limits;
use crate::task::progress::{Listener, Progress};
use crate::util::extensions::Extensions;

/// What a context needs of the registry that is serving.
pub(crate) trait Host: Send + Sync {
    /// Runs a method in `context`, and appends its result to `out`.
    fn call(
        &self,
        name: &str,
        params: &str,
        context: &Context,
        out: &mut Vec<u8>,
    ) -> Result<(), Error>;
    fn has_method(&self, name: &str, internal_too: bool) -> bool;
    fn check_method(&self, name: &str, context: &Context) -> Result<(), Error>;
    fn state(&self, id: TypeId) -> Option<&dyn Any>;
    fn limits(&self) -> &Limits;
}

/// Where a context's commands start, if not in the process's own folder.
struct WorkingFolder(PathBuf);

/// The variables that a context's commands get, or with `None` do not get.
struct CommandVariables(Vec<(OsString, Option<OsString>)>);

/// A handler's way to other methods, child processes, shared state and its caller.
///
/// Take it as a last argument, `&Context`. It behaves the same in-process and over a pipe, and a
/// clone may go to another thread.
///
/// ```
/// use wsp_core::{Context, Error, register};
///
/// #[register(internal)]
/// fn compiler(context: &Context) -> Result<String, Error> {
///     Ok(context.command(["rustc", "--version"]).run()?.stdout.trim().to_owned())
/// }
///
/// #[register(kind = "composite", steps = ["compiler"])]
/// fn banner(context: &Context) -> Result<String, Error> {
///     context.progress("asking the system");
///     Ok(format!("Built with {}", context.call::<String>("compiler", ())?))
/// }
///
/// assert!(wsp_core::call::<String>("banner", ())?.starts_with("Built with"));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Context {
    host: Arc<dyn Host>,
    pub(crate) cancel: Cancel,
    pub(crate) listener: Option<Listener>,
    pub(crate) extensions: Extensions,
    /// How many handlers are running in this chain of calls: 0 for a caller outside any.
    pub(crate) depth: usize,
}

impl Context {
    pub(crate) fn new(host: Arc<dyn Host>) -> Self {
        Self {
            host,
            cancel: Cancel::new(),
            listener: None,
            extensions: Extensions::default(),
            depth: 0,
        }
    }

    /// This context, for one call that `cancel` cancels.
    #[inline]
    pub(crate) fn for_call(&self, cancel: Cancel) -> Self {
        Self {
            host: self.host.clone(),
            cancel,
            listener: None,
            extensions: self.extensions.clone(),
            depth: self.depth,
        }
    }

    /// Calls a method of the registry that is serving, with all its checks and middleware.
    /// Pass `()` for no params.
    pub fn call<R: DeserializeOwned>(
        &self,
        name: &str,
        params: impl Serialize,
    ) -> Result<R, Error> {
        // Each form is let go as soon as the next is made, which can then have its memory.
        let json = encode(name, &params)?;
        drop(params);
        let result = self.call_json(name, &json)?;
        drop(json);
        decode(name, &result)
    }

    /// As [`call`](Self::call), without blocking the task that awaits it: the method runs on a
    /// thread of its own. Works under any runtime. Dropping the future cancels the call.
    pub fn call_async<R: DeserializeOwned, P: Serialize>(
        &self,
        name: &str,
        params: P,
    ) -> impl Future<Output = Result<R, Error>> + Send + use<R, P> {
        let (this, name, params) = (self.clone(), name.to_owned(), encode(name, &params));
        async move {
            let (cancel, nesting) = (this.cancel.child(), this.limits().nesting);
            let (context, callee, params) =
                (this.with_cancel(cancel.clone()), name.clone(), params?);
            let call = move || context.call_json(&callee, &params);
            decode(&name, &executor::spawn_blocking(nesting, cancel, call).await??)
        }
    }

    /// As [`call`](Self::call), from JSON text to JSON text.
    pub fn call_json(&self, name: &str, params: &str) -> Result<String, Error> {
        let nesting = self.limits().nesting;
        if self.depth >= nesting {
            let message =
                format!("{name}: calls nest deeper than the limit 'nesting' of {nesting}");
            return Err(Error::failed("too-deep", message));
        }
        let mut out = Vec::with_capacity(128);
        self.host.call(name, params, &Self { depth: self.depth + 1, ..self.clone() }, &mut out)?;
        Ok(json::into_text(out))
    }

    /// Runs `future` on this thread, as an async handler is run. A cancel drops it.
    pub fn block_on<F: Future>(&self, future: F) -> Result<F::Output, Error> {
        executor::block_on(future, &self.cancel).ok_or_else(Error::cancelled)
    }

    /// Whether [`call`](Self::call) would find a method called `name`.
    pub fn has_method(&self, name: &str) -> bool {
        self.host.has_method(name, self.depth > 0)
    }

    /// Checks that the method called `name` has all it needs, for the check of one that calls it.
    pub(crate) fn check_method(&self, name: &str) -> Result<(), Error> {
        self.host.check_method(name, self)
    }

    /// A child process that runs under this call's limits and cancellation.
    #[cfg(feature = "commands")]
    pub fn command<I: IntoIterator<Item: AsRef<OsStr>>>(&self, argv: I) -> Command {
        self.new_command(argv.into_iter().map(|argument| argument.as_ref().to_owned()).collect())
    }

    #[cfg(feature = "commands")]
    fn new_command(&self, mut argv: Vec<OsString>) -> Command {
        if let Some(path) = argv.first_mut().filter(|name| Path::new(name).iter().count() > 1) {
            *path = self.locate(Path::new(path)).into();
        }
        let listener = self.listener.clone().map(|listener| self.secrets().redacting(listener));
        let command = Command::new(argv, self.limits().output_bytes, self.cancel.clone(), listener)
            .secrets(self.secrets())
            .passthrough(self.extensions.get().cloned().flatten());
        let command = self.given_folder().into_iter().fold(command, Command::cwd);
        let variables = self.extensions.get().into_iter().flat_map(|CommandVariables(all)| all);
        variables.fold(command, |command, (name, value)| match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        })
    }

    /// The folder that this call acts in: the process's own, unless
    /// [`with_working_folder`](Self::with_working_folder) chose another.
    pub fn working_folder(&self) -> io::Result<PathBuf> {
        self.given_folder().map_or_else(env::current_dir, |folder| Ok(folder.into()))
    }

    pub(crate) fn given_folder(&self) -> Option<&Path> {
        self.extensions.get().map(|WorkingFolder(folder)| folder.as_path())
    }

    /// `path`, which starts at the working folder, as this process must write it.
    pub(crate) fn locate(&self, path: &Path) -> PathBuf {
        self.given_folder().map_or_else(|| path.into(), |folder| folder.join(path))
    }

    /// Tells the caller how the call is going, if it is listening.
    pub fn progress(&self, progress: impl Into<Progress>) {
        if let Some(listener) = &self.listener {
            listener(&self.secrets().redact_progress(progress.into()));
        }
    }

    /// Whether the caller has cancelled. A long loop should ask, and return early.
    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// The token that the caller cancels.
    pub fn cancel_token(&self) -> &Cancel {
        &self.cancel
    }

    /// The client that the call came from, if it came to a server that can send it messages.
    pub fn peer(&self) -> Option<&Peer> {
        self.extensions.get()
    }

    /// The value of type `T` given to [`Registry::with_state`](crate::Registry::with_state).
    pub fn state<T: Any>(&self) -> Result<&T, Error> {
        self.host.state(TypeId::of::<T>()).and_then(<dyn Any>::downcast_ref).ok_or_else(|| {
            let name = type_name::<T>();
            Error::internal(format!("no state of type {name}; add one with Registry::with_state"))
        })
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        self.host.limits()
    }

    /// A context whose calls and commands obey `cancel` instead. With a fresh [`Cancel`], a
    /// cancelled handler can still run the commands that undo its work.
    #[must_use]
    pub fn with_cancel(&self, cancel: Cancel) -> Self {
        if self.is_cancelled() {
            crate::process::note_clean_up();
        }
        Self { cancel, ..self.clone() }
    }

    /// A context whose calls and commands report their progress to `listener` instead.
    #[must_use]
    pub fn with_progress(&self, listener: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        self.with_listener(Some(Arc::new(listener)))
    }

    /// A context whose calls and commands report no progress.
    #[must_use]
    pub fn without_progress(&self) -> Self {
        self.with_listener(None)
    }

    fn with_listener(&self, listener: Option<Listener>) -> Self {
        #[cfg(feature = "commands")]
        if let Some(Some(Passthrough { .. })) = self.extensions.get() {
            let mut context = Self { listener, ..self.clone() };
            context.extensions.insert(None::<Passthrough>);
            return context;
        }
        Self { listener, ..self.clone() }
    }

    /// A context in which a command run by [`Command::exec`] reads and writes `stdio` and our stderr
    /// itself. On a terminal it is the foreground job.
    ///
    /// A command with its own stdin, or in a call that has secrets to mask, is read as usual. So is
    /// any after a later [`with_progress`](Self::with_progress) or
    /// [`without_progress`](Self::without_progress).
    #[must_use]
    #[cfg_attr(not(feature = "commands"), expect(unused_mut, unused_variables))]
    pub fn with_stdio(&self, stdio: Stdio) -> Self {
        let mut context = self.clone();
        #[cfg(feature = "commands")]
        context.extensions.insert(Some(Passthrough::new(stdio)));
        context
    }

    /// A context whose commands and config entries act as if the process were in `folder`, which
    /// should be absolute. One server can then work in several projects at once.
    #[must_use]
    pub fn with_working_folder(&self, folder: impl Into<PathBuf>) -> Self {
        let mut context = self.clone();
        context.extensions.insert(WorkingFolder(folder.into()));
        context
    }

    /// A context whose commands, those of config entries too, start with these environment
    /// variables set, or for `None` removed. They replace those of an earlier `with_env`.
    #[must_use]
    pub fn with_env(
        &self,
        variables: impl IntoIterator<Item = (OsString, Option<OsString>)>,
    ) -> Self {
        let mut context = self.clone();
        context.extensions.insert(CommandVariables(variables.into_iter().collect()));
        context
    }

    /// A context that goes on with this call, but finds methods, state and limits in the registry
    /// that `other` belongs to.
    #[must_use]
    pub fn with_methods_of(&self, other: &Context) -> Self {
        Self { host: other.host.clone(), ..self.clone() }
    }
}

pub(crate) fn encode(name: &str, params: &impl Serialize) -> Result<String, Error> {
    json::to_string(params).map_err(|error| {
        Error::invalid_params(
            name,
            vec![Violation::new("", "type", format!("params are not JSON: {error}"))],
        )
    })
}

pub(crate) fn decode<R: DeserializeOwned>(name: &str, result: &str) -> Result<R, Error> {
    schema::from_json(result).map_err(|error| {
        Error::failed(
            "invalid-result",
            format!("{name}: the result is not a {}: {error}", type_name::<R>()),
        )
    })
}

impl std::fmt::Debug for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Context").field("cancel", &self.cancel).finish_non_exhaustive()
    }
}
