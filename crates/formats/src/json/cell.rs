//! Any JSON value as the text of a cell.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};

/// A value as text: `null` is empty and a list is separated by commas. Slurm's
/// `{"set": true, "infinite": false, "number": 5}` is its number, and any other object is `key=value,...`.
#[derive(Debug, Default)]
pub(crate) struct Cell<'a>(pub Cow<'a, str>);

impl Cell<'_> {
    pub fn bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Cell<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AsText).map(Cell)
    }
}

struct AsText;

impl<'de> Visitor<'de> for AsText {
    type Value = Cow<'de, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Cow::default())
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        Ok(if value { "true" } else { "false" }.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Self::Value, E> {
        Ok(value.to_string().into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Self::Value, E> {
        Ok(value.to_string().into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Self::Value, E> {
        Ok(value.to_string().into())
    }

    fn visit_borrowed_str<E>(self, value: &'de str) -> Result<Self::Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Self::Value, E> {
        Ok(value.to_owned().into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let Some(Cell(mut all)) = list.next_element()? else { return Ok(Cow::default()) };
        while let Some(Cell(next)) = list.next_element()? {
            all.to_mut().extend([",", &next]);
        }
        Ok(all)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((Cell(key), Cell(value))) = map.next_entry()? {
            entries.push((key, value));
        }
        let value = |key: &str| entries.iter().find(|(known, _)| known == key).map(|(_, value)| value);
        Ok(match (value("set"), value("number")) {
            (Some(_), _) if value("infinite").is_some_and(|it| it == "true") => "UNLIMITED".into(),
            (Some(set), _) if set == "false" => Cow::default(),
            (Some(_), Some(number)) => number.clone(),
            _ => entries
                .iter()
                .map(|(key, value)| format!("{key}={value}"))
                .collect::<Vec<_>>()
                .join(",")
                .into(),
        })
    }
}
