//! The fields of one job of a workload, as text in a buffer that serves job after job.

use std::{fmt, fmt::Write, ops::Range};

use serde::{
    Deserialize,
    de::{
        DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor,
        value::{MapAccessDeserializer, SeqAccessDeserializer},
    },
};
use serde_json::Value;

#[derive(Default)]
pub(super) struct Fields {
    text: String,
    /// Where each key and its value are in the text.
    places: Vec<[Range<usize>; 2]>,
}

impl Fields {
    /// Each key with its value, unless that is null or empty. A list or an object stays JSON.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        self.places.iter().map(|[key, value]| (&self.text[key.clone()], &self.text[value.clone()]))
    }
}

impl<'de> DeserializeSeed<'de> for &mut Fields {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for &mut Fields {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a job with an id, subtime, res and profile")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        self.text.clear();
        self.places.clear();
        while let Some(key) = map.next_key_seed(Append(&mut self.text))? {
            let value = map.next_value_seed(Append(&mut self.text))?;
            self.places.extend((!value.is_empty()).then_some([key, value]));
        }
        Ok(())
    }
}

/// Appends any value to a text, and says where it went.
struct Append<'a>(&'a mut String);

impl Append<'_> {
    fn show<E>(self, value: impl fmt::Display) -> Result<Range<usize>, E> {
        let begin = self.0.len();
        write!(self.0, "{value}").expect("a string takes any text");
        Ok(begin..self.0.len())
    }
}

impl<'de> DeserializeSeed<'de> for Append<'_> {
    type Value = Range<usize>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Append<'_> {
    type Value = Range<usize>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        self.0.push_str(text);
        Ok(self.0.len() - text.len()..self.0.len())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        self.show(number)
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        self.show(number)
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        self.show(Value::from(number))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Self::Value, E> {
        self.show(flag)
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(0..0)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        self.show(Value::deserialize(SeqAccessDeserializer::new(list))?)
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<Self::Value, A::Error> {
        self.show(Value::deserialize(MapAccessDeserializer::new(object))?)
    }
}
