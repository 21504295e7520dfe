"""OpenBLAS's side of each kernel workload. It gets whichever triangle is faster for it."""

from functools import partial

import numpy as np
from linear import Array
from scipy.linalg import blas, lapack
from timing import Timer, best_of, calls


def uniform(rows: int, cols: int, dtype: type = np.float64) -> Array:
    return (np.random.default_rng(0).random((rows, cols)) - 0.5).astype(dtype, copy=False)


def positive_definite(n: int) -> Array:
    return np.asfortranarray(uniform(n, n) + n * np.eye(n))


def gram(x: Array, outer: bool = False) -> Timer:
    n = x.shape[0 if outer else 1]
    syrk = blas.ssyrk if x.dtype == np.float32 else blas.dsyrk
    run = partial(syrk, 1.0, x.T, c=np.zeros((n, n), x.dtype, order="F"), overwrite_c=True, trans=outer)
    return best_of(*(calls(partial(run, lower=lower)) for lower in (False, True)))


def peer(workload: str) -> tuple[str, Timer]:
    """Returns the name of the routine, and its timer."""
    kind, shape = workload.replace("-lower", "").split("/")
    sizes = [int(size) for size in shape.split("x")]
    if kind in ("gram", "byte-gram", "outer"):
        return "dsyrk", gram(uniform(sizes[0], sizes[1]), kind == "outer")
    if kind in ("gram32", "gram-mixed"):
        return "ssyrk", gram(uniform(sizes[0], sizes[1], np.float32))
    if kind in ("product", "product32"):
        dtype = np.float32 if kind == "product32" else np.float64
        m, k, n = sizes
        out = np.empty((m, n), dtype)
        return "matmul", calls(partial(np.matmul, uniform(m, k, dtype), uniform(k, n, dtype), out=out))
    a = positive_definite(sizes[0])
    original = a if kind == "cholesky" else np.asfortranarray(uniform(sizes[0], sizes[1]))
    work = original.copy(order="F")
    if kind == "cholesky":
        name, run = "dpotrf", partial(lapack.dpotrf, work, overwrite_a=True, clean=False)
    else:
        name, run = "dpotrs", partial(lapack.dpotrs, a, work, overwrite_b=True)
    reset = partial(np.copyto, work, original)
    return name, best_of(*(calls(partial(run, lower=lower), reset) for lower in (False, True)))
