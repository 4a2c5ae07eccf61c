//! Settings that come from the environment.

use std::path::PathBuf;

use crate::db::cluster::default_data_dir;
use crate::error::{Result, invalid};

#[derive(Clone, Debug)]
pub struct Config {
    /// `DATABASE_URL`. Without it the private cluster is used.
    pub database_url: Option<String>,
    /// `BLINDPAIR_DATA_DIR`, where the private cluster lives.
    pub data_dir: PathBuf,
    /// `BLINDPAIR_PUBLIC_URL`, the address that browsers use, without a final slash.
    pub public_url: Option<String>,
}

impl Config {
    pub fn from_env() -> Result<Self> {
        let set = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let public_url = set("BLINDPAIR_PUBLIC_URL").map(|url| url.trim_end_matches('/').to_owned());
        if let Some(url) = &public_url {
            let host = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"));
            if host.is_none_or(|host| host.contains(['/', '?', '#', ' '])) {
                invalid!("BLINDPAIR_PUBLIC_URL is `{url}`. Write it as https://rate.example.org, with no path.");
            }
        }
        Ok(Self {
            database_url: set("DATABASE_URL"),
            data_dir: set("BLINDPAIR_DATA_DIR").map_or_else(default_data_dir, PathBuf::from),
            public_url,
        })
    }
}
