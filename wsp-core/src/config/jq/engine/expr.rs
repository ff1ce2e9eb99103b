//! A compiled filter.

use super::Value;
use super::builtins::Native;
use super::operators::Operator;

pub(crate) struct Program {
    pub(super) main: Expr,
    /// The body of each `def`, the library's included.
    pub(super) functions: Vec<Expr>,
    /// How many variables it takes from outside.
    pub(crate) variable_count: usize,
}

/// Variables, filter arguments and labels are bindings. Each is found by its distance from the
/// innermost one.
#[derive(Default)]
pub(super) enum Expr {
    #[default]
    Identity,
    Empty,
    Constant(Value),
    /// A variable, a filter argument or a label.
    Bound(usize),
    /// A variable from outside the filter, by its position among them.
    Outer(usize),
    /// `skipped` bindings were made since the function was defined.
    Call {
        function: usize,
        skipped: usize,
        args: Vec<Expr>,
    },
    Native(Native, Vec<Expr>),
    Pipe(Box<[Expr; 2]>),
    Comma(Box<[Expr; 2]>),
    /// `a // b`
    Alternative(Box<[Expr; 2]>),
    Binary(Operator, Box<[Expr; 2]>),
    /// The condition and the two branches.
    If(Box<[Expr; 3]>),
    /// The body and the handler.
    Try(Box<[Expr; 2]>),
    Array(Box<Expr>),
    /// The key and the value of each entry.
    Object(Vec<[Expr; 2]>),
    /// `target[key]`
    Index {
        operands: Box<[Expr; 2]>,
        is_optional: bool,
    },
    /// `.[]`
    Iterate {
        is_optional: bool,
    },
    /// `source as pattern | body`
    Bind(Pattern, Box<[Expr; 2]>),
    /// The source, the first state and the update. With an `extract` it is `foreach`, else `reduce`.
    Fold {
        pattern: Pattern,
        operands: Box<[Expr; 3]>,
        extract: Option<Box<Expr>>,
    },
    Label(Box<Expr>),

    /// `paths |= update`
    Update(Box<[Expr; 2]>),
    /// `paths = value`, `paths += value` and the like.
    Assign(Operator, Box<[Expr; 2]>),
    /// `path(f)`
    Path(Box<Expr>),
    /// `getpath(path)`
    GetPath(Box<Expr>),
    /// The numbers from one up to another.
    Range(Box<[Expr; 2]>),
    /// How many outputs of the third expression to skip, and how many to give after those.
    Window(Box<[Expr; 3]>),
    /// The condition and the update of `while` or `until`.
    Loop {
        operands: Box<[Expr; 2]>,
        is_until: bool,
    },
}

pub(super) enum Pattern {
    Variable,
    /// The key of each part. An array's pattern has indices as keys.
    Parts(Vec<(Expr, Pattern)>),
}

impl Expr {
    /// Whether it is sure to give a value or an error. `false` may mean that it is hard to tell.
    pub(super) fn always_yields(&self) -> bool {
        match self {
            Self::Identity | Self::Constant(_) | Self::Outer(_) | Self::Array(_) => true,
            Self::Native(_, args) => args.iter().all(Self::always_yields),
            Self::Pipe(both) | Self::Binary(_, both) => both.iter().all(Self::always_yields),
            Self::Alternative(both) => both[1].always_yields(),
            _ => false,
        }
    }
}
