//! Makes a doctest of each Rust sample in the README and the manual.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    readme: "../../README.md",
    handlers: "../../docs/handlers.md",
    params: "../../docs/params.md",
    config: "../../docs/config.md",
    init: "../../docs/init.md",
    config_params: "../../docs/config-params.md",
    config_results: "../../docs/config-results.md",
    filters: "../../docs/filters.md",
    imports: "../../docs/imports.md",
    cli_and_mcp: "../../docs/guides/cli-and-mcp.md",
    cli: "../../docs/cli.md",
    environments: "../../docs/environments.md",
    discovery: "../../docs/discovery.md",
    protocol: "../../docs/protocol.md",
    mcp: "../../docs/mcp.md",
    http: "../../docs/http.md",
    oauth: "../../docs/oauth.md",
    mcp_schemas: "../../docs/mcp-schemas.md",
    clients: "../../docs/clients.md",
    replicas: "../../docs/replicas.md",
    platforms: "../../docs/platforms.md",
    performance: "../../docs/performance.md",
    architecture: "../../docs/architecture.md",
}
