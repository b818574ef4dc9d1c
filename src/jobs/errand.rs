//! One job's use of a tab. It does as it is told and reports what it sees; it decides nothing.

use super::machine::{Event, cancelled};
use super::scheduler::{JobNumber, Order, TabReport, Task};
use super::tabs::Start;
use super::{Done, Kept, Queue, form, split_id};
use crate::base::failure::{Code, Failure, Result, internal};
use crate::base::files;
use crate::sites::Glimpse;
use crate::turn::{
    Fate, FetchedAnswer, Heard, MadeFile, Question, Remembered, Sent, Site, Supervisor, Turn, start_page,
};
use futures::FutureExt;
use futures::future::BoxFuture;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use tokio::sync::{Mutex, Notify, mpsc, watch};
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

/// The scheduler's end of an errand. Dropping it releases the tab.
pub struct Orders {
    press: Arc<Notify>,
    wants_glimpse: Arc<AtomicBool>,
    interrupt: CancellationToken,
    timeout: watch::Sender<Duration>,
    questions: mpsc::UnboundedSender<Question>,
}

struct Errand {
    queue: Arc<Queue>,
    job: JobNumber,
    task: Task,
    press: Arc<Notify>,
    wants_glimpse: Arc<AtomicBool>,
    interrupt: CancellationToken,
    timeout: watch::Receiver<Duration>,
    questions: Mutex<mpsc::UnboundedReceiver<Question>>,
    has_loaded_spare: AtomicBool,
}

pub fn start(queue: Arc<Queue>, job: JobNumber, task: Task) -> Orders {
    let ((timeout, timeouts), (questions, asked)) = (watch::channel(task.timeout), mpsc::unbounded_channel());
    let wants_glimpse = Arc::<AtomicBool>::default();
    let orders = Orders {
        press: Arc::default(),
        wants_glimpse: wants_glimpse.clone(),
        interrupt: CancellationToken::new(),
        timeout,
        questions,
    };
    let (press, interrupt) = (orders.press.clone(), orders.interrupt.clone());
    let errand = Errand {
        queue,
        job,
        task,
        press,
        wants_glimpse,
        interrupt,
        timeout: timeouts,
        questions: asked.into(),
        has_loaded_spare: false.into(),
    };
    tokio::spawn(async move {
        let run = AssertUnwindSafe(Box::pin(errand.run())).catch_unwind();
        let Some(ran) = errand.queue.closing.run_until_cancelled(run).await else { return };
        if let Err(failure) = ran.unwrap_or_else(|_| Err(internal("The job crashed"))) {
            errand.report(Event::Failed(failure, Fate::Unseen));
        }
    });
    orders
}

impl Orders {
    pub fn give(&self, order: Order) {
        match order {
            Order::Press => self.press.notify_one(),
            Order::Interrupt => self.interrupt.cancel(),
            Order::Glimpse => self.wants_glimpse.store(true, Relaxed),
            Order::SetTimeout(timeout) => _ = self.timeout.send_replace(timeout),
            Order::AskAgain(question) => _ = self.questions.send(question),
        }
    }
}

impl Errand {
    /// An error means that it got no tab, and has reported nothing.
    async fn run(&self) -> Result<()> {
        let site = self.queue.sites.get(self.task.site)?;
        let start = self.fresh_chat(&site);
        let lease = match self.chat() {
            Some(chat) => self.queue.tabs.lease_for_chat(site.chat(chat)).boxed(),
            None => self.queue.tabs.lease(&start.address).boxed(),
        };
        let mut lease = self.unless_interrupted(lease.map(Ok)).await?;
        let tab = self.unless_interrupted(lease.tab()).await?;
        let mut turn = Turn::new(&site, tab, self, self.queue.time_limits(self.task.timeout));
        let mut ending = self.ending(self.unless_interrupted(self.first_turn(&mut turn)).await, &mut turn).await;
        while let Event::Unfit(_) = ending {
            self.report(ending);
            let Some(question) = self.questions.lock().await.recv().await else { return Ok(()) };
            // A look at research leaves its tab on another page.
            let corrected =
                if self.task.is_run { turn.ask(&question).boxed() } else { turn.ask_again(&question).boxed() };
            ending = self.ending(self.unless_interrupted(corrected).await, &mut turn).await;
        }
        // By now a project's name has been looked up.
        let start = self.fresh_chat(&site);
        match &ending {
            Event::Failed(failure, _) => lease.is_broken = failure.code == Code::BrowserLost,
            Event::Answered(_) => {
                turn.keep_chat();
                (lease.next, lease.sequel) = (Some(start), self.task.sequel);
            }
            _ => lease.next = Some(start),
        }
        if self.has_loaded_spare.load(Relaxed) {
            lease.note_spare();
        }
        // The next job of this chat must find the tab.
        drop(lease);
        self.report(ending);
        Ok(())
    }

