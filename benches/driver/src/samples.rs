//! The calls that are measured, with seeded data.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::call::{Call, Expect};
use crate::programs::Program::{Tool, Wide};

const PLAIN: &[&str] =
    &["amber", "birch", "canal", "dune", "estuary", "fjord", "granite", "heath", "isle", "juniper"];
pub const ESCAPED: &[&str] =
    &["say \"hi\"", "C:\\temp\\new", "line\nbreak", "\tindent", "plain", "\u{1b}[0m", "words"];
pub const NON_ASCII: &[&str] =
    &["naïve", "Straße", "Ελλάδα", "привет", "日本語の文", "🦀", "مرحبا", "plain"];

fn words(rng: &mut Rng, from: &[&str], count: usize) -> String {
    (0..count).map(|_| from[rng.usize(..from.len())]).collect::<Vec<_>>().join(" ")
}

fn word_list(rng: &mut Rng, count: usize) -> Vec<String> {
    (0..count).map(|_| words(rng, PLAIN, 1)).collect()
}

/// `{"items": […]}`.
fn list(count: usize, item: impl Fn(&mut Rng, usize) -> Value) -> Value {
    let mut rng = Rng::with_seed(6);
    json!({"items": (0..count).map(|index| item(&mut rng, index)).collect::<Value>()})
}

/// A pointer into the last of `count` items, which only a check of the whole list reaches.
fn last(count: usize, field: &str) -> String {
    format!("/items/{}/{field}", count - 1)
}

fn address(rng: &mut Rng) -> Value {
    let street = format!("{} {} road", rng.u32(1..300), words(rng, PLAIN, 3));
    json!({"street": street, "city": words(rng, PLAIN, 2), "postcode": rng.u32(10_000..=99_999)})
}

fn size(rng: &mut Rng) -> Value {
    json!({"width": rng.u32(1..4000), "height": rng.u32(1..4000)})
}

/// An object with one more field in front.
fn prefixed(key: &str, value: &str, object: Value) -> Value {
    let rest = object.as_object().cloned().unwrap_or_default();
    [(key.to_owned(), value.into())].into_iter().chain(rest).collect()
}

/// Two integers.
pub fn small() -> Call {
    Call::new(Tool, "add", &json!({"a": 1234, "b": 4321}), Expect::result(json!({"sum": 5555})))
        .refusing("/a", 1_000_001)
        .requiring("/b")
}

/// A struct of 1 KB.
pub fn medium() -> Call {
    let rng = &mut Rng::with_seed(6);
    let profile = json!({
        "id": 8_734_201_956_u64,
        "name": words(rng, PLAIN, 3),
        "email": "granite.heath@example.org",
        "age": 41,
        "active": true,
        "score": 87.25,
        "homepage": "https://example.org/people/granite-heath",
        "biography": words(rng, PLAIN, 58),
        "tags": word_list(rng, 12),
        "addresses": [address(rng), address(rng), address(rng)],
        "logins": (0..16).map(|_| rng.u32(..100_000)).collect::<Value>(),
    });
    Call::echo(Tool, "profile", profile)
        .refusing("/addresses/2/postcode", 100_000)
        .refusing("/name", "")
        .requiring("/email")
}

/// 1 MB.
pub fn large() -> Call {
    records(10_000)
}

/// Records of 100 bytes each.
pub fn records(count: usize) -> Call {
    let records = list(count, |rng, index| {
        json!({
            "id": index,
            "name": words(rng, PLAIN, 4),
            "score": f64::from(rng.u32(..10_000)) / 100.0,
            "active": rng.bool(),
            "tags": word_list(rng, 2),
        })
    });
    Call::echo(Tool, "records", records)
        .refusing(last(count, "score"), 100.5)
        .refusing(last(count, "name"), "x".repeat(65))
        .requiring(last(count, "active"))
}

pub fn one_text(bytes: usize) -> Call {
    Call::echo(Tool, "texts", json!({"items": [{"text": "x".repeat(bytes)}]}))
}

pub fn texts(count: usize, from: &[&str]) -> Call {
    Call::echo(Wide, "texts", list(count, |rng, _| json!({"text": words(rng, from, 10)})))
        .refusing(last(count, "text"), "")
}

