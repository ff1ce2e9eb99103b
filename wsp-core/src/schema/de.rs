//! The walker as a serde deserialiser.

use std::borrow::Cow;

use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer, MapDeserializer};
use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, IntoDeserializer, Visitor,
};

use super::containers::{Items, Member, Members};
use super::key::Key;
use super::node::{ANY, BOOLEAN, INTEGER, NULL, NUMBER, Node, STRING, Types};
use super::walker::{Checked, Fault, Rule, Step, Walker};
use crate::json::RAW_VALUE;

/// A method's params, not yet read.
pub struct Params<'w, 'de, 's>(pub(super) Next<'w, 'de, 's>);

impl<'de> Params<'_, 'de, '_> {
    /// Checks the params while it builds a `T` of them.
    #[inline]
    pub fn read<T: Deserialize<'de>>(self) -> Result<T, Fault> {
        T::deserialize(self.0)
    }
}

/// The walker's next value, and the node that it must match.
pub(super) struct Next<'w, 'de, 's> {
    pub(super) walker: &'w mut Walker<'de, 's>,
    pub(super) node: &'s Node,
}

impl<'de, 's> Walker<'de, 's> {
    /// Reads and checks a value that nothing wants.
    pub(super) fn check(&mut self, node: &'s Node) -> Step {
        if std::ptr::eq(node, &ANY) {
            return Ok(self.reader.skip()?);
        }
        Next { walker: self, node }.deserialize_any(IgnoredAny).map(drop)
    }

    pub(super) fn check_resolved(&mut self, node: &'s Node, guides: &[&'s Node]) -> Step {
        self.visit(node, guides, IgnoredAny).map(drop)
    }

    fn visit<V: Visitor<'de>>(
        &mut self,
        node: &'s Node,
        guides: &[&'s Node],
        visitor: V,
    ) -> Step<V::Value> {
        match self.reader.peek() {
            b'"' => self.visit_string(node, visitor),
            b'{' => self.visit_object(node, guides, &[], visitor),
            b'[' => self.visit_array(node, visitor),
            b't' | b'f' => self.visit_bool(node, visitor),
            b'n' => self.null(node).and_then(|()| visitor.visit_unit()),
            _ => self.visit_number(node, NUMBER, visitor),
        }
    }

    #[inline]
    fn null(&mut self, node: &'s Node) -> Step {
        self.admit(node, NULL)?;
        Ok(self.reader.word("null")?)
    }

    #[inline]
    fn visit_bool<V: Visitor<'de>>(&mut self, node: &'s Node, visitor: V) -> Step<V::Value> {
        self.admit(node, BOOLEAN)?;
        let value = self.reader.peek() == b't';
        if value { self.reader.word("true") } else { self.reader.word("false") }?;
        visitor.visit_bool(value)
    }

    #[inline]
    fn visit_number<V: Visitor<'de>>(
        &mut self,
        node: &'s Node,
        wanted: Types,
        visitor: V,
    ) -> Step<V::Value> {
        let node = self.admit(node, NUMBER)?;
        match self.number(node, wanted)? {
            Checked::Float(float) => visitor.visit_f64(float),
            Checked::Integer(integer) => match (u64::try_from(integer), i64::try_from(integer)) {
                (Ok(unsigned), _) => visitor.visit_u64(unsigned),
                (_, Ok(signed)) => visitor.visit_i64(signed),
                _ if wanted == INTEGER => visitor.visit_i128(integer),
                _ => visitor.visit_f64(integer as f64),
            },
        }
    }

    #[inline]
    fn visit_string<V: Visitor<'de>>(&mut self, node: &'s Node, visitor: V) -> Step<V::Value> {
        let node = self.admit(node, STRING)?;
        match self.string(node)? {
            Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
            Cow::Owned(text) => visitor.visit_string(text),
        }
    }

    #[inline]
    fn visit_array<V: Visitor<'de>>(&mut self, node: &'s Node, visitor: V) -> Step<V::Value> {
        let mut array = Array { items: Items::open(self, node)?, walker: self };
        let value = visitor.visit_seq(&mut array)?;
        if !array.items.closed {
            array.finish()?;
        }
        Ok(value)
    }

    #[inline]
    fn visit_object<V: Visitor<'de>>(
        &mut self,
        node: &'s Node,
        guides: &[&'s Node],
        fields: &'static [&'static str],
        visitor: V,
    ) -> Step<V::Value> {
        let members = Members::open(self, node, guides, fields)?;
        let mut object = Object { members, walker: self, value: Member::of(&ANY), is_field: false };
        let value = visitor.visit_map(&mut object)?;
        if !object.members.closed {
            object.finish()?;
        }
        Ok(value)
    }
}

