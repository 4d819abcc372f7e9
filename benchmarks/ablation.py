"""What each of the learner's rules is worth: F1 with it, less F1 without it, on the sets that it is for.

For a list with no duplicates, it is the share of the records that it keeps from being merged.

python -m benchmarks.ablation [CONSTANT...]
"""

import sys
from multiprocessing import Pool
from unittest.mock import patch

from benchmarks.labelled import figure, is_list, learned_for, load, print_table, resolved
from onefold.clustering.learning import constants

# Each constant, the value that switches its rule off, and some sets.
RULES = {
    "WITNESSED": (0, ["transactions", "patients"]),
    "SLIPS_ARE_FREE": (False, ["zh_company", "suppliers:named"]),
    "EDITIONS_SHARE_IDS": (False, ["wines", "branches"]),
    "CLOSES": (1, ["affiliations", "chicago_ece"]),
    "STANDING_OUT": (9, ["abt_buy", "affiliations:linked"]),
    "MOST_LINKED": (0, ["abt_buy", "affiliations:linked"]),
    "TEXT_STEPS": (0, ["abt_buy", "affiliations"]),
    "ROUNDS_OF_COUNTING": ((), ["historical_50k:rare", "households"]),
    "GROUPS": (0, ["b2b_contacts", "hotels", "restaurant"]),
    "LOOK_ALIKES": (0, ["apparel", "affiliations"]),
    "NAMESAKES": (0, ["donors"]),
    "TWINS": (0, ["students", "patients"]),
    "VARIANTS": (0, ["product_variants", "apparel"]),
    "MOST_EDITIONS": (0, ["vehicles", "invoices"]),
    "KNOWN_BY_DIFFERENCE": (False, ["musicbrainz_20k:rare", "apparel"]),
    "MOVES_TOGETHER": (0, ["suppliers", "donors"]),
    "SITES_STAY": (False, ["chicago_ece:rare", "branches"]),
}


def result(name, constant=None):
    """Higher is better."""
    upserts, truth = load(name)
    with patch.dict(vars(constants), {constant: RULES[constant][0]} if constant else {}):
        value = figure(resolved(upserts, learned_for(name, upserts)), truth)
    return -value if is_list(truth) else value


if __name__ == "__main__":
    load("flats")
    rules = {constant: RULES[constant][1] for constant in sys.argv[1:] or RULES}
    trials = sorted({(name, off) for rule, names in rules.items() for name in names for off in ("", rule)})
    with Pool(2) as pool:
        results = dict(zip(trials, pool.starmap(result, trials, chunksize=1), strict=True))
    rows = [
        [f"`{rule}`", ", ".join(f"{name} {results[name, ''] - results[name, rule]:+.3f}" for name in names)]
        for rule, names in rules.items()
    ]
    print_table(["Rule", "Gains"], rows)
