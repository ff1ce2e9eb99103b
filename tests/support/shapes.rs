//! Methods that echo params of every shape that serde and schemars have.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use wsp_core::{output, params, register};

/// Declares types for both directions, and for each with a name a method that echoes it.
macro_rules! shapes {
    ($($($method:ident)? => $(#[$meta:meta])* $keyword:ident $type:ident $body:tt)*) => {$(
        #[params]
        #[output]
        $(#[$meta])*
        $keyword $type $body

        shapes!(@echo $type $($method)?);
    )*};
    (@echo $type:ident) => {};
    (@echo $type:ident $method:ident) => {
        #[register]
        fn $method(params: $type) -> $type {
            params
        }
    };
}

shapes! {
    shape_scalars => struct Scalars {
        #[param(min = -3, max = 3)]
        a: i32,
        #[param(min = 0.5, max = 2.5)]
        b: Option<f64>,
        #[param(min = 1, max = 2, pattern = r"^\w+$")]
        c: Option<String>,
        #[param(default)]
        d: bool,
        e: Option<u64>,
        f: Option<char>,
        g: Option<Colour>,
    }

    shape_containers => #[serde(deny_unknown_fields)] struct Containers {
        #[param(default, max = 2)]
        a: Vec<Scalars>,
        b: Option<(u8, String)>,
        c: Option<BTreeSet<i8>>,
        #[param(max = 2)]
        d: Option<BTreeMap<String, Colour>>,
        e: Option<[bool; 2]>,
        #[param(default)]
        f: Value,
    }

    => #[serde(rename_all = "lowercase")] enum Colour { Red, Green }

    => enum External {
        /// Documented, which makes it a branch of its own.
        A,
        B,
        C(u8),
        D { #[param(max = 1)] a: u8 },
        E(i8, i8),
    }

    shape_internal => #[serde(tag = "t")] enum Internal {
        A,
        B { #[param(min = 1)] a: u8 },
        C { a: Box<Internal>, b: Option<Box<Internal>> },
    }

    => #[serde(tag = "t", content = "c")] enum Adjacent { A, B(u8), C { a: Vec<Adjacent> } }

    => #[serde(untagged)] enum Untagged { Flag(bool), Count(u8), Many(Vec<Untagged>), Named { a: u8 }, Other { b: String } }

    shape_enums => struct Enums {
        a: Option<External>,
        b: Option<Adjacent>,
        c: Option<Untagged>,
        #[param(default)]
        d: Vec<Internal>,
    }

    shape_flat => struct Flat {
        #[param(max = 2)]
        e: u8,
        #[serde(flatten)]
        inner: Internal,
    }

    shape_open => struct Open {
        #[param(max = 2)]
        a: u8,
        #[serde(flatten)]
        rest: BTreeMap<String, Colour>,
    }

    shape_tree => struct Tree {
        #[param(max = 2)]
        a: u8,
        #[param(default)]
        b: Vec<Tree>,
        c: Option<Box<Tree>>,
    }
}
