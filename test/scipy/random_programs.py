"""Runs seeded random programs, and compares each with its evaluation on dense arrays."""

import harness  # isort: skip

import random
from functools import partial

import numpy as np
from generator.function import Function
from generator.huge import HugeFunction
from generator.program import generate, listed

# One process runs several programs, as starting it on a GPU takes longer than they do.
BATCH = 8
# `cpu` and `checked` share their compiled code, so they try different programs.
FIRST_SEEDS = {"cpu": 72}
TRANSFERS = ["auto", "auto", "regular-dma", "pinned-dma", "zero-copy"]
# For the huge programs, in which one index for each row would take 8 MB.
MOST_BYTES = 1_000_000


def options_for(batch):
    choose = random.Random(batch).choice
    kernels = choose(["auto", "auto", "native", "vendor"])
    repeatable = choose([[], [], [], ["--deterministic"]])
    return ["--kernels", kernels, "--transfer", choose(TRANSFERS), *repeatable]


def with_main(programs):
    parameters, calls, results = [], "", []
    for program in programs:
        own = [f"%{program.name}.in{n}" for n in range(len(program.parameters))]
        made = [f"%{program.name}.out{n}" for n in range(len(program.results))]
        calls += f"  {listed(made)} = call @{program.name}({listed(own)})"
        calls += f" : ({listed(program.parameters)}) -> ({listed(program.results)})\n"
        parameters += [f"{n}: {t}" for n, t in zip(own, program.parameters, strict=True)]
        results += made
    types = listed(type_ for program in programs for type_ in program.results)
    main = f"func.func @main({listed(parameters)}) -> ({types}) {{\n"
    main += f"{calls}  return {listed(results)} : {types}\n}}\n"
    return "".join(program.text for program in programs) + main


def compare(spargo, programs, options, huge):
    text = programs[0].text if len(programs) == 1 else with_main(programs)
    arguments = [array for program in programs for array in program.arguments]
    expected = [array for program in programs for array in program.expected]
    outcome = spargo.run(text, arguments, "d" * len(expected), options)
    assert not huge or outcome.stats["peak_device_bytes"] < MOST_BYTES, outcome.stats
    for number, (actual, wanted) in enumerate(zip(outcome.results, expected, strict=True), 1):
        assert actual.shape == wanted.shape, f"result {number} has the shape {actual.shape}"
        np.testing.assert_array_equal(actual, wanted, f"result {number}")


def run_batch(seeds, huge, spargo):
    kind = HugeFunction if huge else Function
    programs, options = [generate(seed, kind) for seed in seeds], options_for(seeds[0] // BATCH)
    try:
        compare(spargo, programs, options, huge)
        if len(programs) == BATCH:
            spargo.assemble(with_main(programs))
        return
    except AssertionError as error:
        together = f"only together: {with_main(programs)}{error}"
    reports = []
    for seed, program in zip(seeds, programs, strict=True):
        try:
            compare(spargo, [program], options, huge)
        except AssertionError as error:
            reports.append(f"--first {seed} --count 1 ({' '.join(options)})\n{program.text}{error}")
    raise AssertionError("\n\n".join(reports) or together)


def collect(options):
    first = FIRST_SEEDS.get(options.device, 0) if options.first is None else options.first
    end = first + options.count
    starts = [first, *range((first // BATCH + 1) * BATCH, end, BATCH)]
    batches = [range(start, stop) for start, stop in zip(starts, [*starts[1:], end], strict=True)]
    return [(f"seeds {b[0]} to {b[-1]}", partial(run_batch, b, options.huge)) for b in batches]


def add_options(parser):
    parser.add_argument("--first", type=int, help="the first seed; each device has its own")
    parser.add_argument("--count", type=int, default=16, help="how many programs to run")
    parser.add_argument("--huge", action="store_true", help="with sides of over a million")


if __name__ == "__main__":
    harness.main(__doc__, collect, add_options)