    async fn first_turn(&self, turn: &mut Turn<'_>) -> Result<Heard> {
        let heard = match &self.task.sent {
            None => return turn.ask(&self.task.question).await,
            Some(ids) if self.task.is_run => turn.look_in(&self.task.question, ids).await?,
            Some(ids) => turn.collect(&self.task.question, ids).await?,
        };
        if let Heard::Answer(_) = heard {
            self.report_durably(Event::Found).await?;
        }
        Ok(heard)
    }

    async fn ending(&self, result: Result<Heard>, turn: &mut Turn<'_>) -> Event {
        let (site, allowances) = (self.task.site, turn.allowances());
        if !allowances.is_empty() {
            self.queue.tell(move |scheduler| scheduler.note_allowances(site, &allowances));
        }
        let (mut failure, fate) = match result {
            Ok(Heard::Researching(progress)) => return Event::Researching(progress),
            Ok(Heard::Answer(reply)) => match block_in_place(|| self.keep(*reply)) {
                Ok(done) => return Event::Answered(Box::new(done)),
                Err(unfit) if matches!(unfit.code, Code::InvalidJson | Code::InvalidPatch) => {
                    return Event::Unfit(unfit);
                }
                Err(unkept) if unkept.code == Code::Internal => (unkept, Fate::Unseen),
                Err(unusable) => (unusable, Fate::Failed),
            },
            Err(failure) => (failure, turn.fate()),
        };
        match failure.code {
            Code::BrowserLost => {}
            Code::Cancelled if turn.stop().await => {}
            Code::Cancelled => {
                failure = failure.and("No Stop button was found, so the site may still finish the answer.")
            }
            _ => turn.debrief(&self.queue.home.debug(), &self.task.id, &mut failure).await,
        }
        Event::Failed(failure, fate)
    }

    /// Shapes the answer, and stores what it made where it will outlive a failed write.
    fn keep(&self, reply: FetchedAnswer) -> Result<Done> {
        let (id, mut number) = (&self.task.id, 0);
        let folder = self.queue.home.kept().join(split_id(id).0);
        let mut store = |made: MadeFile| {
            number += 1;
            let extension = made.name.rsplit_once('.').map(|(_, extension)| extension);
            let extension = extension.filter(|extension| extension.chars().all(char::is_alphanumeric));
            let path = folder.join(format!("{id}.{number}.{}", extension.unwrap_or("bin")));
            files::write(&path, &made.bytes).map(|()| Kept { name: made.name, path }).map_err(internal)
        };
        let mut done = form::as_asked(&reply.answer, &self.task.output)?;
        done.is_question = self.task.question.wants_research() && !reply.answer.is_report;
        done.images = reply.images.into_iter().map(&mut store).collect::<Result<_>>()?;
        done.files = reply.files.into_iter().map(&mut store).collect::<Result<_>>()?;
        Ok(done)
    }

    async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.interrupt.run_until_cancelled(work).await.unwrap_or_else(|| Err(cancelled()))
    }

    /// The chat whose page the job needs, if it is not a fresh one.
    fn chat(&self) -> Option<&String> {
        match &self.task.sent {
            None => self.task.question.chat.as_ref(),
            Some(ids) => ids.chat.as_ref().filter(|_| !self.task.is_run),
        }
    }

    fn fresh_chat(&self, site: &Site) -> Start {
        Start { address: start_page(site, &self.task.question), site: site.clone() }
    }

    fn report(&self, event: Event) {
        self.queue.report(self.job, TabReport::Turn(event));
    }

    async fn report_durably(&self, event: Event) -> Result<()> {
        let job = self.job;
        self.queue.ask(move |scheduler| scheduler.report(job, TabReport::Turn(event))).await
    }
}

impl Supervisor for Errand {
    fn step(&self, step: &str) {
        tracing::debug!("job {}: {step}", self.task.id);
        self.queue.report(self.job, TabReport::Step(step.to_owned()));
    }

    fn admitted(&self) {
        self.queue.report(self.job, TabReport::Admitted);
    }

    fn clear_to_press(&self) -> BoxFuture<'_, Result<()>> {
        self.report(Event::Composed);
        self.press.notified().map(Ok).boxed()
    }

    fn record(&self, sent: &Sent) -> BoxFuture<'_, Result<()>> {
        let Sent::Yes(ids) = sent else { return self.report_durably(Event::NothingLeft).boxed() };
        if let (None, Ok(site)) = (self.chat(), self.queue.sites.get(self.task.site)) {
            self.has_loaded_spare.fetch_or(self.queue.tabs.prepare_spare(&self.fresh_chat(&site)), Relaxed);
        }
        self.report_durably(Event::Sent(ids.clone())).boxed()
    }

    fn noticed(&self, notice: &Failure) {
        self.queue.report(self.job, TabReport::Noticed(notice.clone()));
    }

    fn remember(&self, choices: &Remembered) -> Result<()> {
        self.queue.remember(self.task.site, choices)
    }

    fn offer_glimpse(&self, look: &dyn Fn() -> Option<Glimpse>) {
        if self.wants_glimpse.swap(false, Relaxed) {
            self.queue.report(self.job, TabReport::Glimpse(look()));
        }
    }

    fn timeout(&self) -> Option<watch::Receiver<Duration>> {
        Some(self.timeout.clone())
    }
}
