"""Read the table of cases and controls."""

from dataclasses import dataclass

from pairgwas.base.errors import InputError
from pairgwas.base.user_tables import plain, read_rows, whole_number

_COLUMNS = {"sample": ["sample", "sample id"], "status": ["status"]}
_UNKNOWN = ("", "na", "-9")


@dataclass(frozen=True)
class Phenotype:
    """`status` is None where unknown, and `stratum` where the table has no such column."""

    status: int | None
    stratum: str | None


def read_phenotype(path: str) -> dict[str, Phenotype]:
    phenotypes: dict[str, Phenotype] = {}
    spellings: dict[str, str] = {}
    for line, row in read_rows(path, _COLUMNS, {"stratum": ["stratum", "strata"]}):
        place = f"{path}, line {line:,}"
        is_known = plain(row["status"]) not in _UNKNOWN
        status = whole_number(row["status"], path, line, "status") if is_known else None
        if status not in (0, 1, None):
            raise InputError(
                f"{place}: status is '{status}'; it must be 0 (control), 1 (case) or NA"
            )
        if not row["sample"] or (status is not None and row.get("stratum") == ""):
            raise InputError(f"{place}: the sample or its stratum is empty")
        if row["sample"] in phenotypes:
            raise InputError(f"{place}: {row['sample']} is listed twice")
        stratum = row.get("stratum")
        if stratum:
            stratum = spellings.setdefault(plain(stratum), stratum)
        phenotypes[row["sample"]] = Phenotype(status, stratum)
    if not {0, 1} <= {phenotype.status for phenotype in phenotypes.values()}:
        raise InputError(f"{path}: there must be both controls (status 0) and cases (status 1)")
    return phenotypes
