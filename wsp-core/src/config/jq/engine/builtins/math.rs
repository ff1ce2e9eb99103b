//! Functions of numbers. Like jq's, they are the C library's.

use std::ffi::c_int;

use super::super::{Result, Value, type_error};
use super::Table;

// SAFETY: these are C99's, with its signatures, and each is defined for every argument.
unsafe extern "C" {
    safe fn acosh(x: f64) -> f64;
    safe fn asinh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
    safe fn fdim(x: f64, y: f64) -> f64;
    safe fn frexp(x: f64, exponent: &mut c_int) -> f64;
    safe fn ldexp(x: f64, exponent: c_int) -> f64;
    safe fn lgamma(x: f64) -> f64;
    safe fn logb(x: f64) -> f64;
    safe fn modf(x: f64, whole: &mut f64) -> f64;
    safe fn nextafter(x: f64, y: f64) -> f64;
    safe fn remainder(x: f64, y: f64) -> f64;
    safe fn tgamma(x: f64) -> f64;
}

/// A table of functions of the input, then of functions of two arguments, then of any others.
macro_rules! table {
    ($($unary:literal: $of_input:expr,)*; $($binary:literal: $of_args:expr,)*; $($other:expr,)*) => {
        &[
            $(($unary, 0, |input, _| float(&input).map($of_input).map(Value::from)),)*
            $(($binary, 2, |_, args| {
                let function: fn(f64, f64) -> f64 = $of_args;
                Ok(function(float(&args[0])?, float(&args[1])?).into())
            }),)*
            $($other,)*
        ]
    };
}

pub(super) const TABLE: Table = table! {
    "floor": f64::floor, "ceil": f64::ceil, "round": f64::round, "trunc": f64::trunc,
    "rint": f64::round_ties_even, "nearbyint": f64::round_ties_even, "fabs": f64::abs,
    "sqrt": f64::sqrt, "cbrt": f64::cbrt,
    "exp": f64::exp, "exp2": f64::exp2, "exp10": |x| 10_f64.powf(x), "expm1": f64::exp_m1,
    "log": f64::ln, "log2": f64::log2, "log10": f64::log10, "log1p": f64::ln_1p, "logb": |x| logb(x),
    "sin": f64::sin, "cos": f64::cos, "tan": f64::tan,
    "asin": f64::asin, "acos": f64::acos, "atan": f64::atan,
    "sinh": f64::sinh, "cosh": f64::cosh, "tanh": f64::tanh,
    "asinh": |x| asinh(x), "acosh": |x| acosh(x), "atanh": |x| atanh(x),
    "erf": |x| erf(x), "erfc": |x| erfc(x),
    "gamma": |x| lgamma(x), "lgamma": |x| lgamma(x), "tgamma": |x| tgamma(x),
    "significand": |x| 2.0 * frexp(x, &mut 0),
    "frexp": |x| {
        let mut exponent = 0;
        vec![frexp(x, &mut exponent).into(), f64::from(exponent).into()]
    },
    "modf": |x| {
        let mut whole = 0.0;
        vec![modf(x, &mut whole).into(), whole.into()]
    },
    ;
    "pow": f64::powf, "atan2": f64::atan2, "hypot": f64::hypot, "copysign": f64::copysign,
    "fmin": f64::min, "fmax": f64::max, "fmod": |x, y| x % y, "fdim": |x, y| fdim(x, y),
    "remainder": |x, y| remainder(x, y), "drem": |x, y| remainder(x, y),
    "ldexp": |x, y| ldexp(x, y as c_int), "scalbln": |x, y| ldexp(x, y as c_int),
    "nextafter": |x, y| nextafter(x, y), "nexttoward": |x, y| nextafter(x, y),
    ;
    ("fma", 3, |_, args| Ok(float(&args[0])?.mul_add(float(&args[1])?, float(&args[2])?).into())),
    ("infinite", 0, |_, _| Ok(f64::INFINITY.into())),
    ("nan", 0, |_, _| Ok(f64::NAN.into())),
    ("isinfinite", 0, |input, _| Ok(input.as_float().is_some_and(f64::is_infinite).into())),
    ("isnan", 0, |input, _| Ok(input.as_float().is_some_and(f64::is_nan).into())),
    ("isnormal", 0, |input, _| Ok(input.as_float().is_some_and(f64::is_normal).into())),
};

fn float(value: &Value) -> Result<f64> {
    value.as_float().ok_or_else(|| type_error(value, "number required"))
}
