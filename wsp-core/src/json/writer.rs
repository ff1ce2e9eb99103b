//! The one serialiser of results. It writes what serde_json would, but refuses NaN and infinity.

use std::fmt;

use serde::ser::{self, Serialize};

use super::raw::write_raw;
use super::string::{write_field_name, write_key, write_string};
use crate::error::Error;

/// Appends `value` as compact JSON. After an error, `out` holds part of it.
#[inline]
pub(crate) fn write<T: Serialize + ?Sized>(value: &T, out: &mut Vec<u8>) -> Written {
    value.serialize(Writer(out))
}

/// Appends an array, letting each item go before the next is made.
pub(crate) fn write_each(items: impl Iterator<Item: Serialize>, out: &mut Vec<u8>) -> Written {
    ser::Serializer::collect_seq(Writer(out), items)
}

pub(crate) fn to_string<T: Serialize + ?Sized>(value: &T) -> Result<String, Unwritable> {
    let mut out = Vec::with_capacity(128);
    write(value, &mut out)?;
    Ok(into_text(out))
}

/// Struct names under which serde_json passes JSON text through serde.
pub(crate) const RAW_VALUE: &str = "$serde_json::private::RawValue";
const EXACT_NUMBER: &str = "$serde_json::private::Number";

/// A result as JSON text.
pub(crate) fn result(value: &impl serde::Serialize) -> Result<String, Error> {
    Ok(to_string(value)?)
}

impl From<Unwritable> for Error {
    fn from(reason: Unwritable) -> Self {
        Self::internal(format!("the result is not JSON: {reason}"))
    }
}

/// The bytes that [`write()`] produced, as text.
pub(crate) fn as_text(written: &[u8]) -> &str {
    simdutf8::basic::from_utf8(written).expect("the writer writes UTF-8")
}

/// As [`as_text`], keeping the allocation.
pub(crate) fn into_text(written: Vec<u8>) -> String {
    as_text(&written);
    // SAFETY: `as_text` has just checked it, several times faster than `String::from_utf8` would.
    unsafe { String::from_utf8_unchecked(written) }
}

pub(super) type Written = Result<(), Unwritable>;

/// Why JSON cannot hold a value.
#[derive(Debug)]
#[expect(clippy::box_collection, reason = "a thin pointer keeps `Result` in one register")]
pub(crate) struct Unwritable(Box<String>);

impl ser::Error for Unwritable {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Box::new(message.to_string()))
    }
}

impl fmt::Display for Unwritable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unwritable {}

struct Writer<'a>(&'a mut Vec<u8>);

impl<'a> Writer<'a> {
    #[inline]
    fn text(self, text: &str) -> Written {
        self.0.extend_from_slice(text.as_bytes());
        Ok(())
    }

    #[inline]
    fn open(self, bracket: u8, form: Form) -> Result<Compound<'a>, Unwritable> {
        self.0.push(bracket);
        Ok(Compound { out: self.0, form })
    }

    #[inline]
    fn variant(self, name: &str) -> Self {
        self.0.push(b'{');
        write_key(name, self.0);
        self
    }
}

macro_rules! integers {
    ($($method:ident $type:ty),*) => {$(
        fn $method(self, value: $type) -> Written {
            self.text(itoa::Buffer::new().format(value))
        }
    )*};
}

macro_rules! floats {
    ($($method:ident $type:ty),*) => {$(
        fn $method(self, value: $type) -> Written {
            if !value.is_finite() {
                return Err(ser::Error::custom(format_args!("JSON has no number {value}")));
            }
            self.text(zmij::Buffer::new().format_finite(value))
        }
    )*};
}

impl<'a> ser::Serializer for Writer<'a> {
    type Ok = ();
    type Error = Unwritable;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    integers!(serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64);
    integers!(serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64);
    integers!(serialize_i128 i128, serialize_u128 u128);
    floats!(serialize_f32 f32, serialize_f64 f64);

