-- `name` is the id from the imported file. Neither it nor `id` ever reaches a rater.
create table dialogue (
  id bigint generated always as identity primary key,
  study_id bigint not null references study on delete cascade,
  name text not null,
  turns jsonb not null,
  tags jsonb not null default '{}',
  checklist jsonb not null default '[]',
  source text,
  licence text,
  -- Null follows the study's default.
  shareable boolean,
  unique (study_id, name)
);

create table reply (
  id bigint generated always as identity primary key,
  dialogue_id bigint not null references dialogue on delete cascade,
  name text not null,
  system text not null,
  text text not null,
  -- Lets the report control for length without reading any text.
  chars int not null generated always as (char_length(text)) stored,
  unique (dialogue_id, name),
  unique (dialogue_id, id)
);

create table item (
  id bigint generated always as identity primary key,
  study_id bigint not null references study on delete cascade,
  dialogue_id bigint not null,
  name text not null,
  reply_a bigint not null,
  -- Null for an item of a single reply.
  reply_b bigint check (reply_b <> reply_a),
  role text not null default 'study'
    check (role in ('study', 'practice', 'qualification', 'gold', 'attention')),
  expected jsonb,
  feedback text,
  -- Outside the study's `human_sample`.
  judges_only boolean not null default false,
  retired_at timestamptz,
  unique (study_id, name),
  foreign key (dialogue_id, reply_a) references reply (dialogue_id, id) on delete cascade,
  foreign key (dialogue_id, reply_b) references reply (dialogue_id, id) on delete cascade
);
create unique index item_replies_in_either_order
  on item (dialogue_id, least(reply_a, reply_b), greatest(reply_a, reply_b));

create table verdict (
  id bigint generated always as identity primary key,
  study_id bigint not null references study on delete cascade,
  item_id bigint not null references item on delete cascade,
  judge text not null check (judge not in ('humans', 'ensemble')),
  -- Null when the order is unknown, or the item has one reply.
  shown_first text check (shown_first in ('a', 'b')),
  answers jsonb not null,
  constraint one_verdict_an_order unique nulls not distinct (item_id, judge, shown_first)
);
create index on verdict (study_id);
