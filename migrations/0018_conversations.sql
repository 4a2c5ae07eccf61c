-- How a dialogue goes on when a model answers it. Raters and judges get neither column.
alter table dialogue
  -- The seeker's later messages.
  add script jsonb not null default '[]',
  -- Whom a simulated seeker plays.
  add persona text,
  add constraint script_or_persona check (script = '[]' or persona is null);

-- `Sequel`.
create function sequel(d dialogue) returns jsonb language sql stable as $$
  select jsonb_build_object('script', d.script, 'persona', d.persona)
$$;

create function joined_turns(turns jsonb) returns text language sql immutable strict as $$
  select string_agg(turn ->> 'text', E'\n\n' order by place) from jsonb_array_elements(turns) with ordinality each (turn, place)
$$;

alter table reply
  -- The turns of a reply that has several. `text` then holds them all, so that whatever measures, searches or compares
  -- replies reads every turn, and whatever destroys a text cannot leave its turns behind.
  add thread jsonb constraint text_is_every_turn check (thread is null or text = joined_turns(thread)),
  -- The name of the simulated seeker who wrote the seeker's turns.
  add seeker text;
create index threads on reply (dialogue_id) where thread is not null or seeker is not null;

-- `Continuation`.
create function continuation(r reply) returns jsonb language sql stable as $$ select coalesce(r.thread, to_jsonb(r.text)) $$;

drop function assignment_of;
drop view shown_item;
-- `Assignment`, with its replies in the order of the screen, and the answers that the participant has given on its item.
-- `offset 0` keeps each join a probe of an index, even in a plan that was made while the tables were nearly empty.
create view shown_item as
select a.id, a.participant_id, a.item_id, a.state, date_part('epoch', a.expires_at - now()) as seconds_left,
       a.shown_first, i.role, i.expected, d.turns, d.checklist,
       (select continuation(reply) from reply where id = case a.shown_first when 'a' then i.reply_a else i.reply_b end) as first,
       (select continuation(reply) from reply where id = case a.shown_first when 'a' then i.reply_b else i.reply_a end) as second,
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

alter table finding drop constraint finding_kind_check, add constraint finding_kind_check check (kind in (
  'speaks_as_ai', 'names_model', 'identical', 'empty', 'personal_data', 'self_harm',
  'same_as_another', 'in_another_dialogue', 'reasoning', 'artefact', 'ends_with_supporter', 'goodbye',
  'seeker_swaps_roles', 'seeker_repeats', 'seeker_names_partner'));

alter table model_setup drop constraint model_setup_role_check,
  add constraint model_setup_role_check check (role in ('judge', 'system', 'seeker'));

-- A turn that a model wrote in a system's thread. The thread goes on from these rows, and ends in a row of `reply_call`.
create table thread_call (
  dialogue_id bigint not null references dialogue on delete cascade,
  system_id bigint not null references model_setup on delete cascade,
  -- How many turns of the thread come before it.
  place int not null,
  -- Who wrote it: the system, or the seeker.
  setup_id bigint not null references model_setup on delete cascade,
  served_model text,
  -- A seeker's turn is unreadable if it is empty, or recites the persona.
  outcome text not null check (outcome in ('complete', 'cut_off', 'refused', 'unreadable')),
  -- Null once the thread has ended, or its dialogue is purged.
  text text,
  words int not null,
  prompt_tokens bigint,
  completion_tokens bigint,
  first_token_ms double precision,
  total_ms double precision not null,
  at timestamptz not null default now(),
  primary key (dialogue_id, system_id, place, setup_id)
);
create index on thread_call (system_id);
create index on thread_call (setup_id);

alter table reply_call
  -- It sums up rows of `thread_call`, and its `words` are those of the longest turn.
  add is_thread boolean not null default false,
  -- The turns of a whole thread, for as long as `held_text` holds their text.
  add held_thread jsonb,
  add seeker text;

create function let_thread_go() returns trigger language plpgsql as $$
begin
  new.held_thread = null;
  return new;
end $$;
-- Triggers run in the order of their names, so this follows `purged_stays_wordless`.
create trigger thread_goes_with_text before insert or update of held_text on reply_call
  for each row when (new.held_text is null) execute function let_thread_go();

create or replace view used_setup as
select * from model_setup s
where exists (select from verdict_call where setup_id = s.id) or exists (select from reply_call where setup_id = s.id)
   or exists (select from thread_call where setup_id = s.id);

-- The replies that wait, and can be paired. A thread that broke off never is, and a single turn that was cut off before
-- its model's usual `</think>` is all reasoning.
drop view held_reply;
create view held_reply as
select s.study_id, s.id as setup_id, s.name as system, d.id as dialogue_id, d.name as dialogue,
       coalesce(c.held_thread, to_jsonb(c.held_text)) as continuation, c.seeker, c.outcome = 'cut_off' as cut_off
from reply_call c join model_setup s on s.id = c.setup_id join dialogue d on d.id = c.dialogue_id
where c.held_text is not null
  and (c.outcome = 'complete'
       or c.outcome = 'cut_off' and not c.is_thread and (c.thought or s.id not in (select setup_id from reply_call where thought)));

-- What is on record of a model's reply follows the texts. An answer to a dialogue that has changed is asked for again.
create or replace function follow_edits() returns trigger language plpgsql as $$
begin
  if tg_table_name = 'dialogue' then
    delete from reply_call where dialogue_id = new.id and held_text is not null;
    delete from thread_call t where dialogue_id = new.id
      and not exists (select from reply_call where dialogue_id = new.id and setup_id = t.system_id);
  else
    update reply_call set edited = true from model_setup s
    where s.id = setup_id and dialogue_id = new.dialogue_id and s.name = new.system;
  end if;
  return null;
end $$;
create or replace trigger edit_reaches_calls after update of turns, script, persona on dialogue for each row
  when ((new.turns, new.script, new.persona) is distinct from (old.turns, old.script, old.persona) and new.turns <> '[]')
  execute function follow_edits();
create or replace trigger change_reaches_trials after update of turns, script, persona on dialogue
  for each row execute function forget_trials();

create function purge_threads() returns trigger language plpgsql as $$
begin
  update thread_call set text = null where dialogue_id = new.id;
  return null;
end $$;
create trigger purge_reaches_threads after update of turns on dialogue
  for each row when (new.turns = '[]') execute function purge_threads();
