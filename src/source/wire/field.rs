//! Reads protobuf into the wire structs. prost's derive would put every string on the heap, which made decoding
//! the largest cost of a list; here the short ones, which are most, stay inline.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use prost::encoding::decode_varint;

pub type Text = compact_str::CompactString;

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

pub trait Field: Default {
    /// Called for each occurrence of the field.
    fn absorb(&mut self, value: Value) -> Result<()>;
}

/// Makes a struct a message, given the numbers of its fields. Other numbers are skipped.
macro_rules! numbered {
    ($name:ident { $($number:literal $field:ident),* }) => {
        impl $crate::source::wire::field::Field for $name {
            fn absorb(&mut self, message: $crate::source::wire::field::Value) -> anyhow::Result<()> {
                message.each_field(|number, value| match (number, value) {
                    $(($number, value) => self.$field.absorb(value),)*
                    _ => Ok(()),
                })
            }
        }
    };
}

impl<'a> Value<'a> {
    fn number(self) -> Result<u64> {
        let Value::Number(number) = self else {
            bail!("expected a number")
        };
        Ok(number)
    }

    fn bytes(self) -> Result<&'a [u8]> {
        let Value::Bytes(bytes) = self else {
            bail!("expected bytes")
        };
        Ok(bytes)
    }

    pub fn each_field(self, mut take: impl FnMut(u64, Value) -> Result<()>) -> Result<()> {
        let mut rest = self.bytes()?;
        while !rest.is_empty() {
            let key = decode_varint(&mut rest)?;
            let length = match key & 7 {
                0 => {
                    take(key >> 3, Value::Number(decode_varint(&mut rest)?))?;
                    continue;
                }
                1 => size_of::<u64>(),
                2 => decode_varint(&mut rest)?.try_into()?,
                5 => size_of::<u32>(),
                _ => bail!("unknown wire type"),
            };
            take(
                key >> 3,
                Value::Bytes(rest.split_off(..length).context("cut short")?),
            )?;
        }
        Ok(())
    }
}

impl Field for Text {
    fn absorb(&mut self, value: Value) -> Result<()> {
        // A message that was cut inside a character is still evidence. The server's JSON mends it the same way.
        *self = String::from_utf8_lossy(value.bytes()?).into();
        Ok(())
    }
}

impl Field for bool {
    fn absorb(&mut self, value: Value) -> Result<()> {
        value.number().map(|number| *self = number != 0)
    }
}

impl Field for i32 {
    fn absorb(&mut self, value: Value) -> Result<()> {
        value.number().map(|number| *self = number as i32)
    }
}

impl Field for i64 {
    fn absorb(&mut self, value: Value) -> Result<()> {
        value.number().map(|number| *self = number as i64)
    }
}

impl<T: Field> Field for Option<T> {
    fn absorb(&mut self, value: Value) -> Result<()> {
        self.get_or_insert_default().absorb(value)
    }
}

impl<T: Field> Field for Vec<T> {
    fn absorb(&mut self, value: Value) -> Result<()> {
        self.push_mut(T::default()).absorb(value)
    }
}

impl<T: Field> Field for BTreeMap<Text, T> {
    fn absorb(&mut self, entry: Value) -> Result<()> {
        let (mut key, mut mapped) = <(Text, T)>::default();
        entry.each_field(|number, value| match number {
            1 => key.absorb(value),
            2 => mapped.absorb(value),
            _ => Ok(()),
        })?;
        self.insert(key, mapped);
        Ok(())
    }
}
