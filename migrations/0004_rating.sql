-- Domains, because Postgres reads and plans a table's checks again in every statement that writes to it.
create domain withdrawal_kind as text check (value in ('keep', 'erase'));
create domain rater_outcome as text
  check (value in ('finished', 'declined', 'failed_qualification', 'failed_attention', 'returned'));
create domain assignment_state as text check (value in ('leased', 'rated', 'skipped', 'expired'));

create table participant (
  id bigint generated always as identity primary key,
  study_id bigint not null references study on delete cascade,
  pseudonym text not null,
  account_id bigint references account on delete set null,
  imported_name text,
  prolific_id text check (prolific_id is null or account_id is null),
  prolific_session text,
  -- A Prolific rater's number of items, as it was when they were admitted.
  quota int,
  -- The secret in the receipt's private link. It is kept as it is, since the receipt shows it again.
  private_link uuid not null unique default gen_random_uuid(),
  group_name text not null default '',
  -- Their latest grant, whose scopes govern all their ratings.
  consent_id bigint,
  declined_version int,
  withdrawal withdrawal_kind,
  -- Gets no further items. Earlier ratings still count.
  removed boolean not null default false,
  paused boolean not null default false,
  -- How their part ended. A Prolific rater's code is copied here, so later edits do not change it.
  outcome rater_outcome,
  completion_code text,
  -- Each is one tag with one value. They get no dialogue that has it.
  opt_outs jsonb[] not null default '{}',
  -- The practice assignment whose feedback they have yet to see.
  feedback_due uuid,
  -- Why their ratings are left out of the report.
  exclusion text,
  instructions_read int,
  -- Work done, which an erasure leaves standing so that they can still be paid.
  items_rated int not null default 0,
  active_seconds double precision not null default 0,
  -- How many of `items_rated` were practice or qualification, and so fill no quota.
  warm_ups_rated int not null default 0,
  skips int not null default 0,
  -- Time at work since their last break, or their last reminder of one.
  sitting_seconds double precision not null default 0,
  last_active_at timestamptz,
  -- Where the queue starts looking for this rater, and the dialogue to steer away from.
  queue_position double precision not null default 0,
  last_dialogue_id bigint,
  -- The "of 60" in "12 of 60", recounted now and then. Null when it is too many to count.
  items_expected int,
  items_expected_at timestamptz,
  created_at timestamptz not null default now(),
  unique (study_id, pseudonym),
  unique (account_id, study_id),
  unique (study_id, imported_name),
  unique (study_id, prolific_id),
  constraint erasure_ends_consent check (withdrawal is distinct from 'erase' or consent_id is null)
);

-- A Prolific rater has no account, and is logged in to their one study.
alter table login
  add column participant_id bigint references participant on delete cascade,
  add check ((account_id is null) <> (participant_id is null));
create index on login (participant_id);

-- The one definition of a login that still lets its holder in.
create view live_login as
select token_hash, account_id, participant_id, last_seen_at from login l
where last_seen_at > now() - interval '8 hours' and created_at > now() - interval '168 hours'
  and not exists (select from account where id = l.account_id and disabled offset 0);

create function refuse_unblinded() returns trigger language plpgsql as $$
begin
  if exists (select from unblinded u join study s using (lineage)
             where u.account_id = new.account_id and s.id = new.study_id) then
    raise exception 'this account has been able to see the study''s systems'
      using errcode = 'check_violation', constraint = 'participant_is_blind';
  end if;
  return new;
end $$;
create trigger participant_is_blind before insert or update of account_id on participant
  for each row when (new.account_id is not null) execute function refuse_unblinded();

create function remove_unblinded() returns trigger language plpgsql as $$
begin
  update participant p set removed = true from study s
  where s.id = p.study_id and s.lineage = new.lineage and p.account_id = new.account_id;
  return null;
end $$;
create trigger unblinded_stop_rating after insert on unblinded
  for each row execute function remove_unblinded();

