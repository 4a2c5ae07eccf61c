alter table participant
  -- Prolific's `STUDY_ID`. Each batch of places there has its own, and takes bonuses for its own raters alone.
  add prolific_study text,
  -- The skips that count towards a Prolific rater's limit: not of practice or qualification, nor flagged as distressing.
  add counted_skips int not null default 0,
  -- They failed the qualification once, and were given it again.
  add on_second_try boolean not null default false;
update participant p set counted_skips = (
  select count(*) from assignment a join item i on i.id = a.item_id
  where a.participant_id = p.id and a.state = 'skipped' and i.role not in ('practice', 'qualification')
    and not exists (select from flag where item_id = i.id and participant_id = p.id and reason = 'distressing'))
where skips > 0;

-- A participant's place in the queue. Their first lease makes the row, and it holds only hints.
create table queue_place (
  participant_id bigint primary key references participant on delete cascade,
  -- Where the queue starts looking for them, and the dialogue to steer away from.
  position double precision not null default 0,
  last_dialogue_id bigint,
  -- The "of 60" in "12 of 60", and when it was counted. The number is null when it is too many to count.
  items_expected int,
  items_expected_at timestamptz
) with (fillfactor = 50);
insert into queue_place
select id, queue_position, last_dialogue_id, items_expected, items_expected_at from participant
where last_dialogue_id is not null;
alter table participant drop queue_position, drop last_dialogue_id, drop items_expected, drop items_expected_at;

alter table study
  add max_items_per_rater int generated always as ((definition ->> 'max_items_per_rater')::int) stored,
  -- Tells whether the questions are still those that a form was read against.
  add questions_hash bigint not null generated always as (jsonb_hash_extended(definition -> 'questions', 0)) stored;

-- Each of the next five views is the row of one Rust type, which reads it as JSON. One statement can so read several.

-- `logins::Holder`: whom a live login belongs to. `stale` says that its use was last noted over a minute ago.
create view login_holder as
select token_hash, account_id, participant_id, last_seen_at < now() - interval '1 minute' as stale,
       coalesce(
         (select json_build_object('account', json_build_object('id', id, 'name', name, 'role', role, 'disabled', disabled))
          from account where id = l.account_id),
         (select json_build_object('participant', json_build_object('slug', (select slug from study where id = p.study_id)))
          from participant p where id = l.participant_id)) as holder
from live_login l;

-- `Study`.
create view study_state as
select id, slug, state, definition, questions_hash, instructions_version, consent_version,
       anonymised_at is not null as anonymised,
       exists (select from item where study_id = s.id and role <> 'study' and retired_at is null) as has_checks
from study s;

-- `Participant`. Its `obstacles` are the one definition of "may this person take part?": all that stands between them
-- and an item, with the one that they are told of first. With none they may work.
create view participant_state as
select p.id, p.study_id, p.pseudonym, p.consent_id, c.form_version as consent_version, coalesce(c.scopes, '{}') as scopes,
       p.declined_version, p.withdrawal, p.outcome as ending, p.completion_code, p.quota,
       coalesce(p.quota, s.max_items_per_rater) as item_limit, p.items_rated - p.warm_ups_rated as items_done,
       p.instructions_read, p.opt_outs, p.feedback_due, p.sitting_seconds,
       array_remove(array[
         case when p.outcome is not null then 'ended' end,
         case when p.withdrawal is not null then 'withdrawn' end,
         case when p.removed or p.exclusion is not null then 'stopped' end,
         case when s.state = 'closed' then 'closed' end,
         case when s.state = 'draft' then 'not_open_yet' end,
         case when p.declined_version = s.consent_version then 'declined' end,
         case when s.state = 'paused' or p.paused then 'paused' end,
         case when p.items_rated - p.warm_ups_rated >= coalesce(p.quota, s.max_items_per_rater) then 'at_limit' end,
         case when p.declined_version <> s.consent_version then 'declined_earlier_form' end,
         case when p.consent_id is null then 'no_consent' end,
         case when p.consent_id is not null and coalesce(c.form_version, 0) < s.consent_required_from then 'outdated_consent' end,
         case when coalesce(p.instructions_read, 0) < s.instructions_version then 'instructions_unread' end,
         case when p.feedback_due is not null then 'feedback_unread' end
       ], null) as obstacles,
       limits.most_skips - p.counted_skips as skips_left, limits.attention_failures as attention_limit, p.on_second_try
from participant p
cross join lateral (select * from study where id = p.study_id offset 0) s
left join consent c on c.id = p.consent_id
left join lateral (select * from prolific where study_id = p.study_id and p.quota is not null offset 0) limits on true;

-- `Assignment`, with its texts in the order of the screen, and the answers that the participant has given on its item.
-- `offset 0` keeps each join a probe of an index, even in a plan that was made while the tables were nearly empty.
drop view shown_item;
create view shown_item as
select a.id, a.participant_id, a.item_id, a.state, date_part('epoch', a.expires_at - now()) as seconds_left,
       a.shown_first, i.role, i.expected, d.turns, d.checklist,
       (select text from reply where id = case a.shown_first when 'a' then i.reply_a else i.reply_b end) as first,
       (select text from reply where id = case a.shown_first when 'a' then i.reply_b else i.reply_a end) as second,
       i.retired_at is not null as retired,
       -- A first try at the qualification is superseded, and still answers a repeat of its own form.
       (select answers from rating where item_id = a.item_id and participant_id = a.participant_id
          and (not superseded or assignment_id = a.id) order by version desc limit 1) as answers
