-- A run that was set up on the Models page or through the API. It names its endpoint, and never holds an address or a key.
create table model_run (
  id bigint generated always as identity primary key,
  study_id bigint not null references study on delete cascade,
  settings jsonb not null
);
create unique index one_run_a_name on model_run (study_id, (settings ->> 'role'), (settings ->> 'name'));

-- How many calls a study has made to an endpoint.
create table endpoint_use (
  study_id bigint not null references study on delete cascade,
  endpoint text not null,
  calls bigint not null default 0,
  -- An admin's cap for this study, which stands in place of the model file's.
  cap bigint check (cap >= 0),
  primary key (study_id, endpoint)
);

-- Some of the judge's pairs were asked in one random order.
alter table model_setup add one_order boolean not null default false;

alter table reply_call
  -- The reply's length as it arrived. Null where that is not known.
  add words int,
  -- The answer began with reasoning that a `</think>` closed, and no `<think>` opened.
  add thought boolean not null default false,
  -- The reply was edited or redacted after it was paired.
  add edited boolean not null default false;

-- What is on record of a model's reply follows the texts. An answer to turns that have changed is asked for again.
create function follow_edits() returns trigger language plpgsql as $$
begin
  if tg_table_name = 'dialogue' then
    delete from reply_call where dialogue_id = new.id and held_text is not null;
  else
    update reply_call set edited = true from model_setup s
    where s.id = setup_id and dialogue_id = new.dialogue_id and s.name = new.system;
  end if;
  return null;
end $$;
create trigger edit_reaches_calls after update of turns on dialogue
  for each row when (new.turns <> old.turns and new.turns <> '[]') execute function follow_edits();
create trigger edit_reaches_calls after update of text on reply
  for each row when (new.text <> old.text and not new.purged) execute function follow_edits();

-- Work that outlasts a request. An upload, a run and a study's pairing each have one row at most: their latest work.
create table job (
  id bigint generated always as identity primary key,
  study_id bigint not null references study on delete cascade,
  upload_id uuid references upload on delete cascade,
  run_id bigint references model_run on delete cascade,
  work jsonb not null,
  -- Who asked for it.
  actor jsonb not null,
  state text not null default 'queued' check (state in ('queued', 'running', 'done', 'failed', 'cancelled')),
  -- New whenever a server takes the job. A server that finds another value has lost it, and stops.
  claim uuid,
  -- The server renews it every second. After that time any other may take the job.
  claimed_until timestamptz,
  -- How often it was taken over from a server that had fallen silent.
  breaks int not null default 0,
  cancel_asked boolean not null default false,
  done bigint not null default 0,
  total bigint not null default 0,
  -- The latest warning. It may quote a model's server, and that may quote a dialogue.
  note text,
  -- JSON, kept as text since jsonb refuses some of what a bad file can hold.
  outcome text,
  error text,
  check ((state = 'running') = (claim is not null and claimed_until is not null)),
  constraint one_job_a_subject unique nulls not distinct (study_id, upload_id, run_id)
);
create index on job (upload_id);
create index on job (run_id);
create index unfinished_jobs on job (id) where state in ('queued', 'running');

delete from upload where files = '{}';
alter table upload
  drop working_at,
  drop bytes_read,
  drop report,
  -- What its import added. It is written in the import's own transaction, so that no job imports it twice.
  add notice text;

-- A trial holds texts and what a model wrote about them, so it goes when any text of its study changes or is purged.
create function forget_trials() returns trigger language plpgsql as $$
declare
  study bigint;
begin
  if tg_table_name = 'dialogue' then
    study = new.study_id;
  else
    study = (select study_id from dialogue where id = new.dialogue_id);
  end if;
  delete from job where study_id = study and work ->> 'kind' = 'trial';
  update job set note = null where study_id = study and note is not null;
  return null;
end $$;
create trigger change_reaches_trials after update of turns on dialogue for each row execute function forget_trials();
create trigger change_reaches_trials after update of text on reply for each row execute function forget_trials();

-- The replies that wait, and can be paired. One that was cut off before its model's usual `</think>` is all reasoning.
create view held_reply as
select s.study_id, s.id as setup_id, s.name as system, d.id as dialogue_id, d.name as dialogue, c.held_text as text,
       c.outcome = 'cut_off' as cut_off
from reply_call c join model_setup s on s.id = c.setup_id join dialogue d on d.id = c.dialogue_id
where c.held_text is not null
  and (c.outcome = 'complete'
       or c.outcome = 'cut_off' and (c.thought or s.id not in (select setup_id from reply_call where thought)));
