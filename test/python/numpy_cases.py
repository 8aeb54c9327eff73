"""The table that test_numpy.py runs. In each line, `xp` is numpy or spargo, and `la` its linalg."""

import numpy as np
from parity import ANY_FORMAT, INEXACT, NUMBERS, ORDERED, REAL, WHOLE, Case

M, V, CUBE, SQUARE, STACK = (6, 4), (6,), (6, 3, 4), (5, 5), (6, 3, 3)
PLACES = np.array([3, 0, -1, 3, 2])
FINITE = ("plain", "empty")
BITS = ("?", *WHOLE)
HALVES = ("f2", *REAL)


def lines(text, inputs=(M,), **options):
    """A case for each line, or each part of a line between semicolons, on the inputs a, b and c."""

    def case(line):
        def call(xp, _, *arrays):
            names = {"xp": xp, "la": xp.linalg, "np": np, **dict(zip("abc", arrays, strict=False))}
            names["H"] = lambda x: x.mT.conj()
            names["regular"] = lambda x: x + 20 * xp.eye(x.shape[-1], dtype=x.dtype)
            return eval(line, names)

        return Case(line, call, inputs, **options)

    return [case(part.strip()) for line in text.strip().splitlines() for part in line.split(";")]


def each(names, call="(a)", **options):
    return lines(";".join(f"xp.{name}{call}" for name in names.split()), **options)


ANY = {"formats": ANY_FORMAT}
PAIR = {"inputs": (M, M), **ANY}

ELEMENTWISE = [
    *each("abs negative positive sign square conj real imag", dtypes=NUMBERS, **ANY),
    *lines("xp.reciprocal(2 * a + 1)", dtypes=NUMBERS),
    *each("sqrt exp exp2 expm1 log log2 log10 log1p rint", dtypes=("i2", "f2", *INEXACT), **ANY),
    *each("sin cos tan sinh cosh tanh angle", dtypes=("i4", "f2", *INEXACT), **ANY),
    *each("asin acos atan asinh acosh atanh", dtypes=("i4", *INEXACT), **ANY),
    *each("floor ceil trunc cbrt fabs deg2rad rad2deg signbit", dtypes=("i4", *HALVES), **ANY),
    *each("isnan isinf isfinite logical_not nan_to_num round", dtypes=NUMBERS, **ANY),
    *lines("xp.isposinf(a), xp.isneginf(a); xp.float_power(abs(a), 0.3)", dtypes=ORDERED, **ANY),
    *each("add subtract multiply equal not_equal", "(a, b)", values=FINITE, **PAIR),
    *each("logical_and logical_or logical_xor", "(a, b)", **PAIR),
    *each("less less_equal greater greater_equal", "(a, b)", dtypes=ORDERED, **PAIR),
    *each("maximum minimum fmax fmin", "(a, b)", dtypes=ORDERED, **PAIR),
    *each("floor_divide remainder fmod divide", "(a, b)", inputs=(M, (4,)), dtypes=ORDERED),
    *each("atan2 hypot copysign logaddexp heaviside", "(a, b)", dtypes=("i2", *REAL), **PAIR),
    *each("nextafter", "(a, b)", inputs=(M, M), dtypes=HALVES, ulps=0),
    *each(
        "bitwise_and bitwise_or bitwise_xor left_shift right_shift", "(a, b)", dtypes=BITS, **PAIR
    ),
    *lines("xp.invert(a); 64 >> a; a << 70; a // 3; 7 % a", dtypes=("i1", "i8", "u4"), **ANY),
    *lines("xp.pow(a, abs(b))", (M, M), dtypes=WHOLE + REAL),
    *lines("xp.divmod(a, 0.75); xp.round(a * 1.234, 2); a.round(-1)", dtypes=("i4", *REAL), **ANY),
    *lines("xp.clip(a, -1, 2); a.clip(max=0.5); xp.clip(a, 1, 300)", dtypes=ORDERED[1:], **ANY),
    *lines("xp.where(a > b, a, 0.5); xp.clip(a, b, 3)", (M, (6, 1)), dtypes=ORDERED[1:], **ANY),
    *lines("xp.select([a > 1, a < -1], [a, b], 7)", (M, M), dtypes=REAL),
    *lines(
        "xp.isclose(a, b, 0.3); xp.isclose(a, a + 1e-7, equal_nan=True)", (M, M), dtypes=NUMBERS
    ),
    *lines(
        "xp.allclose(a, a), xp.allclose(a, b), xp.array_equal(a, a), xp.array_equal(a, b)", (M, M)
    ),
    *lines(
        """
        xp.divide(a, b, out=xp.ones_like(a), where=b != 0); xp.add(a, 1, dtype='f8')
        xp.exp(a, out=b) is b, b; xp.multiply.outer(a, b[0])
        """,
        (M, M),
        dtypes=REAL,
    ),
]

