//! The one process of a home that holds the lock, the browser, the queue and the journal.

use super::asked_to_end;
use super::protocol::{Greeting, Hello, Lines, Request, terms};
use crate::base::failure::{Code, Failure, Result, internal};
use crate::base::home::Home;
use crate::base::next_step::NextStep;
use crate::base::settings::Settings;
use crate::jobs::{CallHandle, Opened, Pause, Queue};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::Notify;
use tokio::time::{Instant, interval, sleep};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// An owner that is ending may wait for answers, and then for its browser.
pub const TIME_TO_END: Duration = Duration::from_secs(75);
const WAIT_FOR_ANSWERS: Duration = Duration::from_secs(60);
const CHECK_HOME_EVERY: Duration = Duration::from_millis(500);
const PRUNE_EVERY: Duration = Duration::from_secs(3_600);

struct Owner {
    queue: Arc<Queue>,
    terms: BTreeMap<String, String>,
    connections: TaskTracker,
    /// Notified by each request but those for the overview, which a monitor may poll for ever.
    used: Notify,
    /// Cancelled when the owner is to end.
    stop: CancellationToken,
    /// Why it ends, if that is not in good order.
    fault: OnceLock<Failure>,
    tenure: Tenure,
    timeout: Duration,
}

/// The files that make this process the owner. If any is deleted or replaced, another owner can start beside it.
struct Tenure {
    _lock: File,
    socket: Inode,
    others: [Inode; 2],
}

struct Inode {
    path: PathBuf,
    number: Option<u64>,
}

/// What lasts as long as one connection.
#[derive(Default)]
struct Connection {
    handle: Option<CallHandle>,
    pause: Option<Pause>,
}

/// Its one line of output tells the front that started it how the start went.
pub async fn run(home: Home, settings: Settings) -> Result<()> {
    // Its own session, so that ending a client or its terminal does not end it.
    let _ = rustix::process::setsid();
    serve(home, settings, |started| _ = writeln!(io::stdout(), "{}", serde_json::json!(started)), asked_to_end()).await
}

/// Serves the home until stopped or idle.
pub async fn serve(
    home: Home,
    settings: Settings,
    report: impl FnOnce(Result<(), &Failure>),
    signalled: impl Future<Output = ()>,
) -> Result<()> {
    let started = start(&home, &settings).await;
    report(started.as_ref().map(drop));
    let Some((tenure, listener, queue)) = started? else { return Ok(()) };
    tracing::info!("owner {} started", std::process::id());

    let (terms, timeout) = (terms(&settings), Duration::from_millis(settings.timeout_ms));
    let (connections, stop, fault) = (TaskTracker::new(), CancellationToken::new(), OnceLock::new());
    let owner = Arc::new(Owner { queue, terms, timeout, connections, used: Notify::new(), stop, fault, tenure });
    tokio::select! {
        () = owner.accept(listener, Duration::from_millis(settings.idle_ms)) => {}
        () = owner.stop.cancelled() => {}
        () = signalled => {}
        fault = owner.queue.failure() => owner.fail(fault),
    }
    if owner.tenure.socket.is_there() {
        let _ = fs::remove_file(&owner.tenure.socket.path);
    }
    let _closed = owner.queue.close(if owner.fault.get().is_some() { Duration::ZERO } else { WAIT_FOR_ANSWERS }).await;
    tracing::info!("owner {} ended", std::process::id());
    Ok(())
}

/// `None` if another owner serves the home.
async fn start(home: &Home, settings: &Settings) -> Result<Option<(Tenure, UnixListener, Arc<Queue>)>> {
    // The file names the process that holds it, so one that does not get it must leave it as it is.
    let lock = File::options().write(true).create(true).truncate(false).open(home.owner_lock()).map_err(internal)?;
    let socket = home.socket().map_err(internal)?;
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
    lock.set_len(0).and_then(|()| (&lock).write_all(std::process::id().to_string().as_bytes())).map_err(internal)?;
    let queue = Queue::open(home.clone(), settings.clone()).await?;
    let _ = fs::remove_file(&socket);
    let listener = UnixListener::bind(&socket).map_err(internal)?;
    let others = [home.owner_lock(), home.journal()].map(Inode::at);
    Ok(Some((Tenure { _lock: lock, socket: Inode::at(socket), others }, listener, queue)))
}

impl Inode {
    fn at(path: PathBuf) -> Self {
        Self { number: Self::number_at(&path), path }
    }

    fn number_at(path: &Path) -> Option<u64> {
        fs::metadata(path).ok().map(|found| found.ino())
    }

    fn is_there(&self) -> bool {
        Self::number_at(&self.path) == self.number
    }
}

impl Owner {
    /// Returns when there has been nothing to do for `most_idle`.
    async fn accept(self: &Arc<Self>, listener: UnixListener, most_idle: Duration) {
        let (mut used_at, mut pruned_at) = (Instant::now(), Instant::now());
        let mut tick = interval((most_idle / 4).clamp(Duration::from_millis(50), CHECK_HOME_EVERY));
        loop {
            tokio::select! {
                Ok((stream, _)) = listener.accept() => drop(self.connections.spawn(self.clone().serve(Lines::new(stream)))),
                () = self.used.notified() => used_at = Instant::now(),
                _ = tick.tick() => {
                    self.check_tenure();
                    if self.queue.is_busy() {
                        used_at = Instant::now();
                    }
                    if used_at.elapsed() > CHECK_HOME_EVERY && self.connections.is_empty() {
                        self.queue.index_ahead();
                    }
                    if used_at.elapsed() > most_idle && self.connections.is_empty() {
                        return;
                    }
                    if pruned_at.elapsed() > PRUNE_EVERY {
                        pruned_at = Instant::now();
                        let _ = self.queue.prune().await;
                    }
                }
            }
        }
    }

