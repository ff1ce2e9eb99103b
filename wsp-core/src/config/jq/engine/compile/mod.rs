//! From a filter's code to a [`Program`]: resolves every name, and lowers the syntax.

mod names;

use std::collections::HashMap;
use std::ops::Range;

use jaq_core::load::lex::{Lexer, StrPart, Token};
use jaq_core::load::parse::{self, BinaryOp, Def, Parser};
use jaq_core::load::span;
use jaq_core::path::{Opt, Part};

use super::expr::{Expr, Program};
use super::number::Number;
use super::{Value, operators};
use crate::config::jq::Diagnostic;

type Term<'a> = parse::Term<&'a str>;

/// What a filter's code tells without being run. Each name comes with its place in the code.
#[derive(Default)]
pub(crate) struct Outline {
    /// The variables that it reads and does not bind, each once and without its `$`.
    pub(crate) variables: Vec<(String, Range<usize>)>,
    /// The keys of `$params` that it names.
    pub(crate) params: Vec<(String, Range<usize>)>,
    /// The regexes that it spells out.
    pub(crate) regexes: Vec<(String, Range<usize>)>,
    pub(crate) mistakes: Vec<Diagnostic>,
}

pub(crate) fn outline(code: &str) -> Outline {
    Compiler::start(code).0.outline
}

/// Compiles code whose outline has no mistakes. Its variables are passed in the outline's order.
pub(crate) fn program(code: &str) -> Program {
    let (mut compiler, main) = Compiler::start(code);
    while let Some((definition, function)) = compiler.uncompiled.pop() {
        compiler.functions[function] = compiler.body(definition);
    }
    Program {
        main,
        functions: compiler.functions,
        variable_count: compiler.outline.variables.len(),
    }
}

