//! Two replicas behind nginx, with `examples/nginx.conf`.

use std::collections::BTreeSet;
use std::fs;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::Client;
use crate::mcp::{answering, asking, text, tool};
use crate::server::{Held, Server, serve};
use crate::support::{assert_contains, eventually, install};

const TOKEN: &str = "the-replicas-token";

struct Cluster {
    replicas: [Server; 2],
    nginx: Child,
    /// Reaches nginx without TLS.
    client: Client,
    tls: SocketAddr,
    folder: TempDir,
}

impl Cluster {
    fn start(example: &str) -> Self {
        let replicas = ["a", "b"].map(|name| {
            let flags = ["--replica", name, "--allow-host", "mcp.example"];
            Server::start(serve(example, "127.0.0.1:0", &flags).env("WSP_TOKEN", TOKEN))
        });
        let folder = tempfile::tempdir().unwrap();
        let certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 \
                       -subj /CN=mcp.example -keyout mcp.example.key -out mcp.example.crt";
        install::run(Command::new("openssl").args(certify.split(' ')).current_dir(&folder))
            .unwrap();
        let free = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [address, tls] = free.map(|listener| listener.local_addr().unwrap());
        let site = include_str!("../../examples/nginx.conf")
            .replace("127.0.0.1:8001", &replicas[0].address.to_string())
            .replace("127.0.0.1:8002", &replicas[1].address.to_string())
            .replace("listen 443 ssl;", &format!("listen {tls} ssl; listen {address};"));
        let paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"))
            .concat();
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {{}}\n\
             http {{ access_log off; {paths}\n{site} }}"
        );
        fs::write(folder.path().join("nginx.conf"), config).unwrap();
        let mut nginx = Command::new(which::which("nginx").unwrap_or("/usr/sbin/nginx".into()));
        let nginx = nginx.args(["-c", "nginx.conf", "-p"]).arg(folder.path()).spawn().unwrap();
        let client = Client { address, token: Some(TOKEN.into()) };
        let mut this = Self { replicas, nginx, client, tls, folder };
        eventually("nginx listens", || {
            assert_eq!(this.nginx.try_wait().unwrap(), None);
            TcpStream::connect(address).is_ok()
        });
        this
    }

    /// A session on each replica, in their order.
    fn sessions(&self) -> [crate::mcp::Session; 2] {
        ["a.", "b."].map(|prefix| {
            let mut sessions = (0..10).map(|_| self.client.session());
            sessions.find(|session| session.id.starts_with(prefix)).unwrap()
        })
    }

    /// The position of the replica that runs a command.
    fn holder(&self, held: &Held) -> usize {
        let ps = ["-o", "ppid=", "-p", &held.started().to_string()];
        let parent = Command::new("ps").args(ps).output().unwrap().stdout;
        let parent: u32 = str::from_utf8(&parent).unwrap().trim().parse().unwrap();
        self.replicas.iter().position(|replica| replica.child.id() == parent).unwrap()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = (self.nginx.kill(), self.nginx.wait());
    }
}

#[test]
#[ignore = "needs nginx"]
fn calls_and_progress_pass_through_at_once_and_hanging_up_cancels() {
    let cluster = Cluster::start("lab");
    let (client, [a, b]) = (&cluster.client, cluster.sessions());
    let calls = [(); 3].map(|()| Held::new());
    let shell = |index: usize| tool("shell", calls[index].params_after(r"out('begun\n')"));
    let requests = [client.call(shell(0)), a.call(1, shell(1)), b.call(1, shell(2))];
    for (request, held) in requests.iter().zip(&calls) {
        let mut stream = request.send();
        assert_eq!(stream.message()["params"]["message"], "begun\n");
        held.release();
        assert_contains(text(&stream.reply(200)), "done");
    }
    let note = json!({ "text": "x".repeat(2 << 20) });
    assert_eq!(client.post("/api/echo", &note).send().reply(200), note);
    let held = Held::new();
    let connection = client.call(tool("shell", held.params())).start();
    held.started();
    drop(connection);
    held.assert_killed();
}

