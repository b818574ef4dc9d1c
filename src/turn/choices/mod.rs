//! What can be chosen in a site's menus, and what is known of the person's own choices. Nothing here touches a page.

mod choice;
mod remembered;
mod sighting;

pub use choice::{Choice, Switch};
pub use remembered::{Disturbance, Remembered};
pub use sighting::LiveRecord;
