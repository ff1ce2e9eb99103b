//! jsonrpsee, which has no stdio transport, in a plain loop with no runtime and no middleware.

use anyhow::{Context, Result, bail};
use common::frames::{self, Framing};
use common::in_process::{self, Arguments};
use common::model::{Add, List, Order};
use futures_util::FutureExt;
use jsonrpsee_core::server::{
    BatchResponseBuilder, ConnectionId, Extensions, MethodCallback, MethodResponse, MethodsError,
    RpcModule,
};
use jsonrpsee_core::traits::ToRpcParams;
use jsonrpsee_types::{Params, Request};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

type Module = RpcModule<()>;

fn module() -> Result<Module> {
    let mut module = RpcModule::new(());
    module.register_method("add", |params, _, _| params.parse().map(Add::sum))?;
    module.register_async_method("later", async |params, _, _| params.parse::<List<Order>>())?;
    macro_rules! register {
        ($($name:ident: $type:ty),*) => {
            $(module.register_method(stringify!($name), |params, _, _| params.parse::<$type>())?;)*
        };
    }
    common::core_echoes!(register);
    common::wide_echoes!(register);
    Ok(module)
}

/// The documented way to answer a message without a server.
fn documented(module: &Module, message: &[u8]) -> Result<Box<RawValue>> {
    let answer = module.raw_json_request(str::from_utf8(message)?, 1);
    Ok(answer.now_or_never().context("the handler waits")??.0)
}

/// Goes straight to the callback, without the channel that `raw_json_request` makes each time.
fn direct(module: &Module, message: &[u8]) -> Result<Box<RawValue>> {
    let message = str::from_utf8(message)?;
    if !message.starts_with('[') {
        return Ok(invoke(module, serde_json::from_str(message)?)?.into_json());
    }
    let mut batch = BatchResponseBuilder::new_with_limit(usize::MAX);
    for request in serde_json::from_str::<Vec<Request>>(message)? {
        batch.append(invoke(module, request)?).ok().context("the batch is too large")?;
    }
    Ok(MethodResponse::from_batch(batch.finish()).into_json())
}

fn invoke(module: &Module, request: Request) -> Result<MethodResponse> {
    let params = Params::new(request.params.as_deref().map(RawValue::get));
    let (id, limit, extensions) = (request.id, usize::MAX, Extensions::new());
    match module.method(&request.method) {
        Some(MethodCallback::Sync(callback)) => Ok(callback(id, params, limit, extensions)),
        Some(MethodCallback::Async(callback)) => {
            callback(id.into_owned(), params.into_owned(), ConnectionId(0), limit, extensions)
                .now_or_never()
                .context("the handler waits")
        }
        _ => bail!("no method called {}", request.method),
    }
}

struct Named<T>(T);

impl<T: Serialize> ToRpcParams for Named<T> {
    fn to_rpc_params(self) -> serde_json::Result<Option<Box<RawValue>>> {
        to_raw_value(&self.0).map(Some)
    }
}

fn time_calls<T>(module: &Module, method: &str) -> Result<()>
where
    T: Serialize + DeserializeOwned + Clone,
{
    in_process::values(|params: T| {
        match module.call::<_, T>(method, Named(params)).now_or_never() {
            Some(Ok(result)) => Ok(result),
            Some(Err(MethodsError::JsonRpc(error))) => Err(error.code()),
            _ => Err(jsonrpsee_types::error::INTERNAL_ERROR_CODE),
        }
    })
}

fn main() -> Result<()> {
    let module = module()?;
    let answer = if std::env::var_os(common::DIRECT).is_some() { direct } else { documented };
    let Some(Arguments { entry, method, .. }) = Arguments::get() else {
        return frames::serve(Framing::Headers, |message, out| {
            Framing::Headers.write(answer(&module, message)?.get().as_bytes(), out);
            Ok(())
        });
    };
    macro_rules! typed {
        ($($name:ident: $type:ty),*) => {
            $(if method == stringify!($name) {
                return time_calls::<$type>(&module, &method);
            })*
        };
    }
    match entry.as_str() {
        "bytes" => in_process::bytes(|message, reply| {
            *reply = Box::<str>::from(answer(&module, message)?).into_string().into_bytes();
            Ok(())
        }),
        "dispatch" => time_calls::<Value>(&module, &method),
        _ => {
            common::core_echoes!(typed);
            common::wide_echoes!(typed);
            typed!(later: List<Order>);
            bail!("no typed call for {method}")
        }
    }
}
