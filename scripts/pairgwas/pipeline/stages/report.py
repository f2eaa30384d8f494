"""The figures and the report."""

from collections.abc import Iterator

from pairgwas.association.evaluation.outputs import AUC
from pairgwas.association.events.outputs import AGREEMENT
from pairgwas.association.outputs import HAPLOTYPE_RECORD
from pairgwas.association.second_hits.outputs import GENE_TESTS
from pairgwas.association.sets.outputs import SEGMENTS, TESTS, layout_tables
from pairgwas.association.signals.outputs import CREDIBLE_SETS, POWER_RECORD, SIGNALS
from pairgwas.association.untyped.outputs import UNTYPED
from pairgwas.core.config.schema import without_paths
from pairgwas.core.files import checksum, workflow_folder
from pairgwas.imbalance.outputs import (
    FITTED_SEGMENTS,
    FITTED_TUMORS,
    LOH_FREQUENCY,
    SNP_SUMS,
    STORED_D,
)
from pairgwas.io.annotation.outputs import GENE_LOCI
from pairgwas.io.copy_number.outputs import COPY_NUMBERS
from pairgwas.io.readers.outputs import COUNTED
from pairgwas.io.store.outputs import CONVERTED, STORE
from pairgwas.pipeline.declare import Design, Stage, Step
from pairgwas.published.forest.outputs import HITS, NODES, THRESHOLDS
from pairgwas.published.paired.outputs import LOH_CALIBRATION
from pairgwas.qc.outputs import COHORT, PATIENTS, SNPS
from pairgwas.report import outputs as report

_TEMPLATES = [checksum(file)[:8] for file in sorted(workflow_folder().glob("resources/**/*.*"))]


def stages(design: Design) -> Iterator[Stage]:
    if design.is_paired:
        tests = design.made(*TESTS.values(), SNP_SUMS, GENE_TESTS, *UNTYPED)
        tumors = design.made(FITTED_TUMORS, STORED_D, FITTED_SEGMENTS, COPY_NUMBERS, AGREEMENT)
        yield Stage(
            "draw_findings",
            Step.REPORT,
            reads=[STORE, COHORT, SNPS, SIGNALS, CREDIBLE_SETS, GENE_LOCI, *tests, *tumors],
            settings={"templates": _TEMPLATES},
            may_write=[report.SIGNAL_FIGURES, *[report.FINDINGS_PAGE] * (FITTED_TUMORS in tumors)],
        )
    tests = [SNPS, *design.made(*TESTS.values(), NODES, HITS, *UNTYPED)]
    genes = layout_tables("genes") if design.is_paired else ()
    yield Stage("draw_loci", Step.REPORT, [STORE, COHORT, *tests, *genes], [report.LOCUS_FIGURES])
    yield Stage(
        "draw_patients",
        Step.REPORT,
        reads=[PATIENTS],
        writes=[report.PCA, report.EACH_PATIENT, *[report.PAIR_CHECKS] * design.is_paired],
        settings=design.settings("pair_checks"),
    )
    records = LOH_CALIBRATION, HAPLOTYPE_RECORD, POWER_RECORD, LOH_FREQUENCY, SIGNALS
    drawn = SEGMENTS, AUC, *report.RESULT_FIGURES.values(), *records, *TESTS.values(), *UNTYPED
    tables = [SNPS, *design.made(*drawn), *[NODES, THRESHOLDS] * len(design.made(HITS))]
    figures = [figure for figure, table in report.RESULT_FIGURES.items() if design.made(table)]
    yield Stage("draw_results", Step.REPORT, tables, figures)
    last = [report.REPORT, report.RUN_RECORD, report.INPUTS]
    yield Stage(
        "write_report",
        Step.REPORT,
        reads=[output for output in design.outputs if output not in (CONVERTED, COUNTED, *last)],
        writes=last,
        settings={"settings": without_paths(design.config), "templates": _TEMPLATES},
        files={role: paths for role, paths in design.files.items() if role != "genotypes"},
    )
