-- Leases an item to a rater who holds none, and whose row the transaction has locked. It gives the item's dialogue and
-- the rater's new place in the queue, or nulls if all that they could take is locked by others, or there is nothing.
--
-- The queue is shared, so items reach k early. Each rater draws at random from the 48 ahead, so raters meet them in
-- different orders. This is a function so that the harder search costs nothing until it is needed.
create function lease(
  rater bigint, study bigint, start float8, just_seen bigint, once_a_dialogue boolean, opt_outs jsonb[],
  pairs boolean, instructions int, minutes int, out dialogue bigint, out place float8)
language plpgsql as $$
declare
  taken bigint;
  lead int;
  shown text;
  came_back boolean;
begin
  select position, exists (select from slots where study_id = study and open > 0 and returned) into place, came_back
  from slots where study_id = study and open > 0 and position >= start order by position limit 1;
  -- A slot that came back goes first, unless it is barred to this rater.
  if came_back then
    came_back = exists (
      select from (select * from slots where study_id = study and open > 0 and returned order by position limit 24) s
      where not exists (select from barriers(rater, s.dialogue_id, s.item_id, once_a_dialogue, opt_outs) offset 0));
  end if;
  -- No item could suit them better than one of a dialogue that they have not met.
  if not came_back then
    select s.* into taken, dialogue, lead from (
      select item_id, dialogue_id from slots where study_id = study and open > 0 and position >= place
      order by position offset floor(random() * 48) limit 12) ahead,
      lateral (select item_id, dialogue_id, lead_of_a from slots where item_id = ahead.item_id and open > 0 for update skip locked) s
    where not exists (select from barriers(rater, ahead.dialogue_id, ahead.item_id, true, opt_outs) offset 0) limit 1;
  end if;
  -- Otherwise it weighs 12 of the 48 for replies that they have met. A search from the front is the last resort.
  while taken is null loop
    with ahead as (
      select * from (
        (select item_id, dialogue_id, position, returned from slots
         where study_id = study and open > 0 and returned and position < start order by position limit 24)
        union all
        (select item_id, dialogue_id, position, returned from slots
         where study_id = study and open > 0 and position >= start order by position)
        offset 0) s
      where not exists (select from barriers(rater, s.dialogue_id, s.item_id, once_a_dialogue, opt_outs) offset 0) limit 48)
    select s.*, coalesce((select position from ahead where position >= start limit 1), start) into taken, dialogue, lead, place
    from (
      select item_id from (
        select *, dialogue_id is not distinct from just_seen as again, random() as draw from ahead
        order by again, returned desc, draw limit 12) c
      order by again, (
        select count(*) from assignment a,
          lateral (select reply_a, reply_b from item where id = a.item_id offset 0) met,
          lateral (select reply_a, reply_b from item where id = c.item_id offset 0) i
        where a.participant_id = rater and a.dialogue_id = c.dialogue_id and a.state <> 'expired'
          and (met.reply_a in (i.reply_a, i.reply_b) or met.reply_b in (i.reply_a, i.reply_b))
      ), returned desc, draw) best,
      lateral (select item_id, dialogue_id, lead_of_a from slots where item_id = best.item_id and open > 0 for update skip locked) s
    limit 1;
    if not found and start = 0 then
      return;
    end if;
    start = 0;
  end loop;
  -- The slot's row lock gives both the slot and its order.
  shown = case when pairs and (lead > 0 or (lead = 0 and random() < 0.5)) then 'b' else 'a' end;
  update slots set open = open - 1, returned = returned and open > 1,
                   lead_of_a = lead_of_a + case shown when 'a' then 1 else -1 end
  where item_id = taken;
  insert into assignment (participant_id, item_id, dialogue_id, shown_first, instructions_version, expires_at)
  values (rater, taken, dialogue, shown, instructions, now() + make_interval(mins => minutes));
end $$;
