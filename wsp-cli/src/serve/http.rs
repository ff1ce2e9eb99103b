//! `serve --http`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::OnceLock;

use clap::{Arg, ArgAction, ArgMatches};
use wsp_core::{Error, Http, HttpListener, Server};

use crate::failure::{Failure, Result};
use crate::line::{switch, valued};
use crate::logger;

const TOKEN_VARIABLE: &str = "WSP_TOKEN";

pub(super) fn flags() -> impl Iterator<Item = Arg> {
    let http = valued("http", "ADDRESS", "Serve over HTTP on HOST:PORT, or on a port of loopback.");
    let options = [
        switch("no-auth", "Need no token. Only on loopback."),
        #[cfg(feature = "oauth")]
        valued("issuer", "URL", "Accept the tokens of this OAuth issuer, and no others.")
            .requires("audience")
            .conflicts_with("no-auth"),
        #[cfg(feature = "oauth")]
        valued("audience", "URL", "This server's public URL, which a token must be for.")
            .requires("issuer")
            .conflicts_with("no-auth"),
        valued("allow-origin", "ORIGIN", "Let this origin's pages call. May be repeated.")
            .action(ArgAction::Append),
        valued("allow-host", "HOST", "Answer requests for this host name. May be repeated.")
            .action(ArgAction::Append),
        valued("replica", "NAME", "Begin the ids of sessions and tasks with this, for routing."),
    ];
    let options = options.into_iter().map(|option| option.requires("http"));
    std::iter::once(http.conflicts_with("lines")).chain(options)
}

/// The value of `WSP_TOKEN`. The first call takes it out of the environment, so that no child
/// process inherits it.
pub(crate) fn token() -> Option<&'static OsString> {
    static TOKEN: OnceLock<Option<OsString>> = OnceLock::new();
    let take = || {
        let token = std::env::var_os(TOKEN_VARIABLE)?;
        // SAFETY: this is the first thing that the command line does, before it starts any thread,
        // and `Cli::run` asks to be called in the same way.
        unsafe { std::env::remove_var(TOKEN_VARIABLE) };
        Some(token)
    };
    TOKEN.get_or_init(take).as_ref()
}

pub(super) fn serve(server: Server, flags: &ArgMatches) -> Result<u8> {
    let http = configure(server.http()?, flags)?;
    let random_token = http.bearer_token().filter(|_| token().is_none()).map(String::from);
    let listener = bind(http, flags, false)?;
    let (address, mut notice) = (listener.local_addr(), String::new());
    if let Some(token) = random_token {
        notice += &format!("Token: {token}\n");
    }
    if !address.ip().is_loopback() {
        notice +=
            "This is not loopback, and HTTP is not encrypted: put a proxy with TLS in front.\n";
    }
    let _ = writeln!(io::stderr(), "{notice}Listening on http://{address} (MCP is at /mcp)");
    logger::show_calls();
    Ok(listener.serve().map(|()| 0)?)
}

/// Checks the flags. It takes any free port, since the server itself may be running.
pub(super) fn check(server: Server, flags: &ArgMatches) -> Result<()> {
    bind(configure(server.http()?, flags)?, flags, true).map(drop)
}

fn bind(http: Http, flags: &ArgMatches, any_port: bool) -> Result<HttpListener> {
    let address = flags.get_one::<String>("http").map_or("", String::as_str);
    let (host, port) = address.rsplit_once(':').unwrap_or(("127.0.0.1", address));
    let Ok(port) = port.parse() else {
        return Err(Failure::usage(format_args!(
            "--http takes HOST:PORT or a port, not '{address}'"
        )));
    };
    let address = (host.trim_matches(['[', ']']), if any_port { 0 } else { port });
    http.bind(address).map_err(|error| usage_if_option("--no-auth", error))
}

fn configure(mut http: Http, flags: &ArgMatches) -> Result<Http> {
    type Setter = fn(Http, &str) -> std::result::Result<Http, Error>;
    let setters: [(&str, Setter); 3] = [
        ("allow-origin", Http::allow_origin),
        ("allow-host", Http::allow_host),
        ("replica", Http::replica),
    ];
    for (flag, set) in setters {
        for value in flags.get_many::<String>(flag).into_iter().flatten() {
            http =
                set(http, value).map_err(|error| usage_if_option(&format!("--{flag}"), error))?;
        }
    }
    #[cfg(feature = "oauth")]
    if let [Some(issuer), Some(audience)] =
        ["issuer", "audience"].map(|it| flags.get_one::<String>(it))
    {
        return http.oauth(issuer, audience).map_err(|error| usage_if_option("OAuth", error));
    }
    match token() {
        _ if flags.get_flag("no-auth") => Ok(http.without_auth()),
        Some(token) => http
            .token(token.to_string_lossy())
            .map_err(|error| usage_if_option(TOKEN_VARIABLE, error)),
        None => Ok(http),
    }
}

/// An error that lies in the value of `source` is the user's to mend.
fn usage_if_option(source: &str, error: Error) -> Failure {
    match error.data().is_some_and(|data| data["reason"] == "invalid-option") {
        true => Failure::usage(format_args!("{source}: {}", error.message())),
        false => error.into(),
    }
}
