alter table dialogue
  -- What was said after the cut, less the supporter's next turn if that is a reply. It is kept so that the cut can move,
  -- and reaches no rater, model or export.
  add later_turns jsonb not null default '[]',
  -- The name of the dialogue that it was made from. The two are one cluster in every interval.
  add variant_of text;
create index variants on dialogue (study_id, variant_of) where variant_of is not null;

-- It is what the supporter really said after the cut.
alter table reply add is_next_turn boolean not null default false;

-- Every item that has or gains a reply by one of these is retired.
alter table study add retired_systems text[] not null default '{}';

alter table item
  -- It is retired for its own sake, and stays so when its dialogue, a reply or a system is restored.
  add retired_alone boolean not null default false,
  -- The study's imports of items, counted from 1. Null where that is not known.
  add batch int check (batch >= 0),
  -- Of its dialogue's items in its batch, the share that was drawn for people. Null if it was picked by hand, or is not known.
  add chance double precision check (chance between 0 and 1);

-- Whether an item's dialogue, or one of its replies or their systems, is retired or purged.
create function has_retired_text(i item) returns boolean language sql stable as $$
  select i.purged or exists (
    select from reply r join dialogue d on d.id = r.dialogue_id join study s on s.id = d.study_id
    where r.id in (i.reply_a, i.reply_b) and (r.retired or r.purged or d.retired or r.system = any (s.retired_systems)))
$$;
update item i set retired_alone = true where retired_at is not null and not has_retired_text(i);

-- A dialogue, with its variants and theirs.
create function with_variants(original bigint) returns table (id bigint) language sql stable as $$
  with recursive family as (
    select id, study_id, name from dialogue where id = original
    union
    select v.id, v.study_id, v.name from family f join dialogue v on v.study_id = f.study_id and v.variant_of = f.name)
  select id from family
$$;

create or replace view study_state as
select id, slug, state, definition, questions_hash, instructions_version, consent_version,
       anonymised_at is not null as anonymised,
       exists (select from item where study_id = s.id and role <> 'study' and retired_at is null) as has_checks,
       retired_systems
from study s;

-- A text as the audit compares it with others.
create function bare(text text) returns text language sql immutable as $$ select btrim(text, E' \t\r\n') $$;

alter table finding drop constraint finding_kind_check, add constraint finding_kind_check check (kind in (
  'speaks_as_ai', 'names_model', 'identical', 'empty', 'personal_data', 'self_harm',
  'same_as_another', 'in_another_dialogue', 'reasoning', 'artefact', 'ends_with_supporter', 'goodbye'));