REDUCTIONS = [
    *each("sum prod mean any all count_nonzero", "(a, 0)", **ANY),
    *each("max min argmax argmin ptp", "(a, axis=-1, keepdims=True)", dtypes=ORDERED[1:], **ANY),
    *lines("a.argmax(); a.argmin(0); a.max(); a.min((0, 1))", dtypes=ORDERED, **ANY),
    *lines("a.var(); xp.var(a, 1, ddof=1); xp.std(a, 0, keepdims=True)", values=FINITE, **ANY),
    *lines("a.sum((0, 2), 'c16'); a.argmax(1); a.std((0, 2))", (CUBE,), dtypes=ORDERED),
    *lines(
        """
        a.max(0, initial=1); xp.sum(a, where=a > 0); a.mean(1, where=a == a); a.all(where=a > 1)
        xp.nansum(a, 1); xp.nanmean(a); xp.nanmax(a, 0); xp.nanmin(a, keepdims=True)
        xp.nanvar(a, 1, ddof=1), xp.nanstd(a); xp.gradient(a, 0.5)
        xp.median(a, 0); xp.maximum.reduce(a); xp.logical_or.reduce(a, 1)
        """,
        dtypes=("i4", *REAL),
    ),
    *lines(
        """
        xp.quantile(a, [0.1, 0.5, 1], 1); xp.percentile(a, 30); xp.average(a, 1, [1, 2, 3, 5])
        xp.cov(a); xp.corrcoef(a, rowvar=False); xp.trapezoid(a, a[0]); xp.histogram(a, 4)
        xp.histogram(a, [-2, 0, 1, 3], weights=a); xp.interp(a, [-2, 0, 3], [1, 5, -1], right=9)
        """,
        dtypes=("i8", "f8"),
        values=("plain",),
    ),
    *lines(
        """
        a.cumsum(); xp.cumsum(a, 0, 'c16'); xp.cumprod(a[:3], 1); xp.add.accumulate(a, 1)
        xp.cumulative_sum(a, axis=1, include_initial=True); xp.cumulative_prod(a[:, 0])
        xp.diff(a); xp.diff(a, 2, 0, prepend=a[:1]); xp.add.reduceat(a, [0, 2, 2, 5, 1])
        """,
        values=FINITE,
    ),
]

CREATION = [
    *lines(
        """
        xp.arange(5), xp.arange(7, -2, -3), xp.arange(3, 1); xp.arange(0.5, 2, 0.25, 'f4')
        xp.linspace(0, 1, 7), xp.linspace(2, -1, 4, False); xp.logspace(0, 2, 3)
        xp.eye(3), xp.eye(2, 4, 1), xp.identity(0); xp.eye(4, k=-1, dtype=bool)
        xp.zeros(3, bool), xp.ones((2, 0), int), xp.empty(2).shape; xp.full((2, 3), [1, 2, 3])
        xp.asarray([1, 2], float), xp.array(range(3), ndmin=2); xp.indices((2, 3))
        xp.geomspace(2, 50, 4); xp.tri(3, 4, -1); xp.mgrid[:2, 0:1:3j]; xp.fromiter(range(3), int)
        xp.triu_indices(4, 1), xp.tril_indices(3), xp.diag_indices(2); xp.ix_([0, 2], [True, False])
        """,
        (),
        dtypes=("f8",),
    ),
    *lines(
        """
        xp.zeros_like(a), xp.ones_like(a, 'i2'), xp.full_like(a, 2, shape=3), xp.empty_like(a).shape
        xp.array([[a[0], a[1]], [a[2], 1]]); xp.meshgrid(a, a[:2], a[:3]); xp.from_dlpack(a)
        xp.copy(a), xp.astype(a, 'c16'); xp.linspace(a.real, 9, 3, axis=1); a.tolist(), a.nbytes
        xp.mean([a[0], a[1], 2]); len({a[0], a[0], a[1]}), str(a[:2])
        xp.r_[0, a, 1:3]; xp.c_[a, a]
        xp.shape(a), xp.ndim(a), xp.size(a), xp.iscomplexobj(a), xp.isrealobj(a), a.itemsize
        xp.result_type(a, 'i2', 1.5), xp.can_cast(a, 'f4'), xp.isdtype(a.dtype, 'integral')
        """,
        (V,),
        dtypes=NUMBERS,
        values=FINITE,
    ),
    *lines("xp.finfo(a.dtype).max.item(), xp.iinfo(xp.int8).min", dtypes=REAL),
]

