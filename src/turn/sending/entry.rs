//! How a prompt gets into its message: by which of the editor's ways, or as a file.

use crate::turn::menus::SwitchedOn;

pub const PROMPT_FILE: &str = "prompt.txt";
/// Plain enough for any editor.
const POINTER: &str =
    "My whole message is in the attached prompt.txt. Read it, and reply to it as if I had written it here.";
/// A turn composes four times at most, and the last is kept for the file.
const MOST_DROPS_IN_EDITOR: usize = 3;

#[derive(Default)]
pub struct PromptEntry {
    pub way: Way,
    /// The editor shows other blank lines or ends of lines than the prompt has.
    pub is_respaced: bool,
    pub switched_on: Option<SwitchedOn>,
    /// A send was dropped because the page had not yet taken in all of its files.
    pub lacked_files: bool,
    prompt: String,
    drops: usize,
    /// The last send was dropped for a fault that composing again may avoid.
    has_another_way: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    /// The profile's ways from this one on. Once the prompt is entered, this is the one that it took.
    Editor(usize),
    FileToUpload,
    FileUploaded,
}

impl Default for Way {
    fn default() -> Self {
        Self::Editor(0)
    }
}

impl PromptEntry {
    /// Whether a send that `check_send` has just dropped is worth composing again, on a fresh page.
    pub fn has_another_way(&self) -> bool {
        self.has_another_way
    }

    /// What was learned of one prompt says nothing of the next.
    pub fn begin(&mut self, prompt: &str) {
        if self.prompt != prompt {
            *self = Self { prompt: prompt.to_owned(), ..Self::default() };
        }
        (self.has_another_way, self.switched_on) = (false, None);
    }

    pub fn note_fresh_page(&mut self) {
        self.has_another_way = false;
        if self.way == Way::FileUploaded {
            self.way = Way::FileToUpload;
        }
    }

    /// What goes in the editor.
    pub fn words(&self) -> &str {
        if self.is_in_editor() { &self.prompt } else { POINTER }
    }

    pub fn is_in_editor(&self) -> bool {
        matches!(self.way, Way::Editor(_))
    }

    pub fn files(&self) -> usize {
        usize::from(self.way == Way::FileUploaded)
    }

    pub fn was_dropped(&self) -> bool {
        self.drops > 0
    }

    /// For a fault of the page, not of the way.
    pub fn try_again(&mut self) {
        (self.drops, self.has_another_way) = (self.drops + 1, true);
    }

    /// `ways` is how many the profile has.
    pub fn try_next_way(&mut self, ways: usize) {
        self.try_again();
        self.way = match self.way {
            Way::Editor(used) if used + 1 < ways && self.drops < MOST_DROPS_IN_EDITOR => Way::Editor(used + 1),
            _ => Way::FileToUpload,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_comes_after_the_editors_ways_and_no_later_than_fourth() {
        let tried = |ways, other_drops| {
            let mut entry = PromptEntry::default();
            (0..other_drops).for_each(|_| entry.try_again());
            let mut tried = 0;
            while entry.is_in_editor() {
                entry.try_next_way(ways);
                tried += 1;
            }
            tried
        };
        assert_eq!([tried(1, 0), tried(3, 0), tried(5, 0), tried(3, 1)], [1, 3, 3, 2]);
    }
}
