//! Settings that come from the environment.

use std::env;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use ipnet::IpNet;
use nix::unistd::Uid;

use super::error::{Result, invalid};
use super::prose::quoted;

const CLIENT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub struct Config {
    /// `DATABASE_URL`. Without it the private cluster is used.
    pub database_url: Option<String>,
    /// `BLINDPAIR_DATA_DIR`, where the private cluster lives.
    pub data_dir: PathBuf,
    /// `BLINDPAIR_PUBLIC_URL`, the address that browsers use.
    pub public_url: Option<PublicUrl>,
    /// `BLINDPAIR_TRUSTED_PROXIES`, the peers whose forwarded headers are believed.
    pub trusted_proxies: Vec<IpNet>,
    /// `BLINDPAIR_CLIENT_TIMEOUT`, how long a client may keep the server waiting.
    pub client_timeout: Duration,
    /// `BLINDPAIR_MODELS`, the model file whose entries pages and the API may use.
    pub models_file: Option<PathBuf>,
}

impl Config {
    pub fn from_env() -> Result<Self> {
        Ok(Self {
            database_url: variable("DATABASE_URL"),
            data_dir: variable("BLINDPAIR_DATA_DIR").map_or_else(default_data_dir, PathBuf::from),
            public_url: variable("BLINDPAIR_PUBLIC_URL").as_deref().map(PublicUrl::parse).transpose()?,
            trusted_proxies: networks(&variable("BLINDPAIR_TRUSTED_PROXIES").unwrap_or_default())?,
            client_timeout: variable("BLINDPAIR_CLIENT_TIMEOUT").as_deref().map_or(Ok(CLIENT_TIMEOUT), timeout)?,
            models_file: variable("BLINDPAIR_MODELS").map(PathBuf::from),
        })
    }
}

/// Where the private cluster lives unless `BLINDPAIR_DATA_DIR` says otherwise.
fn default_data_dir() -> PathBuf {
    // Root's home is closed to the account that runs Postgres.
    if Uid::effective().is_root() {
        return PathBuf::from("/var/lib/blindpair");
    }
    let usual = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
    env::var_os("XDG_DATA_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
        .unwrap_or_else(|| env::home_dir().unwrap_or_default().join(usual))
        .join("blindpair")
}

/// An empty variable is an unset one.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

#[derive(Clone, Debug)]
pub struct PublicUrl {
    /// The scheme, host and port as a browser writes them in `Origin`: in lower case, and without a default port.
    pub origin: String,
    /// The sub-path without a final slash, or empty.
    pub path: String,
}

impl PublicUrl {
    fn parse(text: &str) -> Result<Self> {
        let read = reqwest::Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(|url| {
            let origin = url.origin().ascii_serialization();
            // Whatever else the address holds stays in here, and is refused.
            let path = url.as_str().trim_start_matches(&origin).trim_end_matches('/').to_owned();
            Self { origin, path }
        });
        // The path goes into pages and headers as it is.
        let plain = |c: char| c.is_ascii_alphanumeric() || "/-._~".contains(c);
        match read {
            Some(url) if url.path.chars().all(plain) && !url.path.contains("//") => Ok(url),
            _ => invalid!(
                "BLINDPAIR_PUBLIC_URL is {}. Write it as https://rate.example.org or https://example.org/rate, \
                 with only letters, digits and - . _ ~ in the path.",
                quoted(text)
            ),
        }
    }
}

impl std::fmt::Display for PublicUrl {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.origin, self.path)
    }
}

fn networks(list: &str) -> Result<Vec<IpNet>> {
    let network = |entry: &str| match entry.parse().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)) {
        Ok(network) => Ok(network),
        Err(_) => invalid!(
            "BLINDPAIR_TRUSTED_PROXIES holds {}. List addresses or networks, such as 127.0.0.1,10.0.0.0/8.",
            quoted(entry)
        ),
    };
    list.split(',').map(str::trim).filter(|entry| !entry.is_empty()).map(network).collect()
}

fn timeout(text: &str) -> Result<Duration> {
    match text.parse() {
        Ok(seconds @ 1..=3600) => Ok(Duration::from_secs(seconds)),
        _ => invalid!("BLINDPAIR_CLIENT_TIMEOUT is {}. Give a number of seconds from 1 to 3600.", quoted(text)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_public_url_is_split_as_browsers_write_it() {
        for (text, origin, path) in [
            ("https://Rate.Example.org:443/", "https://rate.example.org", ""),
            ("http://localhost:8080/lab/Rate/", "http://localhost:8080", "/lab/Rate"),
        ] {
            let url = PublicUrl::parse(text).unwrap();
            assert_eq!((&*url.origin, &*url.path), (origin, path));
        }
        for text in
            ["example.org", "ftp://a", "https://a/?b", "https://a/#b", "https://a//b", "https://a/\"", "https://u@a"]
        {
            assert!(PublicUrl::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn proxies_are_addresses_or_networks() {
        assert_eq!(networks("::1, 10.0.0.0/8").unwrap(), ["::1/128", "10.0.0.0/8"].map(|net| net.parse().unwrap()));
        assert!(networks("nginx").unwrap_err().to_string().contains("`nginx`"));
    }
}
