"""The forest on 100,000 SNPs of 2,000 people, its permutations, and its EM beside StepMix.

One chromosome is tiled from mosaics of a dense reference panel, thinned to an array's density.
"""

import resource
import warnings

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from common import FOREST_DEFAULTS, common_snps_of, panel_parser, seconds, show, use_one_core
from pairgwas.published.forest.association import associate, lay_out
from pairgwas.published.forest.build import build_forest, find_clusters
from pairgwas.published.forest.em.restarts import LEAST_GAIN_PER_PERSON, MOST_ITERATIONS
from pairgwas.published.forest.information import PairGraph
from pairgwas.published.forest.latent import fit_latent
from pairgwas.published.forest.variables import Variables
from pairgwas.simulate.mosaics import Reference, draw_mosaics

SNPS, PEOPLE, SPACING, PERMUTATIONS, EM_CLUSTERS = 100_000, 2000, 3000, 1000, 20


def tiled(reference: Reference) -> tuple[Variables, np.ndarray]:
    random, positions = np.random.default_rng(1), reference.sites["pos"].to_numpy()
    span = positions[-1] - positions[0] + 1
    size = min(span // SPACING, len(positions))
    tiles, places = [], []
    for tile in range(-(-SNPS // size)):
        chosen = np.sort(random.choice(len(positions), size, replace=False))
        alleles = draw_mosaics(reference.take(chosen), PEOPLE, random)
        tiles.append(Variables.from_values(alleles[..., 0] + alleles[..., 1], 3))
        places.append(positions[chosen] + tile * span)
    return Variables.join(tiles).take(np.arange(SNPS)), np.concatenate(places)[:SNPS]


def time_forest(snps: Variables, positions: np.ndarray, n_snps: int) -> dict[str, float]:
    own, forests = snps.take(np.arange(n_snps)), []
    building = seconds(
        lambda: forests.append(build_forest(own, positions[:n_snps], FOREST_DEFAULTS, 1))
    )
    layers, status = forests[0].nodes["layer"].to_numpy(), np.arange(PEOPLE) % 2
    testing = seconds(
        lambda: associate(
            forests[0].variables, layers, lay_out(status, 0 * status, PERMUTATIONS, 1)
        )
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    return {
        "snps": n_snps,
        "nodes": len(layers),
        "build": building,
        "permute": testing,
        "peak_mb": peak,
    }


def time_em(snps: Variables, positions: np.ndarray) -> pd.DataFrame:
    """Both get one core, 10 restarts, and the same rule for stopping."""
    from stepmix.stepmix import StepMix

    first, defaults = np.arange(5000), FOREST_DEFAULTS
    graph = PairGraph(defaults.delta, defaults.quantile, defaults.edge_p)
    edges = graph.edges(snps.take(first), positions[first], first)
    clusters = list(map(np.array, find_clusters(edges, positions[first], defaults)))
    clusters = clusters[:: len(clusters) // EM_CLUSTERS][:EM_CLUSTERS]
    sizes = np.array([len(own) for own in clusters])
    n_classes, keys = FOREST_DEFAULTS.n_classes(sizes), np.arange(len(sizes), dtype=np.uint64)
    arguments = (snps, np.concatenate(clusters), sizes, n_classes, keys, FOREST_DEFAULTS.restarts)
    limits = {"abs_tol": LEAST_GAIN_PER_PERSON, "max_iter": MOST_ITERATIONS, "progress_bar": 0}
    theirs = []

    def fit_with_stepmix() -> None:
        for own, k in zip(clusters, n_classes, strict=True):
            values = snps.take(own).values().T.astype(int)
            peer = StepMix(int(k), measurement="categorical", n_init=10, random_state=1, **limits)
            theirs.append(peer.fit(values).score(values) * PEOPLE)

    use_one_core()
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        ours, peer = seconds(lambda: fit_latent(*arguments), 3), seconds(fit_with_stepmix)
    gains = fit_latent(*arguments).log_likelihood - theirs
    row = {"clusters": len(sizes), "pairgwas": ours, "stepmix": peer, "times": peer / ours}
    return pd.DataFrame([row | {"least_gain": gains.min(), "most_gain": gains.max()}])


def main() -> None:
    snps, positions = tiled(common_snps_of(panel_parser(__doc__).parse_args()))
    time_forest(snps, positions, 2000)  # compiles the kernels
    sizes = (SNPS // 4, SNPS // 2, SNPS)
    show("speed_forest", pd.DataFrame([time_forest(snps, positions, n) for n in sizes]))
    show("speed_em", time_em(snps, positions))


if __name__ == "__main__":
    main()
