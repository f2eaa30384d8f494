"""One chromosome's phase, from wherever the config says."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pairgwas.core.memory.scratch import OnDemand, Rows
from pairgwas.core.tables.parquet import beside
from pairgwas.imbalance.evidence.allelic_data import AllelicSource
from pairgwas.imbalance.outputs import PHASED
from pairgwas.imbalance.phasing import phaser
from pairgwas.imbalance.phasing.given import given_phase
from pairgwas.imbalance.phasing.phaser import Phase
from pairgwas.io.store.packing import unpack
from pairgwas.io.study import Study


def phase_of_pairs(
    study: Study,
    source: str,
    snps: pd.DataFrame,
    cohort: pd.DataFrame,
    normals: Rows,
    tumors: Rows,
    allelic: Sequence[AllelicSource] = (),
) -> Phase:
    """`normals` and `tumors` are the (SNPs, pairs) calls of those in `cohort` who have a tumor."""
    if source == "builtin":
        return phaser.phase(normals)
    chrom = int(snps["chrom"].iloc[0])
    rows, positions = snps["row"].to_numpy(), snps["pos"].to_numpy()
    is_pair = cohort["tumor"].notna().to_numpy()
    store, columns = study.store, study.store.columns(cohort["normal"][is_pair])

    def by_beagle(span: slice) -> np.ndarray:
        block = snps.iloc[span]
        lines = beside(block, study.load(PHASED, ["phase"], sites=block.index))["phase"]
        packed = np.frombuffer(bytearray().join(lines), np.uint8).reshape(len(block), -1)
        return unpack(packed, np.flatnonzero(is_pair))

    if source == "beagle":
        return given_phase(
            normals, tumors, positions, OnDemand(normals.shape, by_beagle), None, allelic
        )
    codes = OnDemand(normals.shape, lambda span: store.phase(chrom, rows[span], columns))
    sets = OnDemand(normals.shape, lambda span: store.phase_sets(chrom, rows[span], columns))
    return given_phase(normals, tumors, positions, codes, sets, allelic)
