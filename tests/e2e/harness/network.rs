//! The way to a stand-in, which a test can cut and mend, or make lose one request.

use standin::Site;
use std::sync::{Arc, Mutex};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

pub struct Network {
    pub url: String,
    faults: Arc<Faults>,
}

#[derive(Default)]
struct Faults {
    cut: Mutex<CancellationToken>,
    words_to_lose: Mutex<Option<&'static str>>,
    lost: CancellationToken,
}

impl Network {
    pub async fn to(site: &Site) -> Self {
        let (listener, target) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), site.url().replace("http://", ""));
        let network = Self { url: format!("http://{}", listener.local_addr().unwrap()), faults: Arc::default() };
        let faults = network.faults.clone();
        tokio::spawn(async move {
            while let Ok((browser, _)) = listener.accept().await {
                let cut = faults.cut.lock().unwrap().clone();
                tokio::spawn(cut.run_until_cancelled_owned(carry(browser, target.clone(), faults.clone())));
            }
        });
        network
    }

    /// Drops every connection, and each new one.
    pub fn cut(&self) {
        self.faults.cut.lock().unwrap().cancel();
    }

    pub fn mend(&self) {
        *self.faults.cut.lock().unwrap() = CancellationToken::new();
    }

    /// A request with these words leaves the browser, and never arrives.
    pub fn lose(&self, words: &'static str) {
        *self.faults.words_to_lose.lock().unwrap() = Some(words);
    }

    pub async fn has_lost(&self) {
        tokio::time::timeout(super::PATIENCE, self.faults.lost.cancelled()).await.expect("a request to lose");
    }
}

async fn carry(browser: TcpStream, target: String, faults: Arc<Faults>) -> std::io::Result<()> {
    let ((mut asked, mut told), (mut site_says, mut site)) =
        (browser.into_split(), TcpStream::connect(target).await?.into_split());
    let upward = async {
        let mut bytes = vec![0; 1 << 16];
        while let count @ 1.. = asked.read(&mut bytes).await? {
            let words = *faults.words_to_lose.lock().unwrap();
            if words.is_some_and(|words| String::from_utf8_lossy(&bytes[..count]).contains(words)) {
                faults.lost.cancel();
                return std::future::pending().await;
            }
            site.write_all(&bytes[..count]).await?;
        }
        Ok(())
    };
    tokio::select! {
        ended = upward => ended,
        ended = tokio::io::copy(&mut site_says, &mut told) => ended.map(drop),
    }
}
