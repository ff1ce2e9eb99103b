//! Runs a [`Program`]. An expression hands each output to a callback, so bindings live on the stack.

mod assign;
mod loops;

use std::mem::take;

use super::expr::{Expr, Pattern, Program};

use super::stream::{Item, Sink};
use super::{Result, Stop, Value, error, paths};

impl Program {
    /// The first two outputs, which are enough to tell whether there is exactly one.
    pub(crate) fn run(&self, input: Value, variables: &[Value]) -> Result<Vec<Value>> {
        let scope = Scope { functions: &self.functions, variables, innermost: None };
        let mut outputs = Vec::new();
        scope.window(&self.main, input.into(), 0.0, 2.0, &mut |output| {
            outputs.push(output.value);
            Ok(())
        })?;
        Ok(outputs)
    }
}

#[derive(Clone, Copy)]
struct Scope<'a> {
    functions: &'a [Expr],
    variables: &'a [Value],
    innermost: Option<(&'a Binding<'a>, &'a Scope<'a>)>,
}

enum Binding<'a> {
    Variable(Value),
    Argument(&'a Expr, &'a Scope<'a>),
}

impl<'a> Scope<'a> {
    fn with(&'a self, binding: &'a Binding<'a>) -> Self {
        Self { innermost: Some((binding, self)), ..*self }
    }

    fn without(&self, bindings: usize) -> &Self {
        (0..bindings).fold(self, |scope, _| scope.innermost.map_or(scope, |(_, outer)| outer))
    }

    fn eval(&self, expr: &Expr, input: Item, out: Sink<'_>) -> Result<()> {
        match expr {
            Expr::Fold { .. } | Expr::Update(_) | Expr::Assign(..) if input.is_tracked() => {
                Err(Stop::Unsupported(
                    "'reduce', 'foreach' or an assignment in a path expression".into(),
                ))
            }
            Expr::Identity => out(input),
            Expr::Empty => Ok(()),
            Expr::Constant(value) => out(input.replace(value.clone())),
            Expr::Outer(position) => out(input.replace(self.variables[*position].clone())),
            Expr::Bound(distance) => match self.without(*distance).innermost {
                Some((Binding::Variable(value), _)) => out(input.replace(value.clone())),
                Some((Binding::Argument(expr, scope), _)) => scope.eval(expr, input, out),

                None => unreachable!("the compiler found this binding"),
            },
            Expr::Call { function, skipped, args } => {
                self.call(self.without(*skipped), &self.functions[*function], args, input, out)
            }
            Expr::Native(native, args) => {
                self.arguments(args, Vec::new(), input, &mut |(args, mut input)| {
                    let result = native(take(&mut input.value), &args)?;
                    drop(args);
                    out(input.replace(result))
                })
            }
            Expr::Pipe(both) => {
                self.eval(&both[0], input, &mut |item| self.eval(&both[1], item, out))
            }
            Expr::Comma(both) => {
                self.eval(&both[0], input.clone(), out)?;
                self.eval(&both[1], input, out)
            }
            Expr::Alternative(both) => self.alternative(both, input, out),
            Expr::Binary(operator, both) => {
                self.operand(&both[1], input, &mut |(right, mut input)| {
                    self.values(&both[0], take(&mut input.value), &mut |left| {
                        out(input.with(operator(left, &right)?))
                    })
                })
            }
            Expr::If(parts) => self.operand(&parts[0], input, &mut |(condition, input)| {
                let branch = if condition.is_true() { &parts[1] } else { &parts[2] };
                drop(condition);
                self.eval(branch, input, out)
            }),
            Expr::Try(both) => self.try_catch(both, input, out),
            Expr::Array(items) => self.array(items, input, out),
            Expr::Object(entries) => self.object(entries, &mut Vec::new(), &input, out),
            Expr::Index { operands, is_optional } => self.index(operands, *is_optional, input, out),
            Expr::Iterate { is_optional } => iterate(&input, *is_optional, out),
            Expr::Bind(pattern, both) => self.operand(&both[0], input, &mut |(value, input)| {
                self.bind(pattern, value, input, &mut |scope, input| {
                    scope.eval(&both[1], input, out)
                })
            }),
            Expr::Fold { pattern, operands, extract } => {
                self.fold(pattern, operands, extract.as_deref(), input, out)
            }
            Expr::Label(body) => self.label(body, input, out),
            Expr::Update(both) => self.update(both, input, out),
            Expr::Assign(operator, both) => self.assign(*operator, both, input, out),
            Expr::Path(expr) => self.eval(expr, Item::root(input.value.clone()), &mut |item| {
                out(input.with(item.path()?.into()))
            }),
            Expr::GetPath(path) => self.operand(path, input, &mut |(path, input)| {
                out(paths::as_path(&path)?.iter().try_fold(input, Item::descend)?)
            }),
            Expr::Range(bounds) => {
                self.arguments(&bounds[..], Vec::new(), input, &mut |(bounds, input)| {
                    let (mut next, end) =
                        numbers(&bounds).ok_or_else(|| error("Range bounds must be numeric"))?;
                    let mut first = Some(bounds[0].clone());
                    while next < end || next.is_nan() || end.is_nan() {
                        out(input.with(first.take().unwrap_or(next.into())))?;
                        next += 1.0;
                    }
                    Ok(())
                })
            }
            Expr::Window(parts) => {
                self.arguments(&parts[..2], Vec::new(), input, &mut |(counts, input)| {
                    let (skipped, most) = numbers(&counts)
                        .ok_or_else(|| Stop::Unsupported("a count that is not a number".into()))?;
                    self.window(&parts[2], input, skipped, most, out)
                })
            }
            Expr::Loop { operands, is_until } => self.repeat(operands, *is_until, input, out),
        }
    }

