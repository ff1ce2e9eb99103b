//! async-lsp: a bare router with no middleware, on one thread, over non-blocking pipes.

use async_lsp::MainLoop;
use async_lsp::lsp_types::request::Request;
use async_lsp::router::Router;
use async_lsp::stdio::{PipeStdin, PipeStdout};
use common::model::{Add, List, Order, Sum};
use futures_util::io::{BufReader, BufWriter};

const PIPE_BYTES: usize = 64 * 1024;

fn router() -> Router<()> {
    let mut router = Router::new(());
    macro_rules! route {
        ($name:ident, $params:ty, $result:ty, $handler:expr) => {{
            enum Method {}
            impl Request for Method {
                type Params = $params;
                type Result = $result;
                const METHOD: &str = stringify!($name);
            }
            router.request::<Method, _>(|_, params| std::future::ready(Ok($handler(params))));
        }};
    }
    macro_rules! register {
        ($($name:ident: $type:ty),*) => { $(route!($name, $type, $type, std::convert::identity);)* };
    }
    route!(add, Add, Sum, Add::sum);
    register!(later: List<Order>);
    common::core_echoes!(register);
    common::wide_echoes!(register);
    router
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let (server, _client) = MainLoop::new_server(|_| router());
    let input = BufReader::with_capacity(PIPE_BYTES, PipeStdin::lock_tokio()?);
    // Buffered, so that a header and its body leave in one write.
    let output = BufWriter::with_capacity(PIPE_BYTES, PipeStdout::lock_tokio()?);
    match server.run(input, output).await {
        Err(async_lsp::Error::Eof) => Ok(()),
        outcome => Ok(outcome?),
    }
}
