//! Values that are plain in JSON and messages in protobuf.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de::Error};

use super::{Witness, field::Text};
use crate::model::{Amount, Name, Resources, Time, parse_quantity};

pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

messages! {
    Present {}
}

#[derive(Clone, Copy, Default)]
pub struct Stamp {
    pub seconds: i64,
}

numbered!(Stamp { 1 seconds });

impl Stamp {
    pub fn time(self) -> Option<Time> {
        (self.seconds > 0).then(|| Time::from_unix(self.seconds))
    }

    pub fn tell(self, witness: Witness) {
        self.time().into_iter().for_each(witness);
    }
}

impl<'de> Deserialize<'de> for Stamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let time: Time = Text::deserialize(deserializer)?
            .parse()
            .map_err(|_| D::Error::custom("expected an RFC 3339 time"))?;
        Ok(Self {
            seconds: time.unix(),
        })
    }
}

#[derive(Default)]
pub struct Quantity {
    pub text: Text,
}

numbered!(Quantity { 1 text });

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => Ok(Self { text: text.into() }),
            serde_json::Value::Number(number) => Ok(Self {
                text: number.to_string().into(),
            }),
            _ => Err(D::Error::custom("expected a quantity")),
        }
    }
}

pub fn resources(quantities: &BTreeMap<Text, Quantity>) -> Resources {
    let mut resources = Resources::default();
    for (name, quantity) in quantities {
        resources.set(&name.into(), parse_quantity(&quantity.text).unwrap_or(0));
    }
    resources
}

#[derive(Default)]
pub struct IntOrString {
    pub number: i32,
    pub text: Text,
}

numbered!(IntOrString { 2 number, 3 text });

impl IntOrString {
    pub fn amount(&self) -> Amount {
        let percent = self
            .text
            .strip_suffix('%')
            .and_then(|digits| digits.parse().ok());
        percent.map_or(Amount::Count(self.number), Amount::Percent)
    }
}

impl<'de> Deserialize<'de> for IntOrString {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Quantity::deserialize(deserializer)?.text;
        Ok(Self {
            number: text.parse().unwrap_or(0),
            text,
        })
    }
}

/// A message to quote as evidence, cut to a length that a page can hold.
pub fn quotation(message: &str) -> Name {
    const LONGEST: usize = 700;
    match message.trim() {
        short if short.len() <= LONGEST => short.into(),
        long => format!("{}…", &long[..long.floor_char_boundary(LONGEST)]).into(),
    }
}
