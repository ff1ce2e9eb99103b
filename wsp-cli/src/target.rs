//! The methods that a command acts on: this program's own, or another server's.

use serde_json::Value;
use wsp_core::{Cancel, Error, Kind, Limits, MethodInfo, Progress, Registry, SchemaView, code};

pub(crate) type Listener = Box<dyn Fn(&Progress) + Send + Sync>;

/// As much of a method as a listing shows, which takes no schema to be built.
pub(crate) struct Entry<'a> {
    pub(crate) name: &'a str,
    pub(crate) kind: Kind,
    pub(crate) description: &'a str,
}

pub(crate) trait Target {
    fn entries(&self) -> Vec<Entry<'_>>;
    fn list(&self, kind: Option<Kind>) -> Vec<MethodInfo>;
    fn info(&self, name: &str) -> Result<MethodInfo, Error>;
    fn input_schema(&self, name: &str) -> Result<&Value, Error>;
    fn limits(&self) -> &Limits;

    /// The author's mistake, if any, that leaves a method without the flags it was meant to have.
    fn schema_error(&self, _name: &str) -> Option<Error> {
        None
    }

    /// Whether the descriptions are our own author's, and not a stranger's.
    fn is_local(&self) -> bool {
        false
    }

    /// Takes and returns JSON text.
    fn call(
        &self,
        name: &str,
        params: &str,
        cancel: &Cancel,
        listener: Option<Listener>,
    ) -> Result<String, Error>;

    /// The methods, for `serve` to offer.
    fn registry(&self) -> Result<Registry, Error>;
}

impl Target for Registry {
    fn entries(&self) -> Vec<Entry<'_>> {
        let served = self.methods().iter().filter(|method| !method.is_internal());
        served
            .map(|m| Entry { name: m.name(), kind: m.kind(), description: m.description() })
            .collect()
    }

    fn list(&self, kind: Option<Kind>) -> Vec<MethodInfo> {
        self.list_methods(kind)
    }

    fn info(&self, name: &str) -> Result<MethodInfo, Error> {
        self.find(name).map(|method| method.info())
    }

    fn input_schema(&self, name: &str) -> Result<&Value, Error> {
        self.find(name).map(|method| method.input_schema())
    }

    fn limits(&self) -> &Limits {
        self.limits()
    }

    fn schema_error(&self, name: &str) -> Option<Error> {
        // The full check may run programs, as it does to import a Python function.
        if SchemaView::new(self.find(name).ok()?.input_schema()).is_enforceable() {
            return None;
        }
        self.check_method(name).err().filter(|error| error.code() == code::INTERNAL_ERROR)
    }

    fn is_local(&self) -> bool {
        true
    }

    fn call(
        &self,
        name: &str,
        params: &str,
        cancel: &Cancel,
        listener: Option<Listener>,
    ) -> Result<String, Error> {
        self.check_method(name)?;
        let context = self.context().with_cancel(cancel.clone());
        match listener {
            Some(listener) => context.with_progress(listener).call_json(name, params),
            None => context.call_json(name, params),
        }
    }

    fn registry(&self) -> Result<Registry, Error> {
        Ok(self.clone())
    }
}
