//! An object's key as a serde deserialiser, so that maps may have numbers or enums for keys.

use std::borrow::Cow;

use serde::de::{self, Deserializer, IntoDeserializer, Visitor};

use super::error::ReadError;
use super::walker::ReadResult;

/// The key, and where to note that it was read as the name of a field.
pub(super) struct KeyDeserializer<'de, 'f>(pub(super) Cow<'de, str>, pub(super) &'f mut bool);

macro_rules! parsed {
    ($($method:ident $visit:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> ReadResult<V::Value> {
            match self.0.parse() {
                Ok(value) => visitor.$visit(value),
                Err(_) => Err(de::Error::invalid_value(de::Unexpected::Str(&self.0), &visitor)),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for KeyDeserializer<'de, '_> {
    type Error = ReadError;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> ReadResult<V::Value> {
        visit_string(self.0, visitor)
    }

    #[inline]
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> ReadResult<V::Value> {
        *self.1 = true;
        self.deserialize_any(visitor)
    }

    parsed!(deserialize_i8 visit_i8, deserialize_i16 visit_i16, deserialize_i32 visit_i32);
    parsed!(deserialize_u8 visit_u8, deserialize_u16 visit_u16, deserialize_u32 visit_u32);
    parsed!(deserialize_i64 visit_i64, deserialize_i128 visit_i128, deserialize_f32 visit_f32);
    parsed!(deserialize_u64 visit_u64, deserialize_u128 visit_u128, deserialize_f64 visit_f64);
    parsed!(deserialize_bool visit_bool);

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> ReadResult<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> ReadResult<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> ReadResult<V::Value> {
        visitor.visit_enum(self.0.into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct
        ignored_any
    }
}

#[inline]
pub(super) fn visit_string<'de, V: Visitor<'de>>(
    text: Cow<'de, str>,
    visitor: V,
) -> ReadResult<V::Value> {
    match text {
        Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
        Cow::Owned(text) => visitor.visit_string(text),
    }
}
