"""Put a simulated cohort straight into a study's store, for tests and benchmarks of the stages."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from pairgwas.core.config.schema import section
from pairgwas.core.tables import parquet
from pairgwas.io.annotation.gene_loci import gene_loci
from pairgwas.io.annotation.outputs import GENE_LOCI, OTHER_GENES, REFFLAT_RECORD
from pairgwas.io.people.outputs import ENROLLED, ENROLLMENT_FILE
from pairgwas.io.readers.outputs import CHECKSUMS
from pairgwas.io.store.building.assemble import assemble
from pairgwas.io.store.building.converted import ConvertedFileset
from pairgwas.io.store.call_status import empty_status_counts
from pairgwas.io.store.fields import BAF, CALLS, PHASE, WHOLE_BAF
from pairgwas.io.store.outputs import STORE
from pairgwas.io.store.packing import FIRST_HAS_A, pack
from pairgwas.io.store.sites import describe_sites
from pairgwas.io.study import Study
from pairgwas.simulate.cohort import Cohort


def cohort_in_store(folder: Path, cohort: Cohort, knows_ref: bool = True) -> Study:
    """A study with its store, genes and patients, who are in the order of their numbers."""
    study, patients = Study(folder), cohort.patients["patient"]
    enrollment = pd.DataFrame(
        {"patient": patients, "normal": patients + "N", "tumor": patients + "T"}
    )
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        samples = [*enrollment["normal"], *enrollment["tumor"]]
        fileset = ConvertedFileset(
            Path(scratch), "simulated", "vcf", [samples], first_is_ref=knows_ref
        )

        def store_calls() -> Iterator[pd.DataFrame]:
            for block in cohort.blocks():
                sides = (FIRST_HAS_A + block.first_haplotype) * (block.normals == 1)
                fields = {CALLS: pack(np.hstack([block.normals, block.tumors]))}
                fields[PHASE] = pack(np.hstack([sides, np.zeros_like(sides)]))
                if block.allelic_data is not None and (call_field := cohort.settings.allelic_data):
                    most = WHOLE_BAF if call_field is BAF else None
                    fields[call_field] = np.ascontiguousarray(np.clip(block.allelic_data, 0, most))
                fileset.append(fields)
                sites = block.sites.astype({"chrom": "str"})
                yield describe_sites(
                    *(sites[c].tolist() for c in ("snp", "chrom", "pos", "ref", "alt"))
                )

        fileset.finish(store_calls(), empty_status_counts())
        assemble([fileset], study.place_of(STORE))
    enrollment = enrollment.assign(reason="", status=None, stratum=None, label="")
    study.write(
        iter([(ENROLLED, enrollment), (ENROLLMENT_FILE, pd.DataFrame({"path": ["simulated"]}))])
    )
    loci = gene_loci(pd.concat(cohort.genes), section("genes")["flank"])
    study.write(iter([(GENE_LOCI, loci), (OTHER_GENES, parquet.empty(OTHER_GENES))]))
    study.write(iter([(REFFLAT_RECORD, pd.DataFrame({"refflat_sha256": ["simulated"]}))]))
    parquet.save(CHECKSUMS, study.place_of(CHECKSUMS, batch=0), [parquet.empty(CHECKSUMS)])
    return study