#[test]
#[ignore = "needs nginx"]
fn answers_and_polls_reach_the_replica_that_waits_for_them() {
    let cluster = Cluster::start("conformance");
    let client = &cluster.client;
    for session in cluster.sessions() {
        let mut stream = session.call(1, asking()).send();
        session.answer(&mut stream);
        assert_contains(text(&stream.reply(200)), "ada");
        session.end();
    }
    for _ in 0..4 {
        let question = client.call(asking()).send().reply(200);
        assert_contains(text(&client.call(answering(&question)).send().reply(200)), "ada");
    }
    // Each task is begun on a replica directly, so that both have some.
    let mut names = BTreeSet::new();
    for replica in cluster.replicas.iter().cycle().take(8) {
        let direct = Client { address: replica.address, ..client.clone() };
        let task = direct.call(tool("slow_compute", json!({ "seconds": 3600 }))).send().reply(200);
        let id = task["result"]["taskId"].as_str().unwrap();
        names.insert(id.split('.').next().unwrap().to_owned());
        let ask = |method| client.stateless(method, json!({ "taskId": id })).send().reply(200);
        assert_eq!(ask("tasks/get")["result"]["status"], "working");
        ask("tasks/cancel");
        assert_eq!(ask("tasks/get")["result"]["status"], "cancelled");
    }
    assert_eq!(Vec::from_iter(names), ["a", "b"]);
}

#[test]
#[ignore = "needs nginx"]
fn killing_a_replica_loses_only_what_it_held() {
    let mut cluster = Cluster::start("lab");
    let (client, [lost, kept]) = (cluster.client.clone(), cluster.sessions());
    let start = |index| {
        let held = Held::new();
        let request = match index {
            0 => lost.call(1, tool("shell", held.params())),
            1 => kept.call(1, tool("shell", held.params())),
            2 => client.call(tool("shell", held.params())),
            _ => client.post("/api/shell", held.params()),
        };
        (request.header("connection", "close").start(), cluster.holder(&held), held)
    };
    let calls: Vec<_> = (0..7).map(start).collect();
    assert_eq!(BTreeSet::from_iter(calls[3..].iter().map(|call| call.1)).len(), 2);
    cluster.replicas[0].child.kill().unwrap();
    cluster.replicas[0].wait();

    for (connection, holder, held) in calls {
        if holder == 0 {
            // A call that nginx sent again would be running on the other replica now, and not end.
            assert!(!connection.rest().contains("done"));
            held.assert_killed();
        } else {
            held.release();
            assert_contains(connection.response().reply(200).to_string(), "done");
        }
    }
    lost.ping().assert_refused(404, "initialize");
    assert_eq!(kept.ping().status, 200);
    for name in ["count", "at_once", "noisy", "count"] {
        let reply = client.call(tool(name, json!({}))).send().reply(200);
        assert!(reply["result"].is_object(), "{reply}");
        assert_eq!(client.post("/api/count", "").send().reply(200), 3);
        assert!(client.session().id.starts_with("b."));
    }
}

#[test]
#[ignore = "needs nginx"]
fn the_proxy_serves_its_own_name_over_tls() {
    let cluster = Cluster::start("lab");
    let site = format!("mcp.example:{}", cluster.tls.port());
    let mut curl = Command::new("curl");
    curl.args(["-q", "-sS", "--noproxy", "*", "--cacert", "mcp.example.crt", "-d", "{}"])
        .args(["--resolve", &format!("{site}:127.0.0.1")])
        .args(["-H", &format!("Authorization: Bearer {TOKEN}")])
        .args(["-H", &format!("Origin: https://{site}")])
        .arg(format!("https://{site}/api/count"));
    let output = curl.current_dir(&cluster.folder).output().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).ok(), Some(json!(3)), "{output:?}");
    let foreign = cluster.client.post("/api/count", "").header("host", "other.example");
    foreign.send().assert_refused(403, "--allow-host");
}