SHAPES = [
    *lines(
        """
        xp.reshape(a, (2, -1)); xp.ravel(a); xp.matrix_transpose(a); xp.flip(a); xp.fliplr(a)
        xp.flipud(a); xp.take(a, c, 0); xp.repeat(a, 2, 0); xp.repeat(a, [2, 0, 1, 3], 1)
        xp.tile(a, (2, 3)); xp.roll(a, (1, -5), (0, 1)); xp.delete(a, [0, -1], 1)
        xp.concat([a, b]); xp.hstack([a, b * 1.5]); xp.vstack([a, b]); xp.block([[a, b], [b, a]])
        xp.tril(a); xp.triu(a, 1); xp.diagonal(a, -1); xp.diag(a, 3); xp.array_split(a, 4)
        """,
        (M, M, PLACES),
        **ANY,
    ),
    *lines(
        """
        a.flatten('F'); a.reshape(-1, 4, order='F'); a.transpose(2, 0, 1), a.mT; a.swapaxes(0, 1)
        xp.permute_dims(a, (1, 0, 2)); xp.moveaxis(a, 0, -1)
        xp.squeeze(xp.expand_dims(a, (0, 2)), 2)
        xp.atleast_1d(a[0, 0, 0]), xp.atleast_2d(a[0, 0]); xp.unstack(a, axis=1)
        xp.split(a, [1, 3], 2)
        xp.broadcast_to(a[:, :1], (2, *a.shape)); xp.broadcast_arrays(a[0], a[:, :1, :1])
        xp.ascontiguousarray(a.T)
        xp.stack([a, a], 2); xp.column_stack([a[:, 0], a[:, 0, 0]]); xp.append(a, a[0])
        xp.roll(a, 5)
        a.take([[7, -9], [1, 2]], 2, mode='wrap'); a.repeat(2); xp.tile(a, 2); xp.triu(a, -1)
        xp.diag(a[:, 0, 0], -1); xp.diagonal(a, 1, 2, 0); xp.pad(a, ((1, 0), (0, 0), (2, 3)))
        xp.hsplit(a, 3), xp.vsplit(a, [2]); xp.dstack([a[0], a[1]]); xp.compress([0, 1, 1], a, 1)
        xp.insert(a, [2, -1, 2], 1); xp.insert(a[0], 1, a[1, :, 0], 1)
        [xp.pad(a[0], 5, mode) for mode in ('edge', 'wrap', 'reflect', 'symmetric')]
        """,
        (CUBE,),
    ),
    *lines(
        """
        xp.add.at(a, c, b[0]), a; xp.maximum.at(a, (c, c), 1), a; xp.subtract.at(a[0], c, 1), a
        a.put(c[:3], [5, 6]), a
        xp.fill_diagonal(a, [7, 8]), a; xp.copyto(a, b, where=b > 0), a; a.fill(3), a; a.sort(0), a
        xp.put_along_axis(a, b.argmax(1)[:, None], 9, 1), a; xp.cumsum(a, 0, out=b) is b, b
        """,
        (M, M, PLACES),
        dtypes=("i8", *REAL),
        values=FINITE,
    ),
]

