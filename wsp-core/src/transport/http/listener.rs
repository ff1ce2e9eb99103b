//! A server that listens: its connections, its threads, and its end.

use std::convert::Infallible;
use std::io;
use std::net::{self, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use http::StatusCode;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use socket2::{Domain, SockRef, Socket, TcpKeepalive, Type};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;

use super::auth::Auth;
use super::reactor::Reactor;
use super::response::Refusal;
use super::routes::Routes;
use super::{Http, misconfigured};
use crate::error::{Error, code};
use crate::process::{Signals, kill_commands, reap_eagerly};
use crate::task::cancel::Cancel;
use crate::task::parker::Parker;
use crate::transport::handoff::TICK;

const BACKLOG: i32 = 4096;
/// How many connections past the limit may be hearing why they are refused, and for how long.
const MAX_REFUSALS: usize = 16;
const REFUSAL_TIMEOUT: Duration = Duration::from_secs(1);
const ACCEPT_RETRY: Duration = Duration::from_millis(50);
/// A client that has vanished without a word is noticed once it has been silent for this long.
const TCP_KEEPALIVE: Duration = Duration::from_secs(60);
/// How often a server that is stopping looks whether all is done.
const DRAIN_POLL: Duration = Duration::from_millis(10);

/// A server that is listening, from [`Http::bind`].
#[must_use]
pub struct HttpListener {
    routes: Arc<Routes>,
    socket: net::TcpListener,
    address: SocketAddr,
}

/// What the connections share.
struct Shared {
    routes: Arc<Routes>,
    reactors: Vec<Arc<Reactor>>,
    max_connections: usize,
    connections: AtomicUsize,
    is_stopping: watch::Sender<bool>,
}

/// Counts a connection until it is dropped.
struct Counted(Arc<Shared>);

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.connections.fetch_sub(1, Relaxed);
    }
}

impl HttpListener {
    pub(super) fn bind(http: Http, address: impl ToSocketAddrs) -> Result<Self, Error> {
        let failed = |what: &str, error| Error::failed("io", format!("cannot {what}: {error}"));
        let first = address
            .to_socket_addrs()
            .and_then(|mut all| all.next().ok_or(io::ErrorKind::AddrNotAvailable.into()));
        let address = first.map_err(|error| failed("find the address to listen on", error))?;
        if matches!(http.auth, Auth::Open) && !address.ip().to_canonical().is_loopback() {
            let message =
                format!("{address} is not a loopback address, so callers must need a token");
            return Err(misconfigured(message));
        }
        let routes = Arc::new(Routes::new(http)?);
        let listen = || {
            let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
            socket.set_reuse_address(true)?;
            socket.set_nonblocking(true)?;
            socket.bind(&address.into())?;
            socket.listen(BACKLOG)?;
            let socket = net::TcpListener::from(socket);
            Ok(Self { routes, address: socket.local_addr()?, socket })
        };
        listen().map_err(|error| failed(&format!("listen on {address}"), error))
    }

    /// The address, with the port that the system chose if 0 was asked for.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// Serves until SIGTERM or Ctrl-C, and then until the calls under way have finished. A second
    /// signal cancels those, and ends the process.
    ///
    /// This is the last thing for a process to do. In the end it kills every command still running.
    pub fn serve(self) -> Result<(), Error> {
        let (stop, interrupt, scheduler) =
            (Cancel::new(), Cancel::new(), self.routes.scheduler().clone());
        let _signals = Signals::catch_after(stop.clone(), interrupt.clone());
        let cancel_all = {
            let scheduler = scheduler.clone();
            move || scheduler.lock().cancel_everything()
        };
        let _watch = scheduler.when(&interrupt, cancel_all);
        reap_eagerly();
        let outcome = self.serve_until(&stop);
        kill_commands();
        // After a second signal this does not return.
        log::logger().flush();
        outcome
    }

