"""Text for messages."""

from collections.abc import Sequence


def format_first_items(items: Sequence[object], max_count: int) -> str:
    """Join the first ``max_count`` items with commas, and add "..." if there are more."""
    text = ", ".join(map(str, items[:max_count]))
    return f"{text}, ..." if len(items) > max_count else text
