//! The random placement.

use rand::RngExt;
use rand_pcg::Pcg64Mcg;

use super::Draft;
use crate::cluster::bits::{Bits, ones};

impl Draft<'_> {
    /// Offers the nodes with room in a random order.
    pub fn at_random(&mut self, random: &mut Pcg64Mcg) {
        let mut words: Vec<(usize, u64)> = Bits::common_words(self.candidates()).collect();
        let count: u32 = words.iter().map(|(_, word)| word.count_ones()).sum();
        for left in (1..=count).rev() {
            let mut nth = random.random_range(0..left);
            for (at, word) in &mut words {
                if let Some(later) = nth.checked_sub(word.count_ones()) {
                    nth = later;
                } else if let Some(node) = ones(*at, *word).nth(nth as usize) {
                    *word ^= 1 << (node % 64);
                    if self.offer(node) {
                        return;
                    }
                    break;
                }
            }
        }
    }
}
