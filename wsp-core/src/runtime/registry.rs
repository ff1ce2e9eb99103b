//! The one set of methods, and the one way from a name and params to a result.

use std::any::{Any, TypeId};
use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::Error;
use crate::error::secrets::Secrets;
use crate::method::Method;
use crate::method::context::{Context, Host};
use crate::method::handler::PreparedCall;
use crate::method::info::{Kind, MethodInfo};
use crate::runtime::middleware::{Call, Middleware, Reply};
use crate::task::limits::Limits;
use crate::util::names::Names;
use crate::util::sort::sort_by;

/// Methods, with the state, middleware and limits that they run under. Cloning is cheap.
///
/// ```
/// use std::sync::atomic::{AtomicU32, Ordering};
/// use wsp_core::{Context, Error, Registry, register};
///
/// #[register]
/// fn ticket(context: &Context) -> Result<u32, Error> {
///     Ok(context.state::<AtomicU32>()?.fetch_add(1, Ordering::Relaxed))
/// }
///
/// let registry = Registry::linked()?.with_state(AtomicU32::new(7));
/// assert_eq!(registry.call::<u32>("ticket", ())?, 7);
/// assert_eq!(registry.call::<u32>("ticket", ())?, 8);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Registry(Arc<Parts>);

#[derive(Clone, Default)]
struct Parts {
    /// Sorted by name.
    methods: Vec<Method>,
    /// Their names, once one has been looked up.
    names: OnceLock<Names>,
    /// The names that `serve_only` has made internal.
    left_out: HashSet<String>,
    states: Vec<Arc<dyn Any + Send + Sync>>,
    middleware: Vec<Middleware>,
    limits: Limits,
}

impl Registry {
    /// A registry with no methods.
    pub fn new() -> Self {
        Self::default()
    }

    fn change(mut self, change: impl FnOnce(&mut Parts)) -> Self {
        change(self.parts_mut());
        self
    }

    fn parts_mut(&mut self) -> &mut Parts {
        let parts = Arc::make_mut(&mut self.0);
        parts.names.take();
        parts
    }

    /// Adds methods. Fails if a name is taken.
    pub fn with_methods(self, methods: impl IntoIterator<Item = Method>) -> Result<Self, Error> {
        self.change(|parts| parts.methods.extend(methods)).sorted()
    }

    fn sorted(self) -> Result<Self, Error> {
        let this = self.change(|parts| {
            if !parts.methods.is_sorted_by_key(Method::name) {
                sort_by(&mut parts.methods, |a, b| a.name().cmp(b.name()));
            }
        });
        let methods = this.methods();
        let repeated =
            methods.windows(2).filter(|pair| pair[0].name() == pair[1].name()).map(|pair| {
                let (name, first, second) =
                    (pair[0].name(), pair[0].location(), pair[1].location());
                format!(
                    "the method '{name}' is defined twice, at {first} and at {second}; rename one"
                )
            });
        joined(repeated.map(Error::internal).collect()).map(|()| this)
    }

    /// Fails if a method has a name that an interface has a use of its own for.
    pub fn check_names(&self, is_reserved: impl Fn(&str) -> bool) -> Result<(), Error> {
        self.refuse_names(&is_reserved)
    }

    fn refuse_names(&self, is_reserved: &dyn Fn(&str) -> bool) -> Result<(), Error> {
        let reserved = self.methods().iter().filter(|method| is_reserved(method.name()));
        let refuse = |method: &Method| {
            let (name, location) = (method.name(), method.location());
            Error::internal(format!(
                "the method name '{name}' at {location} is reserved; choose another"
            ))
        };
        joined(reserved.map(refuse).collect())
    }

    /// Removes the methods for which `keep` is false.
    #[must_use]
    pub fn retain(self, keep: impl FnMut(&Method) -> bool) -> Self {
        self.change(|parts| parts.methods.retain(keep))
    }

    /// Makes internal each method whose name `serve` refuses. The others can still call it.
    #[must_use]
    pub fn serve_only(self, mut serve: impl FnMut(&str) -> bool) -> Self {
        self.hide_unless(&mut serve)
    }

    fn hide_unless(self, serve: &mut dyn FnMut(&str) -> bool) -> Self {
        self.change(|parts| {
            let hide = |method: Method| {
                if serve(method.name()) || method.is_internal() {
                    return method;
                }
                parts.left_out.insert(method.name().into());
                method.with_internal(true)
            };
            parts.methods = std::mem::take(&mut parts.methods).into_iter().map(hide).collect();
        })
    }

