//! What Postgres alone reaches on a bare rating cycle: no HTTP, login, consent, balance or page.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use sqlx::{Connection, PgConnection};

use crate::site::sql;

const SCHEMA: &str = "
    drop table if exists vote, lease, ticket;
    create table ticket (place int, copy int, primary key (place, copy));
    create table lease (rater int, place int, answered bool not null default false, primary key (rater, place));
    create unique index on lease (rater) where not answered;
    create table vote (rater int, place int, question int, choice int not null,
                       primary key (rater, place, question), foreign key (rater, place) references lease);";

const ANSWER: &str = "
    with ended as (update lease set answered = true where rater = $1 and not answered returning place)
    insert into vote select $1, place, question, 1 from ended, generate_series(1, 6) question";

const TAKE: &str = "
    with taken as (
      delete from ticket where (place, copy) = (
        select place, copy from ticket where place > $2 order by place, copy limit 1 for update skip locked)
      returning place)
    insert into lease select $1, place from taken returning place";

/// Cycles a second, from the built-in floor or from `program`.
pub async fn measure(program: Option<&str>, url: &str, clients: usize, period: Duration, items: usize) -> f64 {
    let Some(program) = program else { return built_in(url, clients, period, items).await };
    let numbers = [clients, period.as_secs() as usize, items].map(|n| n.to_string());
    let output = tokio::process::Command::new(program).arg(url).args(numbers).output().await.unwrap();
    let rate = String::from_utf8_lossy(&output.stdout).trim().parse();
    rate.unwrap_or_else(|_| panic!("{program} printed no rate: {}", String::from_utf8_lossy(&output.stderr)))
}

async fn built_in(url: &str, clients: usize, period: Duration, items: usize) -> f64 {
    sql(
        url,
        &format!("{SCHEMA} insert into ticket select * from generate_series(1, {items}), generate_series(1, 3) c"),
    )
    .await;
    sql(url, "vacuum analyze ticket").await;
    let connections = join_all((0..clients).map(|_| PgConnection::connect(url))).await;
    let start = Instant::now();
    let working = (0_i32..).zip(connections).map(|(rater, conn)| async move {
        let (mut conn, mut place, mut cycles) = (conn.unwrap(), 0_i32, 0);
        sqlx::raw_sql("set enable_seqscan = off").execute(&mut conn).await.unwrap();
        while start.elapsed() < period {
            let mut tx = conn.begin().await.unwrap();
            sqlx::query(ANSWER).bind(rater).execute(&mut *tx).await.unwrap();
            place = sqlx::query_scalar(TAKE).bind(rater).bind(place).fetch_one(&mut *tx).await.unwrap();
            tx.commit().await.unwrap();
            cycles += 1;
        }
        cycles
    });
    f64::from(join_all(working).await.into_iter().sum::<u32>()) / start.elapsed().as_secs_f64()
}
