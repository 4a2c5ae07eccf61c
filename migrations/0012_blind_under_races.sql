-- An enrolment and an unblinding of one account take turns on its row, so that the second sees the first.
create or replace function refuse_unblinded() returns trigger language plpgsql as $$
begin
  perform from account where id = new.account_id for share;
  if exists (select from account where id = new.account_id and role = 'admin')
     or exists (select from unblinded u join study s using (lineage)
                where u.account_id = new.account_id and s.id = new.study_id) then
    raise exception 'this account has been able to see the study''s systems'
      using errcode = 'check_violation', constraint = 'participant_is_blind';
  end if;
  return new;
end $$;

create function lock_account() returns trigger language plpgsql as $$
begin
  perform from account where id = new.account_id for no key update;
  return new;
end $$;
create trigger waits_for_enrolments before insert on study_coordinator for each row execute function lock_account();

-- A study that was created during the promotion is noted at the latest when the role is taken away.
create trigger admin_saw_every_study after update of role on account
  for each row when (old.role = 'admin') execute function note_unblinded();

-- Whoever such a race has left able to rate is stopped.
insert into unblinded select a.id, s.lineage from account a, study s where a.role = 'admin' on conflict do nothing;
update participant p set removed = true from study s join unblinded u using (lineage)
where s.id = p.study_id and u.account_id = p.account_id and not p.removed;
