"""The options of the ``narxlib`` command. Help needs no numerical library, so it is instant."""

import io
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import narxlib

from .console import print_message
lazy from .fitting import fit_files
lazy from .simulation import simulate_file

_SELECTORS = ["SubsetSearch", "CRaMSS", "RaMSS", "FROE", "IFROLS", "SEMP", "RJMCMC", "Genetic"]
_LANGUAGES = {".c": "c", ".py": "python"}
_MAX_STEPS = 1_000_000
_INTERRUPT_STATUS = 130  # the shell's convention: 128 + SIGINT

_INPUT_PATH = click.Path(exists=True, dir_okay=False, path_type=Path)
_OUTPUT_PATH = click.Path(dir_okay=False, writable=True, path_type=Path)
_decimal_option = click.option(
    "--decimal",
    "decimal_mark",
    type=click.Choice([".", ","]),
    help="The decimal mark, where 1,234 is ambiguous.",
)
_sheet_option = click.option(
    "--sheet", metavar="NAME", help="A workbook's sheet; by default the longest visible one."
)
_ignore_time_option = click.option(
    "--ignore-time", is_flag=True, help="Take the rows as consecutive samples, oldest first."
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status. An error is printed as one line."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    try:
        return int(command_group.main(arguments, "narxlib", standalone_mode=False) or 0)
    except click.Abort:
        return _INTERRUPT_STATUS
    except click.ClickException as error:
        print_message("error", error.format_message())
        return error.exit_code
    except (ValueError, OSError, MemoryError) as error:
        print_message("error", str(error) or "out of memory")
        return 1


def _parse_lags(text: str) -> int | list[int]:
    """Parse "4" as lags 1 to 4, as the library does, and "0-3,20" as exactly those lags."""
    if not re.fullmatch(r"(\d{1,6}(-\d{1,6})?(,|$))+", text):
        raise click.BadParameter(f"write lags as 4 (for 1 to 4), 0-3 or 1,2,20-22, not {text!r}")
    if text.isdecimal():
        return int(text)
    lags: list[int] = []
    for item in text.rstrip(",").split(","):
        limits = list(map(int, item.split("-")))
        lags += range(min(limits), max(limits) + 1)
    return lags


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(narxlib.__version__)
@click.pass_context
def command_group(context: click.Context) -> None:
    """Identify a polynomial NARX model from tables of signals, and run it."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@command_group.command("fit", short_help="Find a model, score it, and save it.")
@click.argument("paths", metavar="FILE...", type=_INPUT_PATH, nargs=-1, required=True)
@click.option(
    "--output",
    "outputs",
    metavar="COLUMN",
    multiple=True,
    required=True,
    help="A column to model, by name or by number from 1. Repeat it for a coupled model.",
)
@click.option(
    "--input",
    "inputs",
    metavar="COLUMN",
    multiple=True,
    help="An input; repeat it for more. By default, every other signal but time and index.",
)
@click.option("--no-input", is_flag=True, help="Model the output from its own past alone.")
@click.option(
    "--save", "model_path", metavar="MODEL", type=_OUTPUT_PATH, help="Write the model, as JSON."
)
@click.option(
    "--report", "report_path", metavar="PAGE", type=_OUTPUT_PATH, help="Write an HTML report."
)
@click.option(
    "--export",
    "code_path",
    metavar="CODE",
    type=_OUTPUT_PATH,
    help="Write a function: NAME.c or NAME.py.",
)
@click.option(
    "--y-lags", metavar="LAGS", type=_parse_lags, help="4 for 1 to 4, or a list: 1,2,20-22."
)
@click.option("--u-lags", metavar="LAGS", type=_parse_lags, help="The same; 0-4 includes u(k).")
@click.option("--degree", type=int, help="The most factors in a term.")
@click.option("--focus", type=click.Choice(["prediction", "simulation"]), help="What to fit for.")
@click.option("--selector", type=click.Choice(_SELECTORS, False), help="How to choose the terms.")
@click.option("--include", metavar="TERM", multiple=True, help="A term to force: 'y(k-1)*u(k-2)'.")
@click.option("--exclude", metavar="TERM", multiple=True, help="A term to ban; 1 is the constant.")
@click.option(
    "--sample-time",
    type=click.FloatRange(0, min_open=True),
    help="The time between samples. By default, that of the time column.",
)
@click.option("--seed", default=0, help="Seeds the selector.")
@_decimal_option
@_sheet_option
@_ignore_time_option
def run_fit(
    paths: Sequence[Path],
    outputs: Sequence[str],
    inputs: Sequence[str],
    no_input: bool,
    model_path: Path | None,
    report_path: Path | None,
    code_path: Path | None,
    selector: str | None,
    decimal_mark: str | None,
    sheet: str | None,
    ignore_time: bool,
    **settings: Any,
) -> None:
    """Identify a model from text, workbook, MATLAB, NumPy or Parquet files, each a recording.

    Lags, degree and terms that are left open are chosen from the data.
    """
    if inputs and no_input:
        raise click.UsageError("give either --input or --no-input")
    if code_path and code_path.suffix.lower() not in _LANGUAGES:
        raise click.UsageError(f"--export takes a name that ends in .c or .py, not {code_path}")
    _check_output_paths([path for path in (model_path, report_path, code_path) if path], paths)
    if selector:
        settings["selector"] = getattr(narxlib, selector)()
    fit_files(
        paths,
        outputs=outputs,
        inputs=inputs if inputs or no_input else None,
        decimal_mark=decimal_mark,
        sheet=sheet,
        ignore_time=ignore_time,
        settings=settings,
        model_path=model_path,
        report_path=report_path,
        code_paths={_LANGUAGES[code_path.suffix.lower()]: code_path} if code_path else {},
    )


@command_group.command("simulate", short_help="Run a saved model, or forecast with it.")
@click.argument("model_path", metavar="MODEL", type=_INPUT_PATH)
@click.argument("path", metavar="FILE", type=_INPUT_PATH)
@click.option(
    "--output",
    "outputs",
    metavar="COLUMN",
    multiple=True,
    help="Each output's column, in the model's order, if the names are not the model's.",
)
@click.option("--input", "inputs", metavar="COLUMN", multiple=True, help="The same for inputs.")
@click.option(
    "--steps",
    type=click.IntRange(0, _MAX_STEPS),
    default=0,
    help="For a model with no input: forecast this many rows past the end.",
)
@_decimal_option
@_sheet_option
@_ignore_time_option
def run_simulate(**options: Any) -> None:
    """Run a saved model on a table, and write CSV with one row for each of the table's.

    The run starts from the first measured outputs, or from zero if the table has none. If only
    the last outputs are blank, those rows are forecast.
    """
    click.echo(simulate_file(**options), nl=False)


def _check_output_paths(output_paths: Sequence[Path], input_paths: Sequence[Path]) -> None:
    """Raise before the fit, which may be long, if a result could not or must not be written."""
    resolved_paths = [path.resolve() for path in output_paths]
    for path, resolved in zip(output_paths, resolved_paths, strict=True):
        if not resolved.parent.is_dir() or not os.access(resolved.parent, os.W_OK):
            raise ValueError(f"cannot write {path}: its directory is missing or read-only")
        if path.exists() and any(map(path.samefile, input_paths)):
            raise ValueError(f"{path} holds the data: write to another file")
        if resolved_paths.count(resolved) > 1:
            raise ValueError(f"{path} would be written twice: give each result its own file")
