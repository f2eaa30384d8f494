"""Studies in a folder of their own, for tests that call the stages."""

import tempfile
from dataclasses import fields
from pathlib import Path

import pandas as pd

from pairgwas.annotation.gene_loci import gene_loci
from pairgwas.annotation.outputs import GENE_LOCI
from pairgwas.genotypes.outputs import SAMPLES
from pairgwas.people.roster import read_roster
from pairgwas.runs import pipeline
from pairgwas.simulate.calling import Calling
from pairgwas.simulate.cohort import Cohort, CohortSettings
from pairgwas.simulate.in_store import simulated_study
from pairgwas.study.study import Study
from support.genotypes import build_store


def put(study, table, rows):
    study.write(iter([(table, rows)]))


def study_of(tmp_path, tables, **genotypes):
    """A study with its store and roster. `tables` names the files of pairs, labels and so on."""
    store = build_store(tmp_path, **genotypes)
    study = Study(store.folder.parents[1])
    put(study, SAMPLES, pd.DataFrame({"sample": store.samples}))
    files = {"genotypes": [], **{name: [str(path)] for name, path in tables.items() if path}}
    study.write(read_roster(study, "vcf", files, print))
    return study


def selected_cohort(tmp_path, **options):
    """A simulated cohort and its study, up to the kept SNPs. By default a null of one ancestry."""
    calling = Calling(**{f.name: options.pop(f.name) for f in fields(Calling) if f.name in options})
    defaults = {"pairs": 800, "planted": 0, "other_ancestry": 0, "calling": calling}
    cohort = Cohort(CohortSettings(**defaults | options))
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    study = simulated_study(folder, cohort.blocks(), cohort.settings.pairs)
    put(study, GENE_LOCI, gene_loci(pd.concat(cohort.genes), 1000))
    pipeline.select(study, keep="all")
    return cohort, study
