//! A resource, a prompt with a completer, and a method that asks questions.

use common::features;
use common::model::Sum;
use wsp_core::{Context, Error, params, register};

#[params]
struct Page {
    #[param(min = 1)]
    lines: usize,
}

#[register(resource = "pages://{lines}", mime = "text/markdown")]
fn page(params: Page) -> String {
    features::page(params.lines)
}

#[params]
struct Review {
    #[param(min = 1, complete = words)]
    code: String,
}

fn words(typed: &str, _: &Context) -> Vec<String> {
    features::words(typed)
}

#[register(prompt)]
fn review(params: Review) -> String {
    features::review(&params.code)
}

#[params]
struct Survey {
    #[param(min = 1)]
    questions: u32,
}

/// Counts the questions that are answered with a yes.
#[register]
fn survey(params: Survey, context: &Context) -> Result<Sum, Error> {
    let answers = (0..params.questions).map(|_| context.confirm("Go on?").map(i64::from));
    Ok(Sum { sum: answers.sum::<Result<_, _>>()? })
}
