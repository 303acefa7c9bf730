"""Draws the files that `--json` writes as an SVG: a dot for each query, by peer and suite."""

import argparse
import json
import math
from collections.abc import Iterator
from html import escape
from pathlib import Path
from statistics import geometric_mean

from bench.scores import OURS

COLOURS = {"DuckDB": "#b8860b", "Hyper": "#1f6fb2", "ClickHouse": "#b2302f"}
TICKS = (0.25, 0.5, 1, 2, 4, 8, 16, 32)
WIDTH, LEFT, RIGHT, TOP = 860, 200, 790, 58
LINE_HEIGHT, SUITE_HEIGHT = 13, 52


def across(ratio: float) -> float:
    """Ratios beyond the ticks lie on the outermost."""
    share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(LEFT + min(max(share, 0), 1) * (RIGHT - LEFT), 1)


def label(x: float, y: float, text: str, anchor: str = "start", colour: str = "#222") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(text)}</text>'


def draw_axis(bottom: int) -> Iterator[str]:
    yield label(10, 20, "How many times as long a peer takes. A bar is the geometric mean.")
    for place, (peer, colour) in enumerate(COLOURS.items()):
        yield label(RIGHT - 200 + 75 * place, 20, peer, colour=colour)
    for tick in TICKS:
        stroke = "#222" if tick == 1 else "#ddd"
        yield f'<path d="M{across(tick)} {TOP - 10}V{bottom}" stroke="{stroke}"/>'
        yield label(across(tick), TOP - 16, f"{tick:g}", "middle")


def draw_suite(file: Path, top: int) -> Iterator[str]:
    record = json.loads(file.read_text())
    name = record["title"].partition(" threads")[0].rpartition(", ")[0]
    yield label(10, top + LINE_HEIGHT + 4, name)
    for place, (peer, colour) in enumerate(COLOURS.items()):
        ratios = [t[peer] / t[OURS] for t in record["milliseconds"].values() if peer in t]
        if not ratios:
            continue
        y, mean = top + place * LINE_HEIGHT, geometric_mean(ratios)
        dots = "".join(f"M{across(ratio)} {y}h0" for ratio in ratios)
        style = f'stroke="{colour}" stroke-width="5" stroke-linecap="round" opacity=".45"'
        yield f'<path d="{dots}" {style}/>'
        yield f'<path d="M{across(mean)} {y - 6}v12" stroke="{colour}" stroke-width="3"/>'
        yield label(WIDTH - 16, y + 4, f"{mean:.1f}", "end", colour)


def run(arguments: argparse.Namespace) -> int:
    height = TOP + SUITE_HEIGHT * len(arguments.files)
    shapes = [f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>', *draw_axis(height - 10)]
    for place, file in enumerate(arguments.files):
        shapes += draw_suite(file, TOP + place * SUITE_HEIGHT)
    frame = f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>'
    arguments.output.write_text("\n".join([opening, *shapes, "</svg>\n"]))
    return 0


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("output", type=Path, help="the SVG to write")
    parser.add_argument("files", type=Path, nargs="+", help="from --json, in the order to show")
    parser.set_defaults(run=run)
