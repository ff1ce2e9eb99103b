//! The methods that a command acts on: this program's own, or another server's.

use serde_json::Value;
use wsp_core::{Cancel, Error, Kind, Limits, MethodInfo, Progress, Registry, SchemaView, code};

use crate::failure::{Failure, Result};
use crate::remote::Remote;

pub(crate) type Listener = Box<dyn Fn(&Progress) + Send + Sync>;

pub(crate) enum Target {
    Local(Registry),
    Remote(Remote),
}

/// As much of a method as a listing shows, which takes no schema to be built.
pub(crate) struct Entry<'a> {
    pub(crate) name: &'a str,
    pub(crate) kind: Kind,
    pub(crate) description: &'a str,
}

impl Target {
    pub(crate) fn entries(&self) -> Vec<Entry<'_>> {
        match self {
            Self::Local(registry) => {
                let served = registry.methods().iter().filter(|method| !method.is_internal());
                served
                    .map(|m| Entry { name: m.name(), kind: m.kind(), description: m.description() })
                    .collect()
            }
            Self::Remote(remote) => remote
                .methods
                .iter()
                .map(|m| Entry { name: &m.name, kind: m.kind, description: &m.description })
                .collect(),
        }
    }

    pub(crate) fn methods(&self, kind: Option<Kind>) -> Vec<MethodInfo> {
        match self {
            Self::Local(registry) => registry.list_methods(kind),
            Self::Remote(remote) => {
                let methods = remote.methods.iter();
                methods.filter(|m| kind.is_none_or(|kind| m.kind == kind)).cloned().collect()
            }
        }
    }

    pub(crate) fn method(&self, name: &str) -> Result<MethodInfo> {
        match self {
            Self::Local(registry) => registry.find(name).map(|method| method.info()),
            Self::Remote(remote) => remote.find(name).cloned(),
        }
        .map_err(Failure::unknown)
    }

    pub(crate) fn input_schema(&self, name: &str) -> Result<&Value> {
        match self {
            Self::Local(registry) => registry.find(name).map(|method| method.input_schema()),
            Self::Remote(remote) => remote.find(name).map(|method| &method.input_schema),
        }
        .map_err(Failure::unknown)
    }

    /// The author's mistake, if any, that leaves a method without the flags it was meant to have.
    pub(crate) fn schema_error(&self, name: &str) -> Option<Failure> {
        let Self::Local(registry) = self else { return None };
        // The full check may run programs, as it does to import a Python function.
        if SchemaView::new(registry.find(name).ok()?.input_schema()).is_enforceable() {
            return None;
        }
        let error = registry.check_method(name).err()?;
        (error.code() == code::INTERNAL_ERROR).then(|| error.into())
    }

    pub(crate) fn limits(&self) -> &Limits {
        match self {
            Self::Local(registry) => registry.limits(),
            Self::Remote(remote) => &remote.limits,
        }
    }

    /// Takes and returns JSON text.
    pub(crate) fn call(
        &self,
        name: &str,
        params: &str,
        cancel: &Cancel,
        listener: Option<Listener>,
    ) -> Result<String, Error> {
        match self {
            Self::Local(registry) => {
                registry.check_method(name)?;
                let context = registry.context().with_cancel(cancel.clone());
                match listener {
                    Some(listener) => context.with_progress(listener).call_json(name, params),
                    None => context.call_json(name, params),
                }
            }
            Self::Remote(remote) => {
                // The client was started with `cancel`.
                let call = remote.client.start_json(name, params)?;
                call.on_progress(|progress| listener.iter().for_each(|tell| tell(progress)))
                    .wait_json()
            }
        }
    }
}
