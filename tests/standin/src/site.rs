//! A running stand-in, as a test holds it.

use std::{net::TcpListener, sync::Arc, time::Duration};

use axum::{Router, extract::DefaultBodyLimit, middleware, serve::ListenerExt};
use tokio::runtime::{Builder, Runtime};

use crate::{
    chatgpt, claude, control, foreign, history,
    models::{Account, Offer},
    pages, presence,
    projects::Listed,
    record::{Received, Sent},
    reply::Reply,
    setup::{Front, Setup},
    unknown_wire,
    world::World,
};

const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub struct Site {
    url: String,
    world: Arc<World>,
    /// Its own, so that a test may block, and so that dropping the site ends every connection.
    runtime: Option<Runtime>,
}

impl Site {
    pub async fn start(front: Front, setup: Setup) -> Self {
        pages::assert_built();
        let ((own, port), (other, foreign_port)) = (listen(), listen());
        // Cookies ignore ports, so only another host name makes an origin foreign to them.
        let world = Arc::new(World::new(front, setup, format!("http://localhost:{foreign_port}")));
        let routes = if front.is_claude() { claude::routes() } else { chatgpt::routes() }
            .merge(pages::routes(front))
            .merge(presence::routes())
            .merge(control::routes())
            .merge(unknown_wire::routes())
            .layer(middleware::from_fn_with_state(world.clone(), history::watch_writes))
            .layer(DefaultBodyLimit::disable());

        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a runtime starts");
        runtime.spawn(serve(own, routes.with_state(world.clone())));
        runtime.spawn(serve(other, foreign::routes().with_state(world.clone())));
        Self { url: format!("http://127.0.0.1:{port}"), world, runtime: Some(runtime) }
    }

    /// The base URL, without a closing slash.
    pub fn url(&self) -> String {
        self.url.clone()
    }

    pub fn front(&self) -> Front {
        self.world.front
    }

    pub fn set_up(&self, change: impl FnOnce(&mut Setup)) {
        self.world.setup.send_modify(change);
    }

    /// The setup as it is now, with the choices that pages have saved to the account.
    pub fn setup(&self) -> Setup {
        self.world.setup()
    }

    pub fn account(&self) -> Account {
        Offer(self.world.front, &self.setup()).account()
    }

    /// The link that a person would copy.
    pub fn project_url(&self, name: &str) -> String {
        self.url() + &Listed::named(self.front(), name).path(self.front())
    }

    /// Stores a finished chat that the person had by hand, and gives its link. The setup must have the project.
    pub fn add_chat(&self, title: &str, turns: &[(&str, Reply)], project: Option<&str>) -> String {
        self.url() + &self.world.add_chat(title, turns, project).unwrap_or_else(|fault| panic!("{fault}"))
    }

    /// Adds a finished turn that the person had elsewhere, and gives the id of its reply.
    pub fn continue_chat(&self, id: &str, prompt: &str, reply: Reply) -> String {
        self.world.continue_chat(id, prompt, reply)
    }

    pub fn delete_chat(&self, id: &str) {
        self.world.delete_chat(id);
    }

    /// Answers prompts that contain `key`. One key's replies are used in order, and the last repeats.
    pub fn script(&self, key: &str, reply: Reply) {
        self.world.script(key, reply);
    }

    /// Opens a gate for good, also for replies that have yet to reach it.
    pub fn release(&self, gate: &str) {
        self.world.release(gate);
    }

    pub fn received(&self) -> Received {
        self.world.received.borrow().clone()
    }

    /// Panics after two minutes, so that a broken test does not hang.
    pub async fn wait_until(&self, condition: impl FnMut(&Received) -> bool) -> Received {
        let mut received = self.world.received.subscribe();
        match tokio::time::timeout(LONGEST_WAIT, received.wait_for(condition)).await {
            Ok(Ok(received)) => received.clone(),
            _ => panic!("the stand-in waited in vain; it has {:.200?}", self.received()),
        }
    }

    pub async fn wait_for_sends(&self, count: usize) -> Vec<Sent> {
        self.wait_until(|received| received.sends.len() >= count).await.sends
    }

    pub async fn wait_for_gate(&self, gate: &str) {
        self.wait_until(|received| received.gates_reached.iter().any(|name| name == gate)).await;
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
    listener.set_nonblocking(true).expect("a socket can be non-blocking");
    let port = listener.local_addr().expect("a bound socket has an address").port();
    (listener, port)
}

async fn serve(listener: TcpListener, routes: Router) -> std::io::Result<()> {
    let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|connection| {
        let _ = connection.set_nodelay(true);
    });
    axum::serve(listener, routes).await
}
