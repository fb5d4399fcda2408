"""Plan graphs of 100,000 calls, each in a process of its own, and report time and memory."""

import argparse
import multiprocessing
import random
import resource
import time

from yalla_lsp.flow.inlining.model import Algorithm, Call, Function, Graph, Linkage, Options
from yalla_lsp.flow.inlining.planner import plan


def layered(count, chance):
    """Five calls a function, mostly to near neighbours; one in 200 goes back, closing a cycle."""
    functions = count // 5
    for caller in range(functions):
        for _ in range(5):
            step = 1 + int(chance.expovariate(1 / 300))
            yield caller, max(caller - step, 0) if chance.random() < 0.005 else caller + step


def chain(count, _):
    return ((caller, caller + 1) for caller in range(count))


def ring(count, _):
    return ((caller, (caller + 1) % count) for caller in range(count))


def one_caller(count, chance):
    return ((0, chance.randrange(1, 1000)) for _ in range(count))


def one_callee(count, _):
    return ((caller, 0) for caller in range(1, count + 1))


def build(shape, count):
    chance = random.Random(1)
    pairs = list(shape(count, chance))
    calls = [Call(f"f{a}", f"f{b}", chance.choice([0.3, 1, 1, 8.09]), 3, 12) for a, b in pairs]
    sizes = {f"f{n}": 3 + int(chance.expovariate(1 / 15)) for pair in pairs for n in pair}
    for call in calls:
        sizes[call.caller] += call.size
    linkages = [Linkage.EXPORTED, Linkage.LOCAL, Linkage.SHARED, Linkage.SHARED]
    functions = []
    for name, size in sizes.items():
        linkage = chance.choice(linkages)
        functions.append(Function(name, size, 4 * size, linkage, linkage is Linkage.SHARED))
    return Graph(tuple(functions), tuple(calls))


def measure(shape, algorithm, count):
    graph = build(shape, count)
    start = time.process_time()
    made = plan(graph, Options(algorithm))
    seconds = time.process_time() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    inlined = sum(decision.inline for decision in made.decisions)
    growth = made.after.size / made.before.size - 1
    return (
        f"| {shape.__name__} | {algorithm} | {seconds:.1f} | {megabytes} "
        f"| {inlined} | {growth:+.0%} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    count = parser.parse_args().calls
    print("| Graph | Algorithm | CPU s | Peak MB | Inlined | Size |\n|---|---|---|---|---|---|")
    for shape in (layered, chain, ring, one_caller, one_callee):
        for algorithm in Algorithm:
            with multiprocessing.Pool(1) as pool:
                print(pool.apply(measure, (shape, algorithm, count)), flush=True)


if __name__ == "__main__":
    main()
