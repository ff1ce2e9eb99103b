//! Frames do not depend on how the bytes arrive, and what is written is read back.

#[path = "../../wsp-core/src/rpc/id_scan.rs"]
#[expect(dead_code, reason = "only the envelope asks whether a message is whole")]
mod id_scan;
#[path = "../../wsp-core/src/rpc/framing.rs"]
#[expect(dead_code, reason = "only the server asks about a backlog")]
mod subject;

use subject::{Frame, FrameReader, Framing};

struct Trickle<'a>(&'a [u8], usize);

impl std::io::Read for Trickle<'_> {
    fn read(&mut self, room: &mut [u8]) -> std::io::Result<usize> {
        let count = self.1.min(room.len());
        self.0.read(&mut room[..count])
    }
}

/// Each message, or `None` for one that is too large.
fn frames(input: &[u8], framing: Framing, limit: usize, stride: usize) -> Vec<Option<Vec<u8>>> {
    let mut reader = FrameReader::new(Trickle(input, stride), framing, limit);
    // Holding the first few makes the reader move between buffers, as running handlers do.
    let mut held = Vec::new();
    let copy = |frame| {
        let Frame::Message(message) = frame else { return None };
        let bytes = message.to_vec();
        held.extend((held.len() < 2).then_some(message));
        Some(bytes)
    };
    std::iter::from_fn(|| reader.next().unwrap()).map(copy).collect()
}

pub fn fuzz(choice: u8, data: &[u8]) {
    let framing = if choice & 1 == 0 { Framing::Headers } else { Framing::Lines };
    let (limit, stride) =
        ([5, 1 << 20][usize::from(choice >> 1 & 1)], usize::from(choice >> 3) + 1);
    // A long run stands for each 0xFF, to reach the limits on a header and a buffer.
    let mut runs = if choice & 4 == 0 { 0..0 } else { 0..9 };
    let mut stretch =
        |&byte: &u8| vec![byte; if byte == 0xFF && runs.next().is_some() { 8180 } else { 1 }];
    let input: Vec<u8> = data.iter().flat_map(&mut stretch).collect();
    let stride = if input.len() > data.len() { stride * 97 } else { stride };
    // When and how often a message that is too large is reported depends on how it arrives.
    let kept = |stride| frames(&input, framing, limit, stride).into_iter().flatten();
    assert!(kept(stride).eq(kept(usize::MAX)));

    let is_message = |piece: &&[u8]| !piece.trim_ascii().is_empty();
    let messages: Vec<_> = input.split(|byte| b"\r\n".contains(byte)).filter(is_message).collect();
    let mut written = Vec::new();
    messages.iter().for_each(|message| framing.write(message, &mut written));
    let expected: Vec<_> =
        messages.iter().map(|m| (m.len() <= limit).then(|| m.to_vec())).collect();
    assert_eq!(
        frames(&written, framing, limit, usize::MAX).len().min(expected.len()),
        expected.len()
    );
    assert!(
        frames(&written, framing, limit, stride).iter().flatten().eq(expected.iter().flatten())
    );
}
