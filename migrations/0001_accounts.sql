create table account (
  id bigint generated always as identity primary key,
  name text not null,
  role text not null check (role in ('rater', 'coordinator', 'admin')),
  password_hash text not null,
  disabled boolean not null default false,
  created_at timestamptz not null default now()
);
create unique index account_name_taken on account (lower(name));

-- Tokens are stored hashed, so a copy of the database logs nobody in.
create table login (
  token_hash bytea primary key,
  account_id bigint references account on delete cascade,
  created_at timestamptz not null default now(),
  last_seen_at timestamptz not null default now()
);
create index on login (account_id);

-- Keyed by the name that was typed, so unknown names are throttled exactly like known ones.
create table login_attempt (
  name_hash bytea primary key,
  attempts int not null,
  blocked_until timestamptz not null
);

create table setup_link (
  token_hash bytea primary key,
  created_at timestamptz not null default now()
);

-- No foreign keys: an event outlives the account and the study that it names.
create table audit_event (
  id bigint generated always as identity primary key,
  at timestamptz not null default now(),
  actor text not null,
  topic text not null,
  study text,
  pseudonym text,
  detail text not null
);

create function refuse_change() returns trigger language plpgsql as $$
begin
  raise exception 'rows of % cannot be changed', tg_table_name;
end $$;

create trigger append_only before update or delete or truncate on audit_event
  for each statement execute function refuse_change();