impl<'de, 's> Next<'_, 'de, 's> {
    /// Settles the node, and reads the value with `read` if it starts as `expected`.
    #[inline(always)]
    fn typed<V: Visitor<'de>>(
        self,
        expected: impl FnOnce(u8) -> bool,
        visitor: V,
        read: impl FnOnce(&mut Walker<'de, 's>, &'s Node, V) -> Step<V::Value>,
    ) -> Step<V::Value> {
        if !expected(self.walker.reader.peek()) {
            return Err(self.mismatch(&visitor));
        }
        let node = self.walker.enter(self.node)?;
        read(self.walker, node, visitor)
    }

    /// The value is not what the Rust type wants. Usually the schema says so too, and better.
    #[cold]
    fn mismatch(self, expected: &dyn de::Expected) -> Fault {
        match self.walker.check(self.node) {
            Ok(()) => de::Error::custom(format_args!("expected {expected}")),
            Err(fault) => fault,
        }
    }

    #[inline(always)]
    fn number<V: Visitor<'de>>(self, wanted: Types, visitor: V) -> Step<V::Value> {
        let expected = |byte| matches!(byte, b'-' | b'0'..=b'9');
        self.typed(expected, visitor, |walker, node, v| walker.visit_number(node, wanted, v))
    }

    /// Reads an integer too wide for the walker to hand over, which it still checks.
    fn wide<T: std::str::FromStr + TryFrom<i128>>(self) -> Step<T> {
        let text = { self.walker.reader }.raw()?;
        match text.parse() {
            Ok(value) => self.walker.check(self.node).map(|()| value),
            Err(_) => (self.number(INTEGER, Wide)?.try_into())
                .map_err(|_| de::Error::custom("the number is out of range")),
        }
    }
}

struct Wide;

impl Visitor<'_> for Wide {
    type Value = i128;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a 128-bit integer")
    }

    fn visit_u64<E>(self, value: u64) -> Result<i128, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<i128, E> {
        Ok(value.into())
    }

    fn visit_i128<E>(self, value: i128) -> Result<i128, E> {
        Ok(value)
    }
}

/// Defines deserialiser methods that all do one thing.
macro_rules! alike {
    ($($method:ident($($unused:ty),*))* => |$this:ident, $visitor:ident| $body:expr) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>($this, $(_: $unused,)* $visitor: V) -> Step<V::Value> {
            $body
        }
    )*};
}

