"""Fitting conditions to *gains*: what a state would save, or lose, if the condition held there.

That is a weighted classification, as in tree alternating optimisation (Carreira-Perpiñán and
Tavallali, 2018).
"""

import math
import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from tutelage.agent.handback.formulas import (
    FALSE,
    TRUE,
    Atom,
    Comparison,
    Formula,
    Path,
    Quantity,
    Terms,
    Values,
    join,
    negate,
    parts_of,
    replaced,
)
from tutelage.arrays import Doubles

_MOST_TERMS = 4  # in a sum, unless the user wrote more
_MOST_LEAVES = 10
_MOST_TESTS = 4  # in one conjunction
_WEAK_PENALTY = 100.0  # scikit-learn's C, for weights that average 1


def sensitivities(
    formula: Formula, gains: Doubles, values: Values
) -> Iterator[tuple[Path, Comparison, Doubles]]:
    """Each inequality in `formula`, and the gains from its holding while the rest stays."""
    for path, part in _inequalities(formula):
        yield path, part, _sensitivity(formula, path, gains, values)


def _inequalities(formula: Formula) -> list[tuple[Path, Comparison]]:
    return [
        (path, part)
        for path, part in parts_of(formula)
        if isinstance(part, Comparison) and part.sign not in ("==", "!=")
    ]


def _sensitivity(formula: Formula, path: Path, gains: Doubles, values: Values) -> Doubles:
    on, off = (replaced(formula, path, forced).holds(values) for forced in (TRUE, FALSE))
    sensitivity: Doubles = gains * (on * 1.0 - off)
    return sensitivity


def with_thresholds(formula: Formula, gains: Doubles, values: Values, slack: float) -> Formula:
    """The formula with each of its thresholds refitted in turn."""
    for turn in range(len(_inequalities(formula))):
        path, comparison = _inequalities(formula)[turn]
        own = _sensitivity(formula, path, gains, values)
        formula = replaced(formula, path, moved(comparison, own, values, slack))
    return formula


def moved(comparison: Comparison, gains: Doubles, values: Values, slack: float) -> Comparison:
    """With the roundest threshold that gains within `slack` of the most, or else the user's."""
    matter = gains != 0
    totals = np.broadcast_to(comparison.total(values), gains.shape)[matter]
    levels, level_of = np.unique(totals, return_inverse=True)
    if len(levels) < 2:
        return comparison
    below = np.cumsum(np.bincount(level_of, gains[matter]))[:-1]
    worth = below if comparison.sign[0] == "<" else -below  # of a cut just above each level
    best = int(worth.argmax())
    poor = np.flatnonzero(worth < worth[best] - slack)
    first, last = poor[poor < best].max(initial=-1), poor[poor > best].min(initial=len(worth))
    low, high = levels[first + 1], levels[last]
    if all(weight.is_integer() and quantity.whole for weight, quantity in comparison.terms):
        lean = -0.25 if comparison.sign in (">", "<=") else 0.25  # which end may be touched
        low, high = low + lean, high + lean
    written = comparison.written
    if written and written.terms == comparison.terms and low < written.threshold < high:
        return written
    return comparison.changed(comparison.terms, roundest(low, high))


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits between two others, and of those the most central."""
    if low < 0 < high:
        return 0.0
    middle = float(low / 2 + high / 2)
    coarsest = -math.ceil(math.log10(abs(middle)))
    choices = (round(middle, digits) for digits in range(coarsest, coarsest + 12))
    return next((choice for choice in choices if low < choice < high), middle)


def slants(
    start: Sequence[Quantity], others: Sequence[Quantity], gains: Doubles, values: Values
) -> Iterator[Terms]:
    """Ever longer sums that begin with `start` and are high where there is something to gain.

    Each is a logistic regression, and the next takes the quantity that would most improve it.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    matter = gains != 0
    wanted, weights = gains[matter] > 0, np.abs(gains[matter])
    if wanted.all() or not wanted.any():
        return
    weights = weights / weights.mean()
    quantities = [*start, *(quantity for quantity in others if quantity not in start)]
    columns = np.array([np.broadcast_to(values(q), gains.shape)[matter] for q in quantities]).T
    spreads = columns.std(0)
    spreads[np.ptp(columns, axis=0) == 0] = np.inf
    columns = (columns - columns.mean(0)) / spreads
    chosen = list(range(len(start)))
    chances = np.full(len(wanted), np.average(wanted, weights=weights))
    while True:
        if chosen:
            model = LogisticRegression(C=_WEAK_PENALTY, solver="newton-cholesky", tol=1e-3)
            # A fit that has not converged is still a proposal, and every proposal is checked.
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model.fit(columns[:, chosen], wanted, weights)
            chances = model.predict_proba(columns[:, chosen])[:, 1]
            if len(chosen) > 1:
                factors = (model.coef_[0] / spreads[chosen]).tolist()
                yield tuple(zip(factors, (quantities[i] for i in chosen), strict=True))
        promise = _promise(columns, chosen, weights * (wanted - chances), weights, chances)
        if len(chosen) >= _MOST_TERMS or promise.max() <= 0:
            return
        chosen.append(int(promise.argmax()))


