//! Deterministic PNG pictures.

use std::io::Write;

use flate2::{Compression, Crc, write::ZlibEncoder};

pub fn picture(width: u32, height: u32, noisy: bool, seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut row = [random.u8(..), random.u8(..), random.u8(..)].repeat(width as usize);
    let mut pixels = ZlibEncoder::new(Vec::new(), if noisy { Compression::none() } else { Compression::fast() });
    for _ in 0..height {
        if noisy {
            random.fill(&mut row);
        }
        let unfiltered = [0];
        pixels.write_all(&unfiltered).and_then(|()| pixels.write_all(&row)).expect("memory takes every write");
    }
    let eight_bit_rgb = [8, 2, 0, 0, 0];
    [
        b"\x89PNG\r\n\x1a\n".to_vec(),
        chunk(b"IHDR", &[&width.to_be_bytes()[..], &height.to_be_bytes(), &eight_bit_rgb].concat()),
        // A picture that was decoded and encoded again loses this, so it never equals the original.
        chunk(b"tEXt", format!("Comment\0stand-in {seed}").as_bytes()),
        chunk(b"IDAT", &pixels.finish().expect("memory takes every write")),
        chunk(b"IEND", &[]),
    ]
    .concat()
}

pub fn size(png: &[u8]) -> Option<(u32, u32)> {
    let number = |at: usize| Some(u32::from_be_bytes(png.get(at..at + 4)?.try_into().ok()?));
    number(16).zip(number(20)).filter(|_| png.starts_with(b"\x89PNG"))
}

fn chunk(kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let mut crc = Crc::new();
    crc.update(kind);
    crc.update(data);
    [&(data.len() as u32).to_be_bytes()[..], kind, data, &crc.sum().to_be_bytes()].concat()
}