create table consent (
  id bigint generated always as identity primary key,
  study_id bigint not null references study on delete cascade,
  participant_id bigint not null references participant on delete cascade,
  decision text not null check (decision in ('grant', 'decline', 'withdraw_keep', 'withdraw_erase')),
  form_version int,
  form_sha256 text,
  scopes text[] not null default '{}' check (scopes <@ '{take_part,release,quote}'),
  adult boolean,
  method text not null check (method in ('login', 'private_link', 'import', 'admin')),
  -- For an imported rater, what the importer relies on.
  basis text,
  recorded_by text,
  at timestamptz not null default now(),
  unique (participant_id, id),
  -- The hash is in the key, so a form's text cannot change once anyone has answered it.
  constraint answered_form_is_fixed foreign key (study_id, form_version, form_sha256)
    references consent_form (study_id, version, sha256),
  check ((decision = 'grant') = ('take_part' = any (scopes))),
  check (decision <> 'grant' or basis is not null or (adult is true and form_sha256 is not null))
);
create trigger decisions_are_fixed before update on consent
  for each statement execute function refuse_change();
alter table participant add foreign key (id, consent_id) references consent (participant_id, id);

-- A row for each item that people rate. Its row lock orders everything that changes the item's
-- count, and the check is what stops the queue at k.
create table slots (
  item_id bigint primary key references item on delete cascade,
  study_id bigint not null,
  dialogue_id bigint not null,
  -- A random place in the queue, so the order of serving says nothing of the order of import.
  position double precision not null,
  open int not null constraint never_past_k check (open >= 0),
  -- Of its counted ratings and live leases, how many more show `a` first than `b`.
  lead_of_a int not null default 0,
  -- A slot came back, perhaps behind the raters' places in the queue.
  returned boolean not null default false
) with (fillfactor = 80);
create index open_slots on slots (study_id, position) where open > 0;
create index returned_slots on slots (study_id, position) where open > 0 and returned;

create table assignment (
  -- The only id that a rater's browser sees.
  id uuid primary key default gen_random_uuid(),
  participant_id bigint not null references participant on delete cascade,
  item_id bigint not null references item on delete cascade,
  dialogue_id bigint not null,
  shown_first side not null,
  state assignment_state not null default 'leased',
  instructions_version int not null,
  leased_at timestamptz not null default now(),
  expires_at timestamptz not null
);
create unique index rater_meets_item_once on assignment (participant_id, dialogue_id, item_id)
  where state <> 'expired';
-- After the index above: while the table is empty they cost the same, and the planner takes the newer.
create unique index one_lease_a_rater on assignment (participant_id) where state = 'leased';
create index on assignment (item_id);

create table rating (
  id bigint generated always as identity primary key,
  study_id bigint not null,
  item_id bigint not null references item on delete cascade,
  participant_id bigint not null,
  consent_id bigint not null,
  -- Null for an imported rating, as are `seconds` and `instructions_version`.
  assignment_id uuid,
  version int not null default 1,
  superseded boolean not null default false,
  -- Arrived when the item had no slot for it.
  surplus boolean not null default false,
  -- Sent from an old page after the rater's part had ended. It never counts, and is not paid.
  after_end boolean not null default false,
  shown_first side,
  answers jsonb not null,
  seconds double precision,
  -- On an item with expected answers, the share of them that were given.
  correct double precision,
  instructions_version int,
  created_at timestamptz not null default now(),
  unique (item_id, participant_id, version),
  constraint rating_names_its_consent foreign key (participant_id, consent_id)
    references consent (participant_id, id) on delete cascade
);
create unique index one_rating_a_rater on rating (participant_id, item_id) where not superseded;
create index on rating (study_id);
create trigger purged_stays_wordless before insert or update of answers on rating
  for each row when (new.answers @? '$.*.text') execute function drop_words_on_purged();

-- The one definition of "consented". Reports and exports read ratings through these two views
-- and no other way.
create view consented_rating as
select r.id, r.study_id, r.item_id, r.participant_id, r.consent_id, r.assignment_id, r.version,
       r.shown_first, r.answers, r.seconds, r.correct, r.instructions_version, r.created_at,
       p.pseudonym, p.group_name, c.scopes,
       case when r.superseded then 'corrected'
            when r.after_end then 'after_end'
            when i.role <> 'study' then i.role
            when i.retired_at is not null then 'retired'
            when p.exclusion is not null then 'excluded'
            when r.surplus then 'surplus'
       end as left_out