impl<'de> Deserializer<'de> for Next<'_, 'de, '_> {
    type Error = Fault;

    alike!(deserialize_any() deserialize_bytes() deserialize_byte_buf() => |self, visitor| {
        let at = self.walker.reader.position();
        let (mut node, mut guides) = (self.node, Vec::new());
        if node.compound.is_some() {
            node = self.walker.resolve(node, &mut guides)?;
        }
        let value = self.walker.visit(node, &guides, visitor);
        self.walker.untyped_at = at;
        value
    });

    alike!(
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64()
        => |self, visitor| self.number(INTEGER, visitor)
    );
    alike!(deserialize_i128() => |self, visitor| visitor.visit_i128(self.wide()?));
    alike!(deserialize_u128() => |self, visitor| visitor.visit_u128(self.wide()?));
    alike!(deserialize_f64() => |self, visitor| self.number(NUMBER, visitor));

    alike!(deserialize_f32() => |self, visitor| {
        let float = f64::deserialize(self)? as f32;
        if float.is_infinite() {
            return Err(de::Error::custom("the number is too large for a 32-bit float"));
        }
        visitor.visit_f32(float)
    });

    alike!(deserialize_bool() => |self, visitor| {
        self.typed(|byte| matches!(byte, b't' | b'f'), visitor, Walker::visit_bool)
    });

    alike!(
        deserialize_str() deserialize_string() deserialize_char() deserialize_identifier()
        => |self, visitor| self.typed(|byte| byte == b'"', visitor, Walker::visit_string)
    );

    alike!(deserialize_unit() deserialize_unit_struct(&'static str) => |self, visitor| {
        self.typed(|byte| byte == b'n', visitor, |walker, node, visitor| {
            walker.null(node).and_then(|()| visitor.visit_unit())
        })
    });

    alike!(deserialize_option() => |self, visitor| {
        if self.walker.reader.peek() != b'n' {
            return visitor.visit_some(self);
        }
        let node = self.walker.enter(self.node)?;
        self.walker.null(node).and_then(|()| visitor.visit_none())
    });

    alike!(
        deserialize_seq() deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize)
        => |self, visitor| self.typed(|byte| byte == b'[', visitor, Walker::visit_array)
    );

    alike!(deserialize_map() => |self, visitor| self.deserialize_struct("", &[], visitor));

    alike!(deserialize_ignored_any() => |self, visitor| {
        self.walker.check(self.node).and_then(|()| visitor.visit_unit())
    });

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Step<V::Value> {
        if self.walker.reader.peek() != b'{' {
            return Err(self.mismatch(&visitor));
        }
        let (mut node, mut guides) = (self.node, Vec::new());
        if node.compound.is_some() {
            node = self.walker.resolve(node, &mut guides)?;
        }
        self.walker.visit_object(node, &guides, fields, visitor)
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Step<V::Value> {
        if name != RAW_VALUE {
            return visitor.visit_newtype_struct(self);
        }
        let start = self.walker.reader.position();
        self.walker.check(self.node)?;
        let [key, json] =
            [RAW_VALUE, self.walker.reader.since(start)].map(BorrowedStrDeserializer::new);
        visitor.visit_map(MapDeserializer::new(std::iter::once((key, json))))
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Step<V::Value> {
        if self.walker.reader.peek() != b'"' {
            return self.deserialize_map(Variant(visitor));
        }
        let node = self.walker.enter(self.node)?;
        let node = self.walker.admit(node, STRING)?;
        visitor.visit_enum(self.walker.string(node)?.into_deserializer())
    }
}

/// Reads an enum's variant from an object's key.
struct Variant<V>(V);

impl<'de, V: Visitor<'de>> Visitor<'de> for Variant<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.expecting(f)
    }

    #[inline]
    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<V::Value, A::Error> {
        self.0.visit_enum(MapAccessDeserializer::new(map))
    }
}

struct Array<'w, 'de, 's> {
    walker: &'w mut Walker<'de, 's>,
    items: Items<'s>,
}

impl Array<'_, '_, '_> {
    /// Leaves an array whose end the Rust type, such as a tuple, did not ask for.
    fn finish(&mut self) -> Step {
        match self.items.next(self.walker)? {
            None => Ok(()),
            Some(_) => Err(de::Error::custom("the list has too many items")),
        }
    }
}

impl<'de> de::SeqAccess<'de> for Array<'_, 'de, '_> {
    type Error = Fault;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Step<Option<T::Value>> {
        match self.items.next(self.walker)? {
            Some(node) => self.walker.feed(node, seed).map(Some),
            None => Ok(None),
        }
    }
}

struct Object<'w, 'de, 's, 'g> {
    walker: &'w mut Walker<'de, 's>,
    members: Members<'s, 'g>,
    value: Member<'s>,
    /// Whether the Rust type reads keys as the names of fields, and not as a map's keys.
    is_field: bool,
}

impl<'de> Object<'_, 'de, '_, '_> {
    #[inline]
    fn key(&mut self) -> Step<Option<Cow<'de, str>>> {
        Ok(self.members.next(self.walker)?.map(|(key, value)| {
            self.value = value;
            key
        }))
    }

    /// Leaves an object whose end the Rust type, such as an enum, did not ask for.
    fn finish(&mut self) -> Step {
        match self.key()? {
            None => Ok(()),
            Some(_) => Err(de::Error::custom("the object has too many keys")),
        }
    }
}

impl<'de> de::MapAccess<'de> for Object<'_, 'de, '_, '_> {
    type Error = Fault;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Step<Option<K::Value>> {
        self.key()?.map(|key| seed.deserialize(Key(key, &mut self.is_field))).transpose()
    }

    #[inline]
    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Step<T::Value> {
        let value = self.walker.feed(self.value.node, seed)?;
        // serde buffers what belongs to a flattened map, so a typed read means a field took it.
        if let Some(at) =
            self.value.extra_at.filter(|&at| self.is_field && self.walker.untyped_at != at)
        {
            self.walker.report(at, Rule::Alias)?;
        }
        Ok(value)
    }
}

impl<'de, 's> Walker<'de, 's> {
    #[inline(always)]
    fn feed<T: DeserializeSeed<'de>>(&mut self, node: &'s Node, seed: T) -> Step<T::Value> {
        let at = self.reader.position();
        seed.deserialize(Next { walker: self, node }).map_err(|fault| fault.at(at))
    }
}
