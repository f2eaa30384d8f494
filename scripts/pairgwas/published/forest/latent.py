"""Give each cluster a latent variable: fit it, impute it, and measure what it keeps."""

import math
from dataclasses import dataclass

import numpy as np

from pairgwas.core.compiled.jit import kernel
from pairgwas.core.ranges import offsets_of
from pairgwas.core.threads import for_each_span
from pairgwas.published.forest.em.restarts import fit_classes
from pairgwas.published.forest.variables import NO_VALUE, Variables, read_values, write_values

_FEW_CODES = 256


@dataclass(frozen=True)
class LatentModels:
    """One latent variable per cluster, with classes numbered from the most probable.

    information: the mean over children of I(X, H) / min(H(X), H(H)).
    tables: for each child in turn, P(child's value | class), class by class.
    priors: P(class), in the order of the latent variables' bitsets.
    """

    latent: Variables
    log_likelihood: np.ndarray
    information: np.ndarray
    tables: np.ndarray
    priors: np.ndarray


@kernel
def _find_patterns(
    bitsets: np.ndarray, offsets: np.ndarray, children: np.ndarray, pattern_of: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Distinct patterns as in em.products, their counts, and each child's first row."""
    n_people, n_children = len(pattern_of), len(children)
    values = np.empty((n_children, 64 * bitsets.shape[1]), np.uint8)
    first_rows = np.zeros(n_children + 1, np.int64)
    example, tallies = np.empty(n_people, np.uint32), np.zeros(n_people, np.uint32)
    pattern_of[:] = 0
    n_codes = n_patterns = 1
    for i in range(n_children):
        first, stop = offsets[children[i]], offsets[children[i] + 1]
        of_child, missing = values[i], np.uint8(stop - first)
        read_values(bitsets, first, stop, of_child)
        first_rows[i + 1] = first_rows[i] + stop - first
        for person in range(n_people):
            code = min(of_child[person], missing)
            pattern_of[person] = pattern_of[person] * np.uint32(missing + 1) + code
        n_codes *= stop - first + 1
        # The codes in use are numbered as they first occur, before there can be too many.
        if n_codes > _FEW_CODES or i == n_children - 1:
            numbers, n_patterns = np.full(n_codes, -1, np.int32), 0
            for person in range(np.uint64(n_people)):
                if numbers[pattern_of[person]] < 0:
                    numbers[pattern_of[person]], example[n_patterns] = n_patterns, person
                    n_patterns += 1
                pattern_of[person] = numbers[pattern_of[person]]
            n_codes = n_patterns
    for person in range(np.uint64(n_people)):
        tallies[pattern_of[person]] += 1
    patterns = np.empty((n_patterns, n_children), np.int64)
    for pattern in range(n_patterns):
        for i in range(n_children):
            value = values[i, example[pattern]]
            row = first_rows[-1] + 1 if value == NO_VALUE else first_rows[i] + value
            patterns[pattern, i] = row
    return patterns, tallies[:n_patterns].astype(np.float64), first_rows


@kernel
def _likeliest_classes(patterns: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """Each pattern's most probable class, or -1 where every child is missing."""
    n_rows, k = theta.shape
    logs = np.empty((n_rows, k))
    for row in range(n_rows):
        for c in range(k):
            logs[row, c] = math.log(theta[row, c])
    classes = np.full(len(patterns), -1, np.int64)
    for pattern in range(len(patterns)):
        best = -np.inf
        for c in range(k):
            score, observed = logs[n_rows - 2, c], False
            for child in range(patterns.shape[1]):
                row = patterns[pattern, child]
                score += logs[row, c]
                observed |= row != n_rows - 1
            if observed and score > best:
                best, classes[pattern] = score, c
    return classes


@kernel
def _information_kept(
    patterns: np.ndarray, counts: np.ndarray, first_rows: np.ndarray, classes: np.ndarray, k: int
) -> float:
    table = np.zeros((first_rows[-1] + 2, k))
    for pattern in range(len(patterns)):
        for child in range(patterns.shape[1]):
            table[patterns[pattern, child], classes[pattern]] += counts[pattern]
    total = 0.0
    for child in range(len(first_rows) - 1):
        n = cells = rows = columns = 0.0
        for row in range(first_rows[child], first_rows[child + 1]):
            in_row = 0.0
            for c in range(k):
                in_row += table[row, c]
                cells += table[row, c] * math.log(max(table[row, c], 1))
            n, rows = n + in_row, rows + in_row * math.log(max(in_row, 1))
        for c in range(k):
            in_column = 0.0
            for row in range(first_rows[child], first_rows[child + 1]):
                in_column += table[row, c]
            columns += in_column * math.log(max(in_column, 1))
        whole = n * math.log(max(n, 1))
        least_entropy = whole - max(rows, columns)
        total += (cells - rows - columns + whole) / least_entropy if least_entropy > 1e-9 else 0.0
    return total / (len(first_rows) - 1)


@kernel
def _fit_each(
    bitsets: np.ndarray,
    offsets: np.ndarray,
    n_people: int,
    children: np.ndarray,
    restarts: int,
    keys: np.ndarray,
    starts: np.ndarray,
    latent: np.ndarray,
    priors: np.ndarray,
    tables: np.ndarray,
    scores: np.ndarray,
) -> None:
    """`starts` has each cluster's first child, first latent bitset and first cell of `tables`."""
    pattern_of = np.empty(n_people, np.uint32)
    imputed = np.full(64 * bitsets.shape[1], NO_VALUE, np.uint8)
    for cluster in range(len(keys)):
        members = children[starts[cluster, 0] : starts[cluster + 1, 0]]
        first_row, k = starts[cluster, 1], starts[cluster + 1, 1] - starts[cluster, 1]
        patterns, counts, first_rows = _find_patterns(bitsets, offsets, members, pattern_of)
        theta = np.empty((first_rows[-1] + 2, k))
        key = keys[cluster]
        scores[cluster, 0] = fit_classes(patterns, counts, first_rows, restarts, key, theta)
        classes = _likeliest_classes(patterns, theta)
        scores[cluster, 1] = _information_kept(patterns, counts, first_rows, classes, k)
        prior = theta[-2]
        rank = np.zeros(k, np.int64)
        for c in range(k):
            for other in range(k):
                rank[c] += prior[other] > prior[c] or (prior[other] == prior[c] and other < c)
            priors[first_row + rank[c]] = prior[c]
            for child in range(len(members)):
                first, size = first_rows[child], first_rows[child + 1] - first_rows[child]
                at = starts[cluster, 2] + k * first + rank[c] * size
                for value in range(size):
                    tables[at + value] = theta[first + value, c]
        for pattern in range(len(classes)):
            classes[pattern] = NO_VALUE if classes[pattern] < 0 else rank[classes[pattern]]
        for person in range(np.uint64(n_people)):
            imputed[person] = classes[pattern_of[person]]
        write_values(imputed, first_row, first_row + k, latent)


def fit_latent(
    variables: Variables,
    children: np.ndarray,
    sizes: np.ndarray,
    n_classes: np.ndarray,
    keys: np.ndarray,
    restarts: int,
) -> LatentModels:
    """`children` lists each cluster's variables in turn. `keys` name their random streams."""
    child_starts = offsets_of(sizes)
    n_values = np.diff(offsets_of(variables.n_classes[children])[child_starts])
    row_starts, table_starts = offsets_of(n_classes), offsets_of(n_values * n_classes)
    starts = np.column_stack([child_starts, row_starts, table_starts])
    latent = np.zeros((row_starts[-1], variables.bitsets.shape[1]), np.uint64)
    priors, tables = np.empty(row_starts[-1]), np.empty(table_starts[-1])
    scores = np.empty((len(sizes), 2))
    data = (variables.bitsets, variables.offsets, variables.n_people, children, restarts)

    def fit_span(span: slice) -> None:
        of_span = starts[span.start : span.stop + 1]
        _fit_each(*data, keys[span], of_span, latent, priors, tables, scores[span])

    for_each_span(fit_span, len(sizes), 128)
    imputed = Variables(latent, row_starts, variables.n_people)
    return LatentModels(imputed, scores[:, 0], scores[:, 1], tables, priors)
