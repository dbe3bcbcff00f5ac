"""Check the name of an exported function against what its language reserves."""

import keyword
import re

# The built-in and imported names are those that the generated code uses.
_PYTHON_NAMES = "OverflowError ValueError all enumerate float isfinite len list range"

_C_KEYWORDS = """
    alignas alignof asm auto bool break case char const constexpr continue default do double else
    enum extern false float for goto if inline int long main nullptr register restrict return short
    signed sizeof static static_assert struct switch thread_local true typedef typeof typeof_unqual
    union unsigned void volatile while
"""
# <math.h> of C23, POSIX and glibc. Each function also exists with a suffix for its argument type.
_C_MATH_FUNCTIONS = """
    acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi canonicalize cbrt ceil
    compoundn copysign cos cosh cospi dadd ddiv dfma dmul drem dsqrt dsub erf erfc exp exp10 exp10m1
    exp2 exp2m1 expm1 fabs fadd fdim fdiv ffma finite floor fma fmax fmaximum fmaximum_mag
    fmaximum_mag_num fmaximum_num fmin fminimum fminimum_mag fminimum_mag_num fminimum_num fmod fmul
    frexp fromfp fromfpx fsqrt fsub gamma hypot ilogb isinf isnan j0 j1 jn ldexp lgamma llogb llrint
    llround log log10 log10p1 log1p log2 log2p1 logb logp1 lrint lround modf nan nearbyint nextafter
    nextdown nexttoward nextup pow pow10 pown powr remainder remquo rint rootn round roundeven rsqrt
    scalb scalbln scalbn significand sin sincos sinh sinpi sqrt tan tanh tanpi tgamma trunc ufromfp
    ufromfpx y0 y1 yn
"""
_C_OTHER_NAMES = """
    INFINITY MAXFLOAT NAN double_t float_t fpclassify i386 iscanonical iseqsig isfinite isgreater
    isgreaterequal isless islessequal islessgreater isnormal issignaling issubnormal isunordered
    iszero linux math_errhandling signbit signgam unix
"""
_C_MACRO_PATTERNS = [r"(FP|MATH|M)_[A-Z0-9_]+", r"HUGE_VAL\w*", r"lgamma[fl]?_r"]

_RESERVED_PATTERNS = {
    "python": [*keyword.kwlist, *_PYTHON_NAMES.split()],
    "c": [
        *_C_KEYWORDS.split(),
        *_C_OTHER_NAMES.split(),
        *(f"{function}[fl]?" for function in _C_MATH_FUNCTIONS.split()),
        *_C_MACRO_PATTERNS,
    ],
}


def check_function_name(name: object, language: str) -> None:
    """Raise unless generated code in ``language`` can define a function ``name``."""
    if not isinstance(name, str) or not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
        raise ValueError(
            f"name must be a letter followed by letters, digits or underscores; got {name!r}"
        )
    if re.fullmatch("|".join(_RESERVED_PATTERNS[language]), name):
        raise ValueError(
            f"name must not be a keyword or a library name of {language!r} that the code relies "
            f"on; got {name!r}"
        )
