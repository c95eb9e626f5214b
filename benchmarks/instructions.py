"""What the two hand-written processor instructions gain, on simulated data: CPU time with each, and without.

uv run --group benchmarks benchmarks/instructions.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np
import simulated

from minrisk.compute import instructions
from minrisk.compute.jit import inline


@inline
def no_prefetch(address):
    pass


@inline
def add_one_by_one(target, at, source, start, weight):
    for k in range(4):
        target.flat[at + k] += weight * source.flat[start + k]


STAND_INS = {"prefetch_address": no_prefetch, "add_four": add_one_by_one}


def calls():
    import minrisk as mr

    X, y = simulated.numbers(500_000, 50, 5)
    yield "Gaussian fit", partial(mr.NaiveBayes(n_jobs=1).fit, X, y)
    yield "Gaussian fit, Fortran order", partial(mr.NaiveBayes(n_jobs=1).fit, np.asfortranarray(X), y)
    yield "Full covariance fit", partial(mr.GaussianBayes(n_jobs=1).fit, X, y)
    X, y = simulated.counts(200_000, 100_000, 20)
    yield "Sparse posteriors", partial(mr.NaiveBayes(n_jobs=1).fit(X, y).predict_proba, X)
    X, y = simulated.codes(500_000, 30, 5)
    yield "Categorical posteriors", partial(mr.NaiveBayes("categorical", n_jobs=1).fit(X, y).predict_proba, X)


def seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def timed_without(*names):
    """In a new process with an empty cache, so that the kernels compile with the stand-ins."""
    with tempfile.TemporaryDirectory() as cache:
        command, settings = [sys.executable, __file__, "--without", *names], {"NUMBA_CACHE_DIR": cache}
        return json.loads(subprocess.check_output(command, env=os.environ | settings))


if __name__ == "__main__" and sys.argv[1:]:
    for name in sys.argv[2:]:
        setattr(instructions, name, STAND_INS[name])
    print(json.dumps({work: min(seconds(call) for _ in range(8)) for work, call in calls()}))
elif __name__ == "__main__":
    usual, others = timed_without(), [timed_without(name) for name in STAND_INS]
    print("| Work | Time |", " | ".join(f"Without `{name}`" for name in STAND_INS), "|\n|---|---|---|---|")
    for work, own in usual.items():
        print(f"| {work} | {1e3 * own:.0f} ms |", *(f"{other[work] / own:.2f}× |" for other in others))
