"""Second names, those that would hide Python's own elsewhere, and what is NumPy's own."""

import numpy as _numpy

from . import creation as _creation
from . import elementwise as _each
from . import joining as _joining
from . import reductions as _reductions
from . import shapes as _shapes

abs, pow, round, mod = _each.absolute, _each.power, _each.around, _each.remainder
true_divide, conjugate = _each.divide, _each.conj
radians, degrees = _each.deg2rad, _each.rad2deg
asin, acos, atan, atan2 = _each.arcsin, _each.arccos, _each.arctan, _each.arctan2
asinh, acosh, atanh = _each.arcsinh, _each.arccosh, _each.arctanh
bitwise_invert = bitwise_not = _each.invert
bitwise_left_shift, bitwise_right_shift = _each.left_shift, _each.right_shift
sum, any, all = _reductions.sum_, _reductions.any_, _reductions.all_
max, min = amax, amin = _reductions.max_, _reductions.min_
concat, permute_dims = _joining.concatenate, _shapes.transpose
empty, empty_like = _shapes.zeros, _shapes.zeros_like
asanyarray = _creation.asarray

e, pi, inf, nan, newaxis = _numpy.e, _numpy.pi, _numpy.inf, _numpy.nan, None
bool = bool_ = _numpy.bool_
int8, int16, int32, int64 = _numpy.int8, _numpy.int16, _numpy.int32, _numpy.int64
uint8, uint16, uint32, uint64 = _numpy.uint8, _numpy.uint16, _numpy.uint32, _numpy.uint64
float16, float32, float64 = _numpy.float16, _numpy.float32, _numpy.float64
complex64, complex128 = _numpy.complex64, _numpy.complex128
intp, int_, intc, double = _numpy.intp, _numpy.int_, _numpy.intc, _numpy.double
number, integer, inexact = _numpy.number, _numpy.integer, _numpy.inexact
floating, complexfloating = _numpy.floating, _numpy.complexfloating
dtype, issubdtype, promote_types = _numpy.dtype, _numpy.issubdtype, _numpy.promote_types
broadcast_shapes, isscalar = _numpy.broadcast_shapes, _numpy.isscalar
errstate, seterr, set_printoptions = _numpy.errstate, _numpy.seterr, _numpy.set_printoptions
load, loadtxt = _numpy.load, _numpy.loadtxt
save, savetxt, savez, savez_compressed = (
    _numpy.save,
    _numpy.savetxt,
    _numpy.savez,
    _numpy.savez_compressed,
)
