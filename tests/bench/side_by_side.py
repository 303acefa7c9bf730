"""Loads a workload into Threescore and its peers, times each query and checks our answers."""

import argparse
import multiprocessing
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psycopg

from bench import CACHE, answers
from bench.engines import PROGRAM, DuckDB, Threescore
from bench.peers import PEERS, Peer, PeerError
from bench.scores import Scores, Times
from bench.timing import first_duckdb_run, load_seconds, milliseconds
from bench.workload import Query, Workload

# A peer that is this many times slower than DuckDB is timed only once.
FAR_BEHIND = 5


def define(parser: argparse.ArgumentParser) -> None:
    cores = len(os.sched_getaffinity(0))
    add = parser.add_argument
    add("--threads", type=int, default=cores, metavar="N", help=f"for each engine ({cores})")
    add("--nodes", type=int, default=1, metavar="N", help="our nodes, which share the threads (1)")
    add("--queries", nargs="+", metavar="NAME", help="such as Q7 (all)")
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="besides DuckDB (both)")
    add("--runs", type=int, default=5, metavar="N", help="timed, after one to warm up (5)")
    add("--shuffle", action="store_true", help="load the rows in a random order")
    add("--round-robin", action="store_true", help="distribute none of our tables by a key")
    add("--restart", action="store_true", help="time first runs, each after a restart")
    add("--program", type=Path, default=PROGRAM, help="another build of Threescore")
    add("--keep", type=Path, metavar="DIR", help="keep the loaded databases here, and reuse them")
    add("--json", type=Path, metavar="DIR", help="also write the figures to a file there")


class Field(ExitStack):
    """The engines, open on their databases in a folder."""

    def __init__(self, workload: Workload, folder: Path, options: argparse.Namespace) -> None:
        super().__init__()
        self._workload, self._folder, self._options = workload, folder, options
        self.restart()

    def _duckdb_arguments(self) -> tuple[Path, int, Sequence[str]]:
        return self._folder / "data.duckdb", self._options.threads, self._workload.duckdb_settings

    def restart(self) -> None:
        self.close()
        folder, options = self._folder, self._options
        self.ours = Threescore(
            folder / "warehouse", folder / "log", options.threads, options.nodes, options.program
        )
        self.enter_context(closing(self.ours))
        self.duckdb = self.enter_context(closing(DuckDB(*self._duckdb_arguments())))
        self.peers: list[Peer] = [
            self.enter_context(closing(PEERS[name](folder, options.threads)))
            for name in options.peers
        ]

    def load(self) -> Times:
        """Fills the engines that an earlier run has not, and gives the seconds of each."""
        workload, seconds = self._workload, {}
        engines: list[Threescore | DuckDB | Peer] = [self.ours, self.duckdb, *self.peers]
        for engine in engines:
            if not (mark := self._folder / f"{engine.name}.loaded").exists():
                took = load_seconds(engine, workload.tables, workload.folder, workload.suffix)
                mark.write_text(str(took))
            seconds[engine.name] = float(mark.read_text())
        return seconds

    def turn(self, query: Query) -> tuple[Times, int]:
        """Runs it once on Threescore and DuckDB. Gives their times, and the number of rows."""
        our_time, ours = milliseconds(self.ours.query, query.sql)
        their_time, theirs = milliseconds(self.duckdb.query, query.text_for(DuckDB.name))
        answers.check(query.sql, ours, theirs, query.rounded)
        return {Threescore.name: our_time, DuckDB.name: their_time}, len(ours.rows)

    def best_times(self, query: Query, notes: list[str]) -> Times:
        """The engines take turns, so that all meet the same noise. The first turn only warms up."""
        _, rows = self.turn(query)
        peers = list(self.peers)

        @contextmanager
        def dropped_on_error(peer: Peer) -> Iterator[None]:
            try:
                yield
            except PeerError as error:
                notes.append(f"{peer.name}: {' '.join(str(error).split())[:100]}")
                peers.remove(peer)

        for peer in self.peers:
            with dropped_on_error(peer):
                if (found := peer.count_rows(query.text_for(peer.name))) != rows:
                    raise PeerError(f"{found} rows for {rows}")
        best: Times = {}
        for _ in range(self._options.runs):
            times, _ = self.turn(query)
            for peer in list(peers):
                if best.get(peer.name, 0) >= FAR_BEHIND * times[DuckDB.name]:
                    continue
                with dropped_on_error(peer):
                    times[peer.name], _ = milliseconds(peer.run, query.text_for(peer.name))
            best |= {name: min(took, best.get(name, took)) for name, took in times.items()}
        return best

    def first_times(self, query: Query) -> Times:
        """Each engine is a new process. The operating system's cache stays warm."""
        self.restart()
        our_time, ours = milliseconds(self.ours.query, query.sql)
        self.close()
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            their_time, theirs = process.submit(
                first_duckdb_run, *self._duckdb_arguments(), query.text_for(DuckDB.name)
            ).result()
        answers.check(query.sql, ours, theirs, query.rounded)
        return {Threescore.name: our_time, DuckDB.name: their_time}


def run_queries(
    field: Field, workload: Workload, scores: Scores, options: argparse.Namespace
) -> int:
    failed = False
    for name in options.queries or workload.queries:
        query = workload.queries[name]
        notes: list[str] = []
        try:
            times = field.first_times(query) if options.restart else field.best_times(query, notes)
            scores.add_query(name, times, notes)
        except (answers.WrongAnswerError, psycopg.Error) as error:
            print(f"{name} FAILED: {error}", flush=True)
            failed = True
    return int(failed)


def slug(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower().replace(",", ""))


def compare(workload: Workload, options: argparse.Namespace) -> int:
    """Gives the program's exit status."""
    if unknown := set(options.queries or ()) - set(workload.queries):
        raise SystemExit(f"no query {', '.join(unknown)}; there are {', '.join(workload.queries)}")
    workload = workload.shuffled() if options.shuffle else workload
    workload = workload.round_robin() if options.round_robin else workload
    if options.restart:
        options.peers = []
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        folder = (options.keep or Path(scratch)) / slug(workload.title)
        folder.mkdir(parents=True, exist_ok=True)
        with Field(workload, folder, options) as field:
            versions = {peer.name: peer.version for peer in field.peers}
            title = f"{workload.title}, {options.threads} threads, {options.nodes} nodes"
            title += ", first runs" * options.restart
            scores = Scores(title, {DuckDB.name: DuckDB.version} | versions)
            seconds = field.load()
            pair = field.ours, field.duckdb
            scores.add_figure("load (s)", {engine.name: seconds[engine.name] for engine in pair})
            sizes = {engine.name: engine.disk_bytes() / 1e6 for engine in pair}
            scores.add_figure("size on disk (MB)", sizes)
            if run_queries(field, workload, scores, options):
                return 1
    scores.summarise()
    if options.json:
        scores.save(options.json / f"{slug(title)}.json")
    return 0
