//! The one process of a home that holds the lock, the browser, the queue and the journal.

use super::asked_to_end;
use super::protocol::{Greeting, Hello, Lines, Opened, Request, terms};
use crate::base::failure::{Code, Result, internal};
use crate::base::home::Home;
use crate::base::settings::Settings;
use crate::jobs::{Pause, Queue, Ticket};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::{UnixListener, UnixStream};
use tokio::time::{Instant, interval, sleep};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// An owner that is ending may wait for answers, and then for its browser.
pub const TIME_TO_END: Duration = Duration::from_secs(75);
const WAIT_FOR_ANSWERS: Duration = Duration::from_secs(60);
const PRUNE_EVERY: Duration = Duration::from_secs(3_600);

struct Owner {
    queue: Arc<Queue>,
    terms: BTreeMap<String, String>,
    connections: TaskTracker,
    /// Cancelled when a front asks the owner to end.
    stop: CancellationToken,
    timeout: Duration,
}

/// What lasts as long as one connection.
#[derive(Default)]
struct Conversation {
    ticket: Option<Ticket>,
    pause: Option<Pause>,
}

/// Serves the home until stopped or idle. Its one line of output tells the front that started it how the start went.
pub async fn run(home: Home, settings: Settings) -> Result<()> {
    // Its own session, so that ending a client or its terminal does not end it.
    let _ = rustix::process::setsid();
    let signalled = asked_to_end();
    let started = start(&home, &settings).await;
    let report = serde_json::to_string(&started.as_ref().map(drop)).map_err(internal)?;
    let _ = writeln!(io::stdout(), "{report}");
    let Some((_lock, socket, listener, queue)) = started? else { return Ok(()) };
    tracing::info!("owner {} started", std::process::id());

    let (terms, timeout) = (terms(&settings), Duration::from_millis(settings.timeout_ms));
    let owner =
        Arc::new(Owner { queue, terms, timeout, connections: TaskTracker::new(), stop: CancellationToken::new() });
    tokio::select! {
        () = owner.accept(listener, &socket, Duration::from_millis(settings.idle_ms)) => {}
        () = owner.stop.cancelled() => {}
        () = signalled => {}
    }
    let _ = fs::remove_file(socket);
    let _closed = owner.queue.pause(WAIT_FOR_ANSWERS, true).await;
    tracing::info!("owner {} ended", std::process::id());
    Ok(())
}

/// `None` if another owner serves the home.
async fn start(home: &Home, settings: &Settings) -> Result<Option<(File, PathBuf, UnixListener, Arc<Queue>)>> {
    let (lock, socket) = (File::create(home.owner_lock()).map_err(internal)?, home.socket().map_err(internal)?);
    let started = Instant::now();
    while lock.try_lock().is_err() {
        if UnixStream::connect(&socket).await.is_ok() {
            return Ok(None);
        }
        if started.elapsed() > TIME_TO_END {
            let lock = home.owner_lock();
            return Err(Code::OwnerConflict
                .because(format!("Another process holds {} and does not answer. End it.", lock.display())));
        }
        sleep(Duration::from_millis(10)).await;
    }
    write!(&lock, "{}", std::process::id()).map_err(internal)?;
    let queue = Queue::open(home.clone(), settings.clone())?;
    let _ = fs::remove_file(&socket);
    Ok(Some((lock, socket.clone(), UnixListener::bind(socket).map_err(internal)?, queue)))
}

impl Owner {
    /// Returns when there has been nothing to do for `most_idle`.
    async fn accept(self: &Arc<Self>, listener: UnixListener, socket: &std::path::Path, most_idle: Duration) {
        let (mut used_at, mut pruned_at) = (Instant::now(), Instant::now());
        let mut tick = interval((most_idle / 4).clamp(Duration::from_millis(50), Duration::from_secs(5)));
        loop {
            tokio::select! {
                Ok((stream, _)) = listener.accept() => {
                    self.connections.spawn(self.clone().serve(Lines::new(stream)));
                    used_at = Instant::now();
                }
                _ = tick.tick() => {
                    if !self.connections.is_empty() || *self.queue.busy().borrow() {
                        used_at = Instant::now();
                    }
                    // With its socket gone, as when the home is deleted, nobody can reach or stop this process.
                    if used_at.elapsed() > most_idle || !socket.exists() {
                        return;
                    }
                    if pruned_at.elapsed() > PRUNE_EVERY {
                        pruned_at = Instant::now();
                        let _ = self.queue.prune();
                    }
                }
            }
        }
    }

