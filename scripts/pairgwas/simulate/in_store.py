"""Put a simulated cohort straight into a study's store, for tests and benchmarks of the stages."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from pairgwas.annotation.gene_loci import gene_loci
from pairgwas.annotation.outputs import GENE_LOCI, OTHER_GENES, REFFLAT_RECORD
from pairgwas.base.config import section
from pairgwas.genotypes.outputs import CHECKSUMS
from pairgwas.people.outputs import ROSTER, ROSTER_FILE
from pairgwas.simulate.cohort import Cohort
from pairgwas.store.assemble import assemble
from pairgwas.store.masking import no_verdicts
from pairgwas.store.outputs import STORE
from pairgwas.store.packing import FIRST_HAS_A, pack
from pairgwas.store.pieces import Piece
from pairgwas.store.planes import BAF, CALLS, PHASE, WHOLE_BAF
from pairgwas.store.sites import describe_sites
from pairgwas.study.study import Study
from pairgwas.tables import parquet


def cohort_in_store(folder: Path, cohort: Cohort, knows_ref: bool = True) -> Study:
    """A study that has its store, roster and genes. Patients are in the order of their numbers."""
    study, patients = Study(folder), cohort.patients["patient"]
    roster = pd.DataFrame({"patient": patients, "normal": patients + "N", "tumor": patients + "T"})
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        samples = [*roster["normal"], *roster["tumor"]]
        piece = Piece(Path(scratch), "simulated", "vcf", [samples], first_is_ref=knows_ref)

        def store_calls() -> Iterator[pd.DataFrame]:
            with open(piece.file(CALLS), "wb") as calls, open(piece.file(PHASE), "wb") as phase:
                for block in cohort.blocks():
                    calls.write(pack(np.hstack([block.normals, block.tumors])).data)
                    sides = (FIRST_HAS_A + block.first_haplotype) * (block.normals == 1)
                    phase.write(pack(np.hstack([sides, np.zeros_like(sides)])).data)
                    if block.signal is not None and (plane := cohort.settings.signal):
                        most = WHOLE_BAF if plane is BAF else None
                        with open(piece.file(plane), "ab") as signal:
                            np.clip(block.signal, 0, most).tofile(signal)
                    own = block.sites.astype({"chrom": "str"})
                    yield describe_sites(
                        *(own[c].tolist() for c in ("snp", "chrom", "pos", "ref", "alt"))
                    )

        piece.finish(store_calls(), no_verdicts())
        assemble([piece], study.place_of(STORE))
    roster = roster.assign(reason="", status=None, stratum=None, label="")
    study.write(iter([(ROSTER, roster), (ROSTER_FILE, pd.DataFrame({"path": ["simulated"]}))]))
    loci = gene_loci(pd.concat(cohort.genes), section("genes")["flank"])
    study.write(iter([(GENE_LOCI, loci), (OTHER_GENES, parquet.empty(OTHER_GENES))]))
    study.write(iter([(REFFLAT_RECORD, pd.DataFrame({"refflat_sha256": ["simulated"]}))]))
    parquet.save(CHECKSUMS, study.place_of(CHECKSUMS, batch=0), [parquet.empty(CHECKSUMS)])
    return study
