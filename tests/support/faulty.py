"""`onefold`, with a fault planted in each step. A record or a query sets it off by naming the step."""

from onefold.clustering.matching.matcher import Matcher
from onefold.clustering.queries.locate import Locate
from onefold.clustering.records.ledger import Ledger
from onefold.stream.cli.main import main
from onefold.stream.stages.publisher import Publisher


def plant(owner, method, is_set_off):
    """It raises after the work is done, so that the store has changes to drop."""
    original = getattr(owner, method)

    def faulty(self, argument, *more):
        result = original(self, argument, *more)
        if is_set_off(argument, result):
            raise KeyError("secret-value")
        return result

    setattr(owner, method, faulty)


plant(Ledger, "sequence", lambda change, _: getattr(change, "record", "") == "main:sequence")
plant(Matcher, "match", lambda steps, _: any(s.record == "main:match" and s.packed for s in steps))
plant(Publisher, "_entity", lambda _, output: b"repairfault" in output.value)
plant(Locate, "look", lambda _, found: found.leads_to == "faulty")
main()
