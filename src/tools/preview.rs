//! Copies of images that together fit in one result.

use super::Block;
use crate::base::lock;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageReader, RgbImage};
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// With base64's third on top, this leaves 150 KB of a 1 MB result for text.
const TOTAL_BYTES: usize = 630_000;
/// Smaller copies would show nothing worth critiquing.
const LEAST_BYTES: usize = 10_000;
/// Models gain nothing from more, and some clients refuse more.
const LONGEST_SIDE: u32 = 1_568;
/// Decoding takes up to 15 bytes for each pixel. No site makes a picture near this.
const MOST_PIXELS: u64 = 25_000_000;
/// Larger pictures are decoded one at a time.
const MOST_PIXELS_BESIDE_OTHERS: u64 = 4_000_000;
const MOST_THREADS: usize = 4;
const JPEG_QUALITY: u8 = 80;
/// What a detailed picture takes at that quality. It is a first guess; the result is measured.
const BYTES_PER_PIXEL: f64 = 0.2;

static LARGE_PICTURE: Mutex<()> = Mutex::new(());

/// One entry for each path. `None` where there was no room, or the file could not be read.
pub fn of_all(paths: &[PathBuf]) -> Vec<Option<Block>> {
    let (embedded, rest) = paths.split_at(paths.len().min(TOTAL_BYTES / LEAST_BYTES));
    let share = TOTAL_BYTES / embedded.len().max(1);
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    std::thread::scope(|scope| {
        let work = |paths: &[PathBuf]| paths.iter().map(|path| of(path, share)).collect::<Vec<_>>();
        let workers: Vec<_> = embedded
            .chunks(embedded.len().div_ceil(threads).max(1))
            .map(|paths| scope.spawn(move || work(paths)))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_default())
            .chain(rest.iter().map(|_| None))
            .collect()
    })
}

fn of(path: &Path, most_bytes: usize) -> Option<Block> {
    let bytes = std::fs::read(path).ok()?;
    let (mime, (width, height)) = (reader(&bytes)?.format()?.to_mime_type(), reader(&bytes)?.into_dimensions().ok()?);
    if bytes.len() <= most_bytes && width.max(height) <= LONGEST_SIDE {
        return Some(Block::Image { bytes, mime });
    }
    let pixels = u64::from(width) * u64::from(height);
    decoded(path, pixels, |picture| scaled(&on_white(picture), pixels, most_bytes))?
}

/// Each other type of source would add a copy of all the decoders to the program.
pub fn reader(bytes: &[u8]) -> Option<ImageReader<Cursor<&[u8]>>> {
    ImageReader::new(Cursor::new(bytes)).with_guessed_format().ok()
}

/// Lends a picture's pixels, unless there are too many.
pub fn decoded<T>(path: &Path, pixels: u64, with: impl FnOnce(DynamicImage) -> T) -> Option<T> {
    if pixels > MOST_PIXELS {
        return None;
    }
    let _alone = (pixels > MOST_PIXELS_BESIDE_OTHERS).then(|| lock(&LARGE_PICTURE));
    Some(with(reader(&std::fs::read(path).ok()?)?.decode().ok()?))
}

fn scaled(picture: &RgbImage, pixels: u64, most_bytes: usize) -> Option<Block> {
    let (width, height) = picture.dimensions();
    let fitting = (most_bytes as f64 / BYTES_PER_PIXEL / pixels as f64).sqrt();
    let mut scale = fitting.min(f64::from(LONGEST_SIDE) / f64::from(width.max(height))).min(1.0);
    loop {
        let side = |full: u32| ((f64::from(full) * scale) as u32).max(1);
        let smaller = (scale < 1.0).then(|| image::imageops::thumbnail(picture, side(width), side(height)));
        let mut jpeg = Vec::new();
        JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY)
            .encode_image(smaller.as_ref().unwrap_or(picture))
            .ok()?;
        if jpeg.len() <= most_bytes {
            return Some(Block::Image { bytes: jpeg, mime: "image/jpeg" });
        }
        scale *= (most_bytes as f64 / jpeg.len() as f64).sqrt() * 0.95;
    }
}

/// JPEG has no transparency, and what hides under a clear pixel is arbitrary.
fn on_white(picture: DynamicImage) -> RgbImage {
    if !picture.color().has_alpha() {
        return picture.into_rgb8();
    }
    let clear = picture.into_rgba8();
    RgbImage::from_fn(clear.width(), clear.height(), |x, y| {
        let [red, green, blue, alpha] = clear.get_pixel(x, y).0.map(u16::from);
        [red, green, blue].map(|colour| ((colour * alpha + 255 * (255 - alpha)) / 255) as u8).into()
    })
}
