"""Checks every math function and narrowing conversion against NumPy's 80-bit arithmetic.

The arguments are tiny, huge and special, and each function is compiled in every way that it can be.
"""

import harness  # isort: skip

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import scipy.special

RANDOM = np.random.default_rng(11)
WIDE, INF, NAN = np.longdouble, np.inf, np.nan
np.seterr(all="ignore")


@dataclass(frozen=True)
class Real:
    name: str
    digits: int
    most: int  # The first power of two that is too large.
    ulps: float  # What CUDA's math library promises. Narrow types are rounded once, from f32.

    def ulp(self, x):
        return np.ldexp(
            WIDE(1),
            np.maximum(np.frexp(x)[1] * (x != 0) - 9999 * (x == 0), 3 - self.most) - self.digits,
        )

    def round(self, x):
        x = np.asarray(x, WIDE)
        nearest = np.where(np.isfinite(x), np.rint(x / self.ulp(x)) * self.ulp(x), x)
        return np.where(abs(nearest) >= WIDE(2) ** self.most, np.copysign(INF, x), nearest)

    def special(self):
        huge, tiny = WIDE(2) ** self.most * 0.75, self.ulp(WIDE(0))
        edge = np.log(huge) + 0.5  # Where exp has just overflowed.
        sizes = [0, 1, 0.5, 2, 3, tiny * 3, np.sqrt(tiny) / 4, 2.0**-self.digits, 25, edge]
        sizes += [np.sqrt(huge) * 4, huge, INF]
        return self.round([*sizes, *(-WIDE(size) for size in sizes), NAN])

    def spread(self, count):
        powers = [RANDOM.uniform(-reach, reach, count) for reach in (3, 30, self.most)]
        near_one = 1 + np.exp2(RANDOM.uniform(-self.digits, 0, count)) * RANDOM.choice(
            [-1, 1], count
        )
        sizes = np.concatenate([*np.exp2(powers), near_one])
        return self.round(RANDOM.permutation(sizes) * RANDOM.choice([-1, 1], len(sizes)))


F16, BF16 = Real("f16", 11, 16, 0.51), Real("bf16", 8, 128, 0.51)
F32, F64 = Real("f32", 24, 128, 5), Real("f64", 53, 1024, 5)


def in_double(function):
    return lambda x, y: function(x.astype(float)).astype(WIDE)


def unary(function):
    return lambda x, y: function(x)


def rounded_away(x):
    return np.copysign(np.floor(abs(x)) + (abs(x) % 1 >= 0.5), x)


SAME_NAME = (
    "ceil floor trunc sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh"
)
REAL = {f"math.{name} %x": unary(getattr(np, name)) for name in SAME_NAME.split()}
REAL |= {
    f"math.a{name} %x": unary(getattr(np, f"arc{name}"))
    for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
}
REAL |= {
    "math.absf %x": unary(abs),
    "math.rsqrt %x": lambda x, y: 1 / np.sqrt(x),
    "math.round %x": unary(rounded_away),
    "math.roundeven %x": unary(np.rint),
    "math.erf %x": in_double(scipy.special.erf),
    "math.erfc %x": in_double(np.vectorize(math.erfc)),
    "math.atan2 %x, %y": np.arctan2,
    "math.powf %x, %y": np.power,
    "math.copysign %x, %y": lambda x, y: np.copysign(x, y),
    "math.fma %x, %y, %x": lambda x, y: np.where(
        abs(y + 1) < 1, x * (y + 1) + 0 * x * y, x * y + x
    ),
    "math.fpowi %x, %three : $, i32": lambda x, y: x**3,
    "math.fpowi %x, %negative : $, i64": lambda x, y: x**-41,
    "arith.divf %x, %y": np.divide,
    "arith.remf %x, %y": np.fmod,
    "arith.maximumf %x, %y": np.maximum,
    "arith.minnumf %x, %y": np.fmin,
}
#: The sign of a zero from these is not NumPy's, or not defined.
UNSIGNED = ("math.fma", "arith.maximumf", "arith.minnumf")


