"""Grow the forests from the store, test their nodes, and join them into the study's tables."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from pairgwas.core.errors import InputError
from pairgwas.core.genome import chromosome_name
from pairgwas.core.ranges import offsets_of
from pairgwas.core.tables.parquet import joined
from pairgwas.core.threads import in_threads
from pairgwas.io.store.blocks import block_calls, snp_blocks
from pairgwas.io.store.sites import chromosome_of
from pairgwas.io.study import Study
from pairgwas.io.writing import Parts
from pairgwas.published.forest import outputs as out
from pairgwas.published.forest import text
from pairgwas.published.forest.association import associate, judge, lay_out
from pairgwas.published.forest.build import Forest, ForestSettings, build_forest
from pairgwas.published.forest.trees import snps_beneath
from pairgwas.published.forest.variables import Variables
from pairgwas.qc.coverage import modelled
from pairgwas.qc.outputs import COHORT, SNPS
from pairgwas.qc.samples.sex import people_on

_KEY = ["chrom", "number"]
_SNP_COLUMNS = ["snp", "chrom", "pos", "row", "flip", "effect_allele", "other_allele"]


def _named_nodes(forest: Forest, chrom: int, snps: pd.DataFrame) -> pd.DataFrame:
    nodes = forest.nodes
    layers = nodes["layer"].iloc[len(snps) :]
    serials = layers.groupby(layers).cumcount() + 1
    latent = f"chr{chromosome_name(chrom)}_L" + layers.astype("str") + "_" + serials.astype("str")
    names = pd.concat([snps["snp"], latent]).array
    return nodes.drop(columns="table").assign(
        node=names,
        chrom=chrom,
        number=nodes.index,
        parent=names.take(nodes["parent"].to_numpy(), allow_fill=True),
        tree=names.take(nodes["root"].to_numpy()),
        site=np.concatenate([snps.index, np.full(len(latent), -1)]),
        **{name: snps[name].reset_index(drop=True) for name in ("effect_allele", "other_allele")},
    )


def _sites_and_people(study: Study, has_phenotype: bool) -> tuple[pd.Index, pd.DataFrame]:
    """What the papers' filters leave. If no tumor has calls enough, the normals' still serve."""
    snps, people = study.load(SNPS, ["chrom", "no_models", "kits"]), study.load(COHORT)
    if len(modelled(snps)):
        snps, people = modelled(snps), modelled(people)
    if has_phenotype:  # or a latent node would differ by kit, and so perhaps by phenotype
        by_chrom = snps.groupby("chrom")["kits"]
        all_kits = by_chrom.transform(lambda kits: np.bitwise_or.reduce(kits.to_numpy()))
        if (snps := snps[snps["kits"] == all_kits]).empty:
            raise InputError(
                "phenotype: no SNP is on all the kits, so cases and controls cannot be compared."
                " Remove that key, or exclude a kit's patients; see kit in private/patients.tsv."
            )
    return snps.index, people


def grow_forest(study: Study, settings: ForestSettings, seed: int, keep_values: bool) -> Parts:
    """This shard's chromosomes. Only the association tests need `keep_values`."""
    cohort, (sites, chosen) = study.load(COHORT), _sites_and_people(study, keep_values)

    def read(normals: np.ndarray, block: pd.DataFrame) -> Variables:
        return Variables.from_values(block_calls(study.store, block, normals, of_minor=True), 3)

    for chrom in study.own_chromosomes(SNPS):
        snps, people = study.load(SNPS, _SNP_COLUMNS, chrom), people_on(chrom, chosen)
        snps = snps.loc[sites[chromosome_of(sites) == chrom]]
        if snps.empty:
            continue
        reader = partial(read, study.store.columns(people["normal"]))
        variables = Variables.join(list(in_threads(reader, snp_blocks(study.store, snps))))
        forest = build_forest(variables, snps["pos"].to_numpy(), settings, seed, chrom)
        del variables
        forest = replace(forest, variables=forest.variables.among(cohort.index.isin(people.index)))
        nodes = _named_nodes(forest, chrom, snps)
        yield out.GROWN_NODES, nodes
        lines = {"probabilities": text.probability_lines, "values": text.value_lines}
        for name, write in lines.items():
            for part in write(forest, nodes):
                yield out.FOREST_TEXT, pd.DataFrame({"chrom": chrom, "file": name, "lines": [part]})
        if keep_values:
            bitsets = np.split(forest.variables.bitsets, forest.variables.offsets[1:-1])
            yield out.NODE_VALUES, nodes[_KEY].assign(bits=[rows.tobytes() for rows in bitsets])


def associate_nodes(study: Study, permutations: int, seed: int) -> Parts:
    """Test the nodes that the study shows against the phenotype and its permutations."""
    cohort = study.load(COHORT)
    status = cohort["status"].fillna(-1).to_numpy(int)
    if not {0, 1} <= set(status):
        raise InputError(
            "phenotype: the kept people are all cases or all controls; see private/patients.tsv"
        )
    design = lay_out(status, pd.factorize(cohort["stratum"])[0], permutations, seed)
    for chrom in study.chromosomes(out.GROWN_NODES):
        nodes = study.load(out.GROWN_NODES, [*_KEY, "layer", "n_classes"], chrom)
        nodes = joined(_KEY, nodes, study.load(out.NODE_VALUES, chrom=chrom))
        offsets = offsets_of(nodes["n_classes"].to_numpy())
        bitsets = np.frombuffer(bytearray().join(nodes["bits"]), np.uint64).reshape(offsets[-1], -1)
        variables = Variables(bitsets, offsets, len(cohort))
        tests, least = associate(variables, nodes["layer"].to_numpy(), design)
        yield out.NODE_TESTS, tests.assign(chrom=chrom, number=nodes["number"].to_numpy())
        yield out.LEAST_P, least.stack().reset_index(name="p")


def judge_nodes(study: Study, alpha: float) -> Parts:
    """Set the permutation thresholds over all chromosomes, and list the hits."""
    nodes = joined(_KEY, study.load(out.GROWN_NODES), study.load(out.NODE_TESTS))
    least = study.load(out.LEAST_P).groupby(["layer", "phenotype"])["p"].min().unstack()
    judged, thresholds = judge(nodes, least, alpha)
    hits = judged[judged["significant"]]
    hits = hits.assign(snps=snps_beneath(judged, hits))
    yield out.VERDICTS, judged[list(out.VERDICTS.columns)]
    yield out.HITS, hits.sort_values("p_value", kind="stable")
    yield out.THRESHOLDS, thresholds


def join_forest(study: Study) -> Parts:
    yield out.PROBABILITIES, text.header_line(text.PROBABILITY_COLUMNS)
    yield out.LATENT_VALUES, text.header_line(["node", *study.load(COHORT)["patient"]])
    for chrom in study.chromosomes(out.GROWN_NODES):
        tables = [out.GROWN_NODES, out.VERDICTS] if out.VERDICTS in study else [out.GROWN_NODES]
        yield out.NODES, joined(_KEY, *(study.load(table, chrom=chrom) for table in tables))
        for part in study.load(out.FOREST_TEXT, chrom=chrom).itertuples():
            yield out.LATENT_VALUES if part.file == "values" else out.PROBABILITIES, part.lines
