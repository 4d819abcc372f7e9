"""The numbers that learning rests on, each with its reason.

Those marked "A rule" can be switched off, and `python -m benchmarks.ablation` shows what each is worth.
"""

from typing import NamedTuple

from onefold.clustering.config.schema import Kind

# The sample

# A sample's share of the duplicate pairs is the square of its share of the records, so it grows with the root
# of the data. The smallest takes seconds, and the largest bounds the memory.
SMALLEST_SAMPLE, LARGEST_SAMPLE, SAMPLE_FOR_EACH_ROOT = 12_000, 60_000, 60
# A model of fewer records is learned again each time that they have grown by this factor. All of those times
# together cost about three times the last, which takes seconds.
ENOUGH_RECORDS, GROWTH_TO_LEARN_AGAIN = 12_000, 1.5
FEW_RECORDS = 100  # until then they must double

# Columns

ROWS_TO_RECOGNISE = 2_500  # enough to show a source that has a few percent of the rows
ROWS_OF_A_RARE_COLUMN = 50  # are added to those, for a source or a column that has fewer among them
MOST_RARE_ROWS, MOST_HEADERS = 500, 200  # so that records whose keys all differ do not crowd out the sample
VALUES_TO_RECOGNISE = 300  # enough to tell a share to within a few percent
# A column is a status or the like if so few values, each on so many rows, cover so much of it.
CATEGORIES, ROWS_FOR_A_CATEGORY, CATEGORIES_COVER = 12, 5, 0.85
CLASSES_DIVIDE = 7  # pairs that chance would put in one class: that it puts none is one case in a thousand
VARIETY_OF_NAMES = 30  # a column with fewer equally common values is a make or a type, and names nothing
NEARLY_ALL = 0.9  # of its rows: what holds of a column but for slips
COLUMNS_ALIKE = 0.5  # the cosine of trigrams from which two sources' columns hold one sort of value
YEARS_OF_BIRTHS = 20  # births spread over a generation, and a business's own dates seldom do

# Pairs

# Neighbours by text hold nearly all duplicates. Their number sets the time that learning takes.
NEAR_PAIRS, FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 60_000, 5, 30
PRODUCTS = 20_000_000  # the search for them leaves out the commonest grams, to multiply no more than this
RANDOM_PAIRS = 10_000  # measure a chance of 1% to a tenth of itself
AGREEING_PAIRS = 2_000  # for each field: they show what else agrees when it does, which random pairs cannot
COPIES = 4  # a record counts at most so often, so that one row pasted a thousand times teaches little
DAMPING = 0.1  # of the median record's squared length: a thin record's text is never very like another's

# What is believed of a field


class Belief(NamedTuple):
    """The first two are by level: different, faint, partly, mostly, conflict, part, close, slip, equal.

    They are rough, and matter where the data says little: in small tables, and in those with few duplicates.
    """

    kept: tuple[float, ...]  # between two records of one true value
    chance: tuple[float, ...]  # between strangers, whose values are not known to be common
    relatives: float = 0.01  # how often relatives have one value, if it tells individuals apart
    most_relatives: float = 0.01  # and how far the data may raise that


# fmt: off
# Names are shortened and mistyped, and one son in a few hundred has his father's.
_NAME = (0.01, 0, 0.005, 0.015, 0, 0.03, 0.04, 0.07, 0.83)
_GIVEN = (0.003, 0.003, 0.005, 0.015, 0, 0.03, 0.04, 0.07, 0.83)
# Words are left out and mistyped. Other words, or another number, mostly mean another thing.
_WORDS = Belief((0.003, 0.004, 0.008, 0.02, 0.005, 0.03, 0.09, 0.19, 0.65),
                (0.97, 0.02, 0.005, 5e-4, 1e-3, 2e-4, 5e-5, 1e-6, 1e-6))
