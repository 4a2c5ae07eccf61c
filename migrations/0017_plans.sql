-- Under `overlap_share`, whether the item takes one rating in place of the study's number. Null until that is drawn.
alter table item add rated_once boolean;

-- Whoever imported these ratings said that their items were drawn at random.
alter table import_run add random_sample boolean not null default false;

create or replace view item_room as
select s.item_id, s.study_id, r.counted, a.leased, r.lead_of_a + a.lead_of_a as lead_of_a,
       case when i.retired_at is not null then 0 when i.rated_once then 1 else t.slots_per_item end - r.counted - a.leased as free
from slots s join item i on i.id = s.item_id join study t on t.id = s.study_id
cross join lateral (
  select count(*) as counted, count(*) filter (where shown_first = 'a') - count(*) filter (where shown_first = 'b') as lead_of_a
  from counted_rating where item_id = s.item_id) r
cross join lateral (
  select count(*) as leased, count(*) filter (where shown_first = 'a') - count(*) filter (where shown_first = 'b') as lead_of_a
  from (select state, shown_first from assignment where item_id = s.item_id offset 0) every where state = 'leased') a;

-- What a study set out to do. It never changes. `text` is kept as it was hashed, whatever a later version would write.
create table frozen_plan (
  study_id bigint primary key references study on delete cascade,
  frozen_at timestamptz not null,
  intent jsonb not null,
  design jsonb not null,
  text text not null
);

-- Each time that scores by system were hidden, or could be seen after that.
create table score_hiding (
  id bigint generated always as identity primary key,
  study_id bigint not null references study on delete cascade,
  at timestamptz not null default now(),
  step text not null check (step in ('hidden', 'lifted', 'closed', 'exported')),
  -- The counted ratings at the time.
  ratings bigint not null
);
create index on score_hiding (study_id);