from rating r
join participant p on p.id = r.participant_id
join consent c on c.id = p.consent_id
join item i on i.id = r.item_id;

create view counted_rating as select * from consented_rating where left_out is null;

-- What `slots.open` and `slots.lead_of_a` should be. `free` is negative for an item that is over k.
create view item_room as
select s.item_id, s.study_id, r.counted, a.leased, r.lead_of_a + a.lead_of_a as lead_of_a,
       case when i.retired_at is null then t.ratings_per_item else 0 end - r.counted - a.leased as free
from slots s
join item i on i.id = s.item_id
join study t on t.id = s.study_id
cross join lateral (
  select count(*) as counted, count(*) filter (where shown_first = 'a') - count(*) filter (where shown_first = 'b') as lead_of_a
  from counted_rating where item_id = s.item_id) r
cross join lateral (
  select count(*) as leased, count(*) filter (where shown_first = 'a') - count(*) filter (where shown_first = 'b') as lead_of_a
  from (select state, shown_first from assignment where item_id = s.item_id offset 0) every where state = 'leased') a;

-- Item by item, whatever the planner believes. A join can be quadratic in rows that an import has
-- only just written, of which it has no statistics.
create function room_of(items bigint[]) returns setof item_room language sql stable as $$
  select r.* from unnest(items) wanted (id), lateral (select * from item_room where item_id = wanted.id offset 0) r
$$;

-- An assignment's texts, in the order of the screen. `offset 0` keeps each join a probe of an index,
-- even in a plan that was made while the tables were nearly empty.
create view shown_item as
select a.id, a.participant_id, a.state, a.expires_at, a.shown_first, i.role, i.expected, d.turns, d.checklist,
       f.text as first, s.text as second
from assignment a
cross join lateral (select * from item where id = a.item_id offset 0) i
cross join lateral (select * from dialogue where id = a.dialogue_id offset 0) d
cross join lateral (select text from reply where id = case a.shown_first when 'a' then i.reply_a else i.reply_b end offset 0) f
left join lateral (select text from reply where id = case a.shown_first when 'a' then i.reply_b else i.reply_a end offset 0) s on true;

-- Raters who may still be given items, now or once they consent or are resumed.
create view able_rater as
select p.id, p.study_id, p.opt_outs, p.prolific_id, p.items_rated - p.warm_ups_rated as items_done
from participant p left join account a on a.id = p.account_id
where (a.disabled is false or p.prolific_id is not null) and not p.removed and p.exclusion is null
  and p.withdrawal is null and p.declined_version is null and p.outcome is null;

-- The one definition of why a rater may not be given an item. No row means that they may.
-- Postgres inlines it. Callers add `offset 0`, which keeps it a probe of the index whatever the
-- planner believes about the size of this rater's history.
create function barriers(rater bigint, dialogue bigint, item bigint, once_a_dialogue boolean, opt_outs jsonb[])
returns setof text language sql stable as $$
  select case when a.item_id <> item then 'dialogue' when a.state = 'skipped' then 'skipped' else 'rated' end
  from assignment a
  where a.participant_id = rater and a.dialogue_id = barriers.dialogue and a.state <> 'expired'
    and (once_a_dialogue or a.item_id = item)
  union all
  select 'opted_out' from dialogue d
  where cardinality(opt_outs) > 0 and d.id = barriers.dialogue and d.tags @> any (opt_outs)
$$;

create table flag (
  item_id bigint not null references item on delete cascade,
  participant_id bigint not null references participant on delete cascade,
  reason text not null check (reason in ('unsafe', 'distressing', 'personal_data', 'reveals_author', 'other')),
  note text not null,
  -- A coordinator has kept or retired the item since.
  handled boolean not null default false,
  created_at timestamptz not null default now(),
  primary key (item_id, participant_id)
);
create index on flag (participant_id);

-- Not in the study's definition, because that is exported and these are secrets.
create table prolific (
  study_id bigint primary key references study on delete cascade,
  secret text not null unique,
  quota int not null check (quota > 0),
  most_skips int not null check (most_skips >= 0),
  attention_failures int not null check (attention_failures > 0),
  code_finished text not null,
  code_declined text not null,
  code_failed_qualification text not null,
  code_failed_attention text not null
);
