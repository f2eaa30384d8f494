import itertools
from dataclasses import replace

import bed_reader
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score, normalized_mutual_info_score
from stepmix.stepmix import StepMix

from pairgwas.published.forest.build import build_forest, find_clusters
from pairgwas.published.forest.cast import cast_clusters
from pairgwas.published.forest.information import Edges, PairGraph
from pairgwas.published.forest.latent import fit_latent
from pairgwas.published.forest.variables import Variables
from pairgwas.simulate.cohort import Cohort, CohortSettings
from support import plain
from support.genotypes import common_snps


def simulated(snps=600, **options):
    [block] = Cohort(CohortSettings(300, snps, 1, 2000, planted=0, **options)).blocks()
    return block.sites.pos.to_numpy(), np.where(block.normals == 3, 255, block.normals)


def crohn(data):
    with bed_reader.open_bed(data / "genotypes/crohn.bed") as bed:
        return bed.bp_position, np.nan_to_num(bed.read().T, nan=255).astype(np.uint8)


def fit_one(values, k):
    n = len(values)
    keys = np.array([1], np.uint64)
    models = fit_latent(
        Variables.from_values(values, 3), np.arange(n), np.array([n]), np.array([k]), keys, 10
    )
    return models, list(models.tables.reshape(n, k, 3))


def test_mutual_information_matches_scikit_learn():
    random = np.random.default_rng(1)
    n_classes = random.integers(2, 9, 12)
    values = (random.integers(9, size=201) + random.integers(3, size=(12, 201))) % n_classes[
        :, None
    ]
    values = np.where(random.random(values.shape) < 0.1, 255, values).astype(np.uint8)
    variables = Variables.from_values(values, n_classes + 1)
    assert np.array_equal(variables.values(), values)
    variables = Variables.join([variables, Variables.from_values(values[:4] % 3, 3)])
    values, places = variables.values(), np.arange(16)
    for edge_p in (0.999999, 1e-4):
        found, expected = PairGraph(99, 0, edge_p).edges(variables, places, places), {}
        for i, j in itertools.combinations(places, 2):
            x, y = values[[i, j]][:, (values[[i, j]] != 255).all(axis=0)]
            if stats.chi2_contingency(pd.crosstab(x, y), correction=False, lambda_=0)[1] <= edge_p:
                expected[i, j] = mutual_info_score(x, y)
        pairs = zip(found.first, found.second, strict=True)
        assert dict(zip(pairs, found.information, strict=True)) == pytest.approx(expected)
        assert len(expected) > 10


def edges_afresh(variables, positions, quantile, edge_p=1e-6):
    return PairGraph(60_000, quantile, edge_p).edges(
        variables, positions, np.arange(len(positions))
    )


def test_edges_pass_the_quantile_and_the_floor(monkeypatch):
    monkeypatch.setattr("pairgwas.published.forest.information._PAIRS_PER_BLOCK", 500)
    positions, values = simulated()
    variables = Variables.from_values(values, 3)
    every = edges_afresh(variables, positions, 0, 1).information
    n_pairs = np.triu(positions[None] - positions[:, None] <= 60_000, 1).sum()
    every = np.pad(every, (0, n_pairs - len(every)))  # a SNP with one class shares nothing
    clear = edges_afresh(variables, positions, 0).information
    for quantile in (0.5, 0.97):
        expected = clear[clear >= np.quantile(every, quantile, method="higher")]
        assert 100 < len(expected) < len(every) / 2
        assert (
            edges_afresh(variables, positions, quantile).information.tolist() == expected.tolist()
        )


