"""Splink on historical_50k, in batch and in the incremental loop that its documentation describes."""

import logging
import time

import duckdb
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on
from splink.clustering import cluster_pairwise_predictions_at_threshold

PROBABILITY = 0.9

# As in Splink's own tutorial for this set.
BLOCKS = [
    ("substr(first_name, 1, 3)", "substr(surname, 1, 4)"),
    ("surname", "dob"),
    ("first_name", "dob"),
    ("postcode", "first_name"),
    ("postcode", "surname"),
    ("dob", "birth_place"),
    *(("substr(postcode, 1, 3)", other) for other in ("dob", "first_name", "surname")),
    ("substr(first_name, 1, 2)", "substr(surname, 1, 2)", "substr(dob, 1, 4)"),
]
SURE = [
    ("first_name", "surname", "dob"),
    ("substr(first_name, 1, 2)", "surname", "substr(postcode, 1, 2)"),
    ("dob", "postcode"),
]


class Splink:
    """Reads the file, and trains on, scores and clusters its first `loaded` rows."""

    def __init__(self, path, loaded):
        logging.getLogger("splink").setLevel(logging.ERROR)
        self.db = duckdb.connect()
        self.db.execute(
            """create table file as select row_number() over () as line, id, first_name, surname, dob,
            birth_place, upper(postcode_fake) as postcode, occupation, first_name || ' ' || surname as name
            from read_csv(?, all_varchar = true)""",
            [str(path)],
        )
        self.loaded = loaded
        self.db.execute("create table old as select * exclude line from file where line <= ?", [loaded])
        self.api = DuckDBAPI(self.db)
        self.linker = self._trained()
        self.db.execute("create table matches (id_l text, id_r text)")
        self._keep(self.linker.inference.predict(threshold_match_probability=PROBABILITY))
        self.clusters = self._cluster()

    def _trained(self):
        comparisons = [
            compare.ForenameSurnameComparison(
                "first_name", "surname", forename_surname_concat_col_name="name"
            ),
            compare.DateOfBirthComparison("dob", input_is_string=True),
            compare.PostcodeComparison("postcode"),
            *(
                compare.ExactMatch(column).configure(term_frequency_adjustments=True)
                for column in ("birth_place", "occupation")
            ),
        ]
        settings = SettingsCreator(
            "dedupe_only", comparisons, [block_on(*rule) for rule in BLOCKS], unique_id_column_name="id"
        )
        linker = Linker(self.api.register("old"), settings, log_level=logging.ERROR)
        linker.training.estimate_probability_two_random_records_match([block_on(*r) for r in SURE], 0.6)
        linker.training.estimate_u_using_random_sampling(max_pairs=5e6, seed=1)
        for rule in (block_on("first_name", "surname"), block_on("dob")):
            linker.training.estimate_parameters_using_expectation_maximisation(
                rule, estimate_without_term_frequencies=True
            )
        for column in ("first_name", "surname", "name", "birth_place", "occupation"):
            linker.table_management.compute_tf_table(column)
        return linker

    def add(self, count):
        """The seconds that it takes to bring the clusters up to date with the next rows."""
        began = time.perf_counter()
        self.db.execute(
            "create or replace table new as select * exclude line from file where line > ? and line <= ?",
            [self.loaded, self.loaded + count],
        )
        self.loaded += count
        old, new, inference = self.api.register("old"), self.api.register("new"), self.linker.inference
        self._keep(inference.predict_between(old, new, threshold_match_probability=PROBABILITY))
        if count > 1:
            self._keep(inference.predict_within(new, threshold_match_probability=PROBABILITY))
        self.db.execute("insert into old from new")
        self.clusters = self._cluster()
        return time.perf_counter() - began

    def _keep(self, predicted):
        self.db.execute(f"insert into matches select id_l, id_r from {predicted.physical_name}")
        predicted.drop_table_from_database_and_remove_from_cache()

    def _cluster(self):
        nodes = self.db.sql("select id from old")
        return cluster_pairwise_predictions_at_threshold(nodes, "matches", self.api, "id", "id_l", "id_r")

    def entities(self):
        rows = self.clusters.as_duckdbpyrelation().select("id, cluster_id").fetchall()
        return {f"main:{id}": entity for id, entity in rows}
