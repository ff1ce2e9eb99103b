//! The queue by itself, with no thread, process or pipe.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{Admission, MessageKey, Queue, SessionKey};
use crate::error::Error;
use crate::rpc::connection::Sink;
use crate::rpc::envelope::write_reply;
use crate::task::limits::Limits;

const CALL: Admission =
    Admission { is_batch: false, needs_slot: true, is_barrier: false, is_returned: false };
const SHUTDOWN: Admission = Admission { needs_slot: false, is_barrier: true, ..CALL };
const CANCELLED: i32 = -32800;

#[derive(Default)]
struct Recorder {
    messages: Mutex<Vec<Value>>,
    is_full: AtomicBool,
}

impl Sink for Recorder {
    fn send(&self, message: &[u8]) {
        self.messages.lock().unwrap().push(serde_json::from_slice(message).unwrap());
    }

    fn is_full(&self) -> bool {
        self.is_full.load(Relaxed)
    }
}

#[derive(Clone)]
struct Client(SessionKey, Arc<Recorder>);

impl Client {
    /// Each reply since the last look, as its id and its result or error code.
    fn replies(&self) -> Value {
        fn outline(reply: &Value) -> Value {
            match reply.as_array() {
                Some(batch) => batch.iter().map(outline).collect(),
                None => {
                    json!([reply["id"], reply.get("result").unwrap_or(&reply["error"]["code"])])
                }
            }
        }
        self.1.messages.lock().unwrap().drain(..).map(|reply| outline(&reply)).collect()
    }
}

fn setup(change: impl FnOnce(&mut Limits)) -> (Queue, [Client; 2]) {
    let mut limits = Limits::default();
    change(&mut limits);
    let mut queue = Queue::new(&limits);
    let clients = [(); 2]
        .map(|()| Arc::<Recorder>::default())
        .map(|sink| Client(queue.add_session(sink.clone()), sink));
    (queue, clients)
}

fn one_job() -> (Queue, [Client; 2]) {
    setup(|limits| limits.jobs = Some(1))
}

fn send(queue: &mut Queue, client: &Client, admission: Admission, ids: &[&str]) -> MessageKey {
    let key = queue.open(client.0, admission, None, ids.iter().map(|&id| Some(id)));
    if !queue.try_start(key) {
        queue.enqueue(key, 10, None, crate::error::code::TOO_MANY_REQUESTS);
    }
    key
}

/// Answers each request of a started message with "ok", and gives what is returned.
fn finish(queue: &mut Queue, key: MessageKey, ids: &[&str]) -> String {
    assert!(!queue.is_waiting(key));
    let mut out = Vec::new();
    for id in ids {
        let (start, is_cancelled) =
            (out.len(), queue.begin(key).is_some_and(|(_, cancel)| cancel.is_cancelled()));
        let result = |out: &mut Vec<u8>| {
            if is_cancelled {
                Err(Error::cancelled())
            } else {
                crate::json::write("ok", out).map_err(Error::from)
            }
        };
        write_reply(id, &mut out, result);
        queue.answer(key, &mut out, start);
    }
    queue.close(key, &mut out);
    String::from_utf8(out).unwrap()
}

#[test]
fn sessions_share_the_limit_on_jobs_and_take_turns() {
    let (mut queue, [a, b]) = one_job();
    let [a1, a2, a3, a4] = ["1", "2", "3", "4"].map(|id| send(&mut queue, &a, CALL, &[id]));
    let b1 = send(&mut queue, &b, CALL, &["1"]);
    let order = [(a1, "1"), (a2, "2"), (b1, "1"), (a3, "3"), (a4, "4")];
    for (done, &(key, id)) in order.iter().enumerate() {
        assert!(order[done + 1..].iter().all(|&(later, _)| queue.is_waiting(later)));
        finish(&mut queue, key, &[id]);
    }
    assert_eq!(b.replies(), json!([[1, "ok"]]));
    assert!(queue.is_idle(a.0) && queue.is_idle(b.0));
}