    /// Adds a value for [`Context::state`] to find by its type, in place of any earlier one.
    #[must_use]
    pub fn with_state<T: Any + Send + Sync>(self, state: T) -> Self {
        self.change(|parts| parts.states.insert(0, Arc::new(state)))
    }

    /// Wraps every call, those between methods included. The first added is the outermost.
    ///
    /// ```
    /// use wsp_core::{Error, Registry};
    ///
    /// let registry = Registry::linked()?.with_middleware(|call| {
    ///     let method = call.method();
    ///     if !method.is_read_only() {
    ///         return Err(Error::new(403, "this server is read-only"));
    ///     }
    ///     let outcome = call.proceed();
    ///     eprintln!("{} succeeded: {}", method.name(), outcome.is_ok());
    ///     outcome
    /// });
    /// # Ok::<(), Error>(())
    /// ```
    #[must_use]
    pub fn with_middleware(
        self,
        middleware: impl Fn(Call<'_>) -> Result<Reply, Error> + Send + Sync + 'static,
    ) -> Self {
        self.change(|parts| parts.middleware.push(Arc::new(middleware)))
    }

    /// Replaces the limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        self.change(|parts| parts.limits = limits)
    }

    /// The limits in force.
    #[inline]
    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    /// Every method, internal ones too, sorted by name.
    #[inline]
    pub fn methods(&self) -> &[Method] {
        &self.0.methods
    }

    /// The method called `name`, even if it is internal.
    pub fn method(&self, name: &str) -> Option<&Method> {
        self.0.position(name, true).map(|position| &self.0.methods[position])
    }

    /// The method that an outside caller reaches by `name`, or the error that it gets.
    pub fn find(&self, name: &str) -> Result<&Method, Error> {
        self.0.find(name, false)
    }

    /// Describes the methods that are not internal, or those of one kind, sorted by name.
    ///
    /// A method whose schema cannot be made is left out, with a warning in the log.
    pub fn list_methods(&self, kind: Option<Kind>) -> Vec<MethodInfo> {
        self.describe(kind).collect()
    }

    /// As [`Self::list_methods`], one at a time.
    pub(crate) fn describe(&self, kind: Option<Kind>) -> impl Iterator<Item = MethodInfo> {
        self.served()
            .filter(move |method| kind.is_none_or(|kind| kind == method.kind()))
            .filter_map(|method| method.try_info().inspect_err(|error| log::warn!("{error}")).ok())
    }

    /// Runs a method: looks it up, checks `params`, calls it and serialises its result.
    pub fn dispatch(&self, name: &str, params: Value) -> Result<Value, Error> {
        self.call(name, params)
    }

    /// As [`dispatch`](Self::dispatch), with any types for the params and the result.
    pub fn call<R: DeserializeOwned>(
        &self,
        name: &str,
        params: impl Serialize,
    ) -> Result<R, Error> {
        self.context().call(name, params)
    }

    /// As [`call`](Self::call), from inside an async runtime. See [`Context::call_async`].
    pub fn call_async<R: DeserializeOwned, P: Serialize>(
        &self,
        name: &str,
        params: P,
    ) -> impl Future<Output = Result<R, Error>> + Send + use<R, P> {
        self.context().call_async(name, params)
    }

    /// The context of an outside caller, for calls with cancellation or progress.
    pub fn context(&self) -> Context {
        Context::new(self.0.clone())
    }

    /// Checks that every method's schema can be enforced and that it has all it needs.
    pub fn check(&self) -> Result<(), Error> {
        joined(self.methods().iter().filter_map(|m| self.check_method(m.name()).err()).collect())
    }

    /// As [`check`](Self::check), for one method.
    pub fn check_method(&self, name: &str) -> Result<(), Error> {
        self.check_context().check_method(name)
    }

    /// The part of [`Self::check`] that builds no schema, which would slow every start. A program
    /// that is not installed is only a warning, since the other methods can do without it.
    pub(crate) fn check_before_serving(&self) -> Result<(), Error> {
        let context = self.check_context();
        let methods =
            self.methods().iter().filter(|method| !self.0.left_out.contains(method.name()));
        let errors = methods.filter_map(|method| self.0.check_needs(method, &context).err());
        let (missing, mistakes): (Vec<_>, _) = errors
            .partition(|error| error.data().is_some_and(|data| data["reason"] == "spawn-failed"));
        missing.iter().for_each(|error| log::warn!("{}", error.message().trim_end()));
        joined(mistakes)
    }

    /// The context of a check, whose child processes a signal stops.
    pub(crate) fn check_context(&self) -> Context {
        self.handler_context().with_cancel(crate::process::interrupt())
    }