def pair(re, im):
    z = np.empty(np.broadcast(re, im).shape, np.clongdouble)
    z.real, z.imag = re, im
    return z


def expm1(z):
    small = np.expm1(z.real) * np.cos(z.imag) - 2 * np.sin(z.imag / 2) ** 2
    return pair(np.where(abs(z.real) < 1, small, np.exp(z).real - 1), np.exp(z).imag)


def log1p(z):
    shifted = np.log(pair(1 + z.real, z.imag))
    small = np.log1p(z.real * (2 + z.real) + z.imag**2) / 2
    return pair(np.where(abs(z) < 0.5, small, shifted.real), shifted.imag)


#: Each part of these is right by itself, as are its sign at a branch cut, its Inf and its NaN.
PART_BY_PART = {
    f"complex.{name} %x": unary(getattr(np, name))
    for name in ("sqrt", "exp", "log", "sin", "cos", "tan", "tanh", "abs", "angle")
}
#: These are right as a whole, where all is finite.
AS_A_WHOLE = {
    "complex.expm1 %x": unary(expm1),
    "complex.log1p %x": unary(log1p),
    "complex.rsqrt %x": lambda x, y: 1 / np.sqrt(x),
    "complex.sign %x": unary(np.sign),
    "complex.mul %x, %y": lambda x, y: np.where(abs(x) * abs(y) < 1e38, x * y, NAN),
    "complex.div %x, %y": np.divide,
    "complex.pow %x, %y": lambda x, y: np.where(abs(y * np.log(x)) < 2, x**y, NAN),
    "complex.powi %x, %three : $, i32": lambda x, y: np.where(abs(x) < 1e100, x**3, NAN),
    "complex.atan2 %x, %y": lambda x, y: np.where(
        (abs(x / y) > 0.2) & (abs(x / y) < 0.6) & (y.real > abs(y.imag)),
        -1j * np.log((y + 1j * x) / np.sqrt(x * x + y * y)),
        NAN,
    ),
}


