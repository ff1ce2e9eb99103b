//! Copies JSON text that serde passes on as a string.

use serde::ser::{self, Impossible, Serialize};

use super::writer::{Unwritable, Written};

/// Appends the JSON text that `value`, a string, holds.
#[inline(never)]
pub(super) fn write_raw<T: Serialize + ?Sized>(value: &T, out: &mut Vec<u8>) -> Written {
    value.serialize(Verbatim(out))
}

struct Verbatim<'a>(&'a mut Vec<u8>);

macro_rules! refuse {
    ($($method:ident $(<$generic:ident>)? ($($argument:ty),*) -> $ok:ty;)*) => {$(
        fn $method $(<$generic: Serialize + ?Sized>)? (self, $(_: $argument),*) -> Result<$ok, Unwritable> {
            Err(ser::Error::custom("raw JSON must be text"))
        }
    )*};
}

type Never = Impossible<(), Unwritable>;

impl ser::Serializer for Verbatim<'_> {
    type Ok = ();
    type Error = Unwritable;
    type SerializeSeq = Never;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeMap = Never;
    type SerializeStruct = Never;
    type SerializeStructVariant = Never;

    fn serialize_str(self, json: &str) -> Written {
        // A message is one line, and valid JSON has line ends only between tokens.
        let (json, mut start) = (json.as_bytes(), 0);
        for end in memchr::memchr2_iter(b'\n', b'\r', json).chain([json.len()]) {
            self.0.extend_from_slice(&json[start..end]);
            start = end + 1;
        }
        Ok(())
    }

    refuse! {
        serialize_bool(bool) -> (); serialize_char(char) -> (); serialize_bytes(&[u8]) -> ();
        serialize_i8(i8) -> (); serialize_i16(i16) -> (); serialize_i32(i32) -> ();
        serialize_u8(u8) -> (); serialize_u16(u16) -> (); serialize_u32(u32) -> ();
        serialize_i64(i64) -> (); serialize_u64(u64) -> ();
        serialize_f32(f32) -> (); serialize_f64(f64) -> ();
        serialize_none() -> (); serialize_some<T>(&T) -> ();
        serialize_unit() -> (); serialize_unit_struct(&'static str) -> ();
        serialize_unit_variant(&'static str, u32, &'static str) -> ();
        serialize_newtype_struct<T>(&'static str, &T) -> ();
        serialize_newtype_variant<T>(&'static str, u32, &'static str, &T) -> ();
        serialize_seq(Option<usize>) -> Never; serialize_map(Option<usize>) -> Never;
        serialize_tuple(usize) -> Never; serialize_tuple_struct(&'static str, usize) -> Never;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Never;
        serialize_struct(&'static str, usize) -> Never;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> Never;
    }
}
