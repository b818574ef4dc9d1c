//! An image's proportions and transparency: asking for them, and telling whether they came.

use crate::base::failure::{Result, bad_argument};
use image::ImageDecoder;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Sites round a picture's sides.
const TOLERANCE: f64 = 0.02;
const MOST_LOPSIDED: f64 = 10.0;

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Wish {
    /// Width to height, such as 16:9.
    aspect_ratio: Option<String>,
    /// Ask for a transparent background.
    transparent: Option<bool>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Shape {
    width: u32,
    height: u32,
    /// Some pixel is not wholly opaque.
    transparent: bool,
}

impl Wish {
    /// To follow the prompt, since the site has no control for either.
    pub fn words(&self) -> Result<String> {
        let ratio = self
            .ratio()?
            .map(|(width, height)| format!("Give it an aspect ratio of {width}:{height} (width to height)."));
        let background = self.transparent.map(|is_transparent| match is_transparent {
            true => "Give it a transparent background, as a PNG with an alpha channel.".to_owned(),
            false => "Give it an opaque background.".to_owned(),
        });
        Ok(ratio.into_iter().chain(background).map(|sentence| format!("\n\n{sentence}")).collect())
    }

    fn ratio(&self) -> Result<Option<(f64, f64)>> {
        let Some(given) = &self.aspect_ratio else { return Ok(None) };
        let sides = given.split_once([':', 'x', 'X', '×', '/']);
        let sides =
            sides.and_then(|(width, height)| width.trim().parse::<f64>().ok().zip(height.trim().parse::<f64>().ok()));
        let is_usable = |(width, height): &(f64, f64)| {
            *width > 0.0 && (1.0 / MOST_LOPSIDED..=MOST_LOPSIDED).contains(&(width / height))
        };
        sides.filter(is_usable).map(Some).ok_or_else(|| {
            bad_argument("`aspect_ratio` must be a width and a height, such as 16:9, of which neither is over ten times the other.")
        })
    }

    /// How the image with this number is not what was asked for.
    pub fn misses(&self, number: usize, Shape { width, height, transparent }: &Shape) -> Vec<String> {
        let found = f64::from(*width) / f64::from(*height);
        let ratio =
            self.ratio().ok().flatten().filter(|(across, down)| (found * down / across - 1.0).abs() > TOLERANCE);
        let ratio = ratio.map(|(across, down)| {
            format!("Image {number} is {width}×{height}, not the {across}:{down} that was asked for.")
        });
        let background = self.transparent.filter(|wanted| wanted != transparent).map(|wanted| match wanted {
            true => format!("Image {number} has no transparency, though that was asked for."),
            false => format!("Image {number} has transparency, though none was asked for."),
        });
        ratio.into_iter().chain(background).collect()
    }
}

impl Shape {
    /// Pixels are read only where the format could hold transparency.
    pub fn of(path: &Path) -> Option<Self> {
        let bytes = std::fs::read(path).ok()?;
        let decoder = super::preview::reader(&bytes)?.into_decoder().ok()?;
        let (width, height) = decoder.dimensions();
        let transparent = decoder.color_type().has_alpha()
            && super::preview::decoded(path, u64::from(width) * u64::from(height), |picture| {
                picture.into_rgba8().as_raw().chunks_exact(4).any(|pixel| pixel[3] < u8::MAX)
            })?;
        Some(Self { width, height, transparent })
    }
}

impl std::fmt::Display for Shape {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let transparency = if self.transparent { "with" } else { "no" };
        write!(formatter, "{}×{}, {transparency} transparency", self.width, self.height)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_channel_that_is_wholly_opaque_is_no_transparency() {
        let folder = tempfile::tempdir().unwrap();
        let wish = Wish { aspect_ratio: Some("16 : 9".into()), transparent: Some(true) };
        let misses = |width, alpha| {
            let (mut picture, path) =
                (image::RgbaImage::from_pixel(width, 90, [9, 9, 9, 255].into()), folder.path().join("a.png"));
            picture.put_pixel(5, 5, [9, 9, 9, alpha].into());
            picture.save(&path).unwrap();
            wish.misses(1, &Shape::of(&path).unwrap()).len()
        };
        assert_eq!([misses(161, 0), misses(160, 255), misses(135, 255)], [0, 1, 2]);
        for wrong in ["wide", "0:0", "-1:-1", "1:inf", "NaN:1", "50:1"] {
            assert!(Wish { aspect_ratio: Some(wrong.into()), transparent: None }.words().is_err(), "{wrong}");
        }
    }
}
