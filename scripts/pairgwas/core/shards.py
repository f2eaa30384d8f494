"""Divide work among shards. Each job works out the same plan, and a shard may get nothing."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the Snakefile imports this file, and must do without numpy
    import numpy as np

# Roughly, since only the files' sizes are known when the jobs are laid out. Read depths take
# more bytes than calls do, and more time in step.
_CALLS_PER_BYTE = {"plink": 4, "vcf": 3, "counts": 0.2, "apt": 0.1, "birdseed": 0.045}
_CALLS_PER_SHARD, _CHROMOSOMES = 6e8, 23
_CALLS_PER_EARLY_SHARD, _EARLY_SHARDS = 8e7, 4
_BEAGLES_COST = 100


def shards_for(kind: str, megabytes: float, phase: str) -> int:
    """Enough that a shard is a minute's work or so, up to one for each chromosome."""
    calls = megabytes * 1e6 * _CALLS_PER_BYTE[kind] * (_BEAGLES_COST if phase == "beagle" else 1)
    # The papers' models cost as much for few patients as for many, so small files need shards too.
    few = min(calls / _CALLS_PER_EARLY_SHARD, _EARLY_SHARDS - 1)
    return min(int(max(calls / _CALLS_PER_SHARD, few)) + 1, _CHROMOSOMES)


def consecutive_share(costs: "np.ndarray", shard: int, n_shards: int) -> slice:
    """A run of items that holds about 1/n of the cost."""
    starts = costs.cumsum() - costs
    owners = starts * n_shards // max(int(costs.sum()), 1)
    return slice(int(owners.searchsorted(shard)), int(owners.searchsorted(shard + 1)))


def chromosome_share(costs: Mapping[int, int], shard: int, n_shards: int) -> list[int]:
    """Whole chromosomes, dealt largest first to the shard that has least so far."""
    loads, dealt = [0] * n_shards, []
    for chrom in sorted(costs, key=lambda chrom: (-costs[chrom], chrom)):
        lightest = loads.index(min(loads))
        loads[lightest] += costs[chrom]
        if lightest == shard:
            dealt.append(chrom)
    return sorted(dealt)
