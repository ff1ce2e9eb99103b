//! Finding a name among a fixed set: a struct's fields, an enum's variants, a registry's methods.

/// A small open-addressed table. Its contents are the author's, so callers cannot flood it.
#[derive(Clone)]
pub(crate) struct Names {
    /// Indices into `entries`. Empty, or a power of two long and mostly vacant.
    slots: Vec<u32>,
    entries: Vec<(Ends, Box<str>)>,
}

/// A name's first and last bytes. With its length, they settle a name of up to 16 bytes.
type Ends = (u64, u64);

const VACANT: u32 = u32::MAX;

impl Names {
    pub(crate) const NONE: Self = Self { slots: Vec::new(), entries: Vec::new() };

    pub(crate) fn new(names: impl Iterator<Item: Into<Box<str>>>) -> Self {
        Self::of(names.map(Into::into).collect())
    }

    fn of(names: Vec<Box<str>>) -> Self {
        let entries = Vec::from_iter(names.into_iter().map(|name| (ends(name.as_bytes()), name)));
        let size = (entries.len() * 4).next_power_of_two();
        let mut slots = vec![VACANT; size];
        for ((ends, name), index) in entries.iter().zip(0..) {
            let mut at = hash(*ends, name);
            while slots[at % size] != VACANT {
                at += 1;
            }
            slots[at % size] = index;
        }
        Self { slots, entries }
    }

    /// The first position that `name` had among those given to [`Self::new`].
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.find_inline(name)
    }

    /// As [`Self::find`], for a loop over a message's keys.
    #[inline(always)]
    pub(crate) fn find_inline(&self, name: &str) -> Option<usize> {
        let ends = ends(name.as_bytes());
        let mut at = hash(ends, name);
        loop {
            let index = *self.slots.get(at & self.slots.len().wrapping_sub(1))? as usize;
            let (known_ends, known) = self.entries.get(index)?;
            if *known_ends == ends
                && known.len() == name.len()
                && (name.len() <= 16 || **known == *name)
            {
                return Some(index);
            }
            at += 1;
        }
    }

    pub(crate) fn get(&self, position: usize) -> &str {
        &self.entries[position].1
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(_, name)| &**name)
    }
}

#[inline(always)]
fn ends(name: &[u8]) -> Ends {
    if let (Some(&head), Some(&tail)) = (name.first_chunk(), name.last_chunk()) {
        (u64::from_le_bytes(head), u64::from_le_bytes(tail))
    } else if let (Some(&head), Some(&tail)) = (name.first_chunk(), name.last_chunk()) {
        (u32::from_le_bytes(head).into(), u32::from_le_bytes(tail).into())
    } else if let (Some(&head), Some(&tail)) = (name.first_chunk(), name.last()) {
        (u16::from_le_bytes(head).into(), tail.into())
    } else {
        (name.first().copied().unwrap_or(0).into(), 0)
    }
}

#[inline(always)]
fn hash((head, tail): Ends, name: &str) -> usize {
    let middle = if name.len() > 16 { hash_middle(name.as_bytes()) } else { 0 };
    let product = u128::from(head ^ tail.rotate_left(29) ^ middle) * 0x9E37_79B9_7F4A_7C15;
    (((product >> 64) as u64 ^ product as u64) >> 33) as usize
}

#[inline(never)]
fn hash_middle(name: &[u8]) -> u64 {
    let words = name[8..].as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    words.fold(0, |hash: u64, word| {
        (hash.rotate_left(23) ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    })
}