    #[inline]
    fn serialize_bool(self, value: bool) -> Written {
        // Which it is cannot be predicted, so there is no branch on that.
        let end = self.0.len() + 5 - usize::from(value);
        self.0.extend_from_slice(&[*b"false", *b"true "][usize::from(value)]);
        self.0.truncate(end);
        Ok(())
    }

    fn serialize_char(self, value: char) -> Written {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Written {
        write_string(value, self.0);
        Ok(())
    }

    fn serialize_bytes(self, value: &[u8]) -> Written {
        self.collect_seq(value)
    }

    #[inline]
    fn serialize_none(self) -> Written {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit(self) -> Written {
        self.text("null")
    }

    fn serialize_unit_struct(self, _: &'static str) -> Written {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Written {
        self.serialize_str(variant)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Written {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Written {
        let Self(out) = self.variant(variant);
        write(value, out)?;
        out.push(b'}');
        Ok(())
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'a>, Unwritable> {
        self.open(b'[', Form::Plain)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Compound<'a>, Unwritable> {
        self.serialize_seq(None)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Compound<'a>, Unwritable> {
        self.serialize_seq(None)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Compound<'a>, Unwritable> {
        self.variant(variant).open(b'[', Form::Variant)
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'a>, Unwritable> {
        self.open(b'{', Form::Plain)
    }

    #[inline(always)]
    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Compound<'a>, Unwritable> {
        match name {
            RAW_VALUE | EXACT_NUMBER => Ok(Compound { out: self.0, form: Form::Raw }),
            _ => self.serialize_map(None),
        }
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Compound<'a>, Unwritable> {
        self.variant(variant).open(b'{', Form::Variant)
    }
}

/// An open array or object. Every value is followed by a comma, and closing takes back the last.
struct Compound<'a> {
    out: &'a mut Vec<u8>,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Plain,
    /// Inside the object that names an enum's variant.
    Variant,
    /// No brackets: the one field is JSON text.
    Raw,
}

impl Compound<'_> {
    #[inline]
    fn value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        write(value, self.out)?;
        self.out.push(b',');
        Ok(())
    }

    #[inline(always)]
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Written {
        if self.form == Form::Raw {
            return write_raw(value, self.out);
        }
        write_field_name(name, self.out);
        self.value(value)
    }

    #[inline]
    fn close(self, bracket: u8) -> Written {
        if self.form != Form::Raw {
            match self.out.last_mut() {
                Some(last @ b',') => *last = bracket,
                _ => self.out.push(bracket),
            }
        }
        if self.form == Form::Variant {
            self.out.push(b'}');
        }
        Ok(())
    }
}

/// Makes a key of the number or boolean written at `start`.
fn quote_key(out: &mut Vec<u8>, start: usize) -> Written {
    if matches!(out[start], b'{' | b'[' | b'n') {
        return Err(ser::Error::custom("a map's keys must be strings, numbers or booleans"));
    }
    out.insert(start, b'"');
    out.push(b'"');
    Ok(())
}

macro_rules! compounds {
    ($($trait:ident: $add:ident($($name:ident)?) by $by:ident, $bracket:literal;)*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = ();
            type Error = Unwritable;

            #[inline(always)]
            fn $add<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Written {
                self.$by($($name,)? value)
            }

            #[inline]
            fn end(self) -> Written {
                self.close($bracket)
            }
        }
    )*};
}

compounds! {
    SerializeSeq: serialize_element() by value, b']';
    SerializeTuple: serialize_element() by value, b']';
    SerializeTupleStruct: serialize_field() by value, b']';
    SerializeTupleVariant: serialize_field() by value, b']';
    SerializeStruct: serialize_field(name) by field, b'}';
    SerializeStructVariant: serialize_field(name) by field, b'}';
}

impl ser::SerializeMap for Compound<'_> {
    type Ok = ();
    type Error = Unwritable;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        let start = self.out.len();
        write(key, self.out)?;
        if self.out[start] != b'"' {
            quote_key(self.out, start)?;
        }
        self.out.push(b':');
        Ok(())
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.value(value)
    }

    #[inline]
    fn end(self) -> Written {
        self.close(b'}')
    }
}