from assignment a
cross join lateral (select * from item where id = a.item_id offset 0) i
cross join lateral (select * from dialogue where id = a.dialogue_id offset 0) d;

-- The participant's assignment that is `named`, or else the one whose lease they hold. Postgres inlines it, and
-- `is not distinct from` keeps it from searching their whole history by the participant's index.
create function assignment_of(rater bigint, named uuid) returns setof shown_item language sql stable as $$
  select * from shown_item
  where id = coalesce(named, (select id from assignment where participant_id = rater and state = 'leased'))
    and participant_id is not distinct from rater
$$;

-- `places::Expectation`. It is counted again once a minute.
create view expectation as
select participant_id, items_expected as items from queue_place where items_expected_at > now() - interval '1 minute';

-- Raters who may still be given items, now or once they consent or are resumed.
create or replace view able_rater as
select p.id, p.study_id, p.opt_outs, p.prolific_id, state.items_done
from participant p join participant_state state using (id) left join account a on a.id = p.account_id
where (a.disabled is false or p.prolific_id is not null)
  and not state.obstacles && '{ended,withdrawn,stopped,declined,declined_earlier_form}';

-- As before, but that a first try at the qualification is not called a corrected rating.
create or replace view consented_rating as
select r.id, r.study_id, r.item_id, r.participant_id, r.consent_id, r.assignment_id, r.version,
       r.shown_first, r.answers, r.seconds, r.correct, r.instructions_version, r.created_at,
       p.pseudonym, p.group_name, c.scopes,
       case when r.superseded and i.role <> 'qualification' then 'corrected'
            when r.after_end then 'after_end'
            when i.role <> 'study' then i.role
            when i.retired_at is not null then 'retired'
            when p.exclusion is not null then 'excluded'
            when r.surplus then 'surplus'
       end as left_out
from rating r
join participant p on p.id = r.participant_id
join consent c on c.id = p.consent_id
join item i on i.id = r.item_id;

-- Adds one item to a participant's work. An item that was open for five minutes counts as a break.
create function credit_work(
  rater bigint, warm_up boolean, seconds float8, most_seconds float8, break_offered boolean, feedback uuid)
returns void language plpgsql as $$
begin
  update participant set
    items_rated = items_rated + 1,
    warm_ups_rated = warm_ups_rated + warm_up::int,
    active_seconds = active_seconds + least(seconds, most_seconds),
    sitting_seconds = case when break_offered or seconds > 300 then 0 else sitting_seconds + seconds end,
    feedback_due = feedback,
    last_active_at = now()
  where id = rater;
end $$;

-- Stores a rating and credits its rater, who is returned as they then stand. The `read_` arguments are what the caller
-- went by. If any has changed, or the item is rated already, there is no row: the caller rolls back and reads again.
--
-- It is a function because each statement in one takes a fresh snapshot, so the guard sees all that the lock waited for.
create function store_rating(
  rater bigint, assigned uuid, answers jsonb, correct float8, timing text, most_seconds float8, break_offered boolean,
  read_obstacles text[], read_questions_hash bigint, read_state text)
returns setof participant_state language plpgsql as $$
declare
  who record;
  done record;
begin
  perform from participant where id = rater for no key update;
  select study_id, consent_id into who from participant_state p
  where id = rater and obstacles = read_obstacles
    and (select questions_hash from study where id = p.study_id) = read_questions_hash;
  if not found then
    return;
  end if;

  -- The rater may have been given the item again since this assignment ended.
  if read_state <> 'leased' then
    update assignment set state = 'expired'
    where participant_id = rater and item_id = (select item_id from assignment where id = assigned)
      and id <> assigned and state in ('leased', 'skipped');
  end if;
  update assignment a set state = 'rated' from item i
  where a.id = assigned and a.state = read_state and i.id = a.item_id
    and not exists (select from rating where participant_id = rater and item_id = a.item_id and not superseded offset 0)
  returning a.item_id, a.instructions_version, i.role, date_part('epoch', now() - a.leased_at) as seconds,
            case when i.reply_b is not null then a.shown_first end as shown_first
  into done;
  if not found then
    return;
  end if;

  insert into rating (study_id, item_id, participant_id, consent_id, assignment_id, shown_first, answers, correct,
                      seconds, instructions_version, surplus, after_end, version)
  values (who.study_id, done.item_id, rater, who.consent_id, assigned, done.shown_first, answers, correct,
          done.seconds, done.instructions_version, timing <> 'in_time' and done.role = 'study', timing = 'after_end',
          case when done.role = 'qualification'
            then (select count(*) + 1 from rating where item_id = done.item_id and participant_id = rater) else 1 end);
  if timing <> 'after_end' then
    perform credit_work(
      rater => rater, warm_up => done.role in ('practice', 'qualification'), seconds => done.seconds,
      most_seconds => most_seconds, break_offered => break_offered,
      feedback => case when done.role = 'practice' then assigned end);
  end if;
  return query select * from participant_state where id = rater;
end $$;