_CODE = Belief((0.02, 0, 0.005, 0.015, 0, 0, 0, 0.05, 0.91), (0.9, 0, 0.07, 0.01, 0, 0, 0, 1e-3, 1e-3))
_EITHER = (0.5, 0, 0, 0, 0, 0, 0, 0, 0.5)
_EQUAL = (0.02, 0, 0, 0, 0, 0, 0, 0, 0.98)
BY_KIND: dict[Kind, Belief] = {
    "given-name": Belief(_GIVEN, (0.93, 0.01, 0.04, 0.005, 0, 0.003, 0.003, 0.002, 0.005), 0.005, 0.005),
    "person": Belief(_NAME, (0.94, 0, 0.05, 0.001, 0, 3e-4, 1e-4, 1e-4, 1e-4), 0.005, 0.005),
    "surname": Belief(_NAME, (0.96, 0, 0.03, 0.003, 0, 0.001, 0.001, 0.001, 0.001)),
    "middle-name": Belief((0.03, 0, 0.005, 0.015, 0, 0.1, 0.03, 0.05, 0.77),
                          (0.9, 0, 0.02, 0.005, 0, 0.03, 0.003, 0.002, 0.04)),
    "town": Belief(_NAME, (0.94, 0, 0.03, 0.003, 0, 0.001, 0.001, 0.001, 0.03)),
    "generation": Belief((1e-4, 0, 0, 0, 0, 0, 0, 0, 1), _EITHER, 0, 0),
    "sex": Belief((0.015, 0, 0, 0, 0, 0, 0, 0, 0.985), _EITHER, 0, 0),
    "text": _WORDS, "organisation": _WORDS, "address": _WORDS, "postcode": _CODE, "code": _CODE,
    "date": Belief((0.005, 0, 0.015, 0.02, 0, 0.01, 0.02, 0.05, 0.88),
                   (0.8, 0, 0.15, 0.04, 0, 1e-3, 0.005, 0.001, 5e-5), 0.002, 0.002),
    # The songs of an album have its year.
    "year": Belief((0.015, 0, 0, 0.025, 0, 0, 0, 0, 0.96), (0.88, 0, 0, 0.08, 0, 0, 0, 0, 0.04), 0.2, 0.99),
    "phone": Belief((0.02, 0, 0, 0, 0, 0, 0.01, 0.03, 0.94), (1, 0, 0, 0, 0, 0, 1e-7, 1e-5, 1e-6)),
    # People have several emails, and couples share one.
    "email": Belief((0.14, 0, 0.02, 0.02, 0, 0, 0.03, 0.03, 0.76),
                    (1, 0, 1e-3, 1e-5, 0, 0, 1e-5, 1e-6, 1e-7), 0.1, 0.5),
    "website": Belief((0.03, 0, 0, 0.02, 0, 0, 0, 0.1, 0.85), (1, 0, 0, 1e-4, 0, 0, 0, 1e-6, 1e-6), 0.1, 0.5),
    # Now and then a relative's is entered in its place.
    "identifier": Belief(_EQUAL, (1, 0, 0, 0, 0, 0, 0, 0, 1e-8), 0.002, 0.03),
}
# For a field that is compared exactly, and for one whose levels are steps of some similarity.
EXACT = Belief(_EQUAL, (1, 0, 0, 0, 0, 0, 0, 0, 1e-3), 0.05, 0.99)
SIMILARITY = Belief((0.02, 0.02, 0.02, 0.04, 0, 0.07, 0.1, 0.1, 0.63),
                    (0.4, 0.45, 0.12, 0.02, 0, 0.003, 0.001, 3e-4, 1e-3))

# A rule: things that are known by a text alone are also compared by their whole text, in so many steps.
TEXT_STEPS = 12
# Its similarity is about 0.7 between the same, 0.3 between the related, and next to none between strangers.
TEXT_SAME = (0.001, 0.004, 0.011, 0.027, 0.054, 0.094, 0.137, 0.168, 0.174, 0.151, 0.111, 0.069)
TEXT_ALIKE = (0.069, 0.111, 0.151, 0.174, 0.168, 0.137, 0.094, 0.054, 0.027, 0.011, 0.004, 0.001)
TEXT_CHANCE = (0.97, 0.025, 0.004, 1e-3, 2e-4, 5e-5, 2e-5, 1e-5, 3e-6, 1e-6, 3e-7, 1e-7)
# fmt: on
TEXT_WORTH_SCORING = 0.1  # less alike pairs are not scored, which saves most of the time, unless some matched

CHANGED = 0.15  # how often a shared value differs between the same: people move
CHANGED_IF_STABLE = 0.03  # and a surname, or the address of a site
MOVES_TOGETHER = 0.7  # a rule: how often the same differ in a place, if they do in a finer one
IMPLIED = 0.9  # how often strangers with one postcode have one town, and likewise for its region
SITES_STAY = True  # a rule: what has a plain name and an address is a site, and elsewhere is a branch

# How firmly

