"""Where phase can come from. Light enough for the Snakefile to ask before any work starts."""

import shutil
from collections.abc import Sequence

from pairgwas.base.errors import InputError
from pairgwas.inputs.vcf_header import has_phase


def require_phase(source: str, genotype_files: Sequence[str]) -> None:
    if source == "beagle" and not shutil.which("beagle"):
        raise InputError(
            "config: phase: beagle is not installed; there is no `beagle` on the PATH. Install"
            " Debian's package of that name, or load your cluster's module for Beagle 5."
        )
    if source == "input" and not any(map(has_phase, genotype_files)):
        raise InputError(
            f"{genotype_files[0]}: phase: input needs phased normals (0|1), and no call in the"
            " first records is phased. Use phase: beagle to have them phased."
        )
