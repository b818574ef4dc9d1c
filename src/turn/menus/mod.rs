//! The composer's menus: the picker, the tools menu and the switch between chat and the site's other product.
//!
//! Each type here works on the page that a tab shows. Whoever holds the tab loads the pages.

mod chooser;
mod chosen;
mod controls;
mod lineup;
mod mode;
mod offer;
mod picker;
mod put_back;
mod state;
mod switches;

pub use chooser::{Chooser, Choosing};
pub use chosen::Chosen;
pub use controls::Menus;
pub use lineup::{Availability, Lineup};
pub use mode::ModeSwitch;
pub use picker::Picker;
pub use put_back::PutBack;
pub use switches::{SwitchedOn, Switches};
