-- A writing study collects replies for a rating study, and shares its lineage.
alter table study
  add writes_for bigint references study,
  -- The ratings that an item takes, or the replies that a dialogue does.
  add slots_per_item int not null generated always as (
    coalesce(definition #>> '{writing,replies_per_dialogue}', definition ->> 'ratings_per_item')::int) stored,
  add constraint writing_has_its_study check ((writes_for is null) = (definition -> 'writing' is null));
create index writing_studies on study (lineage) where writes_for is not null;

-- A writing study's item is a dialogue alone.
alter table item alter reply_a drop not null, add check (reply_a is not null or reply_b is null);

-- A written reply is a row of `rating` whose one answer is `reply`, so slots, consent, corrections and erasure apply to it.
alter table rating
  -- The characters that were pasted, and that came in some other way without a key. Null if no script counted them.
  add pasted int,
  add unkeyed int,
  add accepted boolean not null default false,
  add rejection text,
  add check (not (accepted and rejection is not null));

alter table reply
  -- Who wrote it in a writing study, or else the name that its file gave.
  add author_id bigint references participant on delete set null,
  add writer text,
  -- It shows a sign of not being its writer's own.
  add marked boolean not null default false,
  -- It came without its text. Its items take answers from files, and are not served.
  add withheld boolean not null default false;
create index on reply (author_id) where author_id is not null;
create index on reply (lower(writer)) where writer is not null;
create index expired_assignments on assignment (participant_id) where state = 'expired';

create or replace view consented_rating as
select r.id, r.study_id, r.item_id, r.participant_id, r.consent_id, r.assignment_id, r.version, r.shown_first, r.answers,
       r.seconds, r.correct, r.instructions_version, r.created_at, p.pseudonym, p.group_name, c.scopes,
       case when r.superseded and i.role <> 'qualification' then 'corrected'
            when r.after_end then 'after_end'
            when i.role <> 'study' then i.role
            when r.rejection is not null then 'rejected'
            when i.retired_at is not null then 'retired'
            when p.exclusion is not null then 'excluded'
            when r.surplus then 'surplus' end as left_out
from rating r join participant p on p.id = r.participant_id join consent c on c.id = p.consent_id join item i on i.id = r.item_id;

create or replace view item_room as
select s.item_id, s.study_id, r.counted, a.leased, r.lead_of_a + a.lead_of_a as lead_of_a,
       case when i.retired_at is null then t.slots_per_item else 0 end - r.counted - a.leased as free
from slots s join item i on i.id = s.item_id join study t on t.id = s.study_id
cross join lateral (
  select count(*) as counted, count(*) filter (where shown_first = 'a') - count(*) filter (where shown_first = 'b') as lead_of_a
  from counted_rating where item_id = s.item_id) r
cross join lateral (
  select count(*) as leased, count(*) filter (where shown_first = 'a') - count(*) filter (where shown_first = 'b') as lead_of_a
  from (select state, shown_first from assignment where item_id = s.item_id offset 0) every where state = 'leased') a;

-- The latest version of each written reply. `reply_id` is what it became in the rating study, once it was accepted.
create view written_reply as
select r.id, r.study_id, r.item_id, r.participant_id, r.consent_id, c.pseudonym, c.scopes, d.id as dialogue_id,
       d.name as dialogue, coalesce(r.answers #>> '{reply,text}', '') as text, r.seconds, r.pasted, r.unkeyed, r.rejection,
       r.instructions_version, r.created_at,
       case when r.accepted then 'accepted' when r.rejection is not null then 'rejected'
            when c.left_out is null then 'waiting' else 'set_aside' end as standing,
       (select own.id from dialogue source join reply own on own.dialogue_id = source.id
        where source.study_id = s.writes_for and source.name = d.name and own.author_id = r.participant_id) as reply_id
from study s join consented_rating c on c.study_id = s.id join rating r on r.id = c.id
join item i on i.id = r.item_id join dialogue d on d.id = i.dialogue_id
where s.writes_for is not null and not r.superseded;

create or replace function has_retired_text(i item) returns boolean language sql stable as $$
  select i.purged or exists (
    select from dialogue d join study s on s.id = d.study_id left join reply r on r.id in (i.reply_a, i.reply_b)
    where d.id = i.dialogue_id and (r.retired or r.purged or d.retired or r.system = any (s.retired_systems)))
$$;

-- The dialogues of this participant's study that the same account or Prolific id was shown in a study of the lineage,
-- where either is a writing study, or that a file names them as a writer for.
create function crossed_dialogues(rater bigint) returns bigint[] language plpgsql stable as $$
declare
  me record;
begin
  select p.study_id, p.account_id, p.prolific_id, s.lineage, s.writes_for, own.name into me
  from participant p, lateral (select * from study where id = p.study_id offset 0) s,
       lower(coalesce(p.prolific_id, (select name from account where id = p.account_id))) own (name)
  where p.id = rater and (exists (select from study where lineage = s.lineage and writes_for is not null)
                          or exists (select from reply where lower(writer) = own.name and writer is not null offset 0));
  if not found then
    return '{}';
  end if;
  return array(
    select here.id from (
      select shown.dialogue_id from study other_study,
        lateral (select id from participant where account_id = me.account_id and study_id = other_study.id
                 union all select id from participant where study_id = other_study.id and prolific_id = me.prolific_id) other,
        lateral (select dialogue_id from assignment where participant_id = other.id and state <> 'expired'
                 union all select dialogue_id from assignment where participant_id = other.id and state = 'expired') shown
      where other_study.lineage = me.lineage and other_study.id <> me.study_id
        and coalesce(other_study.writes_for, me.writes_for) is not null
      union
      select dialogue_id from reply where lower(writer) = me.name and writer is not null
        and (select study_id from dialogue where id = dialogue_id) = coalesce(me.writes_for, me.study_id)) met,
    lateral (select id from dialogue where study_id = me.study_id
               and name = (select name from dialogue where id = met.dialogue_id) offset 0) here);
end $$;

create or replace function barriers(rater bigint, dialogue bigint, item bigint, once_a_dialogue boolean, opt_outs jsonb[])
returns setof text language sql stable as $$
  select case when a.item_id <> item then 'dialogue' when a.state = 'skipped' then 'skipped' else 'rated' end
  from assignment a
  where a.participant_id = rater and a.dialogue_id = barriers.dialogue and a.state <> 'expired'
    and (once_a_dialogue or a.item_id = item)
  union all
  select 'opted_out' from dialogue d where cardinality(opt_outs) > 0 and d.id = barriers.dialogue and d.tags @> any (opt_outs)
  union all
  -- As a subquery, it is worked out once a statement.
  select 'other_task' where barriers.dialogue = any ((select crossed_dialogues(rater))::bigint[])
$$;

-- The replies whose writer has not agreed to a release, and the items that hold one.
create view unreleased_reply as
select r.id, r.dialogue_id from reply r join participant p on p.id = r.author_id left join consent c on c.id = p.consent_id
where r.author_id is not null and 'release' <> all (coalesce(c.scopes, '{}'));

create view unreleased_item as
select i.id from unreleased_reply r join item i on i.dialogue_id = r.dialogue_id and r.id in (i.reply_a, i.reply_b);

create or replace function exportable_reply(dialogue bigint, release boolean) returns table (id bigint) language sql stable as $$
  select id from reply r
  where dialogue_id = dialogue and not purged and not withheld and not (retired and text = '')
    and (not release or (not retired and (author_id is null or not exists (select from unreleased_reply where id = r.id)) and (
      not exists (select from item where dialogue_id = dialogue and r.id in (reply_a, reply_b) and retired_at is not null)
      or exists (select from item where dialogue_id = dialogue and r.id in (reply_a, reply_b) and retired_at is null))))
$$;

create or replace function exportable_rating(study bigint, release boolean, shareable_by_default boolean)
returns table (
  item_id bigint, participant_id bigint, consent_id bigint, version int, shown_first text, answers jsonb,
  seconds double precision, instructions_version int, created_at timestamptz, left_out text, words boolean)
language sql stable as $$
  select r.item_id, r.participant_id, r.consent_id, r.version, r.shown_first, r.answers,
         r.seconds, r.instructions_version, r.created_at, r.left_out,
         not release or ('quote' = any (r.scopes) and coalesce(d.shareable, shareable_by_default)
                         and i.retired_at is null and r.left_out is distinct from 'corrected'
                         and i.id not in (select id from unreleased_item))
  from consented_rating r
  join item i on i.id = r.item_id
  join dialogue d on d.id = i.dialogue_id
  where r.study_id = study and (not release or 'release' = any (r.scopes))
$$;

-- A writing study's release holds the accepted replies that its rating study's release would.
create function exportable_writing(study bigint, release boolean) returns setof written_reply language sql stable as $$
  select * from written_reply w
  where study_id = study and text <> '' and (not release or (
    dialogue_id in (select id from exportable_dialogue(study, true, false))
    and reply_id in (select id from exportable_reply((select dialogue_id from reply where id = w.reply_id), true))))
$$;
