//! The account's uploads, from their first request until a send may use them.

use std::{sync::Mutex, time::Duration};

use crate::{
    file::File,
    record::{Cause, Stopwatch},
    world::World,
};

#[derive(Default)]
pub struct Uploads(Mutex<Vec<Upload>>);

struct Upload {
    file: File,
    is_ready: bool,
}

impl Uploads {
    pub fn begin(&self, file: File) {
        self.0.lock().unwrap().push(Upload { file, is_ready: false });
    }

    pub fn count_named(&self, name: &str) -> usize {
        self.0.lock().unwrap().iter().filter(|upload| upload.is_ready && upload.file.name == name).count()
    }

    pub fn fill(&self, id: &str, content: Vec<u8>) -> bool {
        self.with(id, |upload| upload.file.content = content).is_some()
    }

    pub fn ready(&self, id: &str) -> Option<File> {
        self.with(id, |upload| upload.is_ready.then(|| upload.file.clone()))?
    }

    fn with<T>(&self, id: &str, action: impl FnOnce(&mut Upload) -> T) -> Option<T> {
        self.0.lock().unwrap().iter_mut().find(|upload| upload.file.id == id).map(action)
    }
}

/// The slow part, after the bytes have arrived. Tells whether the upload succeeded.
pub async fn process(world: &World, id: &str) -> bool {
    let _stopwatch = Stopwatch::start(&world.received, Cause::Upload);
    let setup = world.setup();
    if let Some(gate) = &setup.upload_gate {
        world.pass_gate(gate).await;
    }
    tokio::time::sleep(Duration::from_millis(setup.upload_ms)).await;
    let settle = |upload: &mut Upload| {
        upload.is_ready = !setup.failing_uploads.contains(&upload.file.name);
        upload.is_ready
    };
    world.uploads.with(id, settle).unwrap_or_default()
}
