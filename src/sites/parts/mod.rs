//! A turn as an ordered list of parts, and the one renderer that makes an answer of them.
//! Every part is rendered, is known decoration, or is named as missing. `docs/reading.md` has the rules.

pub mod data;
pub mod documents;
mod gaps;
#[cfg(test)]
mod tests;

use super::{Answer, Asset};
use crate::base::excerpt;
use crate::text::cited::Cited;
use crate::text::markdown::fenced;
use serde_json::Value;

const LONGEST_NAME: usize = 60;

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// Markdown that goes straight on from the part before it.
    Text(String),
    /// The end of a paragraph.
    Break,
    /// A citation of the text before it.
    Source {
        title: String,
        url: String,
    },
    /// Words within a sentence that the model did not write, such as a cited file's name. The raw text lacks them.
    Aside(String),
    /// The name of the document or data that follows. The raw text lacks it.
    Title(String),
    /// A document that is a program, or the source of a drawing.
    Code {
        language: String,
        source: String,
    },
    Data(Value),
    File(Asset),
    Image(Asset),
    /// A known step or ornament, which says nothing to the reader.
    Decoration,
    /// Something to warn of, which has no place in the text.
    Caveat(String),
    /// Something that the site shows and we cannot read, by name.
    Unknown(String),
    /// What another witness has in the place of an unknown part.
    Borrowed {
        markdown: Cited,
        raw: String,
    },
}

impl Part {
    pub fn unknown(name: &str) -> Self {
        let name = name.replace(|c: char| !c.is_alphanumeric() && !"_-.:,'".contains(c), " ");
        Self::Unknown(excerpt(&name, LONGEST_NAME))
    }

    /// The caveat for a widget or card that we know only by its shape.
    pub fn undrawn(name: &str) -> Self {
        let name = excerpt(&one_line(name), LONGEST_NAME);
        Self::Caveat(format!("The answer's `{name}` is given as its data. Open the chat to see it drawn."))
    }

    pub fn source(title: &str, url: &str) -> Self {
        Self::Source { title: one_line(title), url: url.to_owned() }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown(_))
    }
}

/// `parts` as paragraphs of their own.
pub fn apart(parts: impl IntoIterator<Item = Part>) -> Vec<Part> {
    [Part::Break].into_iter().chain(parts).chain([Part::Break]).collect()
}

/// A label or a cell: no line ends, and none of the private characters that the sites use as markers and icons.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || ('\u{e000}'..='\u{f8ff}').contains(&c));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The answer's text, files, images and warnings. What else is known of it is the decoder's to add.
pub fn render(parts: Vec<Part>) -> Answer {
    let mut answer = Answer::default();
    for part in &parts {
        match part {
            Part::File(file) if !answer.files.contains(file) => answer.files.push(file.clone()),
            Part::Image(image) if answer.images.iter().all(|known| known.name != image.name) => {
                answer.images.push(image.clone());
            }
            Part::Caveat(caveat) if !answer.warnings.contains(caveat) => answer.warnings.push(caveat.clone()),
            _ => {}
        }
    }
    answer.write(parts);
    answer
}

impl Answer {
    fn write(&mut self, parts: Vec<Part>) {
        self.markdown = written(&parts, Form::Markdown);
        self.raw = Some(written(&parts, Form::Raw).text).filter(|raw| *raw != self.markdown.text);
        self.warnings.extend(gaps::warning(&parts));
        self.parts = if parts.iter().any(Part::is_unknown) { parts } else { Vec::new() };
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Markdown,
    /// Only what the model wrote, so that JSON and code come out whole.
    Raw,
}

fn written(parts: &[Part], form: Form) -> Cited {
    let mut writer = Writer::default();
    for part in parts {
        match (part, form) {
            (Part::Text(text), _) | (Part::Borrowed { raw: text, .. }, Form::Raw) => writer.text(text),
            (Part::Break, _) | (Part::Title(_), Form::Raw) => writer.seam = Seam::Paragraph,
            (Part::Source { title, url }, _) => writer.text.cite(title, url),
            (Part::Code { language, source }, _) => writer.paragraph(&fenced(language, source)),
            (Part::Data(data), _) => writer.paragraph(&data::markdown(data)),
            (Part::Title(title), _) if !one_line(title).is_empty() => {
                writer.paragraph(&format!("**{}**", one_line(title)));
            }
            (Part::Aside(words), Form::Markdown) => writer.text(&one_line(words)),
            (Part::Unknown(name), Form::Markdown) => writer.text(&format!("[Missing here: {name}]")),
            (Part::Borrowed { markdown, .. }, _) => {
                for (text, citation) in markdown.pieces() {
                    writer.text(text);
                    citation.into_iter().for_each(|citation| writer.text.cite(&citation.title, &citation.url));
                }
            }
            _ if writer.seam == Seam::None => writer.seam = Seam::Omission,
            _ => {}
        }
    }
    writer.text.trimmed()
}

/// What lies between the text so far and the next.
#[derive(Clone, Copy, Default, PartialEq)]
enum Seam {
    #[default]
    None,
    /// A part that left no text, and should leave no stray space either.
    Omission,
    Paragraph,
}

#[derive(Default)]
struct Writer {
    text: Cited,
    seam: Seam,
}

impl Writer {
    fn text(&mut self, mut text: &str) {
        let stood_alone = self.seam == Seam::Omission && self.text.text.ends_with("\n\n") && text.starts_with('\n');
        if self.seam == Seam::Paragraph || stood_alone {
            let Some(first) = text.find(|c: char| !c.is_whitespace()) else { return self.seam = Seam::Paragraph };
            text = &text[text[..first].rfind('\n').map_or(0, |end| end + 1)..];
            self.text.trim_end();
            self.text.push_str("\n\n");
        } else if self.seam == Seam::Omission && text.starts_with(|c| " \n.,;:!?)".contains(c)) {
            self.text.trim_spaces();
        }
        if !text.is_empty() {
            self.text.push_str(text);
            self.seam = Seam::None;
        }
    }

    fn paragraph(&mut self, text: &str) {
        self.seam = Seam::Paragraph;
        self.text(text);
        self.seam = Seam::Paragraph;
    }
}
