"""What `train` says, on standard error, of its reading and training."""

import itertools
import warnings

import numpy as np

from .. import TablePerceptron
from ..exceptions import PerceptronError
from .trained import Column, Trained
from .training_set import TrainingSet
from .wording import counted, listed, printable, quoted, say

_MOST_SCORED = 20_000  # training accuracy is taken on at most this many rows, and on fewer of a wide table
_MOST_TRIED = 4000  # and a column is tried alone on at most this many


def report_training(data: TrainingSet, trained: Trained, rows: np.ndarray, seconds: float, target: str | None) -> None:
    file, model = data.file, trained.model
    n_columns = getattr(file, "width", model.n_features_in_)
    how = file.description + f", indices from {trained.first_index}" * (trained.first_index is not None)
    say(f"Read {file.name} ({how}): {counted(len(data.lines), 'row')}, {counted(n_columns, 'column')}")
    if trained.takes_tables:
        _report_roles(data, trained)
    _report_target(data)
    if target and target.isdecimal() and data.labels.name == target:
        say(f"{quoted(target)} is the name of a column, and a name wins over a number")
    scored = _spread(rows, min(_MOST_SCORED, max(200, 50 * _MOST_SCORED // (len(data.positions) or 1))))
    say(
        f"Trained on {counted(len(rows), 'row')} in {seconds:.3f} s: {counted(model.n_iter_, 'epoch')}, "
        f"{counted(model.n_updates_, 'update')}{', converged' * bool(model.converged_)}. "
        f"Training accuracy {model.score(data.features(scored), data.targets(scored)):.2%}"
        + f" on {len(scored):,} of them"
        * (len(scored) < len(rows))
    )
    if trained.takes_tables:
        _report_ranking(data, trained, rows)


def _report_roles(data: TrainingSet, trained: Trained) -> None:
    """One line for each run of columns that have the same role."""
    roles = {data.positions[column.key]: _role(column) for column in trained.columns()}
    for role, run in itertools.groupby(range(len(roles) + (trained.target_position is not None)), roles.get):
        positions = list(run)
        span = f"{positions[0] + 1}" + f"-{positions[-1] + 1}" * (len(positions) > 1)
        names = listed([printable(data.file.names[j]) for j in positions], 8) if data.file.names else ""
        say(f"  {span:>7}  {role or 'target'}{': ' * bool(names)}{names}")


def _role(column: Column) -> str:
    return f"left out ({column.reason})" if column.role == "drop" else column.role


def _report_target(data: TrainingSet) -> None:
    classes, labels = data.classes, data.labels
    unlabelled, *counts = np.bincount(classes.codes + 1).tolist()
    sizes = listed([f"{quoted(label)} ({count:,})" for label, count in zip(classes.spellings, counts, strict=True)])
    where = labels.title + f" of {labels.file}" * (labels.file != data.file.name)
    say(f"Target: {where}, with {counted(len(counts), 'class')}: {sizes}")
    if classes.merged:
        say(f"Taken as other spellings of these: {listed([quoted(word) for word in classes.merged])}")
    if unlabelled:
        say(f"Left out {counted(unlabelled, 'row')} with no label, from line {data.lines[classes.codes.argmin()]}")


def _report_ranking(data: TrainingSet, trained: Trained, rows: np.ndarray) -> None:
    columns = trained.columns()
    if sum(column.role != "drop" for column in columns) < 2:
        return
    if (importances := getattr(trained.model, "feature_importances_", None)) is None:  # a kernel has none
        return
    shares = zip(columns, importances, strict=True)
    ranked = sorted((pair for pair in shares if pair[0].role != "drop"), key=lambda pair: -pair[1])
    ranking = [f"{printable(trained.title(column.key))} {share:.0%}" for column, share in ranked]
    say(f"Columns by importance: {listed(ranking, 10)}")
    for column, _ in ranked[:3]:
        if column.role != "text" and _gives_label_away(data, column, _spread(rows, _MOST_TRIED)):
            say(
                f"warning: {data.file.title(data.positions[column.key])} alone gives the label away. "
                "If it is not known before the label is, leave it out with --drop."
            )


def _gives_label_away(data: TrainingSet, column: Column, rows: np.ndarray) -> bool:
    """Whether a model of this column, trained on half of the rows, makes next to no mistakes on the others."""
    rows = rows[np.argsort(data.classes.codes[rows], kind="stable")]
    alone = data._replace(X={"alone": data.X[column.key]})
    training, test = np.sort(rows[::2]), np.sort(rows[1::2])
    baseline_mistakes = len(test) - np.bincount(data.classes.codes[test]).max()
    if baseline_mistakes < 5:
        return False
    with warnings.catch_warnings(action="ignore"):
        try:
            model = TablePerceptron(roles={"alone": column.role})
            model.fit(alone.features(training), data.targets(training))
            accuracy = model.score(alone.features(test), data.targets(test))
        except PerceptronError:  # half of a column may be unusable, for example empty
            return False
    return (1 - accuracy) * len(test) <= 0.05 * baseline_mistakes


def _spread(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the rows, at random, since a fixed stride can keep step with the labels."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False, shuffle=False))
