//! A sorted set that also finds the first item whose weight is small enough: a B-tree that keeps the
//! least weight under each branch. While it is small it is one sorted vector.

pub(crate) trait Item: Copy {
    type Key: Copy + Ord;

    fn key(&self) -> Self::Key;

    fn weight(&self) -> i64 {
        0
    }
}

const WIDEST: usize = 48;

#[derive(Clone, Debug)]
pub(crate) enum Sorted<T: Item> {
    Leaf(Vec<T>),
    Branch(Vec<Child<T>>),
}

/// A part of the tree that is not empty.
#[derive(Clone, Debug)]
pub(crate) struct Child<T: Item> {
    last: T,
    least: i64,
    items: Sorted<T>,
}

impl<T: Item> Default for Sorted<T> {
    fn default() -> Self {
        Self::Leaf(Vec::new())
    }
}

impl<T: Item> Child<T> {
    fn new(items: Sorted<T>) -> Self {
        Self { last: *items.last().expect("a child is not empty"), least: items.least(), items }
    }
}

impl<T: Item> Sorted<T> {
    #[inline]
    pub fn first(&self) -> Option<&T> {
        match self {
            Self::Leaf(items) => items.first(),
            Self::Branch(children) => children.first()?.items.first(),
        }
    }

    #[inline]
    pub fn last(&self) -> Option<&T> {
        match self {
            Self::Leaf(items) => items.last(),
            Self::Branch(children) => children.last().map(|child| &child.last),
        }
    }

    /// The least weight; `i64::MAX` if there are no items.
    pub fn least(&self) -> i64 {
        match self {
            Self::Leaf(items) => items.iter().map(T::weight).fold(i64::MAX, i64::min),
            Self::Branch(children) => children.iter().map(|child| child.least).fold(i64::MAX, i64::min),
        }
    }

    #[inline]
    pub fn insert(&mut self, item: T) {
        if let Some(upper) = self.insert_or_split(item) {
            *self = Self::Branch(vec![Child::new(std::mem::take(self)), Child::new(upper)]);
        }
    }

    #[inline]
    fn insert_or_split(&mut self, item: T) -> Option<Self> {
        match self {
            Self::Leaf(items) => {
                match items.last() {
                    Some(last) if last.key() > item.key() => {
                        items.insert(items.partition_point(|other| other.key() < item.key()), item)
                    }
                    _ => items.push(item),
                }
                (items.len() > WIDEST).then(|| Self::Leaf(items.split_off(WIDEST / 2)))
            }
            Self::Branch(children) => Self::insert_below(children, item),
        }
    }

    #[inline(never)]
    fn insert_below(children: &mut Vec<Child<T>>, item: T) -> Option<Self> {
        let at = children.partition_point(|child| child.last.key() < item.key()).min(children.len() - 1);
        let child = &mut children[at];
        child.least = child.least.min(item.weight());
        if child.last.key() < item.key() {
            child.last = item;
        }
        let upper = child.items.insert_or_split(item)?;
        *child = Child::new(std::mem::take(&mut child.items));
        children.insert(at + 1, Child::new(upper));
        (children.len() > WIDEST).then(|| Self::Branch(children.split_off(WIDEST / 2)))
    }

    #[inline]
    pub fn remove(&mut self, key: T::Key) -> Option<T> {
        match self {
            Self::Leaf(items) => Some(items.remove(items.binary_search_by_key(&key, T::key).ok()?)),
            Self::Branch(children) => {
                let item = Self::remove_below(children, key);
                if children.len() == 1 {
                    *self = children.remove(0).items;
                }
                item
            }
        }
    }

    #[inline(never)]
    fn remove_below(children: &mut Vec<Child<T>>, key: T::Key) -> Option<T> {
        let at = children.partition_point(|child| child.last.key() < key);
        let child = children.get_mut(at)?;
        let item = child.items.remove(key)?;
        match child.items.last() {
            Some(last) => {
                child.last = *last;
                if item.weight() == child.least {
                    child.least = child.items.least();
                }
            }
            None => _ = children.remove(at),
        }
        Some(item)
    }

    /// The first item past `after` whose weight is at most `heaviest`.
    pub fn find(&self, after: T::Key, heaviest: i64) -> Option<&T> {
        match self {
            Self::Leaf(items) => items.iter().find(|item| (item.weight() <= heaviest) & (item.key() > after)),
            Self::Branch(children) => {
                let light = children.iter().filter(|it| (it.least <= heaviest) & (it.last.key() > after));
                light.into_iter().find_map(|child| child.items.find(after, heaviest))
            }
        }
    }

    /// Some of the items just before `key`, up to the last of those; none only if there are none.
    pub fn before(&self, key: T::Key) -> &[T] {
        match self {
            Self::Leaf(items) => &items[..items.partition_point(|item| item.key() < key)],
            Self::Branch(children) => {
                let at = children.partition_point(|child| child.last.key() < key);
                let inside =
                    children.get(at).map(|child| child.items.before(key)).filter(|it| !it.is_empty());
                inside.or_else(|| Some(children[..at].last()?.items.before(key))).unwrap_or_default()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::{RngExt, SeedableRng};

    use super::*;

    impl Item for (u32, i64) {
        type Key = u32;

        fn key(&self) -> u32 {
            self.0
        }

        fn weight(&self) -> i64 {
            self.1
        }
    }

    #[test]
    fn it_agrees_with_a_map_as_it_grows_and_empties() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        let (mut sorted, mut map) = (Sorted::default(), BTreeMap::new());
        for step in 0..30_000 {
            let (key, weight) = (random.random_range(0..6000), random.random_range(0..100));
            if step < 10_000 && !map.contains_key(&key) {
                map.insert(key, weight);
                sorted.insert((key, weight));
            } else if step % 7 == 0 {
                let last = sorted.last().map(|last| last.0);
                assert_eq!(last.and_then(|last| sorted.remove(last)), map.pop_last());
            } else if step % 3 == 0 {
                assert_eq!(sorted.remove(key), map.remove_entry(&key));
            }
            let light = map.range(key + 1..).find(|(_, it)| **it <= weight / 8);
            assert_eq!(sorted.find(key, weight / 8).map(|item| item.0), light.map(|(key, _)| *key));
            assert_eq!(
                sorted.before(key).last().map(|item| item.0),
                map.range(..key).next_back().map(|it| *it.0)
            );
        }
    }
}