    fn values(&self, expr: &Expr, input: Value, out: Sink<'_, Value>) -> Result<()> {
        self.eval(expr, input.into(), &mut |item| out(item.value))
    }

    /// Gives each value of `expr` together with `input`. It stays one value behind, so that the last
    /// comes with the only reference to the input, which can then be changed without a copy.
    fn operand(&self, expr: &Expr, input: Item, out: Sink<'_, (Value, Item)>) -> Result<()> {
        let mut waiting = None;
        let ended = self.values(expr, input.value.clone(), &mut |value| {
            if let Some(earlier) = waiting.take() {
                out((earlier, input.clone()))?;
            }
            waiting = Some(value);
            Ok(())
        });
        waiting.map_or(Ok(()), |last| out((last, input))).and(ended)
    }

    /// Gives each combination of the arguments' values, with the first changing fastest.
    fn arguments(
        &self,
        args: &[Expr],
        later: Vec<Value>,
        input: Item,
        out: Sink<'_, (Vec<Value>, Item)>,
    ) -> Result<()> {
        let Some((last, earlier)) = args.split_last() else { return out((later, input)) };
        self.operand(last, input, &mut |(value, input)| {
            self.arguments(
                earlier,
                [value].into_iter().chain(later.iter().cloned()).collect(),
                input,
                out,
            )
        })
    }

    fn call(
        &self,
        callee: &Scope<'_>,
        body: &Expr,
        args: &[Expr],
        input: Item,
        out: Sink<'_>,
    ) -> Result<()> {
        match args.split_first() {
            Some((arg, rest)) => {
                self.call(&callee.with(&Binding::Argument(arg, self)), body, rest, input, out)
            }
            None => callee.eval(body, input, out),
        }
    }

    #[inline(never)]
    fn alternative(&self, [first, fallback]: &[Expr; 2], input: Item, out: Sink<'_>) -> Result<()> {
        let mut is_found = false;
        self.eval(first, input.clone(), &mut |item| {
            is_found |= item.value.is_true();
            if item.value.is_true() { out(item) } else { Ok(()) }
        })?;
        if is_found { Ok(()) } else { self.eval(fallback, input, out) }
    }

    /// As in jq, `break` throws the object that its label is bound to.
    #[inline(never)]
    fn label(&self, body: &Expr, input: Item, out: Sink<'_>) -> Result<()> {
        let label = Value::object([("__jq", 0.into())]);
        match self.with(&Binding::Variable(label.clone())).eval(body, input, out) {
            Err(Stop::Error(thrown)) if thrown.is_identical(&label) => Ok(()),
            ended => ended,
        }
    }

