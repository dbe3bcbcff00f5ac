"""The fixed text of exported source code. The names that it defines are public."""

from string import Template

PYTHON_TEMPLATE = Template('''\
"""A polynomial NARX model, exported by narxlib."""

from math import isfinite

$legend


def ${name}_rest():
    """Return the zero initial state: a list for each signal, the newest first."""
    return [[0.0] * $history_length for _ in range($signal_count)]


def ${name}_step(recent, inputs=()):
    """Advance `recent` by one sample. Take a list of inputs; return a list of outputs."""
    inputs = [float(x) for x in inputs]
    outputs = [0.0] * $output_count
    if len(inputs) != $input_count:
        raise ValueError("each sample needs $input_count input(s)")
    for signal in recent:
        signal[1:] = signal[:-1]
    $step_body
    if not all(isfinite(x) for x in outputs):
        raise OverflowError("the model diverged, or an input is not finite")
    return outputs


def ${name}_measure(recent, outputs):
    """After a step, put a list of measured outputs in place of the computed ones."""
    outputs = [float(x) for x in outputs]
    $measure_body


def $name($first_parameter, initial=()):
    """Run freely from the zero state, or from the outputs `initial`, which start the result.

    A sample is a number for one signal, and a row for several.
    """
    initial = list(initial)
    rows = $input_rows
    if 0 < len(initial) < $max_lag or len(initial) > len(rows):
        raise ValueError("initial needs at least $max_lag sample(s), and no more than the input")
    recent = ${name}_rest()
    run = []
    for k, inputs in enumerate(rows):
        try:
            outputs = ${name}_step(recent, inputs)
        except OverflowError as error:
            if k >= len(initial):
                raise OverflowError(f"at sample {k}, {error}") from None
        if k < len(initial):
            outputs = [float(x) for x in $measured_outputs]
            ${name}_measure(recent, outputs)
        run.append($output_sample)
    return run
''')

C_TEMPLATE = Template("""\
// A polynomial NARX model, exported by narxlib. C99, with no allocation and no global state.

#include <math.h>

$legend

// The recent samples of each signal, the newest first. All zeros is the zero initial state.
typedef struct {
    double samples[$signal_count][$history_length];
} ${name}_recent;

// Advance `recent` by one sample: read $input_count input(s) and write $output_count output(s).
// Return 1, or 0 if the model diverged or an input is not finite.
int ${name}_step(${name}_recent *recent, const double *inputs, double *outputs)
{
    for (int signal = 0; signal < $signal_count; signal++)
        for (long i = $max_lag; i > 0; i--)
            recent->samples[signal][i] = recent->samples[signal][i - 1];
    $step_body
    for (int i = 0; i < $output_count; i++)
        if (!isfinite(outputs[i]))
            return 0;
    return 1;
}

// After a step, put measured outputs in place of the computed ones.
void ${name}_measure(${name}_recent *recent, const double *outputs)
{
    $measure_body
}

// Run freely over `n` samples: rows of $input_count in `u`, and rows of $output_count in `y`.
// The first `known` rows of `y` are the measured start; 0 starts from the zero state.
// Return how many rows of `y` hold results: `n`, or fewer if the run diverged.
// Return -1 if `known` is neither 0 nor from $max_lag to `n`.
long $name(const double *u, double *y, long n, long known)
{
    ${name}_recent recent = {{{0.0}}};
    if (known > n || (known != 0 && known < $max_lag))
        return -1;
    for (long k = 0; k < n; k++) {
        double outputs[$output_count];
        int ok = ${name}_step(&recent, $input_pointer, outputs);
        if (k < known)
            ${name}_measure(&recent, &y[$output_count * k]);
        else if (!ok)
            return k;
        else
            for (int i = 0; i < $output_count; i++)
                y[$output_count * k + i] = outputs[i];
    }
    return n;
}
""")
