//! Questions to the caller.

use std::process::Command;

use serde_json::{Value, json};
use wsp_core::{
    Answer, Client, Context, Error, Question, Registry, TestCaller, output, params, register,
};

use crate::support::{ROOT, assert_contains, field};

#[params]
#[output]
#[serde(rename_all = "lowercase")]
enum Size {
    /// A small one
    Small,
    Large,
}

#[params]
#[output]
enum Topping {
    Nuts,
    Mint,
}

#[params]
#[output]
struct Order {
    /// Who it is for.
    #[param(min = 1, pattern = "^[A-Z]")]
    name: String,
    #[param(default = 1, max = 9)]
    scoops: u32,
    #[param(default = Size::Small)]
    size: Size,
    #[param(default, max = 2)]
    toppings: Vec<Topping>,
    to_go: Option<bool>,
}

#[register("questions/order")]
fn order(context: &Context) -> Result<Order, Error> {
    context.ask("What would you like?")
}

#[register("questions/sure")]
async fn sure(context: &Context) -> Result<[bool; 2], Error> {
    Ok([context.confirm("Sure?")?, context.confirm_async("Really?").await?])
}

fn answering(answers: impl IntoIterator<Item = Answer>) -> TestCaller {
    TestCaller::new(&Registry::linked().unwrap()).with_answers(answers)
}

#[test]
fn a_form_has_only_the_shapes_of_an_elicitation() {
    let form = Question::form::<Order>("?").unwrap().schema;
    let sizes = json!([{ "const": "small", "title": "A small one" }, { "const": "large", "title": "large" }]);
    let toppings = json!({ "type": "string", "enum": ["Nuts", "Mint"] });
    let mut properties = form["properties"].clone();
    properties["size"]["oneOf"].as_array_mut().unwrap().sort_by_key(|one| one["const"] == "large");
    let expected = json!({
        "name": { "type": "string", "minLength": 1, "description": "Who it is for." },
        "scoops": { "type": "integer", "minimum": 0, "maximum": 9, "default": 1 },
        "size": { "type": "string", "oneOf": sizes, "default": "small" },
        "toppings": { "type": "array", "items": toppings, "maxItems": 2, "default": [] },
        "to_go": { "type": "boolean" },
    });
    assert_eq!((properties, &form["required"]), (expected, &json!(["name"])));
}

#[test]
fn what_is_no_flat_form_is_refused_before_anyone_is_asked() {
    #[params]
    #[output]
    struct Nested {
        order: Order,
    }
    #[params]
    #[output]
    struct Password {
        #[param(secret)]
        word: String,
    }

    let caller = answering([]);
    let context = caller.context();
    assert_contains(
        context.ask::<Nested>("?").err().unwrap().message(),
        "'order' must be a string,",
    );
    assert_contains(context.ask::<Password>("?").err().unwrap().message(), "'word' is a secret");
    assert_contains(
        context.ask::<String>("?").unwrap_err().message(),
        "a struct with named fields",
    );
    assert_eq!(caller.questions(), []);
}

#[test]
fn an_answer_is_checked_and_anything_else_is_an_error() {
    let accept = |name: &str| Answer::Accept(json!({ "name": name }));
    let caller = answering([accept("Ada"), accept("ada"), Answer::Decline, Answer::Cancel]);
    assert_eq!(caller.call::<Value>("questions/order", ()).unwrap()["scoops"], 1);
    for reason in ["invalid-answer", "declined", "dismissed", "cannot-ask"] {
        let error = caller.call::<Value>("questions/order", ()).unwrap_err();
        assert_eq!(field(&error, "reason"), reason);
    }
}

#[test]
fn only_a_yes_confirms_also_in_an_async_handler() {
    let yes = || Answer::confirm(true);
    for no in [Answer::confirm(false), Answer::Decline, Answer::Cancel, Answer::Accept(json!({}))] {
        assert_eq!(answering([no, yes()]).call("questions/sure", ()), Ok([false, true]));
    }
    let text = answering([Answer::Accept(json!({ "confirm": "no" }))]);
    assert_eq!(
        field(&text.call::<Value>("questions/sure", ()).unwrap_err(), "reason"),
        "invalid-answer"
    );
    assert_eq!(
        field(&wsp_core::call::<Value>("questions/sure", ()).unwrap_err(), "reason"),
        "cannot-ask"
    );
}

#[test]
fn an_answer_is_an_elicitation_result() {
    assert_eq!(json!(Answer::Decline), json!({ "action": "decline" }));
    assert_eq!(
        json!(Answer::confirm(true)),
        json!({ "action": "accept", "content": { "confirm": true } })
    );
    let read = |answer| serde_json::from_value::<Answer>(answer).ok();
    assert_eq!(read(json!({ "action": "cancel", "content": {} })), Some(Answer::Cancel));
    assert_eq!(read(json!({ "action": "accept" })), Some(Answer::Accept(json!({}))));
    assert_eq!(read(json!({ "action": "yes" })), None);
}

#[test]
fn a_client_answers_what_a_server_of_another_make_asks() {
    let server = || {
        let mut python = Command::new(crate::support::PYTHON);
        python.arg(format!("{ROOT}/tests/core/asking_server.py"));
        Client::builder(python)
    };
    let ask = json!({ "message": "Sure?", "schema": {} });
    let client = server().on_question(|_| Ok(Answer::Decline)).spawn().unwrap();
    let reply: Value = client.call("ask", &ask).unwrap();
    assert_eq!(
        (&reply["hello"]["questions"], &reply["result"]),
        (&json!(true), &json!(Answer::Decline))
    );

    let echo = |question: &Question| Ok(Answer::Accept(json!({ "asked": question.message })));
    let reply: Value = client.start("ask", &ask).unwrap().on_question(echo).wait().unwrap();
    assert_eq!(reply["result"]["content"]["asked"], "Sure?");

    let reply: Value = client.call("ask", json!({ "message": 1 })).unwrap();
    assert_eq!(reply["error"]["code"], wsp_core::code::INVALID_PARAMS);

    let reply: Value = server().spawn().unwrap().call("ask", &ask).unwrap();
    assert_eq!(reply["hello"].get("questions"), None);
    assert_eq!(reply["error"]["data"]["reason"], "cannot-ask");
}
