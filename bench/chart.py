"""Draws the speed-ups in the JSON of `spargo bench` as an SVG chart: one row a product and variant.

python3 bench/chart.py results.json docs/speedups.svg
"""

import argparse
import json
import math
import sys
from html import escape
from pathlib import Path
from typing import Any

WIDTH, LEFT, RIGHT, TOP, ROW_HEIGHT = 860, 230, 30, 70, 52
COLOURS = ["#1b6ca8", "#d9730d", "#2e8b57", "#8a5fbf"]


def text(x: float, y: float, content: str, anchor: str = "middle", colour: str = "#222") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}">{escape(content)}</text>'


def line(x: float, top: float, bottom: float, colour: str, width: int = 1) -> str:
    return f'<path d="M{x:.1f} {top}V{bottom}" stroke="{colour}" stroke-width="{width}"/>'


def draw(report: dict[str, Any]) -> str:
    results = [result for result in report["results"] if result["speedup"] is not None]
    if not results:
        sys.exit("error: no result has a vendor's time; run the benchmark on a GPU")
    rows = list(dict.fromkeys((result["product"], result["variant"]) for result in results))
    names = list(dict.fromkeys(result["set"] for result in results))
    # For each set of matrices: its colour, and its height within a row.
    sets = {
        name: (COLOURS[number % len(COLOURS)], (2 * number + 1 - len(names)) * 20 // len(names))
        for number, name in enumerate(names)
    }
    powers = [math.log2(result["speedup"]) for result in results]
    lowest, highest = math.floor(min(0, *powers)), math.ceil(max(1, *powers))
    bottom = TOP + ROW_HEIGHT * len(rows)

    def x_of(speedup: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * (math.log2(speedup) - lowest) / (highest - lowest)

    def y_of(item: dict[str, Any], offset: int) -> float:
        return TOP + ROW_HEIGHT * (rows.index((item["product"], item["variant"])) + 0.5) + offset

    parts = [
        text(WIDTH / 2, 22, f"Speed-up over the vendor's best on {report['device']}"),
        text(LEFT, 48, "a dot a matrix, a bar the geometric mean:", "start"),
    ]
    for number, (name, (colour, _)) in enumerate(sets.items()):
        parts.append(text(LEFT + 290 + 80 * number, 48, name, "start", colour))
    for power in range(lowest, highest + 1):
        parts.append(line(x_of(2**power), TOP, bottom, "#222" if power == 0 else "#ddd"))
        parts.append(text(x_of(2**power), bottom + 18, f"{2**power:g}x"))
    for number, row in enumerate(rows):
        parts.append(text(LEFT - 14, TOP + ROW_HEIGHT * (number + 0.5) + 4, " ".join(row), "end"))
    for result in results:
        colour, offset = sets[result["set"]]
        centre = f'cx="{x_of(result["speedup"]):.1f}" cy="{y_of(result, offset)}"'
        title = f"<title>{escape(result['matrix'])}: {result['speedup']:.2f}</title>"
        parts.append(f'<circle {centre} r="4" fill="{colour}" opacity="0.5">{title}</circle>')
    for summary in report["summaries"]:
        colour, offset = sets[summary["matrices"]]
        y = y_of(summary, offset)
        parts.append(line(x_of(summary["geometric_mean"]), y - 6, y + 6, colour, 3))

    size = f'width="{WIDTH}" height="{bottom + 30}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", type=Path, help="written by spargo bench -o")
    parser.add_argument("chart", type=Path)
    arguments = parser.parse_args()
    arguments.chart.write_text(draw(json.loads(arguments.results.read_text())))


if __name__ == "__main__":
    main()
