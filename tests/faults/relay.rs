//! Stands between raters and the server. It keeps one address across restarts, and cuts connections when told.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

/// Where a submit's connection ends.
#[derive(Clone, Copy, Debug)]
pub enum Cut {
    /// With the end of the form unsent.
    InRequest,
    /// This long after the server has it all.
    After(Duration),
    /// Once the server has answered, and before the rater hears.
    BeforeAnswer,
}

#[derive(Clone)]
pub struct Relay {
    pub url: String,
    server: Arc<Mutex<String>>,
    cuts: Arc<Mutex<VecDeque<Cut>>>,
}

impl Relay {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let relay = Self { url, server: Arc::default(), cuts: Arc::default() };
        let own = relay.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(own.clone().carry(client));
            }
        });
        relay
    }

    pub fn point_at(&self, url: &str) {
        *self.server.lock().unwrap() = url.trim_start_matches("http://").to_owned();
    }

    /// Until it is pointed at one again. Another test's server may take a port that has been given up.
    pub fn forget_server(&self) {
        self.server.lock().unwrap().clear();
    }

    /// Each of the next submits meets one of these.
    pub fn cut_next(&self, cuts: impl IntoIterator<Item = Cut>) {
        self.cuts.lock().unwrap().extend(cuts);
    }

    pub fn cuts_pending(&self) -> usize {
        self.cuts.lock().unwrap().len()
    }

    async fn carry(self, mut client: TcpStream) -> io::Result<()> {
        let address = self.server.lock().unwrap().clone();
        let mut server = TcpStream::connect(address).await?;
        client.set_nodelay(true).and(server.set_nodelay(true))?;
        let (mut up, mut down) = (vec![0; 1 << 16], vec![0; 1 << 16]);
        loop {
            tokio::select! {
                read = server.read(&mut down) => match read? {
                    0 => return Ok(()),
                    n => client.write_all(&down[..n]).await?,
                },
                read = client.read(&mut up) => {
                    let sent = &up[..read?];
                    let is_submit = sent.windows(11).any(|bytes| bytes == b"assignment=");
                    let cut = if is_submit { self.cuts.lock().unwrap().pop_front() } else { None };
                    let withheld = if let Some(Cut::InRequest) = cut { 4 } else { 0 };
                    server.write_all(&sent[..sent.len() - withheld]).await?;
                    match cut {
                        None if !sent.is_empty() => continue,
                        None | Some(Cut::InRequest) => {}
                        // The runtime's own timer counts in whole milliseconds.
                        Some(Cut::After(delay)) => tokio::task::spawn_blocking(move || std::thread::sleep(delay)).await?,
                        Some(Cut::BeforeAnswer) => _ = server.read(&mut down).await?,
                    }
                    return Ok(());
                }
            }
        }
    }
}
