"""The process in which DuckDB runs. It answers pickled queries on its standard input, and ends when that closes.

DuckDB's own limits do not cover everything: one call of `repeat` can fill the memory, and cannot be interrupted. So
this process ends itself when a query runs away. It is run as a script, and imports nothing of the package.
"""

import os
import pickle
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import duckdb
import psutil

LOCKED_DOWN: dict[str, Any] = {
    "enable_external_access": False,
    "python_enable_replacements": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "threads": 1,  # so that sums and ties come out the same every time
}


def exit_if_over_limits(answered: threading.Event, seconds: float, memory: int) -> None:
    """End this process if a query takes too much time or memory before it is answered."""
    process = psutil.Process()
    cpu_start = time.process_time()
    clock_start = time.monotonic()
    while not answered.wait(0.02):
        # Processor time, so that a busy machine fails no query. The clock catches one that only sleeps.
        is_slow = time.process_time() - cpu_start > seconds or time.monotonic() - clock_start > 6 * seconds
        if is_slow or process.memory_info().rss > memory:
            os._exit(1)


def run_query(database: duckdb.DuckDBPyConnection, query: str, tables: dict[str, Any], parameters: list[str]) -> Any:
    """Run a query, and return an Arrow table or the error's message."""
    try:
        with database.cursor() as cursor:
            for name, table in tables.items():
                cursor.register(name, table)
            return cursor.sql(query, params=parameters or None).to_arrow_table()
    except Exception as error:  # noqa: BLE001 (Arrow's errors too are the query's, and go back to its author)
        return str(error)


def serve() -> None:
    """Answer queries from the standard input until it closes."""
    database = duckdb.connect(config=LOCKED_DOWN)
    database.execute("SET lock_configuration = true")
    while True:
        query, tables, parameters, limits = pickle.load(sys.stdin.buffer)
        answered = threading.Event()
        threading.Thread(target=exit_if_over_limits, args=(answered, *limits), daemon=True).start()
        reply = pickle.dumps(run_query(database, query, tables, parameters))
        answered.set()
        sys.stdout.buffer.write(reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):
        serve()
