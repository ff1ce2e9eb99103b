//! The walker as a serde deserialiser. This is all the generic code, so it is kept thin.

use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer, MapDeserializer};
use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, IntoDeserializer, Visitor,
};

use super::containers::{Items, Members};
use super::error::{ErrorKind, ReadError};
use super::key::{KeyDeserializer, visit_string};
use super::node::{ANY, NUMBER, Node};
use super::scalars::CheckedNumber;
use super::walker::{ReadResult, Rule, Walker};
use crate::json::RAW_VALUE;

/// A method's params, not yet read.
pub struct ParamsReader<'w, 'de, 's>(pub(super) ValueDeserializer<'w, 'de, 's>);

impl<'de> ParamsReader<'_, 'de, '_> {
    /// Checks the params while it builds a `T` of them.
    #[inline]
    pub fn read<T: Deserialize<'de>>(self) -> Result<T, ReadError> {
        T::deserialize(self.0)
    }
}

/// The walker's next value, and the node that it must match.
pub(super) struct ValueDeserializer<'w, 'de, 's> {
    pub(super) walker: &'w mut Walker<'de, 's>,
    pub(super) node: &'s Node,
}

impl<'de, 's> Walker<'de, 's> {
    /// Reads and checks a value that nothing wants.
    pub(super) fn check(&mut self, node: &'s Node) -> ReadResult {
        if std::ptr::eq(node, &ANY) {
            return Ok(self.reader.skip()?);
        }
        if self.absent.is_some() && self.skip_absent(node)? {
            return Ok(());
        }
        let (at, mut also_matched) = (self.reader.position(), Vec::new());
        let node =
            if node.combinators.is_some() { self.resolve(node, &mut also_matched)? } else { node };
        let checked = self.check_resolved(node, &also_matched);
        self.untyped_at = at;
        checked
    }

    pub(super) fn check_resolved(
        &mut self,
        node: &'s Node,
        also_matched: &[&'s Node],
    ) -> ReadResult {
        self.visit::<_, false>(node, also_matched, IgnoredAny).map(drop)
    }

    /// `KEEPS` says whether the visitor keeps the value.
    fn visit<V: Visitor<'de>, const KEEPS: bool>(
        &mut self,
        node: &'s Node,
        also_matched: &[&'s Node],
        visitor: V,
    ) -> ReadResult<V::Value> {
        match self.reader.peek() {
            b'"' => visit_string(self.string(node)?, visitor),
            b'{' => self.visit_object(node, also_matched, &[], visitor),
            b'[' => self.visit_array(node, visitor),
            b't' | b'f' => visitor.visit_bool(self.bool(node)?),
            b'n' => self.null(node).and_then(|()| visitor.visit_unit()),
            _ => {
                let at = self.reader.offset();
                let number = self.number(node, NUMBER)?;
                if let CheckedNumber::Float(float) = number
                    && KEEPS
                    && float.abs() >= i64::MAX as f64
                    && let Some(text) = self.rounded_integer(node, at, float)
                {
                    return match self.quotes_wide_integers {
                        true => visitor.visit_borrowed_str(text),
                        false => self.visit_wide(at, text, visitor),
                    };
                }
                visit_number(number, visitor)
            }
        }
    }

    /// Gives an integer beyond 64 bits to a visitor that holds it exactly, or else refuses it.
    #[cold]
    fn visit_wide<V: Visitor<'de>>(
        &mut self,
        at: usize,
        text: &str,
        visitor: V,
    ) -> ReadResult<V::Value> {
        let visit = |integer| visitor.visit_i128::<de::value::Error>(integer).ok();
        text.parse()
            .ok()
            .and_then(visit)
            .ok_or_else(|| self.report(at, Rule::WideInteger).err().unwrap_or(ReadError(None)))
    }

