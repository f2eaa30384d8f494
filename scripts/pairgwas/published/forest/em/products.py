"""Write a cluster's likelihoods as products that its patterns share.

Parameters are rows of class probabilities: one row for each value of each child, then one for the
prior, then a row of ones. A pattern lists its row for each child, and a missing value takes the
row of ones, so it drops out of the likelihood.

Children in LD show few combinations of values. So they are multiplied in pairs, then in pairs of
pairs, and each distinct product gets a further row. A small cluster is not worth that.
"""

from typing import NamedTuple

import numpy as np

from pairgwas.core.compiled.jit import kernel

_MOST_UNSHARED = 14
_MOST_UNSCALED = 8  # children in a product, so that two such multiply to no denormal number


class Products(NamedTuple):
    """operands: the two rows that make each further row, and last the two that make each pattern.
    In a small cluster, they are the patterns themselves.

    The first `n_unscaled` are plain products. Each of the others is scaled to a sum of 1, and that
    sum is a factor in the likelihood of as many `people` as have the product.
    """

    operands: np.ndarray
    people: np.ndarray
    n_unscaled: int
    n_patterns: int


@kernel
def shared_products(patterns: np.ndarray, counts: np.ndarray, n_rows: int, k: int) -> Products:
    """`patterns` is (patterns, two children or more), and `counts` has their people."""
    n_patterns, n_children = patterns.shape
    if k == 3 and n_children <= _MOST_UNSHARED:
        return Products(patterns, counts, 0, n_patterns)
    most, ones = n_patterns * (n_children - 1), n_rows - 1
    pairs, people = np.empty((most, 2), np.int64), np.zeros(most)
    # The products that begin with a row are chained, from the last that was made.
    latest, earlier = np.full(n_rows + most, -1), np.empty(most, np.int64)
    columns, widths = np.empty((2 * n_children, n_patterns), np.int64), np.ones(2 * n_children)
    for child in range(n_children):
        for pattern in range(n_patterns):
            columns[child, pattern] = patterns[pattern, child]
    n = n_unscaled = 0
    for step in range(n_children - 1):
        made, is_last = n_children + step, step == n_children - 2
        widths[made] = widths[2 * step] + widths[2 * step + 1]
        for pattern in range(n_patterns):
            left, right = columns[2 * step, pattern], columns[2 * step + 1, pattern]
            if not is_last and (left == ones or right == ones):
                columns[made, pattern] = left + right - ones
                continue
            product = -1 if is_last else latest[left]
            while product >= 0 and pairs[product, 1] != right:
                product = earlier[product]
            if product < 0:
                pairs[n, 0], pairs[n, 1], earlier[n] = left, right, latest[left]
                product = latest[left] = n
                n += 1
            columns[made, pattern] = n_rows + product
            people[product] += counts[pattern]
        if widths[made] <= _MOST_UNSCALED and not is_last:
            n_unscaled = n
    return Products(pairs[:n], people[n_unscaled:n], n_unscaled, n_patterns)
