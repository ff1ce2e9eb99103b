//! `reduce`, `foreach`, `limit`, `while` and their like.

use std::mem::{replace, take};

use super::super::expr::{Expr, Pattern};
use super::super::stream::{Item, Sink};
use super::super::{Result, Stop};
use super::Scope;

/// What is left to do in a loop.
enum Task {
    Test(Item),
    Emit(Item),
    Advance(Item),
    Fail(Stop),
}

impl Scope<'_> {
    #[inline(never)]
    pub(super) fn fold(
        &self,
        pattern: &Pattern,
        [source, first, update]: &[Expr; 3],
        extract: Option<&Expr>,
        input: Item,
        out: Sink<'_>,
    ) -> Result<()> {
        let mut has_started = false;
        self.operand(first, input, &mut |(mut state, input)| {
            // jq loses the input after the first.
            if replace(&mut has_started, true) && extract.is_none() {
                return Err(Stop::Unsupported("a 'reduce' with several starting values".into()));
            }
            self.values(source, input.value, &mut |value| {
                self.bind(pattern, value, Item::default(), &mut |scope, _| {
                    scope.values(update, take(&mut state), &mut |next| {
                        state = next;
                        extract.map_or(Ok(()), |extract| {
                            scope.eval(extract, state.clone().into(), out)
                        })
                    })
                })
            })?;
            if extract.is_some() { Ok(()) } else { out(state.into()) }
        })
    }

    /// Skips some outputs of `expr`, and stops it once it has given `most` more.
    pub(super) fn window(
        &self,
        expr: &Expr,
        input: Item,
        mut skipped: f64,
        mut most: f64,
        out: Sink<'_>,
    ) -> Result<()> {
        let mut is_full = false;
        let ended = self.eval(expr, input, &mut |item| {
            skipped -= 1.0;
            if skipped < 0.0 {
                out(item)?;
                most -= 1.0;
            }
            is_full = most <= 0.0;
            if is_full { Err(Stop::Enough) } else { Ok(()) }
        });
        if is_full { Ok(()) } else { ended }
    }

    /// Keeps its tasks on the heap, so that a loop of any length takes no more stack than one round.
    #[inline(never)]
    pub(super) fn repeat(
        &self,
        [condition, update]: &[Expr; 2],
        is_until: bool,
        input: Item,
        out: Sink<'_>,
    ) -> Result<()> {
        let mut tasks = vec![Task::Test(input)];
        while let Some(task) = tasks.pop() {
            let older = tasks.len();
            let ended = match task {
                Task::Emit(item) => {
                    out(item)?;
                    continue;
                }
                Task::Fail(stop) => return Err(stop),
                Task::Advance(item) => self.eval(update, item, &mut |next| {
                    tasks.push(Task::Test(next));
                    Ok(())
                }),
                Task::Test(item) => self.values(condition, item.value.clone(), &mut |holds| {
                    tasks.extend(holds.is_true().then(|| Task::Emit(item.clone())));
                    tasks
                        .extend((holds.is_true() != is_until).then(|| Task::Advance(item.clone())));
                    Ok(())
                }),
            };
            tasks.extend(ended.err().map(Task::Fail));
            tasks[older..].reverse();
        }
        Ok(())
    }
}
