//! Writes the plain HTML that `layout` arranges, and decides what becomes of white space.

use super::marks::{Piece, is_private, mask, piece_mark};

#[derive(Default)]
pub struct Writer {
    html: String,
    pieces: Vec<Piece>,
    /// White space that is written only if more follows on the same line.
    space: String,
    /// Whether a word that comes next needs a space before it.
    is_parted: bool,
    /// A box that waits for its label, which may be in the next block.
    tick: Option<bool>,
    last: Last,
    /// How many characters and pieces of the model's have been written.
    written: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Last {
    /// The start of a block.
    #[default]
    Edge,
    /// A `br`, which counts only if more follows in the same block.
    Breaks(usize),
    OpeningTag,
    Citation,
    Content,
}

#[derive(Clone, Copy, Default)]
pub struct Within {
    /// Markdown allows no blocks here.
    pub span: bool,
    /// Nor line ends.
    pub line: bool,
    pub cell: bool,
    /// A link whose text has unpaired brackets.
    pub fragile_link: bool,
    /// Which of the `STYLES` are on.
    pub styles: [bool; 3],
    /// A chart that is already named as missing.
    pub chart: bool,
}

impl Writer {
    pub fn finish(mut self) -> (String, Vec<Piece>) {
        self.write_tick(Within::default());
        (self.html, self.pieces)
    }

    /// Grows whenever something other than a block's edge is written.
    pub fn progress(&self) -> usize {
        self.written + self.pieces.len() + usize::from(self.tick.is_some())
    }

    pub fn prose(&mut self, text: &str, within: Within) {
        for c in text.chars().filter(|&c| !is_private(c)) {
            if c.is_ascii_whitespace() {
                self.space.push(c);
                continue;
            }
            let closes = ".,;:!?)。，".contains(c);
            if closes && self.last == Last::Citation {
                self.space.clear();
            }
            self.is_parted &= !closes && c != '"';
            if (within.cell && c == '|') || (within.fragile_link && "[]".contains(c)) {
                self.piece(Piece::Text { markdown: format!("\\{c}"), raw: c.into() }, within);
            } else {
                self.start_content(within);
                self.html.push(mask(c));
            }
        }
    }

    /// Writes words that the model did not write. White space before them stays waiting, as before a citation.
    pub fn remark(&mut self, text: &str, within: Within) {
        let (written, waiting) = (self.written, std::mem::take(&mut self.space));
        let follows_words = matches!(self.last, Last::Content | Last::Citation);
        self.is_parted = false;
        self.start_content(within);
        self.mark(Piece::RemarkStart);
        self.html.extend(follows_words.then_some(' '));
        self.prose(text, Within { line: true, ..within });
        self.mark(Piece::RemarkEnd);
        (self.written, self.space, self.last, self.is_parted) = (written, waiting, Last::Citation, true);
    }

    /// White space before a citation stays waiting: punctuation after it discards that.
    pub fn cite(&mut self, title: &str, url: &str) {
        // Pills with a paragraph to themselves join the text before, so that dropping them leaves no hole.
        let mut text = self.html.as_str();
        while let Some(shorter) = text.strip_suffix("<div>").or_else(|| text.strip_suffix("</div>")) {
            text = shorter;
        }
        let paragraph_tags = self.html.split_off(if text.ends_with("<li>") { self.html.len() } else { text.len() });
        self.mark(Piece::Citation { title: title.to_owned(), url: url.to_owned() });
        self.html += &paragraph_tags;
        if self.last == Last::Content {
            self.last = Last::Citation;
        }
    }

    /// Keeps the words before and after from running together.
    pub fn part(&mut self) {
        self.is_parted = true;
    }

    pub fn tick(&mut self, is_on: bool, within: Within) {
        self.write_tick(within);
        self.tick = Some(is_on);
    }

    pub fn write_tick(&mut self, within: Within) {
        if let Some(is_on) = self.tick.take() {
            self.part();
            self.exact(if is_on { "[x]" } else { "[ ]" }, within);
            self.space.push(' ');
        }
    }

    pub fn written(&self) -> usize {
        self.written
    }

    /// Writes the box, white space or line breaks that were waiting.
    fn start_content(&mut self, within: Within) {
        self.write_tick(within);
        self.written += 1;
        let last = std::mem::replace(&mut self.last, Last::Content);
        let space = std::mem::take(&mut self.space);
        let is_parted = std::mem::take(&mut self.is_parted) && last != Last::OpeningTag;
        let (markdown, raw) = match last {
            Last::Edge => return,
            Last::Breaks(_) if within.line => (if within.cell { "<br>" } else { " " }, " ".to_owned()),
            Last::Breaks(1) => ("  \n", format!("\n{}", space.trim_start_matches('\n'))),
            Last::Breaks(count) => ("\n\n", "\n".repeat(count)),
            _ if space.is_empty() => return self.html.extend(is_parted.then_some(' ')),
            _ if space == " " || within.line || last != Last::Content => return self.html.push(' '),
            // A line end that the model wrote has no indentation after it; one that formats the HTML has.
            _ => (if space.ends_with('\n') { "\n" } else { " " }, space),
        };
        self.mark(Piece::Text { markdown: markdown.into(), raw });
    }

    fn mark(&mut self, piece: Piece) {
        self.html += &piece_mark(self.pieces.len());
        self.pieces.push(piece);
    }

    pub fn piece(&mut self, piece: Piece, within: Within) {
        self.start_content(within);
        self.mark(piece);
    }

    pub fn exact(&mut self, text: &str, within: Within) {
        self.piece(Piece::Text { markdown: cell_safe(text, within), raw: text.into() }, within);
    }

    pub fn line_break(&mut self) {
        self.space.clear();
        self.last = match self.last {
            Last::Edge => Last::Edge,
            Last::Breaks(count) => Last::Breaks(count + 1),
            _ => Last::Breaks(1),
        };
    }

    /// Writes tags at which a block starts or ends.
    pub fn edge(&mut self, tags: &str) {
        // Empty paragraphs must not pile up: `cite` steps back over them.
        match self.html.strip_suffix("</div><div>").filter(|_| tags == "</div>") {
            Some(text) => self.html.truncate(text.len() + tags.len()),
            None => self.html += tags,
        }
        self.space.clear();
        self.last = Last::Edge;
    }

    /// Writes a block's tag, or what stands for it where no block may be.
    pub fn boundary(&mut self, tag: &str, within: Within) {
        match within {
            Within { span: false, .. } => self.edge(tag),
            Within { cell: true, .. } => self.line_break(),
            _ => self.space = " ".into(),
        }
    }

    pub fn open_style(&mut self, style: &str, within: Within) {
        self.start_content(within);
        self.html += &format!("<{style}>");
        self.last = Last::OpeningTag;
    }

    pub fn close_style(&mut self, style: &str) {
        self.html += &format!("</{style}>");
    }

    pub fn open_link(&mut self, within: Within) {
        self.exact("[", within);
        self.last = Last::Edge;
    }

    pub fn close_link(&mut self, destination: &str) {
        // The space before a link's icon is not the model's, so punctuation after the link closes up.
        let words = self.html.trim_end_matches('\u{A0}').len();
        self.is_parted |= words < self.html.len() || !self.space.is_empty();
        self.html.truncate(words);
        self.space.clear();
        let end = format!("]({destination})");
        self.mark(Piece::Text { markdown: end.clone(), raw: end });
        self.last = Last::Content;
    }
}

pub fn cell_safe(text: &str, within: Within) -> String {
    if within.cell { text.replace('|', "\\|") } else { text.to_owned() }
}
