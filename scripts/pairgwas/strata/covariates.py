"""Read the columns that `strata` names, from the covariates table or else the pairs table."""

from collections.abc import Mapping, Sequence

import pandas as pd

from pairgwas.base.errors import InputError, name_some
from pairgwas.people.labels import PATIENT_HEADINGS
from pairgwas.tables.typed import find_header, plain, read_rows, require_header
from pairgwas.tables.unknown import is_unknown

UNASKED = ("normal_kind", "plate", "ancestry")
_PATIENT = {"patient": [*PATIENT_HEADINGS, "case id", "sample id", "IID"]}
_SIGNS = {"+", "-"}


def _read_column(path: str, name: str) -> dict[str, str]:
    """The known cells by patient. Beside a +, a - means negative."""
    rows = list(read_rows(path, _PATIENT | {"cell": [name]}))
    signs = _SIGNS if any(row["cell"] == "+" for _, row in rows) else set()
    cells: dict[str, str] = {}
    for line, row in rows:
        if is_unknown(row["cell"]) and row["cell"] not in signs:
            continue
        if plain(earlier := cells.setdefault(row["patient"], row["cell"])) != plain(row["cell"]):
            raise InputError(
                f"{path}, line {line:,}: {name} of {row['patient']} is {row['cell']} here and"
                f" {earlier} above. Keep one row for each patient."
            )
    return cells


def _no_such_column(name: str, files: Mapping[str, Sequence[str]]) -> InputError:
    if "covariates" not in files:
        where = f"{files['pairs'][0]} has no column {name}. Add it, or name a table as covariates."
    else:
        [path] = files["covariates"]
        headings = name_some(require_header(path, _PATIENT).cells, 12)
        where = f"{path} has no column {name}, nor has the pairs table. Its columns: {headings}."
    return InputError(f"config: strata: {where}")


def _of_patients(cells: dict[str, str], patients: pd.DataFrame, path: str, name: str) -> pd.Series:
    """A table may list a patient by either sample."""
    found = patients["patient"].map(cells).astype("str")
    for tissue in ("tumor", "normal"):
        found = found.fillna(patients[tissue].map(cells).astype("str"))
    if found.isna().all():
        raise InputError(
            f"{path}: no patient of the study has a known {name}. It lists"
            f" {name_some(cells, 3) or 'nobody with one'}, and the study has"
            f" {name_some(patients['patient'], 3)}."
        )
    return found


def read_covariates(
    names: Sequence[str], files: Mapping[str, Sequence[str]], patients: pd.DataFrame
) -> dict[str, pd.Series]:
    """Each named column's cells, for `patients`. Those that pairgwas can work out may be absent."""
    columns = {}
    paths = [files[key][0] for key in ("covariates", "pairs") if key in files]
    for name in names:
        path = next((own for own in paths if find_header(own, _PATIENT | {"cell": [name]})), None)
        if path:
            columns[name] = _of_patients(_read_column(path, name), patients, path, name)
        elif name not in UNASKED:
            raise _no_such_column(name, files)
    return columns