#[test]
fn sessions_share_the_limits_on_waiting() {
    let limits: [fn(&mut Limits); 2] =
        [|limits| limits.waiting_requests = 1, |limits| limits.waiting_bytes = 19];
    for limit in limits {
        let (mut queue, [a, b]) = setup(|limits| {
            limits.jobs = Some(1);
            limit(limits);
        });
        let [_, second] = ["1", "2"].map(|id| send(&mut queue, &a, CALL, &[id]));
        let refused = send(&mut queue, &b, CALL, &["3"]);
        assert!(queue.is_waiting(second) && queue.begin(refused).is_none());
        assert_eq!((a.replies(), b.replies()), (json!([]), json!([[3, -32000]])));
    }
}

#[test]
fn a_cancel_reaches_only_its_own_sessions_request() {
    let (mut queue, [a, b]) = setup(|_| ());
    let [of_a, of_b] = [&a, &b].map(|client| send(&mut queue, client, CALL, &["1"]));
    let tokens = [of_a, of_b].map(|key| queue.begin(key).unwrap().1.clone());
    assert!(queue.cancel(b.0, "1", true).is_none());
    assert_eq!(tokens.map(|token| token.is_cancelled()), [false, true]);
    for key in [of_a, of_b] {
        finish(&mut queue, key, &["1"]);
    }
    assert_eq!((a.replies(), b.replies()), (json!([[1, "ok"]]), json!([[1, CANCELLED]])));
}

#[test]
fn a_cancelled_handler_keeps_its_slot_until_it_returns_and_a_waiting_one_never_takes_one() {
    let (mut queue, [a, _]) = one_job();
    let [running, second, third] = ["1", "2", "3"].map(|id| send(&mut queue, &a, CALL, &[id]));
    queue.cancel(a.0, "1", true);
    queue.cancel(a.0, "2", false);
    assert!(queue.begin(second).is_none());
    finish(&mut queue, second, &["2"]);
    assert!(queue.is_waiting(third));
    finish(&mut queue, running, &["1"]);
    finish(&mut queue, third, &["3"]);
    assert_eq!(a.replies(), json!([[1, CANCELLED], [3, "ok"]]));
}

#[test]
fn a_handler_that_ran_a_command_is_answered_when_it_returns_or_its_time_is_up() {
    let (mut queue, [a, _]) = setup(|_| ());
    let [prompt, late] = ["1", "2"].map(|id| send(&mut queue, &a, CALL, &[id]));
    for key in [prompt, late] {
        queue.begin(key).unwrap().1.note_command();
    }
    assert!(queue.cancel_all(a.0) == [prompt, late]);
    assert_eq!(a.replies(), json!([]));
    finish(&mut queue, prompt, &["1"]);
    let successor = send(&mut queue, &a, CALL, &["3"]);
    for key in [prompt, late] {
        queue.fail(key, &Error::cancelled());
    }
    finish(&mut queue, late, &["2"]);
    finish(&mut queue, successor, &["3"]);
    assert_eq!(a.replies(), json!([[1, CANCELLED], [2, CANCELLED], [3, "ok"]]));
}

#[test]
fn a_barrier_waits_for_its_own_sessions_replies_and_for_no_slot() {
    let (mut queue, [a, b]) = one_job();
    let running = send(&mut queue, &a, CALL, &["1"]);
    let [of_a, of_b] = [&a, &b].map(|client| send(&mut queue, client, SHUTDOWN, &["2"]));
    assert!(queue.is_waiting(of_a) && !queue.is_waiting(of_b));
    queue.cancel(a.0, "1", true);
    assert!(!queue.is_waiting(of_a) && queue.is_answered(running));
}

#[test]
fn a_client_that_is_not_reading_holds_up_only_itself() {
    let (mut queue, [a, b]) = one_job();
    a.1.is_full.store(true, Relaxed);
    let [held, other] = [&a, &b].map(|client| send(&mut queue, client, CALL, &["1"]));
    finish(&mut queue, other, &["1"]);
    assert!(queue.is_waiting(held) && queue.backlog(a.0) == (1, 10));
    a.1.is_full.store(false, Relaxed);
    queue.advance(a.0);
    finish(&mut queue, held, &["1"]);
}

