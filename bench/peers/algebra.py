"""OpenBLAS's side of each kernel workload. It gets whichever triangle is faster for it."""

from functools import partial

import numpy as np
from linear import Array
from scipy.linalg import blas, lapack
from timing import Timer, best_of, calls


def uniform(rows: int, cols: int) -> Array:
    return np.random.default_rng(0).random((rows, cols)) - 0.5


def positive_definite(n: int) -> Array:
    return np.asfortranarray(uniform(n, n) + n * np.eye(n))


def gram(x: Array, outer: bool = False) -> Timer:
    n = x.shape[0 if outer else 1]
    run = partial(blas.dsyrk, 1.0, x.T, c=np.zeros((n, n), order="F"), overwrite_c=True, trans=outer)
    return best_of(*(calls(partial(run, lower=lower)) for lower in (False, True)))


def peer(workload: str) -> tuple[str, Timer]:
    """Returns the name of the routine, and its timer."""
    kind, shape = workload.replace("-lower", "").split("/")
    sizes = [int(size) for size in shape.split("x")]
    if kind in ("gram", "byte-gram", "outer"):
        return "dsyrk", gram(uniform(*sizes), kind == "outer")
    if kind == "product":
        out = np.empty((sizes[0], sizes[2]))
        return "matmul", calls(partial(np.matmul, uniform(*sizes[:2]), uniform(*sizes[1:]), out=out))
    a = positive_definite(sizes[0])
    original = a if kind == "cholesky" else np.asfortranarray(uniform(*sizes))
    work = original.copy(order="F")
    if kind == "cholesky":
        name, run = "dpotrf", partial(lapack.dpotrf, work, overwrite_a=True, clean=False)
    else:
        name, run = "dpotrs", partial(lapack.dpotrs, a, work, overwrite_b=True)
    reset = partial(np.copyto, work, original)
    return name, best_of(*(calls(partial(run, lower=lower), reset) for lower in (False, True)))