@pytest.mark.parametrize("remembered", [1, 10**6])
def test_remembered_pairs_give_the_edges_that_measuring_again_does(monkeypatch, remembered):
    """At each step, the variables with the strongest pairs leave, and new ones come."""
    monkeypatch.setattr("pairgwas.published.forest.information._PAIRS_PER_BLOCK", 500)
    monkeypatch.setattr("pairgwas.published.forest.information._MOST_REMEMBERED", remembered)
    positions, values = simulated()
    graph, names = PairGraph(60_000, 0.97, 1e-6), np.arange(0, len(positions), 2)
    for step in range(4):
        variables = Variables.from_values(values[names], 3)
        found = graph.edges(variables, positions[names], names)
        afresh = edges_afresh(variables, positions[names], 0.97)
        assert len(found.first) > 5
        np.testing.assert_equal(vars(found), vars(afresh))
        names = np.union1d(np.delete(names, found.first), np.arange(1 + 2 * step, len(values), 16))


def test_cast_finds_interleaved_cliques_within_delta():
    cliques = [[0, 2, 4, 6], [1, 3, 5], [7, 8, 9]]
    pairs = [pair for clique in cliques for pair in itertools.combinations(clique, 2)] + [(5, 6)]
    edges = Edges(*np.array(pairs).T, np.ones(len(pairs)))
    cluster = cast_clusters(edges, np.array([0, 1, 2, 3, 4, 5, 6, 20, 25, 31, 40]), 10, 0.95)
    found = sorted(np.flatnonzero(cluster == number).tolist() for number in set(cluster))
    assert found[:2] == cliques[:2]
    assert sorted(map(len, found[2:])) == [1, 1, 2]
    assert cluster[7] != cluster[9]