SEARCHES = [
    *lines("xp.nonzero(a); xp.where(a); xp.flatnonzero(a); xp.argwhere(a)", **ANY),
    *lines("xp.sort(a); xp.argsort(a, 0, stable=True); xp.unique(a, True, True, True)"),
    *lines(
        """
        xp.searchsorted(xp.sort(a, None), b, 'right'); xp.digitize(a, [3, 1, 0]); xp.lexsort(a)
        xp.take_along_axis(a, xp.argsort(b, 1, 'stable'), 1); xp.partition(a, 2)[:, 2]
        xp.take_along_axis(a, xp.argpartition(a, -1), 1)[:, -1]; xp.sort(xp.unique_values(a))
        xp.unique_all(a); xp.unique_counts(a); xp.unique_inverse(a); xp.isin(a, b[0], invert=True)
        xp.union1d(a, b); xp.intersect1d(a, b[0]); xp.setdiff1d(a, b[0])
        """,
        (M, M),
        dtypes=ORDERED,
    ),
    *lines(
        """
        xp.unique(a % 2, True, True, True, axis=0); xp.bincount(abs(a[:, 0]), minlength=3)
        xp.bincount(abs(a[:, 1]), a[:, 2]) * 1.0; xp.unravel_index(abs(a), (2, 3))
        xp.ravel_multi_index((abs(a[:, 0]), abs(a[:, 1])), (5, 7))
        """,
        dtypes=("i1", "i4", "i8", "u2"),
    ),
]

PRODUCTS = [
    *lines(
        "xp.dot(a, b.T); xp.inner(a, b); xp.trace(a, 1); xp.vecdot(a, b)", values=FINITE, **PAIR
    ),
    *lines(
        """
        xp.vdot(a, b); xp.outer(a, b[0]); xp.kron(a[0], b[0, 0])
        xp.tensordot(a, b, ([0, 2], [0, 2]))
        xp.dot(a, b.mT); a.dot(2); xp.cross(a, b, axis=1); xp.matmul(a, b.mT)
        xp.einsum('ijk,ilk->jl', a, b); la.trace(a), la.diagonal(a, offset=1)
        """,
        (CUBE, CUBE),
        dtypes=("i4", *INEXACT),
        values=FINITE,
    ),
]

_FACTORS = {"dtypes": ("i8", *INEXACT), "values": FINITE, "ulps": 2000}
_OF_SQUARES = """
    la.solve(regular(a), a[..., :2]), la.solve(regular(a), xp.ones(a.shape[-1], a.dtype))
    la.inv(regular(a)), la.det(regular(a)), la.slogdet(regular(a))
    la.cholesky(regular(a @ H(a))), la.cholesky(regular(a @ H(a)), upper=True)
    la.eigvalsh(a), la.eigvalsh(a, 'U'), (f := la.eigh(a))[1] * f[0][..., None, :] @ H(f[1])
    """
# Factors are not unique, so what they multiply to is compared.
_OF_OBLONGS = """
    (f := la.qr(a)).Q @ f.R, abs(f.R), abs(la.qr(a, 'r'))
    (f := la.qr(a, 'complete')).Q @ f.R, f.Q @ H(f.Q)
    (f := la.svd(a, False)).U * f.S[..., None, :] @ f.Vh, la.svdvals(a)
    (f := la.svd(a)).U @ H(f.U), f.Vh @ H(f.Vh), la.pinv(a * 1.0)
    """
LINALG = [
    *lines(
        """
        la.norm(a); la.norm(a, 1); la.norm(a, -np.inf); la.norm(a, np.inf, 0, True)
        la.norm(a, 3, 1); la.vector_norm(a, ord=0); la.matrix_norm(a, keepdims=True)
        """,
        **ANY,
    ),
    *(case for shape in (SQUARE, STACK) for case in lines(_OF_SQUARES, (shape,), **_FACTORS)),
    *(case for shape in (M, (4, 6), CUBE) for case in lines(_OF_OBLONGS, (shape,), **_FACTORS)),
    *lines(
        """
        la.matrix_power(regular(a), -2), la.matrix_power(a, 3); la.cond(regular(a)), la.cond(a, 1)
        xp.sort(abs(la.eigvals(a + 0j))); (f := la.eig(a + 0j))[1] * f[0] @ la.inv(f[1])
        """,
        (SQUARE,),
        **_FACTORS,
    ),
    *lines(
        """
        la.lstsq(a, b); la.lstsq(a.T, b[:4, 0], 1e-3)
        la.multi_dot([a, a.T, b[:, 0]])
        la.matrix_rank(a), la.norm(a, 2), la.norm(a, 'nuc')
        """,
        (M, (6, 2)),
        **{**_FACTORS, "values": ("plain",)},
    ),
]

CASES = [*ELEMENTWISE, *REDUCTIONS, *CREATION, *SHAPES, *SEARCHES, *PRODUCTS, *LINALG]