    #[inline]
    fn visit_array<V: Visitor<'de>>(&mut self, node: &'s Node, visitor: V) -> ReadResult<V::Value> {
        let mut array = ArrayAccess { items: Items::open(self, node)?, walker: self };
        let value = visitor
            .visit_seq(&mut array)
            .inspect_err(|_| array.items.record_prefix(array.walker))?;
        if !array.items.closed {
            array.finish()?;
        }
        Ok(value)
    }

    #[inline]
    fn visit_object<V: Visitor<'de>>(
        &mut self,
        node: &'s Node,
        also_matched: &[&'s Node],
        fields: &'static [&'static str],
        visitor: V,
    ) -> ReadResult<V::Value> {
        let members = Members::open(self, node, also_matched, fields)?;
        let mut object = ObjectAccess { members, walker: self, is_field: false };
        let value = visitor.visit_map(&mut object)?;
        if !object.members.closed {
            object.finish()?;
        }
        Ok(value)
    }

    #[inline]
    fn read_seed<T: DeserializeSeed<'de>>(
        &mut self,
        node: &'s Node,
        seed: T,
    ) -> ReadResult<T::Value> {
        let at = self.reader.offset();
        seed.deserialize(ValueDeserializer { walker: self, node }).map_err(|error| error.at(at))
    }
}

#[inline]
fn visit_number<'de, V: Visitor<'de>>(number: CheckedNumber, visitor: V) -> ReadResult<V::Value> {
    match number {
        CheckedNumber::Unsigned(number) => visitor.visit_u64(number),
        CheckedNumber::Signed(number) => visitor.visit_i64(number),
        CheckedNumber::Float(number) => visitor.visit_f64(number),
    }
}

/// Defines deserialiser methods that all do one thing.
macro_rules! deserialize_methods {
    ($($method:ident($($unused:ty),*))* => |$walker:ident, $node:ident, $visitor:ident| $body:expr) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* $visitor: V) -> ReadResult<V::Value> {
            let Self { walker: $walker, node: $node } = self;
            $body
        }
    )*};
}

impl<'de> Deserializer<'de> for ValueDeserializer<'_, 'de, '_> {
    type Error = ReadError;

    deserialize_methods!(deserialize_any() deserialize_bytes() deserialize_byte_buf() => |walker, node, visitor| {
        let (at, mut also_matched) = (walker.reader.position(), Vec::new());
        let node = if node.combinators.is_some() { walker.resolve(node, &mut also_matched)? } else { node };
        let value = walker.visit::<_, true>(node, &also_matched, visitor);
        walker.untyped_at = at;
        value
    });

    deserialize_methods!(
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64()
        => |walker, node, visitor| visit_number(walker.typed_integer(node, &visitor)?, visitor)
    );
    deserialize_methods!(deserialize_i128() => |walker, node, visitor| visitor.visit_i128(walker.read_128_bits(node)?));
    deserialize_methods!(deserialize_u128() => |walker, node, visitor| visitor.visit_u128(walker.read_128_bits(node)?));

    deserialize_methods!(deserialize_f64() => |walker, node, visitor| {
        visit_number(walker.typed_number(node, NUMBER, &visitor)?, visitor)
    });

    deserialize_methods!(deserialize_f32() => |walker, node, visitor| {
        let float = f64::deserialize(Self { walker, node })? as f32;
        if float.is_infinite() {
            return Err(de::Error::custom("the number is too large for a 32-bit float"));
        }
        visitor.visit_f32(float)
    });

    deserialize_methods!(deserialize_bool() => |walker, node, visitor| {
        let value = walker.typed_bool(node, &visitor)?;
        visitor.visit_bool(value)
    });

    deserialize_methods!(
        deserialize_str() deserialize_string() deserialize_char() deserialize_identifier()
        => |walker, node, visitor| visit_string(walker.typed_string(node, &visitor)?, visitor)
    );

    deserialize_methods!(deserialize_unit() deserialize_unit_struct(&'static str) => |walker, node, visitor| {
        walker.typed_null(node, &visitor).and_then(|()| visitor.visit_unit())
    });

    deserialize_methods!(deserialize_option() => |walker, node, visitor| {
        if walker.reader.peek() != b'n' {
            return visitor.visit_some(Self { walker, node });
        }
        walker.typed_null(node, &visitor).and_then(|()| visitor.visit_none())
    });

    deserialize_methods!(
        deserialize_seq() deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize)
        => |walker, node, visitor| {
            let is_array = walker.reader.peek() == b'[';
            let node = walker.expect(node, is_array, &visitor)?;
            walker.visit_array(node, visitor)
        }
    );

    deserialize_methods!(deserialize_map() => |walker, node, visitor| {
        Self { walker, node }.deserialize_struct("", &[], visitor)
    });

    deserialize_methods!(deserialize_ignored_any() => |walker, node, visitor| {
        walker.check(node).and_then(|()| visitor.visit_unit())
    });

    deserialize_methods!(deserialize_enum(&'static str, &'static [&'static str]) => |walker, node, visitor| {
        if walker.reader.peek() != b'"' {
            return Self { walker, node }.deserialize_map(VariantVisitor(visitor));
        }
        let name = walker.typed_string(node, &visitor)?;
        visitor.visit_enum(name.into_deserializer())
    });

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> ReadResult<V::Value> {
        let (Self { walker, node }, mut also_matched) = (self, Vec::new());
        if walker.reader.peek() != b'{' {
            return Err(walker.mismatch(node, &visitor));
        }
        let node = if node.combinators.is_some() {
            walker.resolve(node, &mut also_matched)?
        } else {
            node
        };
        walker.visit_object(node, &also_matched, fields, visitor)
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> ReadResult<V::Value> {
        if name != RAW_VALUE {
            return visitor.visit_newtype_struct(self);
        }
        let start = self.walker.reader.position();
        self.walker.check(self.node)?;
        let [key, json] =
            [RAW_VALUE, self.walker.reader.since(start)].map(BorrowedStrDeserializer::new);
        visitor.visit_map(MapDeserializer::new(std::iter::once((key, json))))
    }
}

/// Reads an enum's variant from an object's key.
struct VariantVisitor<V>(V);

impl<'de, V: Visitor<'de>> Visitor<'de> for VariantVisitor<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.expecting(f)
    }

    #[inline]
    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<V::Value, A::Error> {
        self.0.visit_enum(MapAccessDeserializer::new(map))
    }
}