@pytest.mark.parametrize("n_classes", [3, 4])
@pytest.mark.parametrize("n_children", [2, 3, 6, 19, 40])
def test_the_fit_is_a_fixed_point_of_plain_em(n_children, n_classes):
    values = simulated()[1][100 : 100 + n_children].copy()
    values[:, 0] = values[1:, 1] = values[: n_children // 2, 2] = 255
    models, tables = fit_one(values, n_classes)
    joint = plain.latent_class_joint(values, models.priors, tables)
    assert models.log_likelihood[0] == pytest.approx(np.log(joint.sum(axis=1)).sum())
    after = plain.latent_class_joint(values, *plain.em_step(values, models.priors, tables))
    assert np.log(after.sum(axis=1)).sum() == pytest.approx(models.log_likelihood[0], abs=1e-4)
    [imputed] = models.latent.values()
    assert imputed.tolist() == [255, *joint.argmax(axis=1)[1:]]
    kept = [
        normalized_mutual_info_score(x[x != 255], imputed[x != 255], average_method="min")
        for x in values
    ]
    assert models.information[0] == pytest.approx(np.mean(kept))


def test_a_cluster_of_thousands_does_not_underflow():
    random = np.random.default_rng(1)
    truth = random.integers(3, size=100)
    values = np.where(random.random((2000, 100)) < 0.3, random.integers(3, size=(2000, 100)), truth)
    models, _ = fit_one(values.astype(np.uint8), 3)
    assert normalized_mutual_info_score(truth, models.latent.values()[0]) == pytest.approx(1)


@pytest.mark.filterwarnings("ignore")
def test_em_reaches_stepmix_on_real_clusters_with_missing_calls(data, forest_settings):
    positions, values = crohn(data)
    assert 0.09 < (values == 255).mean() < 0.11
    graph = PairGraph(forest_settings.delta, forest_settings.quantile, forest_settings.edge_p)
    edges = graph.edges(Variables.from_values(values, 3), positions, np.arange(len(values)))
    clusters = find_clusters(edges, positions, forest_settings)
    assert len(clusters) >= 5
    for members in sorted(clusters, key=len)[-5:]:
        k = int(forest_settings.n_classes(np.array(len(members))))
        peer = StepMix(
            k,
            measurement="categorical_nan",
            n_init=10,
            abs_tol=1e-7,
            random_state=1,
            progress_bar=0,
        )
        observed = np.where(values[members] == 255, np.nan, values[members]).T
        theirs = peer.fit(observed).score(observed) * len(observed)
        assert fit_one(values[members], k)[0].log_likelihood[0] >= theirs - 0.01


def test_a_forest_is_consistent_and_the_same_on_any_threads(forest_settings, monkeypatch):
    positions, values = simulated(3000)
    forests = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        forests.append(
            build_forest(Variables.from_values(values, 3), positions, forest_settings, 1)
        )
    forest, nodes = forests[0], forests[0].nodes
    assert nodes.equals(forests[1].nodes)
    assert np.array_equal(forest.probabilities, forests[1].probabilities)
    assert np.array_equal(forest.variables.bitsets, forests[1].variables.bitsets)

    assert nodes.layer.max() >= 3
    assert (nodes.information[nodes.layer > 0] >= 0.6).all()
    by_tree = nodes[nodes.layer == 0].groupby("root").pos.agg(["mean", "size", "min", "max"])
    roots = nodes.loc[nodes.parent < 0, ["pos", "n_snps", "start", "end"]]
    assert roots.to_numpy() == pytest.approx(by_tree.to_numpy(), abs=0.51, rel=0)
    imputed = forest.variables.values()

    def table_of(node, rows):
        size = nodes.n_classes[node]
        return forest.probabilities[nodes.table[node] :][: rows * size].reshape(rows, size)

    for node, parent in nodes.parent[nodes.parent == nodes.root].items():
        # EM leaves each child's marginal at the observed one.
        marginal = table_of(parent, 1) @ table_of(node, nodes.n_classes[parent])
        classes = imputed[node][imputed[node] != 255]
        observed = np.bincount(classes, minlength=nodes.n_classes[node]) / len(classes)
        assert marginal[0] == pytest.approx(observed, abs=0.015)


def test_independent_snps_get_no_parent(forest_settings):
    random = np.random.default_rng(1)
    values = random.binomial(2, random.uniform(0.05, 0.5, (10_000, 1)), (10_000, 500))
    snps, positions = Variables.from_values(values.astype(np.uint8), 3), np.arange(10_000) * 3000
    share = (build_forest(snps, positions, forest_settings, 1).nodes.parent[:10_000] >= 0).mean()
    print(f"independent SNPs with a parent: {share:.2%}")
    assert share < 0.01
    no_floor = replace(forest_settings, edge_p=0.999)
    assert (
        build_forest(snps.take(np.arange(500)), positions[:500], no_floor, 1).nodes.layer > 0
    ).any()


def test_missing_calls_work(data, forest_settings):
    positions, values = crohn(data)
    nodes = build_forest(Variables.from_values(values, 3), positions, forest_settings, 1).nodes
    assert (nodes.parent[:103] >= 0).mean() > 0.5


def test_real_haplotypes_give_few_roots_and_ld_that_falls_by_layer(data, forest_settings):
    positions, values = common_snps(data / "genotypes/eur502_chr20.vcf.gz")
    nodes = build_forest(Variables.from_values(values, 3), positions, forest_settings, 1).nodes
    assert (nodes.parent < 0).sum() <= len(values) / 4
    beneath, by_layer = {snp: [snp] for snp in range(len(values))}, {}
    for parent, children in nodes[nodes.parent >= 0].groupby("parent"):
        groups = [beneath[child] for child in children.index]
        beneath[parent], branch = (
            np.concatenate(groups),
            np.repeat(children.index, list(map(len, groups))),
        )
        r2 = np.corrcoef(values[beneath[parent]]) ** 2
        by_layer.setdefault(nodes.layer[parent], []).extend(
            r2[np.less.outer(*[branch.to_numpy()] * 2)]
        )
    means = [np.mean(by_layer[layer]) for layer in (1, 2, 3, 4)]
    print(f"roots {(nodes.parent < 0).sum()} of {len(values)}; r2 by layer {np.round(means, 2)}")
    assert (np.diff(means) < 0).all()
