"""Grow one chromosome's forest of latent tree models (Sinoquet, Mourad and Leray 2012)."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from itertools import chain, count, pairwise

import numpy as np
import pandas as pd

from pairgwas.core.compiled.random_streams import stream_keys
from pairgwas.core.ranges import offsets_of
from pairgwas.published.forest.cast import cast_clusters
from pairgwas.published.forest.information import Edges, PairGraph
from pairgwas.published.forest.latent import fit_latent
from pairgwas.published.forest.variables import Variables

_LEAST_CLASSES = 3


@dataclass(frozen=True)
class ForestSettings:
    """The config's `forest`."""

    delta: int
    quantile: float
    edge_p: float
    cast_t: float
    classes_per_child: float
    classes_base: float
    max_classes: int
    tau_latent: float
    restarts: int

    @classmethod
    def from_config(cls, section: Mapping) -> "ForestSettings":
        return cls(**{field.name: section[field.name] for field in fields(cls)})

    def n_classes(self, n_children: np.ndarray) -> np.ndarray:
        wanted = np.floor(self.classes_per_child * n_children + self.classes_base + 1e-9)
        return np.clip(wanted, _LEAST_CLASSES, self.max_classes).astype(np.int64)


@dataclass(frozen=True)
class Forest:
    """Nodes are numbered with the SNPs first, and every parent after its children.

    nodes: pos, layer, parent (-1 for a root), root, n_snps, start, end, n_classes, information,
        and `table`, where the node's cells begin in `probabilities`.
    probabilities: P(node's value | parent's class), class by class; for a root, P(value).
    """

    nodes: pd.DataFrame
    variables: Variables
    probabilities: np.ndarray


def find_clusters(edges: Edges, positions: np.ndarray, settings: ForestSettings) -> list[list[int]]:
    """The clusters of two or more among variables sorted by position, by their first members."""
    cluster = cast_clusters(edges, positions, settings.delta, settings.cast_t)
    grouped = np.flatnonzero(np.bincount(cluster)[cluster] > 1)
    numbers = pd.factorize(cluster[grouped])[0]
    members = grouped[np.argsort(numbers, kind="stable")].tolist()
    return [members[a:b] for a, b in pairwise(offsets_of(np.bincount(numbers)).tolist())]


class _Growth:
    """The forest so far. A node's table is its marginal until it gets a parent."""

    def __init__(self, snps: Variables, positions: np.ndarray) -> None:
        n, most = len(snps), 2 * len(snps)
        self.size = n
        self.parts = [snps]
        counts = np.bitwise_count(snps.bitsets).sum(axis=1, dtype=float)
        totals = np.maximum(np.add.reduceat(counts, snps.offsets[:-1]), 1)
        self.cells = [counts / np.repeat(totals, snps.n_classes)]
        self.position, self.information = np.resize(positions * 1.0, most), np.full(most, np.nan)
        self.start, self.end = np.resize(positions, most), np.resize(positions, most)
        self.layer, self.parent = np.zeros(most, np.int64), np.full(most, -1)
        self.n_snps, self.table = np.ones(most, np.int64), np.resize(snps.offsets[:-1], most)

    def add_cells(self, nodes: np.ndarray, sizes: np.ndarray, cells: np.ndarray) -> None:
        self.table[nodes] = sum(map(len, self.cells)) + offsets_of(sizes)[:-1]
        self.cells.append(cells)

    def add_parents(self, children: np.ndarray, sizes: np.ndarray, layer: int) -> np.ndarray:
        new = np.arange(self.size, self.size + len(sizes))
        self.size += len(sizes)
        firsts, weights = offsets_of(sizes)[:-1], self.n_snps[children]
        self.parent[children], self.layer[new] = np.repeat(new, sizes), layer
        self.n_snps[new] = np.add.reduceat(weights, firsts)
        summed = np.add.reduceat(self.position[children] * weights, firsts)
        self.position[new] = summed / self.n_snps[new]
        self.start[new] = np.minimum.reduceat(self.start[children], firsts)
        self.end[new] = np.maximum.reduceat(self.end[children], firsts)
        return new

    def finished(self) -> Forest:
        variables = Variables.join(self.parts)
        root = np.arange(self.size)
        while (above := self.parent[root] >= 0).any():
            root[above] = self.parent[root[above]]
        names = ("layer", "parent", "n_snps", "start", "end", "information", "table")
        nodes = pd.DataFrame({name: getattr(self, name)[: self.size] for name in names})
        position = np.rint(self.position[: self.size]).astype(np.int64)
        nodes = nodes.assign(pos=position, root=root, n_classes=variables.n_classes)
        return Forest(nodes, variables, np.concatenate(self.cells))


def build_forest(
    snps: Variables, positions: np.ndarray, settings: ForestSettings, *seed: object
) -> Forest:
    """`positions` is sorted. The same `seed` gives the same forest for any number of threads."""
    forest = _Growth(snps, np.asarray(positions, np.int64))
    roots, variables = np.arange(len(snps)), snps
    graph = PairGraph(settings.delta, settings.quantile, settings.edge_p)
    tried: set[str] = set()
    for layer in count(1):
        places, numbers = forest.position[roots], roots.tolist()
        found = find_clusters(graph.edges(variables, places, roots), places, settings)
        named = {str([numbers[child] for child in members]): members for members in found}
        # A cluster that forms again was rejected before, and would be again.
        clusters = {name: members for name, members in named.items() if name not in tried}
        if not clusters:
            break
        tried.update(clusters)
        children = np.fromiter(chain.from_iterable(clusters.values()), np.int64)
        sizes = np.array(list(map(len, clusters.values())))
        keys = stream_keys(seed, clusters)
        n_classes = settings.n_classes(sizes)
        models = fit_latent(variables, children, sizes, n_classes, keys, settings.restarts)
        valid = models.information >= settings.tau_latent
        if not valid.any():
            break

        adopted = np.repeat(valid, sizes)
        n_cells = variables.n_classes[children] * np.repeat(n_classes, sizes)
        cells = models.tables[np.repeat(adopted, n_cells)]
        forest.add_cells(roots[children[adopted]], n_cells[adopted], cells)
        new = forest.add_parents(roots[children[adopted]], sizes[valid], layer)
        forest.add_cells(new, n_classes[valid], models.priors[np.repeat(valid, n_classes)])
        forest.information[new] = models.information[valid]
        forest.parts.append(models.latent.take(np.flatnonzero(valid)))

        unadopted = np.flatnonzero(forest.parent[roots] < 0)
        roots = np.concatenate([roots[unadopted], new])
        variables = Variables.join([variables.take(unadopted), forest.parts[-1]])
        in_order = np.argsort(forest.position[roots], kind="stable")
        roots, variables = roots[in_order], variables.take(in_order)
    del graph, variables
    return forest.finished()