#[test]
fn a_message_with_a_sink_of_its_own_does_not_wait_for_the_sessions() {
    let (mut queue, [a, other]) = one_job();
    a.1.is_full.store(true, Relaxed);
    let key = queue.open(a.0, CALL, Some(other.1.clone()), [Some("1")].into_iter());
    assert!(queue.try_start(key));
    finish(&mut queue, key, &["1"]);
    assert_eq!((a.replies(), other.replies()), (json!([]), json!([[1, "ok"]])));
}

#[test]
fn a_batch_is_answered_whole_though_part_of_it_is_cancelled() {
    let (mut queue, [a, _]) = one_job();
    let ids = ["1", r#""é""#, "3"];
    let batch = send(&mut queue, &a, Admission { is_batch: true, ..CALL }, &ids);
    queue.cancel(a.0, r#""\u00e9""#, true);
    assert_eq!(a.replies(), json!([]));
    finish(&mut queue, batch, &ids);
    assert_eq!(a.replies(), json!([[[1, "ok"], ["é", CANCELLED], [3, "ok"]]]));
}

#[test]
fn a_returned_reply_never_reaches_the_sink() {
    let (mut queue, [a, _]) = setup(|_| ());
    let [kept, cancelled] =
        ["1", "2"].map(|id| send(&mut queue, &a, Admission { is_returned: true, ..CALL }, &[id]));
    queue.cancel(a.0, "2", true);
    assert_eq!(finish(&mut queue, kept, &["1"]), r#"{"jsonrpc":"2.0","id":1,"result":"ok"}"#);
    assert!(
        finish(&mut queue, cancelled, &["2"])
            .starts_with(r#"{"jsonrpc":"2.0","id":2,"error":{"code":-32800"#)
    );
    assert_eq!(a.replies(), json!([]));
}

#[test]
fn whatever_happens_each_request_is_answered_once_and_the_limit_holds() {
    let (mut queue, clients) =
        setup(|limits| (limits.jobs, limits.waiting_requests) = (Some(3), 8));
    let (mut random, mut open, mut sent) =
        (fastrand::Rng::with_seed(1), Vec::new(), [vec![], vec![]]);
    for id in 0..5000 {
        let which = random.usize(..2);
        let client = &clients[which];
        match random.u8(..20) {
            0..8 => {
                let admission = if random.u8(..20) == 0 { SHUTDOWN } else { CALL };
                open.push((
                    send(&mut queue, client, admission, &[&id.to_string()]),
                    id.to_string(),
                ));
                sent[which].push(id);
            }
            8..10 => drop(queue.cancel(client.0, &random.i32(id - 20..=id).to_string(), true)),
            10 => {
                client.1.is_full.store(id % 3 == 0, Relaxed);
                queue.advance(client.0);
            }
            _ => {
                let started =
                    open.iter().enumerate().filter(|(_, (key, _))| !queue.is_waiting(*key));
                let started: Vec<_> = started.map(|(index, _)| index).collect();
                assert!(
                    started.iter().filter(|&&index| !queue.is_answered(open[index].0)).count()
                        <= 3 + 2
                );
                if let Some(index) = random.choice(started) {
                    let (key, id) = open.swap_remove(index);
                    finish(&mut queue, key, &[&id]);
                }
            }
        }
    }
    for (client, sent) in clients.iter().zip(sent) {
        assert!(queue.cancel_all(client.0).is_empty() && queue.is_idle(client.0));
        let mut answered: Vec<_> = client
            .replies()
            .as_array()
            .unwrap()
            .iter()
            .map(|reply| reply[0].as_i64().unwrap() as i32)
            .collect();
        answered.sort_unstable();
        assert_eq!(answered, sent);
    }
}
