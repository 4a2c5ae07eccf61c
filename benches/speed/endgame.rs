//! The end of a study, where most of what is left is barred to whoever asks for it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};

use crate::figures::waits;
use crate::rater::Rater;
use crate::site::{Postgres, Site};
use crate::synthetic::Corpus;

const SETTINGS: &str = "once_per_dialogue = true
topics = [{label = 'Grief', tag = 'topic', value = 'topic-0'}, {label = 'Abuse', tag = 'topic', value = 'topic-1'}]";
const RATERS: usize = 40;
const AT_ONCE: usize = 16;
/// They hold an item while the others finish, so that the others are told to wait.
const SLOW_RATERS: usize = 4;
const RELOADS: usize = 10;

/// The first 99% of the queue, as the raters would have left it. Each has met three dialogues in four.
const HISTORY: &str = "
    create temporary table met as
    select s.study_id, s.item_id, s.dialogue_id, p.id as rater, p.consent_id, gen_random_uuid() as assignment
    from (select *, row_number() over (order by position) as place,
                 row_number() over (partition by dialogue_id order by item_id) as nth from slots) s
    cross join generate_series(0, 2) copy
    join (select *, row_number() over (order by id) - 1 as n from participant) p
      on p.n = (7 * s.dialogue_id + 3 * s.nth + copy) % 40
    where s.place <= 49500;
    insert into assignment (id, participant_id, item_id, dialogue_id, shown_first, state, instructions_version, expires_at)
    select assignment, rater, item_id, dialogue_id, 'a', 'rated', 1, now() from met;
    insert into rating (study_id, item_id, participant_id, consent_id, assignment_id, shown_first, answers)
    select study_id, item_id, rater, consent_id, assignment, 'a', '{\"overall\": {\"preference\": [\"a\", 3]}}' from met;
    update slots set open = 0 where item_id in (select item_id from met);
    update participant p set items_rated = (select count(*) from rating where participant_id = p.id);
    analyze";

type Times = RefCell<BTreeMap<String, Vec<Duration>>>;

async fn timed(times: &Times, request: impl Future<Output = String>) -> String {
    let start = Instant::now();
    let step = request.await;
    times.borrow_mut().entry(step.clone()).or_default().push(start.elapsed());
    step
}

async fn finish(raters: &mut [Rater], times: &Times) {
    let work = stream::iter(raters).for_each_concurrent(AT_ONCE, |rater| async move {
        for _ in 0..RELOADS {
            let mut step = timed(times, rater.load()).await;
            while step == "item" {
                step = timed(times, rater.cycle()).await;
            }
        }
    });
    work.await;
}

pub async fn run(postgres: &Postgres) {
    let site = Site::new(postgres, SETTINGS).await;
    Corpus::tournament(50_000).write_items(&site.path("items.jsonl"));
    site.run("import items bench items.jsonl").await;
    site.enrol(RATERS).await;
    let server = site.serve();
    let mut raters = server.raters(RATERS, |n| [&["0", "1"][..], &["0"], &[], &[]][n % 4]).await;
    site.sql(HISTORY).await;
    site.sql("checkpoint").await;

    let times = Times::default();
    let (slow, others) = raters.split_at_mut(SLOW_RATERS);
    for rater in slow {
        timed(&times, rater.load()).await;
    }
    finish(others, &times).await;
    finish(&mut raters, &times).await;
    for step in ["item", "wait", "done"] {
        waits(&format!("Next step `{step}`"), times.borrow_mut().remove(step).unwrap_or_default());
    }
}