pub fn order_list(count: usize) -> Value {
    list(count, |rng, _| {
        json!({
            "product": words(rng, PLAIN, 2),
            "quantity": rng.u16(1..=999),
            "cents": rng.i64(-5_000..5_000_000),
            "gift": rng.bool(),
            "comment": rng.bool().then(|| words(rng, PLAIN, 5)),
        })
    })
}

pub fn orders(count: usize) -> Call {
    Call::echo(Wide, "orders", order_list(count))
        .refusing(last(count, "quantity"), 0)
        .refusing(last(count, "product"), "")
}

pub fn events(count: usize) -> Call {
    let events = list(count, |rng, index| match index % 4 {
        0 => json!({"Resize": size(rng)}),
        1 => json!({"Key": words(rng, &["Enter", "Escape", "Tab"], 1)}),
        2 => json!({"Scroll": [rng.i32(-500..500), rng.i32(-500..500)]}),
        _ => json!("Idle"),
    });
    Call::echo(Wide, "events", events).refusing("/items/0/Resize/width", 0)
}

pub fn figures(count: usize) -> Call {
    let figures = list(count, |rng, index| match index % 3 {
        0 => prefixed("type", "rectangle", size(rng)),
        1 => json!({"type": "caption", "text": words(rng, PLAIN, 4)}),
        _ => json!({"type": "dot"}),
    });
    Call::echo(Wide, "figures", figures).refusing("/items/0/width", 0)
}

pub fn settings(count: usize) -> Call {
    let settings = list(count, |rng, index| match index % 3 {
        0 => size(rng),
        1 => word_list(rng, 3).into(),
        _ => rng.bool().into(),
    });
    Call::echo(Wide, "settings", settings).refusing("/items/0/width", 0)
}

pub fn entries(count: usize) -> Call {
    let entries = list(count, |rng, _| prefixed("owner", &words(rng, PLAIN, 2), address(rng)));
    Call::echo(Wide, "entries", entries).refusing(last(count, "postcode"), 100_000)
}

pub fn contacts(count: usize) -> Call {
    let contacts = list(count, |rng, index| {
        json!({
            "email": format!("{}.{index}@example.org", words(rng, PLAIN, 1)),
            "version": format!("3.{}.{}", rng.u32(..15), rng.u32(..30)),
        })
    });
    Call::echo(Wide, "contacts", contacts).refusing(last(count, "version"), "3.x")
}

pub fn points(count: usize) -> Call {
    let degrees = |rng: &mut Rng| f64::from(rng.i32(-900_000_000..900_000_000)) / 1e7;
    let points = list(count, |rng, _| json!({"latitude": degrees(rng), "longitude": degrees(rng)}));
    Call::echo(Wide, "points", points).refusing(last(count, "latitude"), 90.5)
}

pub fn labels(count: usize) -> Call {
    let labels = list(count, |rng, _| {
        let labels: Value = PLAIN[..5].iter().map(|key| (*key, words(rng, PLAIN, 1))).collect();
        json!({"target": words(rng, PLAIN, 1), "labels": labels})
    });
    Call::echo(Wide, "labels", labels).refusing(last(count, "target"), "")
}

/// A binary tree of `count` nodes.
pub fn tree(count: usize) -> Call {
    fn node(rng: &mut Rng, index: usize, count: usize) -> Value {
        let children = (2 * index + 1..=2 * index + 2).filter(|child| *child < count);
        let name = words(rng, PLAIN, 2);
        json!({"name": name, "children": children.map(|at| node(rng, at, count)).collect::<Value>()})
    }
    Call::echo(Wide, "tree", node(&mut Rng::with_seed(6), 0, count))
        .refusing("/children/1/children/1/children/0/name", "")
}

/// Lines of text, as a build tool prints them.
pub fn log(bytes: usize) -> String {
    let rng = &mut Rng::with_seed(6);
    let page: String = (0..100).map(|_| words(rng, PLAIN, 12) + "\n").collect();
    page.repeat(bytes / page.len())
}
