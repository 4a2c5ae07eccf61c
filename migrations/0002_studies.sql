create table study (
  id bigint generated always as identity primary key,
  -- The study file, with its preset copied in. The generated columns are what SQL reads of it.
  definition jsonb not null,
  slug text not null generated always as (definition ->> 'slug') stored,
  ratings_per_item int not null generated always as ((definition ->> 'ratings_per_item')::int) stored,
  state text not null default 'draft' check (state in ('draft', 'open', 'paused', 'closed')),
  -- Shared by a study and its copies.
  lineage uuid not null default gen_random_uuid(),
  instructions_version int not null default 1,
  consent_version int,
  -- Consent to an older version than this no longer lets a rater go on.
  consent_required_from int not null default 1,
  created_at timestamptz not null default now(),
  closed_at timestamptz,
  -- When the retention period ran out, and the links to people were destroyed.
  anonymised_at timestamptz check (anonymised_at is null or state = 'closed'),
  constraint study_slug_taken unique (slug),
  constraint open_needs_consent check (state <> 'open' or consent_version is not null),
  check ((state = 'closed') = (closed_at is not null))
);

create table instructions (
  study_id bigint not null references study on delete cascade,
  version int not null,
  text text not null,
  primary key (study_id, version)
);

create table consent_form (
  study_id bigint not null references study on delete cascade,
  version int not null,
  text text not null,
  sha256 text not null check (sha256 = encode(sha256(convert_to(text, 'UTF8')), 'hex')),
  created_at timestamptz not null default now(),
  primary key (study_id, version),
  unique (study_id, version, sha256)
);

create table study_coordinator (
  study_id bigint not null references study on delete cascade,
  account_id bigint not null references account on delete cascade,
  primary key (study_id, account_id)
);

-- Every account that has ever been able to see a lineage's systems. Triggers fill it, and
-- nothing takes a row out.
create table unblinded (
  account_id bigint not null references account on delete cascade,
  lineage uuid not null,
  primary key (account_id, lineage)
);

create function note_unblinded() returns trigger language plpgsql as $$
begin
  if tg_table_name = 'account' then
    insert into unblinded select new.id, lineage from study on conflict do nothing;
  elsif tg_table_name = 'study' then
    insert into unblinded select id, new.lineage from account where role = 'admin' on conflict do nothing;
  else
    insert into unblinded select new.account_id, lineage from study where id = new.study_id on conflict do nothing;
  end if;
  return null;
end $$;

create trigger admin_sees_every_study after insert or update of role on account
  for each row when (new.role = 'admin') execute function note_unblinded();
create trigger every_admin_sees_study after insert on study
  for each row execute function note_unblinded();
create trigger coordinator_sees_study after insert on study_coordinator
  for each row execute function note_unblinded();

create table pool (
  id bigint generated always as identity primary key,
  name text not null,
  -- Admins see every pool, so one whose owner is deleted is not lost.
  owner_id bigint references account on delete set null,
  unique (owner_id, name)
);

create table pool_member (
  pool_id bigint not null references pool on delete cascade,
  account_id bigint not null references account on delete cascade,
  primary key (pool_id, account_id)
);

-- Whoever joins the pool later is enrolled too, under this group.
create table study_pool (
  study_id bigint not null references study on delete cascade,
  pool_id bigint not null references pool on delete cascade,
  group_name text not null,
  enrolled_by bigint not null references account on delete cascade,
  primary key (pool_id, study_id)
);

-- A pool enrols its new members only while whoever enrolled it still runs the study.
create view enrolling_pool as
select e.study_id, e.pool_id, e.group_name from study_pool e join account a on a.id = e.enrolled_by
where not a.disabled and (a.role = 'admin' or (a.role = 'coordinator' and exists (
  select from study_coordinator c where c.study_id = e.study_id and c.account_id = a.id)));

create table invitation (
  -- Kept as it is, since the pool's page shows the link again.
  token text primary key,
  pool_id bigint not null references pool on delete cascade,
  -- For one person, who gets an account of this name.
  name text,
  uses int not null default 0,
  most_uses int not null check (uses <= most_uses),
  expires_at timestamptz not null,
  revoked boolean not null default false,
  created_at timestamptz not null default now(),
  unique (pool_id, name)
);
