//! Asking the client: its user, its model and its roots.

use serde_json::{Value, json};
use wsp_core::{Context, Error, InputRequest, params, register};

type Reply = Result<String, Error>;

/// A form with one field, under the key that the suite answers by.
pub fn form(key: &str, message: &str, field: &str, kind: &str) -> InputRequest {
    let schema =
        json!({ "type": "object", "properties": { field: { "type": kind } }, "required": [field] });
    InputRequest::form(message, schema).key(key)
}

pub fn name_form() -> InputRequest {
    form("user_name", "What is your name?", "name", "string")
}

fn sampling(key: &str, prompt: &str) -> InputRequest {
    let message = json!({ "role": "user", "content": { "type": "text", "text": prompt } });
    InputRequest::sampling(json!({ "messages": [message], "maxTokens": 100 })).key(key)
}

#[params]
struct Prompt {
    /// What to send to the model.
    prompt: String,
}

/// Ask the client's model.
#[register]
fn test_sampling(params: Prompt, context: &Context) -> Reply {
    Ok(format!("LLM response: {}", context.sample(&params.prompt, 100)?))
}

/// Ask the model of a client that may have none.
#[register]
fn test_missing_capability(context: &Context) -> Reply {
    context.sample("Say anything.", 10)
}

#[params]
struct Message {
    /// What to show the user.
    message: String,
}

#[params]
struct Account {
    /// User's response
    username: String,
    /// User's email address
    email: String,
}

/// Ask the user for an account.
#[register]
fn test_elicitation(params: Message, context: &Context) -> Reply {
    let Account { username, email } = context.ask(params.message)?;
    Ok(format!("User response: {username} <{email}>"))
}

/// Ask the user to confirm.
#[register]
fn test_streaming_elicitation(context: &Context) -> Result<bool, Error> {
    context.progress("about to ask");
    context.confirm("Go on?")
}

#[params]
#[derive(Debug, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Active,
    Inactive,
    Pending,
}

#[params]
struct Profile {
    #[param(default = "John Doe")]
    name: String,
    #[param(default = 30)]
    age: u32,
    #[param(default = 95.5)]
    score: f64,
    #[param(default = Status::Active)]
    status: Status,
    #[param(default = true)]
    verified: bool,
}

/// Ask with a form in which every field has a default.
#[register]
fn test_elicitation_sep1034_defaults(context: &Context) -> Reply {
    let Profile { name, age, score, status, verified } = context.ask("Check your profile.")?;
    Ok(format!("Elicitation completed: {name}, {age}, {score}, {status:?}, {verified}"))
}

/// Ask with a form that has every kind of choice.
#[register]
fn test_elicitation_sep1330_enums(context: &Context) -> Reply {
    let options = ["option1", "option2", "option3"];
    let titled = [("value1", "First"), ("value2", "Second"), ("value3", "Third")]
        .map(|(value, title)| json!({ "const": value, "title": title }));
    let properties = json!({
        "untitledSingle": { "type": "string", "enum": options },
        "titledSingle": { "type": "string", "oneOf": titled },
        "legacyEnum": {
            "type": "string",
            "enum": ["opt1", "opt2", "opt3"],
            "enumNames": ["Option One", "Option Two", "Option Three"],
        },
        "untitledMulti": { "type": "array", "items": { "type": "string", "enum": options } },
        "titledMulti": { "type": "array", "items": { "anyOf": titled } },
    });
    let form = InputRequest::form("Choose.", json!({ "type": "object", "properties": properties }));
    let [answer] = context.request_input([form])?;
    Ok(format!("Elicitation completed: action={}, content={}", answer["action"], answer["content"]))
}

pub fn greet(answer: &Value) -> String {
    format!("Hello, {}!", answer["content"]["name"].as_str().unwrap_or("stranger"))
}

/// Ask the user's name.
#[register]
fn test_input_required_result_elicitation(context: &Context) -> Reply {
    context.request_input([name_form()]).map(|[answer]| greet(&answer))
}

/// Ask the model a question.
#[register]
fn test_input_required_result_sampling(context: &Context) -> Reply {
    let [answer] =
        context.request_input([sampling("capital_question", "What is the capital of France?")])?;
    Ok(format!("The model says {}", answer["content"]["text"]))
}

/// Ask for the roots.
#[register]
fn test_input_required_result_list_roots(context: &Context) -> Reply {
    let [answer] = context.request_input([InputRequest::roots().key("client_roots")])?;
    Ok(format!("The roots are {}", answer["roots"]))
}

/// Ask, and go on from where the question was.
#[register]
fn test_input_required_result_request_state(context: &Context) -> Reply {
    let [answer] = context.request_input([form("confirm", "Please confirm", "ok", "boolean")])?;
    Ok(format!("state-ok: {}", answer["content"]["ok"]))
}

/// Ask, for a client that will come back with a false state.
#[register]
fn test_input_required_result_tampered_state(context: &Context) -> Reply {
    test_input_required_result_request_state(context)
}

fn one_of_each() -> [InputRequest; 3] {
    [
        name_form(),
        sampling("greeting", "Generate a greeting"),
        InputRequest::roots().key("client_roots"),
    ]
}

/// Ask three things at once.
#[register]
fn test_input_required_result_multiple_inputs(context: &Context) -> Reply {
    let [name, greeting, roots] = context.request_input(one_of_each())?;
    Ok(format!("{} {} {}", greet(&name), greeting["content"]["text"], roots["roots"]))
}

/// Ask only what the client can answer.
#[register]
fn test_input_required_result_capabilities(context: &Context) -> Reply {
    let possible = one_of_each().into_iter().filter(|request| context.can_request(request));
    Ok(format!("{} answers", context.request_inputs(&Vec::from_iter(possible))?.len()))
}

/// Ask two things, one after the other.
#[register]
fn test_input_required_result_multi_round(context: &Context) -> Reply {
    let [name] = context.request_input([form("step1", "What is your name?", "name", "string")])?;
    let [color] = context.request_input([form(
        "step2",
        "What is your favorite color?",
        "color",
        "string",
    )])?;
    Ok(format!("{} You like {}.", greet(&name), color["content"]["color"]))
}

/// A prompt that asks what it is about.
#[register(prompt)]
fn test_input_required_result_prompt(context: &Context) -> Reply {
    let question = form("user_context", "What context should the prompt use?", "context", "string");
    context
        .request_input([question])
        .map(|[answer]| format!("Consider {}.", answer["content"]["context"]))
}
