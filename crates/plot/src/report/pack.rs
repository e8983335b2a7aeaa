//! Columns packed small for the page: variable-length integers, compressed, as base64.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Mutex,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};

use crate::render::deflate;

/// Compressed bytes, each named by its hash, so that what several schedules share is stored once.
#[derive(Default)]
pub(super) struct Blobs(Mutex<BTreeMap<u64, Vec<u8>>>);

impl Blobs {
    fn all(&self) -> std::sync::MutexGuard<'_, BTreeMap<u64, Vec<u8>>> {
        self.0.lock().expect("nothing panics while it holds the lock")
    }

    /// Stores bytes, and gives the id of their element.
    pub fn add(&self, bytes: &[u8]) -> String {
        let mut hasher = DefaultHasher::new();
        bytes.hash(&mut hasher);
        let hash = hasher.finish();
        // The lock is not held while packing.
        let is_new = !self.all().contains_key(&hash);
        if is_new {
            let packed = deflate(bytes);
            self.all().insert(hash, packed);
        }
        format!("b{hash:x}")
    }

    /// Stores numbers, and gives what the page needs to read them as multiples of `unit`.
    ///
    /// Each is divided by their common factor and, if that is shorter, written as its difference from
    /// the one before. Then 0 stands for unknown, odd codes for 0, 1, 2, ... and even ones for -1, -2, ...
    pub fn numbers(&self, cells: impl Iterator<Item = Option<i64>>, unit: f64) -> Value {
        let cells: Vec<Option<i64>> = cells.collect();
        let mut factor = 0;
        for value in cells.iter().flatten().map(|value| value.unsigned_abs()) {
            factor =
                if factor != 1 && value.checked_rem(factor) != Some(0) { gcd(factor, value) } else { factor };
        }
        let factor = factor.max(1) as i64;
        let codes = |differences: bool, cells: &'_ [Option<i64>]| {
            let (mut bytes, mut before) = (Vec::with_capacity(cells.len() * 2), 0);
            for cell in cells {
                let mut code = cell.map_or(0, |value| {
                    let value = value / factor;
                    let step = value.wrapping_sub(if differences {
                        std::mem::replace(&mut before, value)
                    } else {
                        0
                    });
                    (((step << 1) ^ (step >> 63)) as u64).saturating_add(1)
                });
                while code >= 128 {
                    bytes.push(code as u8 | 128);
                    code >>= 7;
                }
                bytes.push(code as u8);
            }
            bytes
        };
        let sample = &cells[cells.len().saturating_sub(4096)..];
        let differences = deflate(&codes(true, sample)).len() < deflate(&codes(false, sample)).len();
        let id = self.add(&codes(differences, &cells));
        json!({"id": id, "count": cells.len(), "differences": differences, "unit": unit * factor as f64})
    }

    /// How many bytes they take in the page.
    pub fn size(&self) -> usize {
        self.all().values().map(|bytes| bytes.len() * 4 / 3).sum()
    }

    pub fn absorb(&self, other: Self) {
        self.all().append(&mut other.all());
    }

    pub fn write(&self, page: &mut String) {
        page.reserve(self.size());
        for (hash, bytes) in self.all().iter() {
            page.push_str(&format!("<script type=\"application/octet-stream\" id=\"b{hash:x}\">"));
            STANDARD.encode_string(bytes, page);
            page.push_str("</script>\n");
        }
    }
}

fn gcd(one: u64, other: u64) -> u64 {
    if other == 0 { one } else { gcd(other, one % other) }
}