def _promise(
    columns: Doubles, chosen: list[int], errors: Doubles, weights: Doubles, chances: Doubles
) -> Doubles:
    """Rao's score statistic for adding each column to a logistic regression."""
    root = np.sqrt(weights * chances * (1 - chances))[:, None]
    basis, _ = np.linalg.qr(np.hstack([root, root * columns[:, chosen]]))
    whole = ((root * columns) ** 2).sum(0)
    novelty = whole - ((basis.T @ (root * columns)) ** 2).sum(0)
    promise: Doubles = (errors @ columns) ** 2 / np.where(novelty > 1e-6 * whole, novelty, np.inf)
    return promise


def scaled(terms: Terms, first: float) -> Terms:
    """In proportion, with the weight `first` in front and two digits for each of the others."""
    ratio = first / terms[0][0]
    rest = ((float(f"{weight * ratio:.2g}"), quantity) for weight, quantity in terms[1:] if weight)
    return ((first, terms[0][1]), *rest)


def conjunction(
    tests: Sequence[Atom], sums: Sequence[Terms], gains: Doubles, values: Values, price: float
) -> Formula | None:
    """The path through a small decision tree that gains the most, less `price` for each term.

    The tree may ask any of `tests`, and may cut any of `sums` anywhere.
    """
    from sklearn.tree import DecisionTreeClassifier

    matter = gains != 0
    cuts = [Comparison(terms, ">", 0.0) for terms in sums]
    rows = [*(test.holds(values) for test in tests), *(cut.total(values) for cut in cuts)]
    if not rows or not (gains > 0).any():
        return None
    columns = np.array([np.broadcast_to(row, gains.shape)[matter] for row in rows], np.float64)
    # The tree works in float32, and cannot tell values apart that are closer than 1e-7.
    centres, spreads = columns.mean(1), columns.std(1) + np.finfo(float).tiny
    tree = DecisionTreeClassifier(
        max_depth=_MOST_TESTS, max_leaf_nodes=_MOST_LEAVES, random_state=0
    )
    tree.fit((columns.T - centres) / spreads, gains[matter] > 0, np.abs(gains[matter]))
    nodes = tree.tree_

    best, most = None, 0.0
    pending: list[tuple[int, tuple[Formula, ...], float]] = [(0, (), 0.0)]
    while pending:
        node, path, length = pending.pop()
        worth = nodes.weighted_n_node_samples[node] * (2 * nodes.value[node, 0, -1] - 1)
        if worth - price * length > most:
            best, most = join("AND", *path), worth - price * length
        if (asked := nodes.feature[node]) >= 0:
            test = [*tests, *cuts][asked]
            if asked >= len(tests) and isinstance(test, Comparison):
                threshold = nodes.threshold[node] * spreads[asked] + centres[asked]
                test = test.changed(test.terms, float(f"{threshold:.9g}"))
            pending.append((nodes.children_right[node], (*path, test), length + test.length))
            pending.append((nodes.children_left[node], (*path, negate(test)), length + test.length))
    return best
