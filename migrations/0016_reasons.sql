-- A dialogue alone is one item.
create unique index one_item_without_replies on item (dialogue_id) where reply_a is null;

-- What a methods section says of the material and the raters.
alter table import_run
  -- How many dialogues its sample was drawn from, and how large that was.
  add drawn_from bigint,
  add drawn bigint,
  -- The turn after which its conversations were cut, in words.
  add cut text;
-- The quality board's warnings when the rater was excluded. Null if that is not known.
alter table participant add exclusion_signs text[];

-- Each written answer of a counted rating or verdict. `source_id` is the rating's id, or the verdict's negated.
-- `quotable` is the rule of `exportable_rating`.
create view reason as
select w.*, a.key as question, a.value ->> 'text' as text, i.dialogue_id, i.reply_a, i.reply_b,
       w.agreed and coalesce(d.shareable, (s.definition -> 'shareable')::boolean)
         and i.id not in (select id from unreleased_item) as quotable
from (select study_id, item_id, id as source_id, pseudonym as name, group_name, shown_first, answers,
             scopes @> '{release,quote}' as agreed from counted_rating
      union all
      select study_id, item_id, -id, judge, '', shown_first, answers, true from verdict) w
join item i on i.id = w.item_id join dialogue d on d.id = i.dialogue_id join study s on s.id = w.study_id
cross join lateral jsonb_each(w.answers) a
where w.answers @? '$.*.text' and a.value ->> 'text' ~ '\S' and i.role = 'study' and i.retired_at is null
  and (w.source_id > 0 or not exists (
    select from reply where id in (i.reply_a, i.reply_b) and s.definition #> array['judges', w.name, 'skips'] ? system));

create table code (
  id bigint generated always as identity primary key,
  study_id bigint not null references study on delete cascade,
  name text not null,
  meaning text not null
);
create unique index one_code_a_name on code (study_id, lower(name));

-- Exports know a coder by their number alone.
create table coder (
  study_id bigint not null references study on delete cascade,
  number int not null,
  account_id bigint references account on delete set null,
  primary key (study_id, number),
  unique (study_id, account_id)
);

-- One coder's codes on one reason or, with no coder, those that the two settled on.
create table coding (
  study_id bigint not null references study on delete cascade,
  rating_id bigint references rating on delete cascade,
  verdict_id bigint references verdict on delete cascade,
  source_id bigint not null generated always as (coalesce(rating_id, -verdict_id)) stored,
  question text not null,
  coder int,
  codes bigint[] not null,
  -- The newest code that was on offer. Of later ones this says nothing.
  last_code bigint not null,
  at timestamptz not null default clock_timestamp(),
  check ((rating_id is null) <> (verdict_id is null)),
  foreign key (study_id, coder) references coder on delete cascade,
  constraint one_coding_a_coder unique nulls not distinct (source_id, question, coder)
);
create index on coding (study_id, coder, at);
create index on coding (rating_id);
create index on coding (verdict_id);

-- Codes go with the words that they are about, whether a purge or an undo takes those.
create function drop_codes_of_lost_words() returns trigger language plpgsql as $$
begin
  delete from coding where source_id = case tg_table_name when 'rating' then old.id else -old.id end
    and new.answers -> question is distinct from old.answers -> question;
  return null;
end $$;
create trigger codes_follow_words after update of answers on rating
  for each row when (old.answers @? '$.*.text') execute function drop_codes_of_lost_words();
create trigger codes_follow_words after update of answers on verdict
  for each row when (old.answers @? '$.*.text') execute function drop_codes_of_lost_words();
