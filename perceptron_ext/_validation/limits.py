"""The sizes past which input is refused; docs/limits.md lists them."""

from ..exceptions import InputError

MAX_ROWS = 2**31 - 2**16
MAX_COLUMNS = 2**26
MAX_CLASSES = 2**16
MAX_WEIGHTS = 2**29  # classes × columns: 4 GiB of float64
MAX_TRACED_WEIGHTS = 2**27  # updates × weights in a `textbook.trace`: 1 GiB


def check_model_size(n_classes: int, n_columns: int) -> None:
    """Refuse a model past the limits, before anything of its size is allocated."""
    if n_classes > MAX_CLASSES:
        raise InputError(
            f"The target has {n_classes:,} distinct values, and the limit is {MAX_CLASSES:,} classes. "
            "Is it an identifier or a quantity rather than a class?"
        )
    if n_columns > MAX_COLUMNS:
        raise InputError(f"X has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}. Hash them into fewer.")
    if n_classes * n_columns > MAX_WEIGHTS:
        raise InputError(
            f"{n_classes:,} classes × {n_columns:,} columns need {n_classes * n_columns / 2**27:,.1f} GiB of weights, "
            f"and the limit is {MAX_WEIGHTS // 2**27} GiB. Use fewer classes or columns."
        )
