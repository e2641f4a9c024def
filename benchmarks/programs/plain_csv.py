"""`python -m benchmarks.waits.plain_csv DATABASE TABLE`: every row as CSV, unformatted."""

import csv
import sqlite3
import sys
from tempfile import TemporaryFile

if __name__ == "__main__":
    database, table = sys.argv[1:]
    with TemporaryFile("w") as file:
        csv.writer(file).writerows(sqlite3.connect(database).execute(f"SELECT * FROM {table}"))
