//! The params and results. Every contender uses these types; only wsp enforces their constraints.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Gives a macro the `method: Type` pairs of the headline methods that return their params.
#[macro_export]
macro_rules! core_echoes {
    ($callback:ident) => {
        $callback! {
            profile: $crate::model::Profile,
            records: $crate::model::List<$crate::model::Record>,
            texts: $crate::model::List<$crate::model::Text>
        }
    };
}

/// Like [`core_echoes`], for the other shapes.
#[macro_export]
macro_rules! wide_echoes {
    ($callback:ident) => {
        $callback! {
            orders: $crate::model::List<$crate::model::Order>,
            events: $crate::model::List<$crate::model::Event>,
            figures: $crate::model::List<$crate::model::Figure>,
            settings: $crate::model::List<$crate::model::Setting>,
            entries: $crate::model::List<$crate::model::Entry>,
            contacts: $crate::model::List<$crate::model::Contact>,
            points: $crate::model::List<$crate::model::Point>,
            labels: $crate::model::List<$crate::model::Labels>,
            tree: $crate::model::Node
        }
    };
}

macro_rules! wire_types {
    ($($item:item)*) => {
        $(#[derive(Clone, Serialize, Deserialize, JsonSchema)] $item)*
    };
}

wire_types! {
    pub struct Add {
        /// The first term.
        #[schemars(range(min = -1_000_000, max = 1_000_000))]
        pub a: i64,
        /// The second term.
        #[schemars(range(min = -1_000_000, max = 1_000_000))]
        pub b: i64,
    }

    pub struct Sum {
        pub sum: i64,
    }

    pub struct Profile {
        pub id: u64,
        #[schemars(length(min = 1, max = 64))]
        pub name: String,
        #[schemars(length(min = 3, max = 254))]
        pub email: String,
        #[schemars(range(max = 150))]
        pub age: u32,
        pub active: bool,
        #[schemars(range(min = 0, max = 100))]
        pub score: f64,
        pub homepage: Option<String>,
        #[schemars(length(max = 2000))]
        pub biography: String,
        #[schemars(length(max = 32), inner(length(min = 1, max = 32)))]
        pub tags: Vec<String>,
        #[schemars(length(min = 1, max = 8))]
        pub addresses: Vec<Address>,
        #[schemars(length(max = 64))]
        pub logins: Vec<u32>,
    }

    pub struct Address {
        #[schemars(length(min = 1, max = 100))]
        pub street: String,
        #[schemars(length(min = 1, max = 100))]
        pub city: String,
        #[schemars(range(max = 99_999))]
        pub postcode: u32,
    }

    pub struct List<T> {
        #[schemars(length(min = 1, max = 1_000_000))]
        pub items: Vec<T>,
    }

    pub struct Record {
        #[schemars(range(max = 10_000_000))]
        pub id: u32,
        #[schemars(length(min = 1, max = 64))]
        pub name: String,
        #[schemars(range(min = 0, max = 100))]
        pub score: f64,
        pub active: bool,
        #[schemars(length(max = 8))]
        pub tags: Vec<String>,
    }

    pub struct Text {
        #[schemars(length(min = 1, max = 100_000_000))]
        pub text: String,
    }

    pub struct Order {
        #[schemars(length(min = 1, max = 40))]
        pub product: String,
        #[schemars(range(min = 1, max = 999))]
        pub quantity: u16,
        pub cents: i64,
        pub gift: bool,
        pub comment: Option<String>,
    }

    pub enum Event {
        Idle,
        Key(Key),
        Scroll(i32, i32),
        Resize {
            #[schemars(range(min = 1))]
            width: u32,
            height: u32,
        },
    }

    pub enum Key {
        Enter,
        Escape,
        Tab,
    }

    #[serde(tag = "type", rename_all = "snake_case")]
    pub enum Figure {
        Dot,
        Caption { text: String },
        Rectangle {
            #[schemars(range(min = 1))]
            width: u32,
            height: u32,
        },
    }

    #[serde(untagged)]
    pub enum Setting {
        Flag(bool),
        Words(Vec<String>),
        Size {
            #[schemars(range(min = 1))]
            width: u32,
            height: u32,
        },
    }

    pub struct Entry {
        pub owner: String,
        #[serde(flatten)]
        pub address: Address,
    }

    pub struct Contact {
        #[schemars(pattern(r"^[a-z0-9.]+@[a-z0-9-]+(\.[a-z]{2,})+$"))]
        pub email: String,
        #[schemars(pattern(r"^\d+\.\d+(\.\d+)?$"))]
        pub version: String,
    }

    pub struct Point {
        #[schemars(range(min = -90, max = 90))]
        pub latitude: f64,
        #[schemars(range(min = -180, max = 180))]
        pub longitude: f64,
    }

    pub struct Labels {
        #[schemars(length(min = 1))]
        pub target: String,
        pub labels: BTreeMap<String, String>,
    }

    pub struct Node {
        #[schemars(length(min = 1, max = 64))]
        pub name: String,
        pub children: Vec<Node>,
    }
}

impl Add {
    /// The small handler.
    pub fn sum(self) -> Sum {
        Sum { sum: self.a + self.b }
    }
}