    fn check_tenure(&self) {
        if let Some(gone) = self.tenure.others.iter().find(|file| !file.is_there()) {
            self.fail(Code::Internal.because(format!(
                "{} was deleted or replaced while gpt-tools ran, so it has stopped. What was sent is in the site's history; a repeat of the call may send it again.",
                gone.path.display()
            )));
        } else if !self.tenure.socket.is_there() {
            // Nobody could reach or stop this process.
            self.stop.cancel();
        }
    }

    fn fail(&self, fault: Failure) {
        let _ = self.fault.set(fault);
        self.stop.cancel();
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
        let mut conversation = Connection::default();
        loop {
            let request = lines.receive().await?;
            let is_use = !matches!(request, Request::Overview);
            let reply = tokio::select! {
                biased;
                () = self.stop.cancelled(), if !matches!(request, Request::Delivered) => Err(self.fault.get().cloned().unwrap_or_else(|| {
                    Code::Cancelled.because("gpt-tools was stopped.").then(NextStep::Repeat)
                })),
                reply = self.answer(request, &mut conversation) => reply,
                () = lines.interrupted() => return Ok(()),
            };
            if is_use {
                self.used.notify_one();
            }
            lines.send(&reply).await?;
        }
    }

    fn greet(&self, hello: Hello) -> Greeting {
        self.check_tenure();
        let differing = self.terms.iter().find(|(name, ours)| hello.terms.get(*name) != Some(ours));
        match differing {
            _ if hello.stop || self.stop.is_cancelled() => Greeting::Leaving,
            Some(_) if self.connections.len() <= 1 && !self.queue.is_busy() => Greeting::Leaving,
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

    async fn answer(&self, request: Request<'_>, conversation: &mut Connection) -> Result<Box<RawValue>> {
        let queue = &self.queue;
        match request {
            Request::Submit(call) => conversation.open(queue.submit(call.into_owned()).await?),
            Request::Watch { id, collects } => conversation.open(queue.watch(id, collects).await?),
            Request::Next { most_ms } => reply(conversation.handle()?.next(Duration::from_millis(most_ms)).await?),
            Request::Glimpses => reply(conversation.handle()?.glimpses().await?),
            Request::Detach => reply(conversation.handle()?.detach().await?),
            Request::Delivered => reply(conversation.handle()?.delivered().await?),
            Request::MayWrite { job, flaw } => reply(conversation.handle()?.may_write(job, flaw).await?),
            Request::MayWriteWhole => reply(conversation.handle()?.may_write_whole().await?),
            Request::Written { job, written } => reply(conversation.handle()?.written(job, written).await?),
            Request::Cancel { id } => reply(queue.cancel(id).await?),
            Request::Resolve { given } => reply(queue.resolve(given).await?),
            Request::OpenJobIn(chat) => reply(queue.read(move |journal| journal.open_job_in(&chat)).await?),
            Request::List(listing) => reply(queue.list(listing).await?),
            Request::Search { query, skip, most } => reply(queue.search(query, skip, most).await?),
            Request::SearchAccount { site, query } => reply(queue.search_account(site, query).await?),
            Request::ReadChat(chat) => reply(queue.read_chat(chat).await?),
            Request::Projects(site) => reply(queue.projects(site).await?),
            Request::Models(site) => reply(queue.models(site).await?),
            Request::History { id } => reply(queue.read(move |journal| journal.history(&id)).await?),
            Request::Usage { period } => reply(queue.usage(period).await?),
            Request::CallLines { before, most } => reply(queue.call_lines(before, most).await?),
            Request::CallDetails { id } => reply(queue.call_details(id).await?),
            Request::JobDetails { id } => reply(queue.read(move |journal| journal.job_details(&id)).await?),
            Request::AllSeries { skip, most } => {
                reply(Vec::from_iter(queue.read(|journal| journal.series()).await?.into_iter().skip(skip).take(most)))
            }
            Request::SeriesOf { job } => reply(queue.read(move |journal| journal.series_of(&job)).await?),
            Request::Overview => reply(queue.overview().await?),
            Request::ShowBrowser => reply(queue.show_browser().await),
            Request::Resume { site } => reply(queue.resume(site).await?),
            Request::Check { site, checkup } => reply(queue.check(site, checkup).await?),
            Request::Lend => reply(conversation.pause.replace(queue.pause(self.timeout).await).is_none()),
        }
    }
}

impl Connection {
    fn open(&mut self, (handle, opened): (CallHandle, Opened)) -> Result<Box<RawValue>> {
        self.handle = Some(handle);
        reply(opened)
    }

    fn handle(&self) -> Result<&CallHandle> {
        self.handle.as_ref().ok_or_else(|| internal("No call is open on this connection"))
    }
}

fn reply(value: impl Serialize) -> Result<Box<RawValue>> {
    to_raw_value(&value).map_err(internal)
}
