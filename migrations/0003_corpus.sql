-- `name` is the id from the imported file. Neither it nor `id` ever reaches a rater.
create table dialogue (
  id bigint generated always as identity primary key,
  study_id bigint not null references study on delete cascade,
  name text not null,
  -- Empty when the text was purged, or withheld from the bundle that it came from.
  turns jsonb not null,
  tags jsonb not null default '{}',
  checklist jsonb not null default '[]',
  source text,
  licence text,
  -- Null follows the study's default.
  shareable boolean,
  -- Every item that it has or gains is retired.
  retired boolean not null default false,
  unique (study_id, name)
);

create table reply (
  id bigint generated always as identity primary key,
  dialogue_id bigint not null references dialogue on delete cascade,
  name text not null,
  system text not null,
  text text not null,
  purged boolean not null default false,
  -- Every item that it is in, or is later put in, is retired.
  retired boolean not null default false,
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
  -- Its dialogue or one of its replies was purged.
  purged boolean not null default false,
  unique (study_id, name),
  foreign key (dialogue_id, reply_a) references reply (dialogue_id, id) on delete cascade,
  foreign key (dialogue_id, reply_b) references reply (dialogue_id, id) on delete cascade
);
create index check_items on item (study_id, role) where role <> 'study' and retired_at is null;
create unique index item_replies_in_either_order
  on item (dialogue_id, least(reply_a, reply_b), greatest(reply_a, reply_b));

create domain side as text check (value in ('a', 'b'));

create table verdict (
  id bigint generated always as identity primary key,
  study_id bigint not null references study on delete cascade,
  item_id bigint not null references item on delete cascade,
  judge text not null check (judge not in ('humans', 'ensemble')),
  -- Null when the order is unknown, or the item has one reply.
  shown_first side,
  answers jsonb not null,
  constraint one_verdict_an_order unique nulls not distinct (item_id, judge, shown_first)
);
create index on verdict (study_id);

create function without_words(answers jsonb) returns jsonb language sql immutable strict as $$
  select coalesce(jsonb_object_agg(key, value), '{}') from jsonb_each(answers) where not value ? 'text'
$$;

-- Neither a late submit nor importing the old file again brings back words about purged text.
create function drop_words_on_purged() returns trigger language plpgsql as $$
begin
  if (select purged from item where id = new.item_id) then
    new.answers = without_words(new.answers);
  end if;
  return new;
end $$;
create trigger purged_stays_wordless before insert or update of answers on verdict
  for each row when (new.answers @? '$.*.text') execute function drop_words_on_purged();

create index retired_dialogues on dialogue (id) where retired;
create index withdrawn_replies on reply (dialogue_id) where purged or retired;

-- A reply that is imported later would otherwise be paired with purged or retired text, and served.
create function retire_if_purged() returns trigger language plpgsql as $$
declare
  oldest bigint = (select min(dialogue_id) from new_items);
begin
  -- Most items come with their dialogues, and need not be looked at one by one.
  if (select max(id) from dialogue where retired) >= oldest is not true
     and (select max(dialogue_id) from reply where purged or retired) >= oldest is not true then
    return null;
  end if;
  update item i set purged = true, retired_at = now() from new_items n
  where i.id = n.id and exists (select from reply r where r.id in (n.reply_a, n.reply_b) and r.purged);
  update item i set retired_at = now() from new_items n
  where i.id = n.id and i.retired_at is null and exists (
    select from reply r join dialogue d on d.id = r.dialogue_id where r.id in (n.reply_a, n.reply_b) and (r.retired or d.retired));
  return null;
end $$;
create trigger purged_is_never_served after insert on item referencing new table as new_items
  for each statement execute function retire_if_purged();
