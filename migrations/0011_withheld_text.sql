-- The row from which this one was first copied, perhaps by way of other copies. It may have been deleted since.
alter table dialogue add copied_from bigint;
alter table reply add copied_from bigint;

-- A row that no import added is a copy. Its original is the oldest of its name in the lineage, with the same text if any has.
update dialogue d set copied_from = (
  select o.id from study own join study s using (lineage) join dialogue o on o.study_id = s.id and o.name = d.name
  where own.id = d.study_id and o.id < d.id order by o.turns = d.turns desc, o.id limit 1)
where import_id is null;
update dialogue d set copied_from = o.copied_from from dialogue o where o.id = d.copied_from and o.copied_from is not null;
update reply r set copied_from = (
  select o.id from dialogue d join reply o on o.dialogue_id = d.copied_from and o.name = r.name where d.id = r.dialogue_id)
where import_id is null;

-- An item that is retired for personal data makes its dialogue unshareable, as a flag does not say which text holds them.
update dialogue set shareable = false where id in (
  select dialogue_id from item join flag on item_id = id where retired_at is not null and reason = 'personal_data');

-- The one definition of the texts that a bundle holds. A release leaves out what is retired, and what has only retired items.
create function exportable_dialogue(study bigint, release boolean, shareable_by_default boolean)
returns table (id bigint) language sql stable as $$
  select id from dialogue d
  where study_id = study and turns <> '[]'
    and (not release or (coalesce(shareable, shareable_by_default) and not retired
                         and (select bool_and(retired_at is not null) from item where dialogue_id = d.id) is not true))
$$;

-- The same for the replies of a dialogue that the bundle holds.
create function exportable_reply(dialogue bigint, release boolean) returns table (id bigint) language sql stable as $$
  select id from reply r
  where dialogue_id = dialogue and not purged and not (retired and text = '')
    and (not release or (not retired and (
      not exists (select from item where dialogue_id = dialogue and r.id in (reply_a, reply_b) and retired_at is not null)
      or exists (select from item where dialogue_id = dialogue and r.id in (reply_a, reply_b) and retired_at is null))))
$$;

-- What was written about a retired item may quote its text, and so stays out of a release too.
create or replace function exportable_rating(study bigint, release boolean, shareable_by_default boolean)
returns table (
  item_id bigint, participant_id bigint, consent_id bigint, version int, shown_first text, answers jsonb,
  seconds double precision, instructions_version int, created_at timestamptz, left_out text, words boolean)
language sql stable as $$
  select r.item_id, r.participant_id, r.consent_id, r.version, r.shown_first, r.answers,
         r.seconds, r.instructions_version, r.created_at, r.left_out,
         not release or ('quote' = any (r.scopes) and coalesce(d.shareable, shareable_by_default)
                         and i.retired_at is null and r.left_out is distinct from 'corrected')
  from consented_rating r
  join item i on i.id = r.item_id
  join dialogue d on d.id = i.dialogue_id
  where r.study_id = study and (not release or 'release' = any (r.scopes))
$$;

-- The ids of the dialogues and replies whose text an export holds.
alter table export
  add dialogues int8multirange not null default '{}',
  add replies int8multirange not null default '{}';

-- Earlier exports did not record that. Each is taken to hold all that had been imported, and that may have been shareable.
with held as (
  select e.id as export_id, d.id as dialogue_id, r.id as reply_id
  from export e join study s on s.id = e.study_id join dialogue d on d.study_id = s.id
  left join reply r on r.dialogue_id = d.id
    and not exists (select from import_run where id = r.import_id and made_at > e.made_at)
  where not exists (select from import_run where id = d.import_id and made_at > e.made_at)
    and (d.turns <> '[]' or r.purged)
    and (e.purpose = 'analysis' or d.retired or coalesce(d.shareable, (s.definition ->> 'shareable')::boolean))),
ranges as (
  select export_id, range_agg(int8range(dialogue_id, dialogue_id + 1)) as dialogues,
         range_agg(int8range(reply_id, reply_id + 1)) filter (where reply_id is not null) as replies
  from held group by export_id)
update export set dialogues = r.dialogues, replies = coalesce(r.replies, '{}') from ranges r where r.export_id = id;

-- Each export with the dialogues of which it holds text that has since been purged.
create view export_with_purged_text as
select e.id as export_id, e.study_id, d.id as dialogue_id, d.name as dialogue
from export e join dialogue d on d.study_id = e.study_id and d.id <@ e.dialogues
where d.turns = '[]' or exists (select from reply where dialogue_id = d.id and purged and id <@ e.replies);
