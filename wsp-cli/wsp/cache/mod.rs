//! Keeps what a tool said of a project, for as long as nothing that it read has changed.
//!
//! An entry is found by a digest of the question, the folder and every environment variable. It
//! lists the files that the tool read, which are looked at again on every call. Any fault in reading
//! or writing one only means that the tool is asked.

mod inputs;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};
use wsp_core::Context;

pub(crate) use self::inputs::Inputs;
use self::values::{Recipe, Sources};
use crate::managers::Candidate;
use crate::system::state;

/// Beyond this many entries, the oldest go.
const MAX_ENTRIES: usize = 512;

#[derive(Deserialize, Serialize)]
struct Entry {
    inputs: Inputs,
    /// The digest of the inputs as they were.
    stamp: String,
    /// Each without its variables, and how to put those together again if that is possible.
    candidates: Vec<(Candidate, Option<BTreeMap<String, Recipe>>)>,
}

/// What a tool said.
pub(crate) struct Answer {
    pub(crate) candidates: Vec<Candidate>,
    /// What it read. `None` if that cannot be known, as when it ran the project's code.
    pub(crate) inputs: Option<Inputs>,
}

/// The kept answer to `question`, or else that of `ask`, which runs `program`.
///
/// `plain` names the variables that the tool makes up itself, and whose values are no secret. A kept
/// candidate lacks `env` where its other values would have had to be stored.
pub(crate) fn candidates(
    program: &Path,
    question: &[&str],
    plain: &[&str],
    ctx: &Context,
    ask: impl FnOnce() -> Result<Answer>,
) -> Result<Vec<Candidate>> {
    let here = ctx.working_folder()?;
    let file = entry_file(program, question, &here);
    if let Some(kept) = file.as_deref().and_then(load) {
        return Ok(kept);
    }
    let started = SystemTime::now();
    let Answer { candidates, inputs } = ask()?;
    if let Some((file, mut inputs)) = file.zip(inputs).filter(|_| !inputs::is_opaque(program)) {
        inputs.add_program(program, &here);
        if let Err(error) = save(&file, &candidates, inputs, plain, started) {
            log::debug!("the answer of {} was not kept: {error:#}", program.display());
        }
    }
    Ok(candidates)
}

fn entry_file(program: &Path, question: &[&str], here: &Path) -> Option<PathBuf> {
    let chosen = state::path_variable("WSP_CACHE_DIR");
    let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("wsp")))?;
    let variables: BTreeMap<_, _> = env::vars_os().collect();
    let parts = [program.as_os_str(), here.as_os_str()]
        .into_iter()
        .chain(question.iter().map(AsRef::as_ref))
        .chain(variables.iter().flat_map(|(name, value)| [&**name, &**value]));
    let key = parts.map(|part| part.as_encoded_bytes()).collect::<Vec<_>>().join(&0);
    Some(folder.join("answers").join(state::hashed_name(&key)))
}

fn load(file: &Path) -> Option<Vec<Candidate>> {
    let Entry { inputs, stamp, candidates } = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
    let sources = Sources::new(&inputs.settings);
    let restore = |(candidate, recipes): (Candidate, Option<BTreeMap<String, Recipe>>)| {
        let value = |(name, recipe)| Some((name, sources.value(&recipe)?));
        let env = recipes.and_then(|recipes| recipes.into_iter().map(value).collect());
        Candidate { env_complete: env.is_some(), env, ..candidate }
    };
    let candidates = candidates.into_iter().map(restore).collect();
    // Only now, so that the settings cannot have changed between the check and their reading.
    (inputs.stamp().digest == stamp).then_some(candidates)
}

fn save(
    file: &Path,
    candidates: &[Candidate],
    inputs: Inputs,
    plain: &[&str],
    started: SystemTime,
) -> Result<()> {
    let sources = Sources::new(&inputs.settings);
    let strip = |candidate: &Candidate| {
        let recipe = |(name, value): (&String, &String)| {
            let recipe = sources.recipe(value, candidate);
            let plain = || plain.contains(&name.as_str()).then(|| Recipe::plain(value));
            Some((name.clone(), recipe.or_else(plain)?))
        };
        // An error's text may quote anything.
        let env = candidate.env.as_ref().filter(|_| candidate.env_error.is_none());
        let recipes = env.and_then(|env| env.iter().map(recipe).collect());
        (Candidate { env: None, env_error: None, ..candidate.clone() }, recipes)
    };
    let candidates = candidates.iter().map(strip).collect();
    let stamp = inputs.stamp();
    if let Some((_, path)) = stamp.settled.filter(|&(time, _)| time >= started) {
        anyhow::bail!("{} may have changed while the tool was reading", path.display());
    }
    let stamp = stamp.digest;
    let folder = file.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&draft, serde_json::to_vec(&Entry { inputs, stamp, candidates })?)?;
    draft.persist(file)?;
    sweep(folder)
}

fn sweep(folder: &Path) -> Result<()> {
    let mut entries = state::entries(folder)?;
    if entries.len() > MAX_ENTRIES {
        entries.sort_by_cached_key(|entry| entry.metadata().and_then(|it| it.modified()).ok());
        entries[..MAX_ENTRIES / 2].iter().try_for_each(|entry| fs::remove_file(entry.path()))?;
    }
    Ok(())
}
