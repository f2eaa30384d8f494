import os
import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

WORKFLOW = Path(workflow.snakefile).resolve().parent
SCRIPTS = WORKFLOW / "scripts"

# The library beside this file must come before any installed copy, here and in every job.
sys.path.insert(0, str(SCRIPTS))


report: "resources/captions/workflow.rst"


include: "rules/common.smk"
include: "rules/needs.smk"
include: "rules/wiring.smk"
include: "rules/downloads.smk"


if FILES:

    include: "rules/inputs.smk"
    include: "rules/cohort.smk"
    include: "rules/snps.smk"
    include: "rules/retention.smk"
    include: "rules/forest.smk"
    include: "rules/sets.smk"
    include: "rules/regions.smk"
    include: "rules/evaluation.smk"
    include: "rules/report.smk"

    rule all:
        default_target: True
        input:
            final_outputs(),
        localrule: True
        resources:
            **fixed_needs(),


onerror:
    show_input_errors()
