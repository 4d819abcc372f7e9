"""Reads a text index's files, in which words are not kept as plain text."""

import json

from tantivy import Index


def still_has(folder, word):
    """Whether an index under the folder has the word, if only for a deleted record, or has an old file."""
    for meta in folder.rglob("search/meta.json"):
        segments = {each["segment_id"].replace("-", "") for each in json.loads(meta.read_text())["segments"]}
        if {file.stem for file in meta.parent.glob("*.term")} - segments:
            return True
        if Index.open(str(meta.parent)).searcher().doc_freq("text", word):
            return True
    return False
