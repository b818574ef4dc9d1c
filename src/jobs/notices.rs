//! Tells the person of a limit or a needed sign-in, by webhook and on the desktop. No notice holds any words from a chat.

use crate::base::failure::{Code, Failure};
use crate::base::lock;
use crate::base::settings::Settings;
use crate::sites::SiteId;
use serde_json::json;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::{Duration, Instant};

const REPEAT_AFTER: Duration = Duration::from_secs(600);
const TIME_TO_POST: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Notices(Mutex<Vec<(SiteId, Code, Instant)>>);

impl Notices {
    pub fn tell(&self, settings: &Settings, site: SiteId, failure: &Failure) {
        let text = match (failure.code, site.title()) {
            (Code::SignedOut, title) => format!("{title} is signed out. Run: gpt-tools login {site}"),
            (Code::NeedsHuman, title) => format!("{title} needs you. If it shows a check, run: gpt-tools login {site}"),
            (Code::RateLimited, title) => format!("{title} has reached a usage limit."),
            (Code::OverBudget, title) => format!("{title} has reached your daily message limit."),
            (Code::AccountWarning, title) => {
                format!("{title} warned about the account. Nothing is sent until: gpt-tools resume {site}")
            }
            _ => return,
        };
        let mut told = lock(&self.0);
        told.retain(|(.., at)| at.elapsed() < REPEAT_AFTER);
        if told.iter().any(|(known, code, _)| (*known, *code) == (site, failure.code)) {
            return;
        }
        told.push((site, failure.code, Instant::now()));
        if settings.desktop_notices {
            show_on_desktop(&text, !matches!(failure.code, Code::RateLimited | Code::OverBudget));
        }
        if let Some(url) = settings.webhook_url.clone() {
            let body =
                json!({ "event": failure.code, "site": site, "retry_at": failure.retry_at, "text": text }).to_string();
            tokio::task::spawn_blocking(move || {
                let request = ureq::post(url.as_str())
                    .content_type("application/json")
                    .config()
                    .timeout_global(Some(TIME_TO_POST));
                // The error would quote the address, which is often the hook's secret.
                if request.build().send(body).is_err() {
                    tracing::warn!("the webhook did not take a notice");
                }
            });
        }
    }
}

fn show_on_desktop(text: &str, needs_person: bool) {
    // macOS drops a script's notification unless Script Editor may notify. An alert needs no permission.
    let display = if needs_person {
        "display alert \"gpt-tools\" message (item 1 of argv) giving up after 300"
    } else {
        "display notification (item 1 of argv) with title \"gpt-tools\""
    };
    let script = ["-e", "on run argv", "-e", display, "-e", "end run"];
    let (program, arguments) =
        if cfg!(target_os = "macos") { ("osascript", &script[..]) } else { ("notify-send", &["gpt-tools"][..]) };
    let _ = tokio::process::Command::new(program)
        .args(arguments)
        .arg(text)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
}
