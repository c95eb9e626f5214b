"""Time every feature beside its peer, on simulated data, and print a Markdown table.

uv run --group benchmarks benchmarks/speed.py          # the headline shapes
uv run --group benchmarks benchmarks/speed.py --grid   # 1,000 to 1,000,000 rows; 2, 5 and 26 classes
uv run --group benchmarks benchmarks/speed.py gaussian --rows 5000 --classes 3
"""

import argparse
import time
import warnings
from itertools import product

import cases


def best_time(call, budget=1.5):
    """The least of at least two runs within the budget, or one run if that is long."""
    times = []
    time.sleep(0.15)  # BLAS threads go on spinning after the last call, and would slow this one
    while sum(times) < 4 * budget and (len(times) < 2 or sum(times) < budget) and len(times) < 300:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def shown(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def main():
    features = {feature.__name__: feature for feature in cases.HEADLINES}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("features", nargs="*", help=", ".join(features))
    parser.add_argument("--grid", action="store_true")
    parser.add_argument("--rows", type=int, nargs="+")
    parser.add_argument("--classes", type=int, nargs="+")
    parser.add_argument("--budget", type=float, default=1.0, help="seconds to spend repeating each call")
    options = parser.parse_args()
    is_grid = options.grid or options.rows or options.classes
    grid = list(product(options.rows or (1000, 100_000, 1_000_000), options.classes or (2, 5, 26)))
    warnings.simplefilter("ignore")
    print(
        "| Feature | Rows | Classes | Work | minrisk | Peer | Times faster |\n|---|---|---|---|---|---|---|"
    )
    for feature in [features[name] for name in options.features] or (
        cases.GRID if is_grid else cases.HEADLINES
    ):
        for n_rows, n_classes in grid if is_grid else cases.HEADLINES[feature]:
            for work, our_call, peer_call in feature(n_rows, n_classes):
                our_call()  # compiles, and fits the model that the next case scores with
                ours, peer = best_time(our_call, options.budget), best_time(peer_call, options.budget)
                cells = (
                    feature.__name__,
                    f"{n_rows:,}",
                    n_classes,
                    work,
                    shown(ours),
                    shown(peer),
                    f"{peer / ours:.1f}",
                )
                print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
