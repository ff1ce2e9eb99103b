//! Finding a key among a schema's few, fixed names.

/// A small open-addressed table. Its contents are the author's, so callers cannot flood it.
pub(super) struct Names {
    /// Empty, or a power of two long and at least half vacant.
    slots: Vec<Option<Slot>>,
}

struct Slot {
    ends: Ends,
    name: Box<str>,
    index: usize,
}

/// A name's first and last bytes. With its length, they settle a name of up to 16 bytes.
type Ends = (u64, u64);

impl Names {
    pub(super) const NONE: Self = Self { slots: Vec::new() };

    pub(super) fn new<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> Self {
        let size = (names.len() * 4).next_power_of_two();
        let mut slots: Vec<Option<Slot>> = (0..size).map(|_| None).collect();
        for (index, name) in names.enumerate() {
            let ends = ends(name.as_bytes());
            let mut at = hash(ends);
            while slots[at % size].is_some() {
                at += 1;
            }
            slots[at % size] = Some(Slot { ends, name: name.into(), index });
        }
        Self { slots }
    }

    /// The position that `name` had among those given to [`Self::new`].
    #[inline(always)]
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        let ends = ends(name.as_bytes());
        let mut at = hash(ends);
        loop {
            let slot = self.slots.get(at & self.slots.len().wrapping_sub(1))?.as_ref()?;
            if slot.ends == ends
                && slot.name.len() == name.len()
                && (name.len() <= 16 || *slot.name == *name)
            {
                return Some(slot.index);
            }
            at += 1;
        }
    }
}

#[inline(always)]
fn ends(name: &[u8]) -> Ends {
    if let (Some(&head), Some(&tail)) = (name.first_chunk(), name.last_chunk()) {
        (u64::from_le_bytes(head), u64::from_le_bytes(tail))
    } else if let (Some(&head), Some(&tail)) = (name.first_chunk(), name.last_chunk()) {
        (u32::from_le_bytes(head).into(), u32::from_le_bytes(tail).into())
    } else {
        (name.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0)
    }
}

#[inline(always)]
fn hash((head, tail): Ends) -> usize {
    let product = u128::from(head ^ tail.rotate_left(29)) * 0x9E37_79B9_7F4A_7C15;
    ((product >> 64) as u64 ^ (product as u64 >> 32)) as u32 as usize >> 1
}
