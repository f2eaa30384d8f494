"""Divide work among shards. Each job works out the same plan, and a shard may get nothing."""

from collections.abc import Mapping

import numpy as np


def consecutive_share(costs: np.ndarray, shard: int, n_shards: int) -> slice:
    """A run of items that holds about 1/n of the cost."""
    starts = np.cumsum(costs) - costs
    owners = starts * n_shards // max(int(np.sum(costs)), 1)
    return slice(int(np.searchsorted(owners, shard)), int(np.searchsorted(owners, shard + 1)))


def chromosome_share(costs: Mapping[int, int], shard: int, n_shards: int) -> list[int]:
    """Whole chromosomes, dealt largest first to the shard that has least so far."""
    loads, own = [0] * n_shards, []
    for chrom in sorted(costs, key=lambda chrom: (-costs[chrom], chrom)):
        lightest = loads.index(min(loads))
        loads[lightest] += costs[chrom]
        if lightest == shard:
            own.append(chrom)
    return sorted(own)