#[derive(Default)]
struct Compiler<'a> {
    code: &'a str,
    outline: Outline,
    /// The names in scope, innermost last.
    scope: Vec<Name<'a>>,
    functions: Vec<Expr>,
    /// The library's definitions in use, by name and number of arguments.
    library: HashMap<(&'a str, usize), usize>,
    uncompiled: Vec<(&'static Def, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Name<'a> {
    /// A variable with its `$`, or a filter argument.
    Bound(&'a str),
    Label(&'a str),
    Function {
        name: &'a str,
        arity: usize,
        function: usize,
    },
}

impl<'a> Compiler<'a> {
    fn start(code: &'a str) -> (Self, Expr) {
        let mut compiler = Self { code, ..Self::default() };
        // Later syntax errors tend to follow from the first.
        let tokens =
            Lexer::new(code).lex().map_err(|errors| (errors[0].0.as_str(), &errors[0].1[..0]));
        let term = tokens.and_then(|tokens| {
            let term = Parser::new(&tokens).parse(Parser::term);
            term.map_err(|errors| (errors[0].0.as_str(), Token::opt_as_str(errors[0].1, code)))
        });
        let main = match term {
            Ok(term) => compiler.term(&term),
            Err((wanted, found)) => compiler.mistake(
                found,
                format!("syntax error in a filter: expected {wanted}"),
                None,
            ),
        };
        (compiler, main)
    }

    fn mistake(&mut self, part: &str, message: String, help: Option<String>) -> Expr {
        self.outline.mistakes.push(Diagnostic { range: span(self.code, part), message, help });
        Expr::Empty
    }

    fn terms<const N: usize>(&mut self, terms: [&Term<'a>; N]) -> Box<[Expr; N]> {
        Box::new(terms.map(|term| self.term(term)))
    }

    fn term(&mut self, term: &Term<'a>) -> Expr {
        match term {
            Term::Id => Expr::Identity,
            Term::Recurse => self.builtin("recurse", Vec::new()),
            Term::Num(text) => match Number::parse(text) {
                Some(number) => Expr::Constant(Value::Number(number)),
                None => self.mistake(text, "this number's exponent is too large".into(), None),
            },
            Term::Str(format, parts) => self.string(*format, parts),
            Term::Arr(None) => Expr::Array(Box::new(Expr::Empty)),
            Term::Arr(Some(items)) => Expr::Array(Box::new(self.term(items))),
            Term::Obj(entries) => Expr::Object(
                entries.iter().map(|(key, value)| self.entry(key, value.as_ref())).collect(),
            ),
            Term::Neg(operand) => pipe(
                self.term(operand),
                Expr::Native(|value, _| operators::negate(value), Vec::new()),
            ),
            Term::BinOp(left, operator, right) => self.binary(left, operator, right),
            Term::Label(name, body) => self.scoped(|this| {
                this.scope.push(Name::Label(name));
                Expr::Label(Box::new(this.term(body)))
            }),
            Term::Break(label) => match self.find(|name| name == Name::Label(label)) {
                Some((_, distance)) => {
                    pipe(Expr::Bound(distance), self.builtin("error", Vec::new()))
                }
                None => self.mistake(label, format!("undefined label '{label}' in a filter"), None),
            },
            Term::Fold(keyword, source, pattern, args) => self.fold(keyword, source, pattern, args),
            Term::TryCatch(body, handler) => {
                let handler = handler.as_ref().map_or(Expr::Empty, |handler| self.term(handler));
                Expr::Try(Box::new([self.term(body), handler]))
            }
            Term::IfThenElse(branches, otherwise) => {
                let otherwise = otherwise.as_ref().map_or(Expr::Identity, |last| self.term(last));
                branches.iter().rfold(otherwise, |otherwise, (condition, then)| {
                    branch(self.term(condition), self.term(then), otherwise)
                })
            }
            Term::Def(definitions, rest) => self.scoped(|this| {
                for definition in definitions {
                    let (name, arity, function) =
                        (definition.name, definition.args.len(), this.functions.len());
                    this.functions.push(Expr::Empty);
                    this.scope.push(Name::Function { name, arity, function });
                    this.functions[function] = this.body(definition);
                }
                this.term(rest)
            }),
            Term::Call(name, args) => self.call(name, args),
            Term::Var(name) => self.variable(name),
            Term::Path(target, path) => {
                if let Some((Part::Index(key), _)) = path.0.first() {
                    self.note_param(target, key);
                }
                let target = self.term(target);
                path.0.iter().fold(target, |target, (part, opt)| self.index(target, part, *opt))
            }
        }
    }

    /// A string with no interpolation, and its place, which is that of `near` if it has escapes.
    fn literal(&self, term: &Term<'a>, near: &str) -> Option<(String, Range<usize>)> {
        let Term::Str(None, parts) = term else { return None };
        let place = if let [StrPart::Str(whole)] = parts[..] { whole } else { near };
        let Range { start, end } = span(self.code, place);
        let quote =
            usize::from(self.code[..start].ends_with('"') && self.code[end..].starts_with('"'));
        Some((parts.iter().map(text).collect::<Option<_>>()?, start - quote..end + quote))
    }

    fn string(&mut self, format: Option<&'a str>, parts: &[StrPart<&'a str, Term<'a>>]) -> Expr {
        let pieces = parts.chunk_by(|left, right| {
            ![left, right].iter().any(|part| matches!(part, StrPart::Term(_)))
        });
        let pieces = pieces.map(|piece| match piece {
            [StrPart::Term(term)] => {
                pipe(self.term(term), self.call(format.unwrap_or("@text"), &[]))
            }
            _ => constant(piece.iter().filter_map(text).collect::<String>()),
        });
        let joined =
            pieces.reduce(|left, right| Expr::Binary(operators::add, Box::new([left, right])));
        joined.unwrap_or(constant(""))
    }

    fn entry(&mut self, key: &Term<'a>, value: Option<&Term<'a>>) -> [Expr; 2] {
        match (key, value) {
            (_, Some(value)) => *self.terms([key, value]),
            (Term::Var(name), None) => [constant(&name[1..]), self.variable(name)],
            (_, None) => [
                self.term(key),
                self.index(Expr::Identity, &Part::Index(key.clone()), Opt::Essential),
            ],
        }
    }

    fn index(&mut self, target: Expr, part: &Part<Term<'a>>, opt: Opt) -> Expr {
        let is_optional = matches!(opt, Opt::Optional);
        let key = match part {
            Part::Range(None, None) => return pipe(target, Expr::Iterate { is_optional }),
            Part::Index(key) => self.term(key),
            Part::Range(start, end) => {
                Expr::Object(Vec::from([("start", start), ("end", end)].map(|(name, bound)| {
                    [
                        constant(name),
                        bound.as_ref().map_or(constant(Value::Null), |bound| self.term(bound)),
                    ]
                })))
            }
        };
        Expr::Index { operands: Box::new([target, key]), is_optional }
    }

    fn binary(&mut self, left: &Term<'a>, operator: &BinaryOp<&'a str>, right: &Term<'a>) -> Expr {
        if let BinaryOp::Pipe(Some(pattern)) = operator {
            if let parse::Pattern::Obj(entries) = pattern {
                entries.iter().for_each(|(key, _)| self.note_param(left, key));
            }
            let source = self.term(left);
            return self.scoped(|this| {
                Expr::Bind(this.pattern(pattern), Box::new([source, this.term(right)]))
            });
        }
        let operands = self.terms([left, right]);
        let truth = |operand| branch(operand, constant(true), constant(false));
        match (operator, *operands) {
            (BinaryOp::Pipe(_), [left, right]) => pipe(left, right),
            (BinaryOp::And, [left, right]) => branch(left, truth(right), constant(false)),
            (BinaryOp::Or, [left, right]) => branch(left, constant(true), truth(right)),
            (BinaryOp::Comma, both) => Expr::Comma(both.into()),
            (BinaryOp::Alt, both) => Expr::Alternative(both.into()),
            (BinaryOp::Math(math), both) => Expr::Binary(operators::arithmetic(*math), both.into()),
            (BinaryOp::Cmp(cmp), both) => Expr::Binary(operators::comparison(*cmp), both.into()),
            (BinaryOp::Update, both) => Expr::Update(both.into()),
            (BinaryOp::Assign, both) => Expr::Assign(|_, new| Ok(new.clone()), both.into()),
            (BinaryOp::UpdateMath(math), both) => {
                Expr::Assign(operators::arithmetic(*math), both.into())
            }
            (BinaryOp::UpdateAlt, both) => Expr::Assign(
                |old, new| Ok(if old.is_true() { old } else { new.clone() }),
                both.into(),
            ),
        }
    }

    fn fold(
        &mut self,
        keyword: &str,
        source: &Term<'a>,
        pattern: &parse::Pattern<&'a str>,
        args: &[Term<'a>],
    ) -> Expr {
        let (first, update, extract) = match (keyword, args) {
            ("reduce", [first, update]) => (first, update, None),
            ("foreach", [first, update]) => (first, update, Some(&Term::Id)),
            ("foreach", [first, update, extract]) => (first, update, Some(extract)),
            _ => {
                return self.mistake(
                    keyword,
                    format!("'{keyword}' needs '(start; update)' after its pattern"),
                    None,
                );
            }
        };
        let [source, first] = *self.terms([source, first]);
        self.scoped(|this| Expr::Fold {
            pattern: this.pattern(pattern),
            operands: Box::new([source, first, this.term(update)]),
            extract: extract.map(|extract| Box::new(this.term(extract))),
        })
    }
}

fn text<T>(part: &StrPart<&str, T>) -> Option<String> {
    match part {
        StrPart::Str(text) => Some((*text).into()),
        StrPart::Char(character) => Some(character.to_string()),
        StrPart::Term(_) => None,
    }
}

fn constant(value: impl Into<Value>) -> Expr {
    Expr::Constant(value.into())
}

fn pipe(left: Expr, right: Expr) -> Expr {
    if let Expr::Identity = left { right } else { Expr::Pipe(Box::new([left, right])) }
}

fn branch(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    Expr::If(Box::new([condition, then, otherwise]))
}
