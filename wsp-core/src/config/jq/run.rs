//! jq's library, and a run of a filter that ends even when the filter would not.
//!
//! jaq has no way to stop a filter, but it asks for its table of terms at every step. That is
//! where a run is looked at, and left by unwinding, which no `try` in the filter can catch.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use jaq_core::data::HasLut;
use jaq_core::load::parse::{Def, Term};
use jaq_core::native::Fun;
use jaq_core::{Bind, Ctx, DataT, Lut, Native, ValXs, Vars};
use jaq_json::Val;

use crate::sys::stack;
use crate::task::cancel::Cancel;

/// A filter sees its input and variables only, and cannot end the process.
const LEFT_OUT: [&str; 3] = ["env", "halt", "halt_error"];
/// The definitions that may yield without end, by name and number of arguments.
const GENERATORS: [(&str, usize); 4] = [("range", 3), ("recurse", 1), ("repeat", 1), ("while", 2)];
/// A run takes this much stack without asking, and leaves as much. Threads have 2 MiB by default.
const STACK_MARGIN: usize = 512 << 10;
/// A main thread's stack may have no limit.
const MOST_STACK: usize = 64 << 20;
const STEPS_BETWEEN_LOOKS: u32 = 4096;

pub(super) type Compiled = jaq_core::Filter<Bounded>;

pub(super) static DEFINITIONS: LazyLock<Vec<Def>> = LazyLock::new(|| {
    let range = "def range($from; $to; $by): _range($from; $to; $by);";
    let range = jaq_core::load::parse(range, |parser| parser.defs()).into_iter().flatten();
    let all = range.chain(jaq_core::defs()).chain(jaq_std::defs()).chain(jaq_json::defs());
    let count = |definition: Def| match (definition.name, definition.args.len()) {
        signature if GENERATORS.contains(&signature) => {
            Def { body: Term::Call("_counted", vec![definition.body]), ..definition }
        }
        _ => definition,
    };
    all.filter(|definition| !LEFT_OUT.contains(&definition.name)).map(count).collect()
});

pub(super) fn natives() -> impl Iterator<Item = Fun<Bounded>> {
    let all = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
    all.filter(|(name, ..)| !LEFT_OUT.contains(name))
        .map(|(name, args, run)| (if name == "range" { "_range" } else { name }, args, run))
        .chain([("_counted", [Bind::Fun(())].into(), counted())])
}

/// `_counted(f)` is `f`, as long as it does not yield too much.
fn counted() -> Native<Bounded> {
    fn count<'a, T: 'a>(most: usize, values: ValXs<'a, T, Val>) -> ValXs<'a, T, Val> {
        let check = move |(index, value)| if index < most { value } else { stop(Stop::Endless) };
        Box::new(values.enumerate().map(check))
    }
    Native::<Bounded>::new(|(mut context, input)| {
        let (filter, inner) = context.pop_fun();
        count(context.data().bounds.values, filter.run((inner, input)))
    })
    .with_paths(|(mut context, input)| {
        let (filter, inner) = context.pop_fun();
        count(context.data().bounds.values, filter.paths((inner, input)))
    })
    .with_update(|(mut context, input), change| {
        let (filter, inner) = context.pop_fun();
        filter.update((inner, input), change)
    })
}

/// What one run may take.
pub(super) struct Bounds<'a> {
    /// From any one generator.
    pub(super) values: usize,
    pub(super) time: Option<Duration>,
    pub(super) cancel: &'a Cancel,
}

/// Why a run was stopped.
pub(super) enum Stop {
    Endless,
    TooDeep,
    TimedOut(Duration),
    Cancelled,
}

/// The filter's first two outputs, which is enough to tell whether it has exactly one, or
/// else what it threw.
pub(super) fn run(
    filter: &Compiled,
    input: Val,
    variables: Vec<Val>,
    bounds: &Bounds<'_>,
) -> Result<Result<Vec<Val>, Val>, Stop> {
    let (started, stack, steps) = (Instant::now(), stack::address(), Cell::new(0));
    let run = Run {
        terms: &filter.lut,
        bounds,
        started,
        stack,
        stack_allowed: Cell::new(STACK_MARGIN),
        steps,
    };
    let outputs = || {
        let context = Ctx::<Bounded>::new(&run, Vars::new(variables));
        filter
            .id
            .run((context, input))
            .take(2)
            .collect::<Result<_, _>>()
            .map_err(|thrown| thrown.get_err().map_or(Val::Null, jaq_core::Error::into_val))
    };
    catch_unwind(AssertUnwindSafe(outputs))
        .map_err(|panic| *panic.downcast().unwrap_or_else(|other| resume_unwind(other)))
}

pub(super) struct Bounded;

impl DataT for Bounded {
    type V<'a> = Val;
    type Data<'a> = &'a Run<'a>;
}

pub(super) struct Run<'a> {
    terms: &'a Lut<Bounded>,
    bounds: &'a Bounds<'a>,
    started: Instant,
    stack: usize,
    stack_allowed: Cell<usize>,
    steps: Cell<u32>,
}

impl<'a> HasLut<'a, Bounded> for &'a Run<'a> {
    #[inline]
    fn lut(&self) -> &'a Lut<Bounded> {
        self.steps.update(|steps| steps.wrapping_add(1));
        if self.steps.get().is_multiple_of(STEPS_BETWEEN_LOOKS) {
            self.look();
        }
        let used = stack::address().abs_diff(self.stack);
        if used > self.stack_allowed.get() {
            self.ask_for_stack(used);
        }
        self.terms
    }
}

impl Run<'_> {
    #[cold]
    fn ask_for_stack(&self, used: usize) {
        let size = stack::remaining().map_or(3 * STACK_MARGIN, |left| used + left);
        self.stack_allowed.set(size.saturating_sub(STACK_MARGIN).min(MOST_STACK));
        if used > self.stack_allowed.get() {
            stop(Stop::TooDeep);
        }
    }

    #[cold]
    fn look(&self) {
        if self.bounds.cancel.is_cancelled() {
            stop(Stop::Cancelled);
        }
        if let Some(limit) = self.bounds.time.filter(|&limit| self.started.elapsed() > limit) {
            stop(Stop::TimedOut(limit));
        }
    }
}

/// Unlike a panic, this prints nothing.
#[cold]
fn stop(why: Stop) -> ! {
    resume_unwind(Box::new(why))
}
