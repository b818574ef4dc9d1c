//! Whether a file is a whole picture. Only its structure is walked, so no size that it claims is ever allocated.

use crate::base::files;

pub const EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "webp", "gif"];
/// No deflate stream grows by more.
const MOST_INFLATION: u64 = 1_032;

/// Why `bytes` are no PNG, JPEG, WebP or GIF image, as the end of a sentence. Any of them may have another's extension.
pub fn fault(bytes: &[u8]) -> Option<String> {
    let (format, whole) = match bytes {
        [0x89, b'P', b'N', b'G', rest @ ..] => ("PNG", png(rest)),
        [0xff, 0xd8, rest @ ..] => ("JPEG", jpeg(rest)),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => ("WebP", webp(&bytes[4..])),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', rest @ ..] => ("GIF", gif(rest)),
        _ => return Some(format!("{}, not a PNG, JPEG, WebP or GIF image", what_else(bytes))),
    };
    whole.is_none().then(|| format!("a {format} image that is cut off or damaged"))
}

/// What a file is that is not what its name says.
pub fn what_else(bytes: &[u8]) -> &'static str {
    match files::decode(bytes).map(|text| text.trim_start().starts_with('<')) {
        _ if bytes.is_empty() => "empty",
        Some(true) => "HTML or other markup",
        Some(false) => "text",
        None => "in another format",
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

fn png(mut rest: &[u8]) -> Option<()> {
    let (mut pixels, mut packed) = (0, 0);
    take::<4>(&mut rest).filter(|mark| mark == b"\r\n\x1a\n")?;
    loop {
        let length = u32::from_be_bytes(take(&mut rest)?);
        let (mut chunk, mut sum) = (rest.split_off(..length as usize + 4)?, flate2::Crc::new());
        sum.update(chunk);
        let is_intact = u32::from_be_bytes(take(&mut rest)?) == sum.sum();
        let kind = take(&mut chunk)?;
        let mut side = || take(&mut chunk).map(u32::from_be_bytes).map(u64::from);
        match &kind {
            b"IHDR" | b"IDAT" if !is_intact => return None,
            b"IHDR" => pixels = side()? * side()?,
            b"IDAT" => packed += u64::from(length),
            b"IEND" => return (1..=packed * MOST_INFLATION * 8).contains(&pixels).then_some(()),
            _ => {}
        }
    }
}

/// Segments are skipped by their lengths, so the end of an embedded thumbnail is not taken for the picture's.
fn jpeg(mut rest: &[u8]) -> Option<()> {
    let mut has_scan = false;
    loop {
        rest = &rest[rest.iter().position(|byte| *byte == 0xff)? + 1..];
        match *rest.first()? {
            0xd9 => return has_scan.then_some(()),
            0x00 | 0x01 | 0xd0..=0xd8 | 0xff => {}
            marker => {
                has_scan |= marker == 0xda;
                let [_, high, low] = take(&mut rest)?;
                rest.split_off(..usize::from(u16::from_be_bytes([high, low])).checked_sub(2)?)?;
            }
        }
    }
}

fn webp(mut rest: &[u8]) -> Option<()> {
    let length = u32::from_le_bytes(take(&mut rest)?);
    let (mut chunks, mut has_picture) = (rest.get(4..length as usize)?, false);
    while let Some(kind) = take(&mut chunks) {
        let length = u32::from_le_bytes(take(&mut chunks)?) as usize;
        chunks.split_off(..length)?;
        _ = chunks.split_off(..length % 2);
        has_picture |= length > 0 && [b"VP8 ", b"VP8L", b"ANMF"].contains(&&kind);
    }
    has_picture.then_some(())
}

fn gif(mut rest: &[u8]) -> Option<()> {
    let palette = |flags: u8| if flags & 0x80 == 0 { 0 } else { 6_usize << (flags & 7) };
    let mut has_picture = false;
    let [.., flags, _, _] = take::<7>(&mut rest)?;
    rest.split_off(..palette(flags))?;
    loop {
        let before_blocks = match take(&mut rest)? {
            [b';'] => return has_picture.then_some(()),
            [b'!'] => 1,
            [b','] => {
                has_picture = true;
                palette(take::<9>(&mut rest)?[8]) + 1
            }
            _ => return None,
        };
        rest.split_off(..before_blocks)?;
        while let [length @ 1..=255] = take(&mut rest)? {
            rest.split_off(..usize::from(length))?;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use image::ImageFormat;

    fn samples() -> Vec<Vec<u8>> {
        let picture = image::RgbImage::from_fn(9, 7, |x, y| [x as u8 * 28, y as u8 * 36, 255].into());
        let encoded = [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP].map(|format| {
            let mut bytes = std::io::Cursor::new(Vec::new());
            picture.write_to(&mut bytes, format).unwrap();
            bytes.into_inner()
        });
        let gif = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff!\xfe\x01;\0,\0\0\0\0\x01\0\x01\0\0\x02\x02\x44\x01\0;";
        encoded.into_iter().chain([gif.to_vec()]).collect()
    }

    #[test]
    fn a_picture_passes_whole_or_with_more_after_it_and_never_cut() {
        for whole in samples() {
            assert_eq!([fault(&whole), fault(&[&whole, &b"more"[..]].concat())], [None, None]);
            assert!((0..whole.len()).all(|length| fault(&whole[..length]).is_some()));
        }
    }

    #[test]
    fn a_header_that_claims_more_than_the_data_can_hold_is_damage() {
        let (mut png, mut sum) = (samples().remove(0), flate2::Crc::new());
        png[16..24].copy_from_slice(&[0, 1, 0, 0, 0, 1, 0, 0]);
        sum.update(&png[12..29]);
        png[29..33].copy_from_slice(&sum.sum().to_be_bytes());
        assert_eq!(fault(&png).unwrap(), "a PNG image that is cut off or damaged");
    }

    #[test]
    fn no_damage_makes_the_walk_panic() {
        let mut random = fastrand::Rng::with_seed(1);
        for whole in samples() {
            let refused = (0..2_000).filter(|_| {
                let mut bytes = whole.clone();
                (0..3).for_each(|_| bytes[random.usize(4..whole.len())] = random.u8(..));
                fault(&bytes).is_some()
            });
            assert!(refused.count() > 0);
        }
    }
}
