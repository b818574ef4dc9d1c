//! Starts both stand-ins, prints their URLs as one line of JSON, and runs until its input closes.

use std::process::ExitCode;

use standin::{Front, Setup, Site};

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let (mut chatgpt, mut claude) = (Front::Shell, Front::ClaudeMerged);
    let mut arguments = std::env::args().skip(1);
    while let Some(flag) = arguments.next() {
        match (flag.as_str(), arguments.next().as_deref()) {
            ("--chatgpt", Some("shell")) => chatgpt = Front::Shell,
            ("--chatgpt", Some("classic")) => chatgpt = Front::Classic,
            ("--claude", Some("merged")) => claude = Front::ClaudeMerged,
            ("--claude", Some("classic")) => claude = Front::ClaudeClassic,
            _ => {
                eprintln!("usage: serve [--chatgpt shell|classic] [--claude merged|classic]");
                return ExitCode::from(2);
            }
        }
    }
    let chatgpt = Site::start(chatgpt, Setup::default()).await;
    let claude = Site::start(claude, Setup::default()).await;
    println!("{}", serde_json::json!({ "chatgpt": chatgpt.url(), "claude": claude.url() }));
    let _ = tokio::io::copy(&mut tokio::io::stdin(), &mut tokio::io::sink()).await;
    ExitCode::SUCCESS
}