    async fn serve(self: Arc<Self>, mut lines: Lines) -> io::Result<()> {
        let greeting = self.greet(lines.receive().await?);
        lines.send(&greeting).await?;
        match greeting {
            Greeting::Welcome { .. } => {}
            Greeting::Conflict(_) => return Ok(()),
            // The connection closes as the process exits, which tells the front that it is done.
            Greeting::Leaving => {
                self.stop.cancel();
                return std::future::pending().await;
            }
        }
        let mut conversation = Conversation::default();
        loop {
            let request = lines.receive().await?;
            let reply = tokio::select! {
                biased;
                () = self.stop.cancelled(), if !matches!(request, Request::Delivered) => Err(Code::Cancelled.because(
                    "gpt-tools was stopped. Repeat the call to collect what was sent and send what was not.",
                )),
                reply = self.answer(request, &mut conversation) => reply,
                () = lines.interrupted() => return Ok(()),
            };
            lines.send(&reply).await?;
        }
    }

    fn greet(&self, hello: Hello) -> Greeting {
        let differing = self.terms.iter().find(|(name, ours)| hello.terms.get(*name) != Some(ours));
        match differing {
            _ if hello.stop => Greeting::Leaving,
            Some(_) if self.connections.len() <= 1 && !*self.queue.busy().borrow() => Greeting::Leaving,
            Some((name, ours)) => Greeting::Conflict(format!(
                "This client's {name} is {}, but the gpt-tools that is busy with this home has {ours}.",
                hello.terms.get(name).map_or("missing", String::as_str)
            )),
            None => {
                let launch = hello.launch.and_then(|launch| serde_json::from_value(launch).ok());
                Greeting::Welcome { same_browser: launch.is_none_or(|launch| self.queue.use_launch(launch)) }
            }
        }
    }

    async fn answer(&self, request: Request<'_>, conversation: &mut Conversation) -> Result<Box<RawValue>> {
        let queue = &self.queue;
        match request {
            Request::Submit(call) => conversation.open(queue.submit(&call).await?),
            Request::Follow { id } => conversation.open(queue.follow(&id)?),
            Request::Next { most_ms } => reply(conversation.ticket()?.next(Duration::from_millis(most_ms)).await?),
            Request::Detach => reply(conversation.ticket()?.detach()?),
            Request::Delivered => reply(conversation.ticket()?.delivered()?),
            Request::Saved { job, files } => reply(queue.note_saved(&job, &Ok(files))?),
            Request::Cancel { id } => reply(queue.cancel(&id).await?),
            Request::Recent { directory, most } => reply(queue.recent(directory.as_deref(), most)?),
            Request::History { id } => reply(queue.history(&id)?),
            Request::Usage { period } => reply(queue.usage(period)?),
            Request::Pictures { most } => reply(queue.pictures(most)?),
            Request::Overview => reply(queue.overview()?),
            Request::ShowBrowser => reply(queue.show_browser().await),
            Request::Resume { site } => reply(queue.resume(site)),
            Request::Check { site, checkup } => reply(queue.check(site, checkup).await?),
            Request::Lend => reply(conversation.pause.replace(queue.pause(self.timeout, false).await).is_none()),
        }
    }
}

impl Conversation {
    fn open(&mut self, ticket: Ticket) -> Result<Box<RawValue>> {
        let Ticket { call, plan, positions, was_delivered, .. } = self.ticket.insert(ticket);
        reply(Opened { call: call.clone(), plan: plan.clone(), count: positions.len(), was_delivered: *was_delivered })
    }

    fn ticket(&mut self) -> Result<&mut Ticket> {
        self.ticket.as_mut().ok_or_else(|| internal("No call is open on this connection"))
    }
}

fn reply(value: impl Serialize) -> Result<Box<RawValue>> {
    to_raw_value(&value).map_err(internal)
}