BELIEF = 10  # a belief counts as so many pairs, and soon gives way
ANCHOR = 50  # that the same agree in a stable field counts as so many: a few odd pairs cannot overturn it
WITNESSED = 0.9  # a rule: how sure the other fields must be of a pair, for one field to learn from it
SLIPS_ARE_FREE = True  # a rule: how many of the same are exactly equal needs no witness; it may be none
SMALLEST_TABLE = 20  # a table is taken to have at least so many records, since it will grow

# The classes, each with the pairs that are believed for each record

DUPLICATES = 0.005  # never none, so that a clean list still takes in a duplicate that comes later
GROUPS = 0.02  # a rule: a household or others at one address, and those with one employer or the like
# A field makes such groups if fewer pairs than this share have one value in it. In a tiny table a few
# duplicates pass that share, so it also does if there are fewer such pairs than so many for each record.
SELECTIVE, SELECTIVE_PAIRS = 0.02, 1.5
LOOK_ALIKES = 0.02  # a rule: strangers whose fields are not independent, as names go with age and place
NAMESAKES = 0.01  # a rule: given names go with surnames, so whole names repeat more than their parts say
# Emails are made from names, so those of namesakes are alike, and a guessed one may even be equal.
# By level: how often that is believed, and how far the data may raise it.
EMAILS_OF_NAMESAKES = (0, 0, 0.04, 0.005, 0, 0, 0.002, 0.002, 1e-6)
MOST_EMAILS_OF_NAMESAKES = (0, 0, 0.5, 0.1, 0, 0, 0.05, 0.05, 0.02)
TWINS, MOST_TWINS = 0.01, 0.03  # a rule: three births in a hundred are of twins, and more in some tables
VARIANTS = 0.02  # a rule: things that differ in a number or in a word
EDITIONS = 0.002  # things that differ in one telling field: a year, a VAT id; father and son
EDITIONS_SHARE_IDS = True  # a rule: a chain's branches may have one tax id, and a wine's vintages one barcode
MOST_DIFFERING = 0.25  # so if more of those with one id differ in a telling field, they are editions
MOST_EDITIONS = 3  # a rule: so many such fields each get a class
KNOWN_BY_DIFFERENCE = True  # a rule: those classes learn only from pairs that show the difference
LEAST_SHOWN = 0.2  # and so large a share must show it, or they would take in the same who lack the field
FIRST_GUESS = 10  # each class starts so many times as large, since EM shrinks one faster than it grows one

SURE = 0.999  # how often a class has the agreement that defines it
SHARED, UNSHARED = 0.9, 0.05  # and at the start, a field that it is believed to share, or not to
RESEMBLING = (0, 0.08, 0.12, 0.1, 0.12, 0.015, 0.01, 0, 0)  # half of all relatives' titles are somewhat alike
VARIANT_LEVELS = (0, 0, 0.1, 0.3, 0.6, 0, 0, 0, 0)  # most variants differ in a number

# What other pairs say

CLOSES = 0.9  # a rule: two records that are both this surely the same as a third vouch for each other
STANDS_OUT = 1.2  # between clean sources, so does a pair whose text is so many times as alike as any rival's
STANDING_OUT = 0.4  # a rule: if this share of the records has such a pair; chance gives two or three in ten
STRUCTURE_BITS = 6  # what either is worth: enough to overturn a doubt, and not a contradiction
MOST_LINKED = 0.9  # a rule: the odds of a link rise as the sources prove to overlap, up to this share

# Rounds

ROUNDS = 36  # twice as many move one set in eighty by more than 0.005
ROUNDS_OF_CLOSING = range(6, ROUNDS, 3)  # before the first guess has settled, its pairs vouch for nothing
ROUNDS_OF_COUNTING = (1, 8)  # a rule: values are counted by entities, once these are roughly and well known
ROUNDS_OF_COMPETITION = 6  # enough for a rival's rival to be heard

# Blocking. Costs are in candidates for each record.

KEY_COST = 2.0  # of keeping one key in the index
CANDIDATES = 200  # the most that all rules may cost
GROWTH = 30  # a rule must also be affordable when the data is this many times as large
LEAST_GAIN = 0.0002  # the share of the matches that a unit of cost must bring
# By the number of records: small data can afford more, and in large data a candidate is read from disk.
PRICES = {5_000: 0.25, 20_000: 1, 100_000: 1, 1_000_000: 3}
BLOCKING_FIELDS = 8  # rules are made of the most telling ones, since pairs of terms grow with the square
FEWEST_MATCHES, MOST_MATCHES = 1_000, 5_000  # to cover: fewer are made up with imitations, more are thinned
