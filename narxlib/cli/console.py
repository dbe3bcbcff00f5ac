"""Print errors and notices on standard error, one line each."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import click

from .._utils.notices import Notice


def print_message(label: str, message: str) -> None:
    """Print ``label: message`` as one line."""
    click.echo(f"{label}: {' '.join(message.split())}", err=True)


@contextmanager
def print_notices() -> Iterator[list[str]]:
    """Print each distinct warning of the block once, and yield the list that collects them."""
    messages: list[str] = []

    def show_warning(message: Warning | str, *args: object, **kwargs: object) -> None:
        if str(message) not in messages:
            messages.append(str(message))
            print_message("notice", str(message))

    with warnings.catch_warnings(action="always", category=Notice):
        warnings.showwarning = show_warning
        yield messages