struct ArrayAccess<'w, 'de, 's> {
    walker: &'w mut Walker<'de, 's>,
    items: Items<'s>,
}

impl ArrayAccess<'_, '_, '_> {
    /// Leaves an array whose end the Rust type, such as a tuple, did not ask for.
    fn finish(&mut self) -> ReadResult {
        match self.items.next(self.walker)? {
            None => Ok(()),
            Some(_) => Err(ReadError::new(ErrorKind::Mismatch, "the list has too many items")),
        }
    }
}

impl<'de> de::SeqAccess<'de> for ArrayAccess<'_, 'de, '_> {
    type Error = ReadError;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> ReadResult<Option<T::Value>> {
        match self.items.next(self.walker)? {
            Some(node) => self.walker.read_seed(node, seed).map(Some),
            None => Ok(None),
        }
    }
}

struct ObjectAccess<'w, 'de, 's, 'g> {
    walker: &'w mut Walker<'de, 's>,
    members: Members<'s, 'g>,
    /// Whether the Rust type reads keys as the names of fields, and not as a map's keys.
    is_field: bool,
}

impl ObjectAccess<'_, '_, '_, '_> {
    /// Leaves an object whose end the Rust type, such as an enum, did not ask for.
    fn finish(&mut self) -> ReadResult {
        match self.members.next(self.walker)? {
            None => Ok(()),
            Some(_) => Err(ReadError::new(ErrorKind::Mismatch, "the object has too many keys")),
        }
    }

    /// serde buffers what belongs to a flattened map, so a typed read means that a field took it.
    #[cold]
    fn check_extra(&mut self) -> ReadResult {
        match self.members.extra_at.take() {
            Some(at) if self.is_field && self.walker.untyped_at != at => {
                self.walker.report(at, Rule::Undeclared(self.members.node))
            }
            _ => Ok(()),
        }
    }
}

impl<'de> de::MapAccess<'de> for ObjectAccess<'_, 'de, '_, '_> {
    type Error = ReadError;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> ReadResult<Option<K::Value>> {
        if self.members.extra_at.is_some() {
            self.check_extra()?;
        }
        match self.members.next(self.walker)? {
            Some(key) => seed.deserialize(KeyDeserializer(key, &mut self.is_field)).map(Some),
            None => Ok(None),
        }
    }

    #[inline]
    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> ReadResult<T::Value> {
        self.walker.read_seed(self.members.value, seed)
    }
}
