"""Usage: fill_journal.py JOURNAL JOBS. Copies the journal's first job until it holds that many."""

import sqlite3
import sys

# Inside the default retention, so that the owner prunes nothing.
SPREAD_MS = 20 * 24 * 3_600_000
KEYS = {"calls": "id", "jobs": "id", "specs": "job", "outcomes": "job"}
TIMES = {"created", "touched", "used"}


def copy_of(column):
    if column in TIMES:
        return f"{column} - 1 - number * 7919 * 7919 % {SPREAD_MS}"
    if column == "fingerprint":
        return "lower(hex(randomblob(20)))"
    return f"CASE typeof({column}) WHEN 'text' THEN replace({column}, :original, copy) ELSE {column} END"


journal = sqlite3.connect(sys.argv[1])
(original,) = journal.execute("SELECT id FROM jobs ORDER BY rowid LIMIT 1").fetchone()
(present,) = journal.execute("SELECT count(*) FROM jobs").fetchone()
with journal:
    journal.execute("CREATE TEMP TABLE copies (number, copy)")
    numbers = range(present, int(sys.argv[2]))
    journal.executemany("INSERT INTO copies VALUES (?, ?)", ((number, f"{original}x{number}") for number in numbers))
    for table, key in KEYS.items():
        values = ", ".join(copy_of(column[1]) for column in journal.execute(f"PRAGMA table_info({table})"))
        copying = f"INSERT INTO {table} SELECT {values} FROM {table}, copies WHERE {key} = :original"
        journal.execute(copying, {"original": original})
journal.close()
