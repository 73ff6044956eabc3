"""Many seeded runs, several at a time, summarised as one Markdown table."""

import argparse
import multiprocessing
import statistics
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path


def parser(description, out, variants):
    options = argparse.ArgumentParser(description=description.splitlines()[0])
    options.add_argument("folder", type=Path, help="holds eth80/ and places/")
    options.add_argument("--out", type=Path, default=out, help="finished runs here are reused")
    options.add_argument("--seeds", type=int, default=3)
    options.add_argument("--steps", type=int)
    options.add_argument("--device")
    options.add_argument("--workers", type=int, default=1)
    options.add_argument("--only", nargs="+", choices=variants, default=variants, metavar="ROW")
    return options


def mean_and_spread(fractions):
    """The standard deviation has divisor n, as in the paper."""
    scores = [100 * fraction for fraction in fractions]
    spread = f" ± {statistics.pstdev(scores):.1f}" if len(scores) > 1 else ""
    return f"{statistics.mean(scores):.1f}{spread}"


def print_table(measure, args):
    """`measure(args, variant, seed)` gives rows by name, each with fractions by column."""
    jobs, table = list(product(args.only, range(args.seeds))), {}
    with ProcessPoolExecutor(args.workers, multiprocessing.get_context("spawn")) as pool:
        for rows in pool.map(measure, [args] * len(jobs), *zip(*jobs, strict=True)):
            for name, row in rows.items():
                for column, value in row.items():
                    table.setdefault(name, {}).setdefault(column, []).append(value)
    columns = list(next(iter(table.values())))
    print(f"| Method | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for name, row in table.items():
        print(f"| {name} | {' | '.join(mean_and_spread(row[column]) for column in columns)} |")
