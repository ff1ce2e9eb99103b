//! The methods that a command acts on: this program's own, or another server's.

use serde_json::Value;
use wsp_core::{
    Cancel, Error, Kind, Limits, MethodInfo, Progress, Registry, SchemaView, Stdio, code,
};

#[cfg(feature = "questions")]
use crate::questions::Answerer;

pub(crate) type Listener = Box<dyn Fn(&Progress) + Send + Sync>;

/// As much of a method as a listing shows, which takes no schema to be built.
pub(crate) struct Entry<'a> {
    pub(crate) name: &'a str,
    pub(crate) kind: Kind,
    pub(crate) description: &'a str,
    pub(crate) aliases: &'a [String],
}

impl<'a> Entry<'a> {
    pub(crate) fn of(method: &'a wsp_core::Method) -> Self {
        let description = Some(method.description()).filter(|text| !text.is_empty());
        let description = description.or(method.title()).unwrap_or_default();
        Self { name: method.name(), kind: method.kind(), description, aliases: method.aliases() }
    }
}

pub(crate) struct Call<'a> {
    pub(crate) name: &'a str,
    /// JSON text.
    pub(crate) params: &'a str,
    pub(crate) cancel: &'a Cancel,
    pub(crate) listener: Option<Listener>,
    /// For the command whose output is the result, if it runs in this process.
    pub(crate) stdio: Option<Stdio>,
    #[cfg(feature = "questions")]
    pub(crate) answerer: Answerer,
    pub(crate) wants_text: bool,
}

pub(crate) struct Reply {
    pub(crate) json: String,
    /// What the method's own `text` function made of the result, if that was wanted.
    pub(crate) text: Option<String>,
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

    /// The methods, if they run in this process.
    fn local(&self) -> Option<&Registry> {
        None
    }

    /// As [`Self::local`], for setting them up.
    fn local_mut(&mut self) -> Option<&mut Registry> {
        None
    }

    fn call(&self, call: Call) -> Result<Reply, Error>;

    /// The methods, for `serve` to offer.
    fn registry(&self) -> Result<Registry, Error>;
}

impl Target for Registry {
    fn entries(&self) -> Vec<Entry<'_>> {
        let served = self.methods().iter().filter(|method| !method.is_internal());
        served.map(Entry::of).collect()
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

    fn local(&self) -> Option<&Registry> {
        Some(self)
    }

    fn local_mut(&mut self) -> Option<&mut Registry> {
        Some(self)
    }

    fn call(&self, call: Call) -> Result<Reply, Error> {
        let Call { name, params, cancel, listener, stdio, wants_text, .. } = call;
        self.check_method(name)?;
        let mut context = self.context().with_cancel(cancel.clone());
        #[cfg(feature = "questions")]
        {
            context = context.with_answerer(move |question, _| call.answerer.answer(question));
        }
        if let Some(listener) = listener {
            context = context.with_progress(listener);
        }
        if let Some(stdio) = stdio.filter(|_| Stdio::CAN_BE_LENT) {
            context = context.with_stdio(stdio);
        }
        let (json, text) = match wants_text {
            true => context.call_with_text(name, params)?,
            false => (context.call_json(name, params)?, None),
        };
        Ok(Reply { json, text })
    }

    fn registry(&self) -> Result<Registry, Error> {
        Ok(self.clone())
    }
}
