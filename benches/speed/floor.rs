//! What Postgres alone reaches on a bare rating cycle: no HTTP, login, consent, balance or page.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use sqlx::{Connection, PgConnection};

use crate::site::sql;

/// What any such service needs: its keys, one holder a slot, one lease a rater, and no item twice for anyone.
const SCHEMA: &str = "
    drop table if exists vote, lease, ticket, pair, person;
    create table person (id int primary key);
    create table pair (id bigint primary key);
    create table ticket (pair bigint references pair, copy int, came_back bool not null default false, primary key (pair, copy));
    create index on ticket (pair) where came_back;
    create table lease (
      id bigserial primary key, person int not null references person, pair bigint not null references pair, copy int not null,
      status text not null default 'out' check (status in ('out', 'answered', 'lapsed')),
      ends timestamptz not null default now() + '30 minutes', answered timestamptz, unique (person, pair));
    create unique index on lease (pair, copy) where status <> 'lapsed';
    create unique index on lease (person) where status = 'out';
    create table vote (lease bigint references lease, question int, choice int not null, primary key (lease, question));";

const ANSWER: &str = "
    with ended as (update lease set status = 'answered', answered = now() where person = $1 and status = 'out' returning id)
    insert into vote select id, question, 1 from ended, generate_series(1, 6) question";

/// A slot that came back, or else the first past the rater's last.
const TAKE: &str = "
    with taken as (
      delete from ticket where ctid = coalesce(
        (select ctid from ticket t where came_back and not exists (select from lease where person = $1 and pair = t.pair)
         order by pair limit 1 for update skip locked),
        (select ctid from ticket where pair > (select coalesce(max(pair), 0) from lease where person = $1)
         order by pair, copy limit 1 for update skip locked))
      returning pair, copy)
    insert into lease (person, pair, copy) select $1, pair, copy from taken returning id";

/// Cycles a second, from the built-in floor or from `program`.
pub async fn measure(program: Option<&str>, url: &str, clients: usize, period: Duration, items: usize) -> f64 {
    let Some(program) = program else { return built_in(url, clients, period, items).await };
    let numbers = [clients, period.as_secs() as usize, items].map(|n| n.to_string());
    let output = tokio::process::Command::new(program).arg(url).args(numbers).output().await.unwrap();
    let rate = String::from_utf8_lossy(&output.stdout).trim().parse();
    rate.unwrap_or_else(|_| panic!("{program} printed no rate: {}", String::from_utf8_lossy(&output.stderr)))
}

async fn built_in(url: &str, clients: usize, period: Duration, items: usize) -> f64 {
    let rows = format!(
        "insert into person select generate_series(0, {clients});
         insert into pair select generate_series(1, {items});
         insert into ticket select id, copy from pair, generate_series(1, 3) copy order by 1, 2"
    );
    sql(url, &format!("{SCHEMA} {rows}")).await;
    sql(url, "vacuum (freeze, analyze) person, pair, ticket").await;
    let connections = join_all((0..clients).map(|_| PgConnection::connect(url))).await;
    let start = Instant::now();
    let working = (0_i32..).zip(connections).map(|(rater, conn)| async move {
        let mut conn = conn.unwrap();
        let mut cycles = 0;
        sqlx::raw_sql("set enable_seqscan = off").execute(&mut conn).await.unwrap();
        while start.elapsed() < period {
            let mut tx = conn.begin().await.unwrap();
            sqlx::query(ANSWER).bind(rater).execute(&mut *tx).await.unwrap();
            sqlx::query(TAKE).bind(rater).fetch_one(&mut *tx).await.unwrap();
            tx.commit().await.unwrap();
            cycles += 1;
        }
        cycles
    });
    f64::from(join_all(working).await.into_iter().sum::<u32>()) / start.elapsed().as_secs_f64()
}
