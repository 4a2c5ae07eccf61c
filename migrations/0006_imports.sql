-- An import that was stored. It holds no file's name, which could be a rater's.
create table import_run (
  id bigint generated always as identity primary key,
  study_id bigint not null references study on delete cascade,
  kind text not null check (kind in ('items', 'verdicts', 'ratings')),
  made_by text not null,
  made_at timestamptz not null default now(),
  headline text not null default ''
);
create index on import_run (study_id);

-- What an undo takes back. These have no foreign key or index, which every imported row would pay for.
alter table dialogue add import_id bigint;
alter table reply add import_id bigint, add markdown boolean not null default false;
alter table item add import_id bigint;
-- `added_later` names, for each question or `:order`, the later import that filled it in.
alter table verdict add import_id bigint, add added_later jsonb;
alter table rating add import_id bigint, add added_later jsonb;

create function noting_additions(noted jsonb, old jsonb, new jsonb, import bigint) returns jsonb
language sql immutable as $$
  select jsonb_object_agg(key, coalesce(noted -> key, to_jsonb(import))) from jsonb_object_keys(new) key
  where noted ? key or not old ? key
$$;

create function added_by(noted jsonb, import bigint) returns text[] language sql immutable as $$
  select array(select key from jsonb_each(noted) where value = to_jsonb(import))
$$;

-- Files that wait for their mapping. They can hold anything, so they last an hour at most, and go at any
-- erasure or purge.
create table upload (
  id uuid primary key default gen_random_uuid(),
  study_id bigint not null references study on delete cascade,
  created_at timestamptz not null default now(),
  files text[] not null,
  bytes bigint not null,
  -- The mapping form, as it was last sent.
  choices text not null default '',
  -- Set while a server works on it, and renewed every second.
  working_at timestamptz,
  bytes_read bigint not null default 0,
  -- JSON, kept as text since jsonb refuses some of what a bad file can hold.
  report text
);
create index on upload (study_id);

create table upload_chunk (
  upload_id uuid not null references upload on delete cascade,
  file int not null,
  place int not null,
  content bytea not null,
  primary key (upload_id, file, place)
);

-- What the blinding audit matched. It holds no text: the passage is found again when it is shown.
create table finding (
  id bigint generated always as identity primary key,
  study_id bigint not null,
  dialogue_id bigint not null references dialogue on delete cascade,
  -- With neither of these, it is about the dialogue's turns.
  reply_id bigint references reply on delete cascade,
  item_id bigint references item on delete cascade,
  kind text not null
    check (kind in ('speaks_as_ai', 'names_model', 'identical', 'empty', 'personal_data', 'self_harm')),
  settled boolean not null default false,
  unique nulls not distinct (dialogue_id, reply_id, item_id, kind)
);
create index on finding (study_id, settled, kind, id);
create index on finding (reply_id);
create index on finding (item_id);

create view finding_item as
select f.id as finding_id, i.id as item_id, i.retired_at is not null as retired
from finding f join item i on i.dialogue_id = f.dialogue_id
where (f.item_id is null or f.item_id = i.id) and (f.reply_id is null or f.reply_id in (i.reply_a, i.reply_b));

-- About text that a rater may yet meet.
create view live_finding as
select f.id, f.study_id, f.dialogue_id, f.reply_id, f.item_id, f.kind, f.settled from finding f
where (select turns <> '[]' and not retired from dialogue where id = f.dialogue_id)
  and not exists (select from reply where id = f.reply_id and (purged or retired))
  and (select coalesce(not bool_and(retired), true) from finding_item where finding_id = f.id);

create view open_finding as select * from live_finding where not settled;
