-- The tables that the two sinks fill.
create table memberships (record text primary key, entity text not null);
create index on memberships (entity);
create table entities (
    entity text primary key,
    size integer,
    merged_into text,  -- set, in place of the rest, for an id that was merged away
    golden_given_name_value text,
    golden_surname_value text,
    golden_email_value text
);

create view people as
select entity, size, golden_given_name_value as given_name, golden_surname_value as surname, golden_email_value as email
from entities
where merged_into is null;
