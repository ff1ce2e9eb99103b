//! The `project` param, which chooses the folder to act in and, for `--adapter auto`, the back end.

use std::path::{Path, PathBuf};

use crate::system::platform::RealPath;
use anyhow::Result;
use wsp_core::{Context, Error, Registry, Violation, params};

/// A method's own params, and the project to act in.
#[params]
pub(super) struct InProject<P> {
    #[serde(flatten)]
    params: P,
    /// The project's folder, or one inside it. By default, the working folder.
    #[param(value_name = "DIR")]
    project: Option<PathBuf>,
}

/// State that gives each project's folder its own back end.
pub(crate) struct BackendChooser(pub(crate) Box<Choose>);

type Choose = dyn Fn(&Path, &Context) -> Result<Registry> + Send + Sync;

impl<P> InProject<P> {
    /// The method's own params, and a context that acts in the project through its back end.
    pub(super) fn enter(self, method: &str, ctx: &Context) -> Result<(P, Context)> {
        let (params, ctx) = self.enter_folder(method, ctx)?;
        Ok((params, with_backend(ctx)?))
    }

    /// As [`Self::enter`], for a call that may need no back end.
    pub(super) fn enter_folder(self, method: &str, ctx: &Context) -> Result<(P, Context)> {
        let ctx = match self.project {
            Some(project) => ctx.with_working_folder(real_folder(&project, method, ctx)?),
            None => ctx.clone(),
        };
        Ok((self.params, ctx))
    }
}

/// A context with the back end of the project that it is in.
pub(super) fn with_backend(ctx: Context) -> Result<Context> {
    Ok(match ctx.state() {
        Ok(BackendChooser(choose)) => {
            ctx.with_methods_of(&choose(&ctx.working_folder()?, &ctx)?.context())
        }
        Err(_) => ctx,
    })
}

/// Tools name their environments after the folder as it is with every link followed.
fn real_folder(project: &Path, method: &str, ctx: &Context) -> Result<PathBuf> {
    let path =
        if project.is_absolute() { project.into() } else { ctx.working_folder()?.join(project) };
    let fault = match path.real_path() {
        Ok(folder) if folder.is_dir() && !project.as_os_str().is_empty() => return Ok(folder),
        Ok(_) => format!("must be a folder, which '{}' is not", project.display()),
        Err(error) => {
            format!("must be a folder, but '{}' cannot be opened: {error}", project.display())
        }
    };
    Err(invalid_param(method, "project", "path", &fault).into())
}

pub(super) fn invalid_param(method: &str, name: &str, rule: &'static str, fault: &str) -> Error {
    let violation = Violation::new(format!("/{name}"), rule, format!("param '{name}' {fault}"));
    Error::invalid_params(method, vec![violation])
}