    /// An error from further down the pipe passes through the body, and is not its to catch.
    #[inline(never)]
    fn try_catch(&self, [body, handler]: &[Expr; 2], input: Item, out: Sink<'_>) -> Result<()> {
        let (place, mut is_from_sink) = (input.with(Value::Null), false);
        match self.eval(body, input, &mut |item| out(item).inspect_err(|_| is_from_sink = true)) {
            Err(Stop::Error(thrown)) if !is_from_sink => {
                self.eval(handler, place.replace(thrown), out)
            }
            ended => ended,
        }
    }

    #[inline(never)]
    fn array(&self, items: &Expr, input: Item, out: Sink<'_>) -> Result<()> {
        let (place, mut values) = (input.with(Value::Null), Vec::new());
        self.eval(items, input, &mut |item| {
            values.push(item.value);
            Ok(())
        })?;
        values.shrink_to_fit();
        out(place.replace(values.into()))
    }

    fn object(
        &self,
        entries: &[[Expr; 2]],
        made: &mut Vec<(ecow::EcoString, Value)>,
        input: &Item,
        out: Sink<'_>,
    ) -> Result<()> {
        let Some(([key, value], rest)) = entries.split_first() else {
            return out(input.with(Value::object(made.iter().cloned())));
        };
        let before = made.len();
        self.values(key, input.value.clone(), &mut |key| {
            self.values(value, input.value.clone(), &mut |value| {
                let Value::String(key) = &key else {
                    return Err(error(format!("Cannot use {} as object key", key.describe())));
                };
                made.truncate(before);
                made.push((key.clone(), value));
                self.object(rest, made, input, out)
            })
        })
    }

    fn index(
        &self,
        [target, key]: &[Expr; 2],
        is_optional: bool,
        input: Item,
        out: Sink<'_>,
    ) -> Result<()> {
        self.operand(key, input, &mut |(key, input)| {
            self.eval(target, input, &mut |parent| {
                parent
                    .expect_path(|| format!("near attempt to access element {} of", key.quote()))?;
                match parent.descend(&key) {
                    Err(_) if is_optional => Ok(()),
                    child => out(child?),
                }
            })
        })
    }

    /// Runs `body` for each way in which `value` fits the pattern, with its variables bound.
    fn bind(&self, pattern: &Pattern, value: Value, input: Item, body: Body<'_>) -> Result<()> {
        match pattern {
            Pattern::Variable => body(&self.with(&Binding::Variable(value)), input),
            Pattern::Parts(_) if input.is_tracked() => {
                Err(Stop::Unsupported("destructuring in a path expression".into()))
            }
            Pattern::Parts(parts) => self.bind_parts(parts, &value, input, body),
        }
    }

    fn bind_parts(
        &self,
        parts: &[(Expr, Pattern)],
        whole: &Value,
        input: Item,
        body: Body<'_>,
    ) -> Result<()> {
        let Some(((key, pattern), rest)) = parts.split_first() else { return body(self, input) };
        let mut input = input;
        self.operand(key, whole.clone().into(), &mut |(key, _)| {
            let is_only_key = matches!(parts[0].0, Expr::Constant(_));
            let input = if is_only_key { take(&mut input) } else { input.clone() };
            self.bind(pattern, paths::get(whole, &key)?, input, &mut |scope, input| {
                scope.bind_parts(rest, whole, input, body)
            })
        })
    }
}

type Body<'a> = &'a mut dyn FnMut(&Scope<'_>, Item) -> Result<()>;

fn numbers(pair: &[Value]) -> Option<(f64, f64)> {
    pair[0].as_float().zip(pair[1].as_float())
}

#[inline(never)]
fn iterate(parent: &Item, is_optional: bool, out: Sink<'_>) -> Result<()> {
    parent.expect_path(|| "near attempt to iterate through".into())?;
    if is_optional && !matches!(parent.value, Value::Array(_) | Value::Object(_)) {
        return Ok(());
    }
    let mut children = parent.value.children()?.cloned();
    match parent.is_tracked() {
        true => children
            .zip(parent.value.keys()?)
            .try_for_each(|(child, key)| out(parent.child(&key, child))),
        false => children.try_for_each(|child| out(child.into())),
    }
}
