//! The text that tells launchd or systemd how to run the HTTP server.

use crate::base::failure::{Result, bad_input};
use regex::{Captures, regex};
use std::path::Path;

const PLIST: &str = include_str!("../../../launchd.plist.template");

/// macOS keeps background jobs out of these folders of the user's.
const GUARDED_FOLDERS: [&str; 3] = ["Desktop", "Documents", "Downloads"];

pub struct ServiceFile<'a> {
    pub program: &'a Path,
    pub home: &'a Path,
    pub port: u16,
}

impl ServiceFile<'_> {
    pub fn plist(&self, user_folder: &Path) -> Result<String> {
        refuse_guarded(user_folder, self.program, "Install gpt-tools elsewhere, as `cargo install` does.")?;
        refuse_guarded(user_folder, self.home, "Set GPT_TOOLS_HOME to a folder elsewhere.")?;
        let xml = |path| plain(path).map(|text| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"));
        let (program, home) = (xml(self.program)?, xml(self.home)?);
        // In one pass, since a path may itself hold a placeholder.
        let filled = regex!(r"/PATH/TO/\.?gpt-tools|8788").replace_all(PLIST, |found: &Captures| match &found[0] {
            "/PATH/TO/gpt-tools" => program.clone(),
            "/PATH/TO/.gpt-tools" => home.clone(),
            _ => self.port.to_string(),
        });
        Ok(filled.into_owned())
    }

    pub fn unit(&self) -> Result<String> {
        if plain(self.program)?.contains(['"', '\'', '\\']) {
            return Err(bad_input(format!(
                "systemd runs no program with a quote or backslash in its path. Move {} elsewhere.",
                self.program.display()
            )));
        }
        let escaped = |path| plain(path).map(|text| text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"));
        let (program, home, port) = (escaped(self.program)?, escaped(self.home)?, self.port);
        Ok(format!(
            r#"[Unit]
Description=gpt-tools HTTP server
After=graphical-session.target
PartOf=graphical-session.target

[Service]
ExecStart="{program}" --transport http --port {port}
Environment="GPT_TOOLS_HOME={home}"
WorkingDirectory=/
Restart=on-failure
RestartSec=10
# The process that holds the browser serves other clients too, and ends by itself when idle.
KillMode=process

[Install]
WantedBy=graphical-session.target
"#
        ))
    }
}

/// The port in either kind of definition.
pub fn port_in(text: &str) -> Option<u16> {
    regex!(r"--port(?: |</string>\s*<string>)(\d+)").captures(text)?[1].parse().ok()
}

fn refuse_guarded(user_folder: &Path, path: &Path, remedy: &str) -> Result<()> {
    let first = path.strip_prefix(user_folder).ok().and_then(|inside| inside.iter().next());
    match GUARDED_FOLDERS.iter().find(|guarded| first.is_some_and(|first| first.eq_ignore_ascii_case(guarded))) {
        Some(folder) => Err(bad_input(format!(
            "{} is in {folder}, which macOS does not let launchd read. {remedy}",
            path.display()
        ))),
        None => Ok(()),
    }
}

fn plain(path: &Path) -> Result<&str> {
    path.to_str()
        .filter(|text| !text.contains(char::is_control))
        .ok_or_else(|| bad_input(format!("{path:?} has a character that a service file cannot hold. Rename it.")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn definition<'a>(program: &'a str, home: &'a str) -> ServiceFile<'a> {
        ServiceFile { program: program.as_ref(), home: home.as_ref(), port: 9000 }
    }

    #[test]
    fn the_plist_escapes_paths_and_fills_each_placeholder_once() {
        let plist = definition("/R&D <8788>/gpt-tools", "/u/a b").plist("/u".as_ref()).unwrap();
        assert!(plist.contains("<string>/R&amp;D &lt;8788&gt;/gpt-tools</string>"), "{plist}");
        assert!(plist.contains("<string>/u/a b/debug/service.log</string>"), "{plist}");
        assert!(!plist.contains("PATH/TO"), "{plist}");
        assert_eq!(port_in(&plist), Some(9000));
    }

    #[test]
    fn folders_that_launchd_cannot_read_are_refused() {
        let plist = |program, home| definition(program, home).plist("/u".as_ref());
        assert!(plist("/u/Downloads/gpt-tools", "/u/h").unwrap_err().message.contains("cargo install"));
        assert!(plist("/bin/gpt-tools", "/u/documents/h").unwrap_err().message.contains("GPT_TOOLS_HOME"));
        assert!(plist("/u/Desktops/gpt-tools", "/u/code/Documents").is_ok());
    }

    #[test]
    fn the_unit_escapes_paths_or_refuses_them() {
        let unit = definition("/a b/100%/gpt-tools", r#"/h "x"\%n"#).unit().unwrap();
        assert!(unit.contains("ExecStart=\"/a b/100%%/gpt-tools\" --transport http --port 9000\n"), "{unit}");
        assert!(unit.contains(r#"Environment="GPT_TOOLS_HOME=/h \"x\"\\%%n""#), "{unit}");
        assert_eq!(port_in(&unit), Some(9000));
        assert!(definition("/it's/gpt-tools", "/h").unit().is_err());
        assert!(definition("/gpt-tools", "/two\nlines").unit().is_err());
    }
}
