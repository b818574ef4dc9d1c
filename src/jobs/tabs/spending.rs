//! Which free tab to spend on what. Three tabs cannot keep every page, and a wrong guess costs only a page load.

/// So that one tab is left to keep a chat.
const MOST_READY: usize = 2;

/// What a free tab has, or is loading.
#[derive(Clone, Debug, PartialEq)]
pub enum Stock {
    Nothing,
    /// A fresh chat.
    Ready(String),
    /// A chat that has just been answered. A job is waiting to go on in one that is due.
    Chat {
        address: String,
        is_due: bool,
    },
}

/// Where a page goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spend {
    NewTab,
    /// By its place among the free ones.
    Free(usize),
}

/// The free tabs, oldest first, and whether one more may be opened.
pub struct Shelf {
    pub free: Vec<Stock>,
    pub has_room: bool,
}

impl Shelf {
    pub fn place_of(&self, wanted: &str) -> Option<usize> {
        self.oldest(|stock| matches!(stock, Stock::Ready(address) | Stock::Chat { address, .. } if address == wanted))
    }

    /// For a job whose page no tab has. A job in an earlier chat leaves the latest other chat alone, since two
    /// chats that are continued in turn would otherwise always drive each other out.
    pub fn for_job(&self, is_in_earlier_chat: bool) -> Spend {
        let spares_chat = is_in_earlier_chat && self.count(is_loose_chat) == 1;
        let chat = self.oldest(is_loose_chat).filter(|_| !spares_chat);
        let used = self.surplus().or(chat).or(self.oldest(is_ready)).or(self.oldest(is_loose_chat));
        self.unused().unwrap_or(Spend::Free(used.unwrap_or(0)))
    }

    /// For a fresh chat that is loaded ahead, unless `copies` tabs have it already.
    pub fn for_spare(&self, address: &str, copies: usize) -> Option<Spend> {
        match (self.copies_of(address), self.count(is_ready) >= MOST_READY) {
            (known, _) if known >= copies => None,
            (0, true) => self.surplus().or(self.oldest(is_ready)).map(Spend::Free),
            (_, true) => None,
            (_, false) => self.unused().or(self.oldest(is_loose_chat).map(Spend::Free)),
        }
    }

    /// A tab that costs no page.
    pub fn unused(&self) -> Option<Spend> {
        self.oldest(|stock| *stock == Stock::Nothing).map(Spend::Free).or(self.has_room.then_some(Spend::NewTab))
    }

    pub fn copies_of(&self, wanted: &str) -> usize {
        self.count(|stock| matches!(stock, Stock::Ready(address) if address == wanted))
    }

    /// A fresh chat that another tab has too.
    fn surplus(&self) -> Option<usize> {
        self.oldest(|stock| matches!(stock, Stock::Ready(address) if self.copies_of(address) > 1))
    }

    fn oldest(&self, fits: impl Fn(&Stock) -> bool) -> Option<usize> {
        self.free.iter().position(fits)
    }

    fn count(&self, fits: impl Fn(&Stock) -> bool) -> usize {
        self.free.iter().filter(|stock| fits(stock)).count()
    }
}

fn is_ready(stock: &Stock) -> bool {
    matches!(stock, Stock::Ready(_))
}

fn is_loose_chat(stock: &Stock) -> bool {
    matches!(stock, Stock::Chat { is_due: false, .. })
}

#[cfg(test)]
mod tests {
    use super::Spend::{Free, NewTab};
    use super::*;

    /// A letter is a fresh chat, a digit a kept chat, `!` one that is due, `-` a tab with nothing and `+` room for one.
    fn shelf(tabs: &str) -> Shelf {
        let stock = |sign: char| match sign {
            '+' => None,
            '-' => Some(Stock::Nothing),
            'a'..='z' => Some(Stock::Ready(sign.into())),
            _ => Some(Stock::Chat { address: sign.into(), is_due: sign == '!' }),
        };
        Shelf { free: tabs.chars().filter_map(stock).collect(), has_room: tabs.contains('+') }
    }

    #[test]
    fn a_job_takes_the_page_that_is_least_likely_to_be_wanted() {
        let spent = |is_in_earlier_chat, all: [&str; 5]| all.map(|tabs| shelf(tabs).for_job(is_in_earlier_chat));
        assert_eq!(spent(false, ["1-+", "a1+", "1aa", "ab1", "!a"]), [Free(1), NewTab, Free(1), Free(2), Free(1)]);
        assert_eq!(spent(true, ["1ab", "a12", "!1", "!!", "1+"]), [Free(1), Free(1), Free(1), Free(0), NewTab]);
    }

    #[test]
    fn a_spare_drives_out_no_chat_that_is_due_and_no_other_sites_only_page() {
        let spent = |copies, all: [&str; 5]| all.map(|tabs| shelf(tabs).for_spare("a", copies));
        assert_eq!(spent(1, ["a1", "b1", "b!", "1+", "bc"]), [None, Some(Free(1)), None, Some(NewTab), Some(Free(0))]);
        assert_eq!(spent(2, ["a1", "ab", "aa", "a!", "a-"]), [Some(Free(1)), None, None, None, Some(Free(1))]);
    }
}
