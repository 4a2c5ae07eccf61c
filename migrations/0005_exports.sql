-- An export is never stored. This records who was in it, for when they later withdraw.
create table export (
  id bigint generated always as identity primary key,
  study_id bigint not null references study on delete cascade,
  purpose text not null check (purpose in ('analysis', 'release')),
  made_by text not null,
  made_at timestamptz not null default now(),
  -- Null if the export broke off.
  sha256 text
);

create table export_participant (
  export_id bigint not null references export on delete cascade,
  participant_id bigint not null references participant on delete cascade,
  -- The scopes that the export relied on for this rater.
  scopes text[] not null,
  primary key (participant_id, export_id)
);
create index on export_participant (export_id);

-- Exports that relied on a scope which the rater has since taken back or erased.
create view outdated_export as
select held.export_id, held.participant_id, p.pseudonym
from export_participant held
join participant p on p.id = held.participant_id
left join consent c on c.id = p.consent_id
where not held.scopes <@ coalesce(c.scopes, '{}');

-- The ratings that a bundle may hold, and whether each one's written answers may go with it.
create function exportable_rating(study bigint, release boolean, shareable_by_default boolean)
returns table (
  item_id bigint, participant_id bigint, consent_id bigint, version int, shown_first text, answers jsonb,
  seconds double precision, instructions_version int, created_at timestamptz, left_out text, words boolean)
language sql stable as $$
  select r.item_id, r.participant_id, r.consent_id, r.version, r.shown_first, r.answers,
         r.seconds, r.instructions_version, r.created_at, r.left_out,
         not release or ('quote' = any (r.scopes) and coalesce(d.shareable, shareable_by_default)
                         and r.left_out is distinct from 'corrected')
  from consented_rating r
  join item i on i.id = r.item_id
  join dialogue d on d.id = i.dialogue_id
  where r.study_id = study and (not release or 'release' = any (r.scopes))
$$;