    /// Serves until `stop` is cancelled, and then until the calls under way have finished.
    pub fn serve_until(self, stop: &Cancel) -> Result<(), Error> {
        let failed = |error| Error::failed("io", format!("cannot start to serve: {error}"));
        let (Self { routes, socket, .. }, parker) = (self, Parker::new());
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let start = |_| Reactor::start(routes.scheduler(), parker.waker());
        let shared = Arc::new(Shared {
            reactors: (0..cores).map(start).collect::<io::Result<_>>().map_err(failed)?,
            max_connections: routes.server.fit_jobs_to_files(routes.limits.connections),
            connections: 0.into(),
            is_stopping: watch::Sender::new(false),
            routes,
        });
        let first = &shared.reactors[0].handle;
        let socket = {
            let _inside = first.enter();
            TcpListener::from_std(socket).map_err(failed)?
        };
        let accepting = first.spawn(accept(shared.clone(), socket));
        let _watch = stop.watch(parker.waker());
        shared.supervise(&parker, None, || stop.is_cancelled());
        accepting.abort();
        shared.is_stopping.send_replace(true);
        shared.routes.stop();
        shared.supervise(&parker, Some(DRAIN_POLL), || {
            shared.connections.load(Relaxed) == 0 && shared.routes.scheduler().lock().is_empty()
        });
        shared.reactors.iter().for_each(Reactor::stop);
        Ok(())
    }
}

impl Shared {
    /// Replaces each reactor's thread when it is held up, until `is_done`.
    fn supervise(&self, parker: &Parker, rest: Option<Duration>, is_done: impl Fn() -> bool) {
        while !is_done() {
            let busy = self.reactors.iter().filter(|reactor| reactor.tick()).count();
            if busy == 0 {
                parker.park(rest);
            }
            // A reactor that has only just woken us is not held up yet.
            std::thread::sleep(TICK);
        }
    }
}

async fn accept(shared: Arc<Shared>, socket: TcpListener) {
    let refusals = Arc::new(Semaphore::new(MAX_REFUSALS));
    for reactor in shared.reactors.iter().cycle() {
        let stream = match socket.accept().await.and_then(|(stream, _)| stream.into_std()) {
            Ok(stream) => stream,
            Err(error) => {
                log::warn!("cannot accept a connection: {error}");
                sleep(ACCEPT_RETRY).await;
                continue;
            }
        };
        crate::sys::resources::keep_from_children(&stream);
        if shared.connections.load(Relaxed) < shared.max_connections {
            shared.connections.fetch_add(1, Relaxed);
            reactor.handle.spawn(converse(Counted(shared.clone()), reactor.clone(), stream));
        } else if let Ok(turn) = refusals.clone().try_acquire_owned() {
            tokio::spawn(refuse(turn, shared.max_connections, stream));
        }
    }
}

async fn converse(
    counted: Counted,
    reactor: Arc<Reactor>,
    stream: net::TcpStream,
) -> io::Result<()> {
    let Shared { routes, is_stopping, .. } = &*counted.0;
    let patience = Duration::from_secs(routes.limits.stall_seconds);
    stream.set_nodelay(true)?;
    SockRef::from(&stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(TCP_KEEPALIVE))?;
    let mut stream = TimeoutWriter::new(TcpStream::from_std(stream)?);
    stream.set_timeout(Some(patience));
    let service = service_fn(|request| routes.respond(request, Some(&reactor)));
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(patience);
    let mut connection =
        std::pin::pin!(builder.serve_connection(TokioIo::new(Box::pin(stream)), service));
    let mut is_stopping = is_stopping.subscribe();
    tokio::select! {
        biased;
        outcome = connection.as_mut() => return outcome.map_err(io::Error::other),
        _ = is_stopping.wait_for(|&is_stopping| is_stopping) => {}
    }
    connection.as_mut().graceful_shutdown();
    connection.await.map_err(io::Error::other)
}

async fn refuse(
    _turn: OwnedSemaphorePermit,
    limit: usize,
    stream: net::TcpStream,
) -> io::Result<()> {
    let service = service_fn(move |_| async move {
        let error = Error::too_many(code::BUSY, "connections", ("connections", limit));
        let refusal = Refusal::of(StatusCode::SERVICE_UNAVAILABLE, error);
        Ok::<_, Infallible>(refusal.into_response(None))
    });
    let stream = TokioIo::new(TcpStream::from_std(stream)?);
    let connection = http1::Builder::new().keep_alive(false).serve_connection(stream, service);
    timeout(REFUSAL_TIMEOUT, connection).await?.map_err(io::Error::other)
}

impl std::fmt::Debug for HttpListener {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HttpListener").field("address", &self.address).finish_non_exhaustive()
    }
}
