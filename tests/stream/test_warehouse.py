"""The PostgreSQL tutorial: from a table, through Debezium and Onefold, back into tables."""

import re

from tests.support.broker import ROOT, until
from tests.support.cli import onefold

PAGE = (ROOT / "docs/postgres.md").read_text()


def shown(pattern):
    return re.search(pattern, PAGE, re.DOTALL)[1] + ";"


def test_an_insert_a_merge_a_split_and_a_delete_come_back_as_rows(service, postgres, tmp_path):
    postgres.sql(shown("'(create table customers.*?)'") + (ROOT / "examples/warehouse.sql").read_text())
    postgres.sql(f"copy customers from stdin csv header;\n{onefold('generate', 600)}\\.\n")
    postgres.connect(service.broker, tmp_path, {"shop": f"topic.prefix={service.name}-shop"}, service.name)
    service.start(None, options=["--topic", f"{service.name}-shop.public.customers"])

    def after(statement, *rows):
        postgres.sql(statement)
        until(lambda: postgres.sql(shown("```sql(.*?);")).split() == list(rows), 200)

    after(shown('"(insert into.*?)"'), "a|Ottoline|2", "b|Ottoline|2")
    stranger = "'c', 'Barnaby', 'Quill', 'ottoline@example.org', '1950-01-02', 'M'"
    insert = f"insert into customers (id, given_name, surname, email, born, sex) values ({stranger})"
    after(insert, "a|Ottoline|2", "b|Ottoline|2", "c|Barnaby|1")
    own = postgres.sql("select entity from memberships where record = 'customers:c'").strip()
    update = "update customers set (given_name, surname, sex) = ({}) where id = 'c'"
    after(update.format("'Ottoline', 'Vane', 'F'"), "a|Ottoline|3", "b|Ottoline|3", "c|Ottoline|3")
    until(lambda: postgres.sql(f"select merged_into from entities where entity = '{own}'").strip())
    after(update.format("'Barnaby', 'Quill', 'M'"), "a|Ottoline|2", "b|Ottoline|2", "c|Barnaby|1")
    assert postgres.sql("select entity from memberships where record = 'customers:c'").strip() == own
    after("delete from customers where id in ('b', 'c')", "a|Ottoline|1")
    counts = f"select count(*) from memberships; select count(*) from entities where entity = '{own}'"
    until(lambda: postgres.sql(counts).split() == ["601", "0"])
