//! `=`, `|=`, `+=` and their like.

use std::mem::take;

use super::super::expr::Expr;
use super::super::operators::Operator;
use super::super::stream::{Item, Sink};
use super::super::{Result, Value, paths};
use super::Scope;

impl Scope<'_> {
    /// Lets `change` change `value` at each path that `expr` leads to.
    fn change_paths(
        &self,
        expr: &Expr,
        value: Value,
        change: &mut dyn FnMut(Value, Vec<Value>) -> Result,
    ) -> Result {
        // All are found first, so that nothing else holds the value while it changes.
        let mut paths = Vec::new();
        let ended = self.eval(expr, Item::root(value.clone()), &mut |item| {
            paths.push(item.path()?);
            Ok(())
        });
        let changed = paths.into_iter().try_fold(value, change)?;
        ended.map(|()| changed)
    }

    #[inline(never)]
    pub(super) fn assign(
        &self,
        operator: Operator,
        [target, new]: &[Expr; 2],
        input: Item,
        out: Sink<'_>,
    ) -> Result<()> {
        self.operand(new, input, &mut |(new, mut input)| {
            let changed =
                self.change_paths(target, take(&mut input.value), &mut |value, path| {
                    paths::update_path(value, &path, &mut |old| operator(old, &new))
                })?;
            out(input.replace(changed))
        })
    }

    /// Each value becomes the first output of `update`, or is deleted if there is none.
    #[inline(never)]
    pub(super) fn update(
        &self,
        [target, update]: &[Expr; 2],
        mut input: Item,
        out: Sink<'_>,
    ) -> Result<()> {
        let first_output = |old: Value| {
            let mut first = None;
            self.window(update, old.into(), 0.0, 1.0, &mut |item| {
                first = Some(item.value);
                Ok(())
            })
            .map(|()| first)
        };
        let mut deleted = Vec::new();
        let changed = self.change_paths(target, take(&mut input.value), &mut |value, path| {
            if update.always_yields() {
                return paths::update_path(value, &path, &mut |old| {
                    Ok(first_output(old)?.unwrap_or_default())
                });
            }
            let Some(new) = first_output(paths::get_path(&value, &path)?)? else {
                deleted.push(path.into());
                return Ok(value);
            };
            paths::set_path(value, &path, &new)
        })?;
        out(input.replace(paths::delete_paths(changed, deleted)?))
    }
}