    /// The context of a handler that an outside caller has reached.
    pub(crate) fn handler_context(&self) -> Context {
        let mut context = self.context();
        context.depth = 1;
        context
    }

    pub(crate) fn served(&self) -> impl Iterator<Item = &Method> {
        self.methods().iter().filter(|method| !method.is_internal())
    }

    /// The position among [`Self::methods`] of the served method called `name`.
    #[inline]
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.0.position(name, false)
    }

    /// Whether anything can look at the context of a call of `method`.
    #[inline]
    pub(crate) fn uses_context(&self, method: &Method) -> bool {
        method.takes_context() || !self.0.middleware.is_empty()
    }

    /// Takes a prepared call through the middleware and its handler.
    #[inline]
    pub(crate) fn run(
        &self,
        method: &Method,
        params: &str,
        job: Result<PreparedCall<'_>, Error>,
        context: &Context,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        self.0.run(method, params, job, context, out)
    }
}

impl Parts {
    fn position(&self, name: &str, internal_too: bool) -> Option<usize> {
        let position = self
            .names
            .get_or_init(|| Names::new(self.methods.iter().map(Method::name)))
            .find(name)?;
        (internal_too || !self.methods[position].is_internal()).then_some(position)
    }

    fn find(&self, name: &str, internal_too: bool) -> Result<&Method, Error> {
        self.position(name, internal_too).map(|position| &self.methods[position]).ok_or_else(|| {
            let known = self.methods.iter().filter(|method| internal_too || !method.is_internal());
            Error::unknown_method(name, known.map(Method::name))
        })
    }

    /// Checks what a method needs besides its schema.
    fn check_needs(&self, method: &Method, context: &Context) -> Result<(), Error> {
        method.check_metadata()?;
        for alias in method.aliases() {
            let has_it = |other: &&Method| other.name() == alias || other.aliases().contains(alias);
            let others = self.methods.iter().filter(|other| other.name() != method.name());
            if let Some(other) = { others }.find(has_it).map(Method::name) {
                return Err(
                    method.mistake(&format!("has the alias '{alias}', which also names '{other}'"))
                );
            }
        }
        // Only a function's steps are sure to be methods: a workflow's may be commands.
        let steps = method.steps().iter().filter(|_| method.rust_path().is_some());
        if let Some((step, unknown)) =
            { steps }.find_map(|step| Some((step, self.find(step, true).err()?)))
        {
            let near =
                unknown.data().map(|data| format!(" (did you mean {}?)", data["suggestion"]));
            let (name, location, near) =
                (method.name(), method.location(), near.unwrap_or_default());
            return Err(Error::internal(format!(
                "'{name}' at {location} has the step '{step}', but no method has that name{near}"
            )));
        }
        method.run_check(context)
    }

    #[inline]
    fn run(
        &self,
        method: &Method,
        params: &str,
        job: Result<PreparedCall<'_>, Error>,
        context: &Context,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let outcome = if self.middleware.is_empty() {
            job.and_then(|job| method.run(job, context, out))
        } else {
            let call = Call { method, params, context, job, rest: &self.middleware };
            method.guard(|| call.proceed()).map(|reply| out.extend_from_slice(&reply.0))
        };
        outcome.map_err(|error| Secrets::kept().redact_error(error))
    }
}

impl Host for Parts {
    fn call(
        &self,
        name: &str,
        params: &str,
        context: &Context,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let method = self.find(name, context.depth > 1)?;
        self.run(method, params, method.prepare_text(params, &self.limits), context, out)
    }

    fn has_method(&self, name: &str, internal_too: bool) -> bool {
        self.position(name, internal_too).is_some()
    }

    fn check_method(&self, name: &str, context: &Context) -> Result<(), Error> {
        let method = self.find(name, true)?;
        self.check_needs(method, context).and_then(|()| method.check_params())
    }

    fn state(&self, id: TypeId) -> Option<&dyn Any> {
        self.states.iter().map(|state| &**state as &dyn Any).find(|state| (**state).type_id() == id)
    }

    fn limits(&self) -> &Limits {
        &self.limits
    }
}

/// The first error, if there is one, with the messages of all.
fn joined(errors: Vec<Error>) -> Result<(), Error> {
    let message = errors.iter().map(Error::message).collect::<Vec<_>>().join("\n");
    errors.into_iter().next().map_or(Ok(()), |first| Err(first.with_message(message)))
}

impl std::fmt::Debug for Registry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Registry").field("methods", &self.methods()).finish_non_exhaustive()
    }
}