class Writer:
    """Writes scalar code that takes f64 or complex<f64>, and computes in a narrower type."""

    def __init__(self, real, is_complex):
        self.real, self.is_complex, self.lines = real, is_complex, []
        self.narrow, self.wide = (
            f"complex<{name}>" if is_complex else name for name in (real.name, "f64")
        )

    def line(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def cast_part(self, value, op, source, target):
        return (
            value if source == target else self.line(f"arith.{op} {value} : {source} to {target}")
        )

    def cast(self, value, op, source, target):
        if not self.is_complex:
            return self.cast_part(value, op, source, target)
        parts = [self.line(f"complex.{part} {value} : complex<{source}>") for part in ("re", "im")]
        re, im = (self.cast_part(part, op, source, target) for part in parts)
        return self.line(f"complex.create {re}, {im} : complex<{target}>")

    def constant(self, number):
        def bits(x):
            return f"0x{int(np.float64(x).view(np.uint64)):016x} : f64"

        if self.is_complex:
            return self.line(
                f"complex.constant [{bits(number.real)}, {bits(number.imag)}] : {self.wide}"
            )
        return self.line(f"arith.constant {bits(number)}")

    def apply(self, ops, x, y):
        x, y = (self.cast(value, "truncf", "f64", self.real.name) for value in (x, y))
        results = []
        for op in ops:
            text = (op if ":" in op else f"{op} : $").replace("$", self.narrow)
            value = self.line(text.replace("%x", x).replace("%y", y))
            if op.split()[0] in ("complex.abs", "complex.angle"):
                zero = self.line(f"arith.constant 0.0 : {self.real.name}")
                value = self.line(f"complex.create {value}, {zero} : {self.narrow}")
            results.append(self.cast(value, "extf", self.real.name, "f64"))
        return results

    def take(self):
        """The lines since the last call."""
        text = "\n".join(filter(None, self.lines))
        self.lines = [""] * len(self.lines)
        return text


def as_kernel(writer, ops, x, y, extra=""):
    values = writer.apply(ops, "%a", "%b")
    row, chosen = writer.line("linalg.index 0 : index"), values[0]
    for number, value in enumerate(values):
        place = writer.line(f"arith.constant {number} : index")
        here = writer.line(f"arith.cmpi eq, {row}, {place} : index")
        chosen = writer.line(f"arith.select {here}, {value}, {chosen} : {writer.wide}")
    return f"""%all = linalg.generic {{iterator_types = ["parallel", "parallel"],
          indexing_maps = [affine_map<(f, i) -> (i)>, affine_map<(f, i) -> (i)>,
                           affine_map<(f, i) -> (f, i)>]}}
          ins(%xs, %ys : !in, !in) outs(%none : !out) {{
        ^bb0(%a: {writer.wide}, %b: {writer.wide}, %unused: {writer.wide}):
          {extra} {writer.take()}
          linalg.yield {chosen} : {writer.wide}
        }} -> !out"""


def on_the_host(writer, ops, x, y):
    return as_kernel(writer, ops, x, y, "%now = func.call @rtclock() : () -> f64")


def as_scalars(writer, ops, x, y):
    a, b = (writer.line(f"tensor.extract {name}[%i] : !in") for name in ("%xs", "%ys"))
    table = "%so_far"
    for number, value in enumerate(writer.apply(ops, a, b)):
        row = writer.line(f"arith.constant {number} : index")
        table = writer.line(f"tensor.insert {value} into {table}[{row}, %i] : !out")
    return f"""%c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %count = tensor.dim %xs, %c0 : !in
        %all = scf.for %i = %c0 to %count step %c1 iter_args(%so_far = %none) -> !out {{
          {writer.take()}
          scf.yield {table} : !out
        }}"""


def as_constants(writer, ops, x, y):
    columns = [writer.apply(ops, *map(writer.constant, two)) for two in zip(x, y, strict=True)]
    values = itertools.chain(*zip(*columns, strict=True))
    return f"{writer.take()}\n%all = tensor.from_elements {', '.join(values)} : !out"


def compute(spargo, way, writer, ops, x, y):
    body = way(writer, ops, x, y)
    program = f"""!in = tensor<{len(x)}x{writer.wide}>
      !out = tensor<{len(ops)}x{len(x)}x{writer.wide}>
      func.func private @rtclock() -> f64
      func.func @main(%xs: !in, %ys: !in) -> !out {{
        %three = arith.constant 3 : i32
        %negative = arith.constant -41 : i64
        %none = tensor.empty() : !out
        {body}
        return %all : !out
      }}"""
    if way is as_kernel:
        spargo.assemble(program)
    stored = complex if writer.is_complex else float
    return spargo.run(program, [x.astype(stored), y.astype(stored)], "d").results[0]


def is_wrong(real, got, want, ulps, signed):
    nearest = real.round(want)
    close = (got == nearest) | (abs(got - want) <= ulps * real.ulp(want))
    other_sign = signed & (want == 0) & (np.signbit(got) != np.signbit(want))
    return np.where(np.isnan(want), ~np.isnan(got), ~close | other_sign)


def find_wrong(real, op, got, want, x):
    if op in REAL:
        return is_wrong(real, got, want, real.ulps, not op.startswith(UNSIGNED))
    want = want.astype(np.clongdouble)
    if op in AS_A_WHOLE:
        matters = np.isfinite(x) & (abs(want) < WIDE(2) ** real.most / 2)
        return matters & ~(abs(got - want) <= 16 * real.ulp(abs(want)))
    # C leaves some signs open where an argument is not finite.
    signed = np.isfinite(x)
    parts = [(got.real, want.real), (got.imag, want.imag)]
    parts = [(np.where(np.isnan(want) & np.isinf(w), np.copysign(g, w), g), w) for g, w in parts]
    return np.any([is_wrong(real, g, w, 16, signed) for g, w in parts], axis=0)


def arguments(real, is_complex, few):
    grid = np.array(list(itertools.product(real.special(), repeat=2))).T
    x, y = (np.concatenate([part, real.spread(100)]) for part in grid)
    if is_complex:
        circle = np.exp(1j * RANDOM.uniform(-4, 4, 50))
        x = np.concatenate([pair(x, y), pair(real.round(circle.real), real.round(circle.imag))])
        y = np.concatenate([RANDOM.permutation(x[:-200]), x[-200:][::-1]])
    # This stride meets each special value once, on either side.
    step = (len(real.special()) + 2) * (6 if is_complex else 1)
    return (x[::step], y[::step]) if few else (x, y)


def check_functions(real, is_complex, way):
    references = PART_BY_PART | AS_A_WHOLE if is_complex else REAL
    x, y = arguments(real, is_complex, few=way is as_constants)

    def run(spargo):
        rows = compute(spargo, way, Writer(real, is_complex), list(references), x, y)
        faults = []
        for (op, reference), got in zip(references.items(), rows, strict=True):
            with np.errstate(all="ignore"):
                want = reference(x, y)
                wrong = np.flatnonzero(find_wrong(real, op, got, want, x))
            faults += [
                f"{op} of {x[i]!s}, {y[i]!s} is {got[i]}, not {want[i]!s}" for i in wrong[:3]
            ]
        assert not faults, "\n".join(faults)

    return run


def nearest_to(real, number):
    exact = Fraction(number)
    ulp = Fraction(float(real.ulp(WIDE(number))))
    return float(real.round(float(round(exact / ulp) * ulp)))


def check_conversion(real, op, source, numbers):
    """Each number lies just beside a tie, to which a first rounding would move it."""
    program = f"""func.func @main(%x: tensor<?x{source}>) -> tensor<?xf64> {{
        %narrow = arith.{op} %x : tensor<?x{source}> to tensor<?x{real.name}>
        %wide = arith.extf %narrow : tensor<?x{real.name}> to tensor<?xf64>
        return %wide : tensor<?xf64>
      }}"""

    def run(spargo):
        spargo.assemble(program)
        stored = numbers.view(np.int64) if numbers.dtype == np.uint64 else numbers
        want = [nearest_to(real, number) for number in numbers.tolist()]
        np.testing.assert_array_equal(spargo.run(program, [stored], "d").results[0], want)

    return run


def beside_ties(real, powers, dtype):
    ties = [(2**real.digits + odd) << (power - real.digits) for power in powers for odd in (1, 3)]
    signs = (1,) if dtype == np.uint64 else (1, -1)
    return np.array(
        [(tie + off) * sign for tie in ties for off in (-1, 0, 1) for sign in signs], dtype
    )


def collect(options):
    for way in (as_kernel, on_the_host, as_scalars, as_constants):
        if way is not as_kernel and options.device != "cpu":
            continue  # The host runs these, whatever the device.
        for real in (F16, BF16, F32, F64):
            yield f"{real.name} {way.__name__}", check_functions(real, False, way)
        for real in (F32, F64):
            yield f"complex<{real.name}> {way.__name__}", check_functions(real, True, way)
    for real in (F16, BF16):
        ties = beside_ties(real, [50], np.int64)
        subnormal = real.ulp(WIDE(0)) * (np.array([0.5, 1.5, 2.5]) + [[-1e-12], [1e-12]])
        doubles = np.concatenate([ties / 2.0**50, subnormal.ravel().astype(float), [1e300, 1e-300]])
        yield f"f64 to {real.name}", check_conversion(real, "truncf", "f64", doubles)
    for op, source, numbers in [
        ("sitofp", "i32", beside_ties(BF16, [10, 30], np.int32)),
        ("sitofp", "i64", beside_ties(BF16, [10, 40, 62], np.int64)),
        ("uitofp", "i64", beside_ties(BF16, [10, 40, 63], np.uint64)),
    ]:
        yield f"{op} of {source} to bf16", check_conversion(BF16, op, source, numbers)


if __name__ == "__main__":
    harness.main(__doc__, collect)
