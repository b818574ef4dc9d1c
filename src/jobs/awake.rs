//! Keeps the machine from idle sleep while there are jobs.

use std::process::Stdio;
use tokio::process::{Child, Command};
use tokio::sync::watch;

pub async fn while_busy(mut busy: watch::Receiver<bool>) {
    while busy.wait_for(|busy| *busy).await.is_ok() {
        let _inhibitor = inhibit();
        let _ = busy.wait_for(|busy| !*busy).await;
    }
}

/// The system's own tool runs `cat`, which ends when its input closes. So the hold ends with us, however we end.
fn inhibit() -> Option<Child> {
    let (program, arguments) = if cfg!(target_os = "macos") {
        ("caffeinate", &["-i"][..])
    } else {
        ("systemd-inhibit", &["--what=idle", "--who=gpt-tools", "--why=Waiting for answers"][..])
    };
    let mut command = Command::new(program);
    command.args(arguments).arg("cat").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    command.spawn().inspect_err(|error| tracing::debug!("{program} did not start: {error}")).ok()
}
