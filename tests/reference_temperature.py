"""The temperature of the probabilities, in plain Python."""

import math

from reference_arithmetic import dot, exp, in_order, sample


def of_each_class(scores):
    return [0.0, *scores] if len(scores) == 1 else scores


def ranges(all_scores):
    return [max(scores) - min(scores) for scores in map(of_each_class, all_scores)]


def best_temperature(all_scores, labels, weights):
    """The temperature at which the expected gap to the top score is the observed one, which minimises the log loss."""
    m, spans = len(labels), sorted(ranges(all_scores))
    unit = spans[m // 2] or spans[-1]
    if not unit:
        return 1.0
    gaps = [[max((s - max(scores)) / unit, -4.0) for s in scores] for scores in map(of_each_class, all_scores)]
    gaps = [g if span / unit < 64 else [0.0] * len(g) for g, span in zip(gaps, ranges(all_scores), strict=True)]
    doubt = 1 / (m + 2)
    observed = [(1 - doubt) * g[label] + doubt * (in_order(g) / len(g)) for g, label in zip(gaps, labels, strict=True)]
    low, high = 0.125, 128.0
    for _ in range(7):
        sharpness = math.sqrt(low * high)
        odds = [[exp(sharpness * gap) for gap in g] for g in gaps]
        expected = [dot(e, g) / in_order(e) for e, g in zip(odds, gaps, strict=True)]
        low, high = (sharpness, high) if dot(weights, expected) < dot(weights, observed) else (low, sharpness)
    return unit / math.sqrt(low * high)


def fit_temperature(scores_of_row, labels, weights, unseen):
    """`unseen` maps rows to the scores that they had before they were first learned. It is empty if not needed."""

    def best(rows, scores):
        return best_temperature(scores, [labels[i] for i in rows], [weights[i] for i in rows])

    both = unseen.values(), map(scores_of_row, unseen)
    early, late = (sorted(ranges(scores))[len(unseen) // 2] if unseen else 0 for scores in both)
    if early and late:
        return best(unseen, list(unseen.values())) * (late / early)
    n, n_classes = len(labels), max(2, len(scores_of_row(0)))
    rows = sample(n, min(2048, max(256, n // (4 * n_classes))))
    return best(rows, list(map(scores_of_row, rows)))


def streamed_temperature(temperature, curvature, scores, label, weight, least_curvature):
    """The temperature and the curvature after one Newton step on a row's log loss."""
    scores = of_each_class(scores)
    gaps = [max((s - max(scores)) / temperature, -16.0) for s in scores]
    odds = [exp(gap) if gap > -16 else 0.0 for gap in gaps]
    terms = [e * gap for e, gap in zip(odds, gaps, strict=True)]
    expected, square = in_order(terms) / in_order(odds), dot(terms, gaps) / in_order(odds)
    slope = ((1 - 2**-12) * max(gaps[label], -8.0) + 2**-12 * (in_order(gaps) / len(gaps))) - expected
    curvature = curvature * (1 - 2**-8) + weight * max(square - expected * expected, 0.0)
    change = min(max(weight * slope / (curvature + least_curvature), -0.125), 0.125)
    return min(max(temperature * (1 - change), 1e-300), 1e300), curvature
