//! Drives a release build from outside, over HTTP on loopback and with fsync on. See docs/performance.md.

mod apart;
mod bulk;
mod crowd;
mod cycles;
mod endgame;
mod figures;
mod floor;
mod material;
mod rater;
mod site;
mod synthetic;

use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use site::Postgres;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Scenario {
    /// 16 raters with no pause, against what Postgres alone reaches
    Cycle,
    /// The same at 10,000 and at 1,000,000 items
    Scale,
    /// The last 1% of 50,000 items, with opt-outs and one item a dialogue
    Endgame,
    /// 1,000 raters, while reports, imports and exports run
    Crowd,
    /// One study's raters, while another is imported into, changed, previewed and reported on
    Apart,
    /// 200 people logging in at once
    Logins,
    /// 10,000 pairs of 2 KB
    Import,
    /// The pages of dialogues and systems, at 100,000 dialogues
    Material,
    /// The report and the export of a study of HEART's size, and its report with 100 systems and 500 raters
    Report,
    /// Import, report and export at ten times those sizes
    Tenfold,
    /// The server's memory, idle and with 1,000 raters
    Memory,
}

/// Prints each figure beside its target, and fails if a target is missed.
#[derive(Parser)]
struct Args {
    /// All of them, if none is named
    scenarios: Vec<Scenario>,
    /// A Postgres server in which to create and drop databases, in place of a throwaway cluster
    #[arg(long, env = "BLINDPAIR_BENCH_POSTGRES", value_name = "URL")]
    postgres: Option<String>,
    /// A program that takes URL CLIENTS SECONDS ITEMS and prints cycles a second, in place of the built-in floor
    #[arg(long, env = "BLINDPAIR_BENCH_FLOOR", value_name = "PROGRAM")]
    floor: Option<String>,
    /// Passed by `cargo bench`, and not by `cargo test`, whose debug build is not worth timing.
    #[arg(long, hide = true)]
    bench: bool,
}

// One thread, so that the clients take as little as they can from what is being measured.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let args = Args::parse();
    if !args.bench {
        return ExitCode::SUCCESS;
    }
    blindpair::testing::install_provider();
    let postgres = Postgres::open(args.postgres).await;
    for scenario in if args.scenarios.is_empty() { Scenario::value_variants() } else { &args.scenarios } {
        println!("{scenario:?}");
        match scenario {
            Scenario::Cycle => cycles::against_floor(&postgres, args.floor.as_deref()).await,
            Scenario::Scale => cycles::against_size(&postgres).await,
            Scenario::Endgame => endgame::run(&postgres).await,
            Scenario::Crowd => crowd::beside_long_work(&postgres).await,
            Scenario::Apart => apart::run(&postgres).await,
            Scenario::Logins => crowd::logins(&postgres).await,
            Scenario::Import => bulk::import(&postgres).await,
            Scenario::Material => material::run(&postgres).await,
            Scenario::Report => bulk::report(&postgres).await,
            Scenario::Tenfold => bulk::tenfold(&postgres).await,
            Scenario::Memory => crowd::memory(&postgres).await,
        }
        postgres.drop_databases().await;
    }
    if figures::all_met() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
