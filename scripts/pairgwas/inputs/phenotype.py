"""Read the table of cases and controls."""

from dataclasses import dataclass

from pairgwas.base.errors import InputError
from pairgwas.base.user_tables import plain, read_rows

_COLUMNS = {"sample": ["sample", "sample id"], "status": ["status"]}
_STATUS = {"0": 0, "1": 1, "0.0": 0, "1.0": 1, "": None, "na": None, "-9": None}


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
        if plain(row["status"]) not in _STATUS:
            raise InputError(
                f"{place}: status is {row['status'][:30]!r}; it must be 0 (control), 1 (case) or NA"
            )
        status = _STATUS[plain(row["status"])]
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
