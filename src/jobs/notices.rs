//! Tells the person of a limit, a needed sign-in or the end of research, by webhook and on the desktop.
//!
//! No notice holds any words from a chat.

use crate::base::failure::{Code, Failure};
use crate::base::lock;
use crate::base::settings::Settings;
use crate::sites::SiteId;
use serde_json::{Value, json};
use std::process::Stdio;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use url::Url;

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
        let facts = json!({ "event": failure.code, "site": site, "retry_at": failure.retry_at });
        announce(settings, facts, text, !matches!(failure.code, Code::RateLimited | Code::OverBudget));
    }
}

pub fn tell_of_research(settings: &Settings, site: SiteId, job: &str, has_report: bool) {
    let (event, end) = if has_report { ("research_done", "is done") } else { ("research_failed", "gave no report") };
    let text = format!("Research on {} {end}. Run: gpt-tools jobs {job}", site.title());
    announce(settings, json!({ "event": event, "site": site, "continuation_id": job }), text, false);
}

fn announce(settings: &Settings, mut facts: Value, text: String, needs_person: bool) {
    if settings.desktop_notices {
        show_on_desktop(&text, needs_person);
    }
    let Some(url) = settings.webhook_url.clone() else { return };
    facts["text"] = text.into();
    tokio::task::spawn_blocking(move || {
        // The error would quote the address, which is often the hook's secret.
        if post_to_webhook(&url, &facts).is_err() {
            tracing::warn!("the webhook did not take a notice");
        }
    });
}

fn post_to_webhook(url: &Url, facts: &Value) -> Result<(), ureq::Error> {
    // ureq's own choice of cryptography takes far longer to build. This fails only if it was done before.
    #[allow(deprecated, reason = "it has no post-quantum key exchange, which a notice can do without")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let request = ureq::post(url.as_str()).content_type("application/json").config().timeout_global(Some(TIME_TO_POST));
    request.build().send(facts.to_string()).map(drop)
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

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;

    #[test]
    fn an_https_webhook_is_spoken_to_in_tls() {
        const HANDSHAKE_RECORD: [u8; 2] = [22, 3];
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("https://{}/", listener.local_addr().unwrap()).parse().unwrap();
        let hook = std::thread::spawn(move || {
            let mut start = [0; 2];
            listener.accept().unwrap().0.read_exact(&mut start).map(|()| start)
        });
        let hung_up = post_to_webhook(&url, &json!({})).unwrap_err();
        assert!(matches!(hung_up, ureq::Error::Io(_)), "{hung_up}");
        assert_eq!(hook.join().unwrap().unwrap(), HANDSHAKE_RECORD);
    }
}
