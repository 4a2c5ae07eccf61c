-- What a judge's or a system's name stands for. It is fixed by the first call that is stored.
create table model_setup (
  id bigint generated always as identity primary key,
  study_id bigint not null references study on delete cascade,
  role text not null check (role in ('judge', 'system')),
  name text not null,
  model text not null,
  settings jsonb not null,
  -- All of the prompt but an item's own texts.
  prompt text not null,
  prompt_sha256 text not null check (prompt_sha256 = encode(sha256(convert_to(prompt, 'UTF8')), 'hex')),
  unique (study_id, role, name)
);

-- How a verdict came about. An imported verdict has no row here.
create table verdict_call (
  verdict_id bigint primary key references verdict on delete cascade,
  setup_id bigint not null references model_setup on delete cascade,
  -- The model as the server named it, which may be more exact than the one that was asked for.
  served_model text,
  -- Of the messages as they were sent, with the item's texts.
  messages_sha256 text not null,
  structured boolean not null,
  outcome text not null check (outcome in ('complete', 'cut_off', 'refused', 'unreadable')),
  -- The judge's last answer, with its reasoning. Null once the item is purged.
  raw text,
  -- Tokens and time are summed over the attempts.
  attempts int not null,
  prompt_tokens bigint,
  completion_tokens bigint,
  total_ms double precision not null,
  at timestamptz not null default now()
);
create index on verdict_call (setup_id);

-- How a system's reply came about. The row is written before the reply joins its dialogue.
create table reply_call (
  setup_id bigint not null references model_setup on delete cascade,
  dialogue_id bigint not null references dialogue on delete cascade,
  served_model text,
  outcome text not null check (outcome in ('complete', 'cut_off', 'refused')),
  -- The reply while it waits to be paired. Null once it is in `reply`, or its dialogue is purged.
  held_text text,
  prompt_tokens bigint,
  completion_tokens bigint,
  -- Null if the reply is empty, or the server did not stream it.
  first_token_ms double precision,
  total_ms double precision not null,
  at timestamptz not null default now(),
  primary key (setup_id, dialogue_id)
);
create index on reply_call (dialogue_id);

create view used_setup as
select * from model_setup s
where exists (select from verdict_call where setup_id = s.id) or exists (select from reply_call where setup_id = s.id);

-- A run stores a verdict and its call in one statement, so a verdict without one is an import's.
create function refuse_foreign_verdicts() returns trigger language plpgsql as $$
declare
  taken text;
begin
  select s.name into taken from used_setup s join new_verdicts v on (v.study_id, v.judge) = (s.study_id, s.name)
  where s.role = 'judge' and not exists (select from verdict_call where verdict_id = v.id) limit 1;
  if found then
    raise exception 'The verdicts of `%` come from `judge run`. Import these under another name.', taken
      using errcode = 'check_violation', constraint = 'name_belongs_to_a_run';
  end if;
  return null;
end $$;
create trigger name_belongs_to_a_run after insert on verdict referencing new table as new_verdicts
  for each statement execute function refuse_foreign_verdicts();

-- A run's system takes only the replies that are held for it. Each is let go as it arrives, so a
-- purge of the reply has no second copy to find, and one that a purge overtook cannot arrive.
create function take_held_replies() returns trigger language plpgsql as $$
declare
  arrived record;
begin
  for arrived in
    select s.id as setup_id, s.name, r.dialogue_id, r.text from used_setup s
    join new_replies r on r.system = s.name
    join dialogue d on d.id = r.dialogue_id and d.study_id = s.study_id
    where s.role = 'system'
  loop
    update reply_call set held_text = null
    where setup_id = arrived.setup_id and dialogue_id = arrived.dialogue_id and held_text = arrived.text;
    if not found then
      raise exception 'The replies of `%` come from `replies run`. Import these under another system.', arrived.name
        using errcode = 'check_violation', constraint = 'name_belongs_to_a_run';
    end if;
  end loop;
  return null;
end $$;
create trigger name_belongs_to_a_run after insert on reply referencing new table as new_replies
  for each statement execute function take_held_replies();

create function purge_calls() returns trigger language plpgsql as $$
begin
  if tg_table_name = 'item' then
    update verdict_call set raw = null where verdict_id in (select id from verdict where item_id = new.id);
  else
    update reply_call set held_text = null where dialogue_id = new.id;
  end if;
  return null;
end $$;
create trigger purge_reaches_calls after update of purged on item
  for each row when (new.purged) execute function purge_calls();
create trigger purge_reaches_calls after update of turns on dialogue
  for each row when (new.turns = '[]') execute function purge_calls();

-- For an answer that was on its way during the purge. The row lock waits for a purge that has not committed.
create function drop_late_words() returns trigger language plpgsql as $$
begin
  if tg_table_name = 'verdict_call' then
    if (select i.purged from verdict v join item i on i.id = v.item_id where v.id = new.verdict_id for share of i) then
      new.raw = null;
    end if;
  elsif (select turns = '[]' from dialogue where id = new.dialogue_id for share) then
    new.held_text = null;
  end if;
  return new;
end $$;
create trigger purged_stays_wordless before insert or update of raw on verdict_call
  for each row when (new.raw is not null) execute function drop_late_words();
create trigger purged_stays_wordless before insert or update of held_text on reply_call
  for each row when (new.held_text is not null) execute function drop_late_words();
