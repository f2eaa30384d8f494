import time
from contextlib import suppress

from snakemake.exceptions import WorkflowError

from pairgwas.core.config.discovery import study_files
from pairgwas.core.config.programs import require_phaser
from pairgwas.core.config.schema import complete
from pairgwas.core.config.yaml_files import check_config_file
from pairgwas.core.errors import InputError
from pairgwas.core.terminal import MARK_VARIABLE, tell_terminal
from pairgwas.pipeline import plan

STARTED = time.time()


def refuse(error):
    if MARK_VARIABLE in os.environ:
        print(for_user(f"error: {error}"), end="", file=sys.stderr)
    raise WorkflowError(str(error)) from None


if not config:
    refuse("No config was given. Write one with `pairgwas init`, and pass it with --configfile.")
try:
    for path in config_files():
        check_config_file(path)
    config = complete(config)
except InputError as error:
    refuse(error)
try:
    FILES = study_files(config)
    if IS_MAIN:
        require_phaser(config["phase"])
except InputError as error:
    # Downloads must work before the other files are in place.
    targets = requested_targets() or ["all"]
    FILES = {} if all(target.endswith("download") for target in targets) else refuse(error)

RESULTS = Path("results", config["name"])
LOGS = RESULTS / plan.LOGS
ENVIRONMENT = str(WORKFLOW / "envs" / "pairgwas.yaml")
if IS_MAIN:
    tell_terminal(folder=str(RESULTS.resolve()))

# Genotypes are controlled-access data, so nothing that a run writes is open to other users.
os.umask(os.umask(0o077) | 0o007)
with suppress(OSError):  # Snakemake made this before; in a shared folder, it may be a colleague's
    os.chmod(".snakemake", os.stat(".snakemake").st_mode & ~0o007)
os.environ.update(
    PYTHONPATH=os.pathsep.join(
        dict.fromkeys(
            filter(None, [str(SCRIPTS), *os.environ.get("PYTHONPATH", "").split(os.pathsep)])
        )
    )
)
if IS_HOST:
    # glibc is to reuse freed memory, or a job's page faults would take about a tenth of its time.
    for name, value in {"MMAP_MAX_": 0, "TRIM_THRESHOLD_": 1 << 32, "ARENA_MAX": 1}.items():
        os.environ.setdefault(f"MALLOC_{name}", str(value))
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


wildcard_constraints:
    shard=r"\d+",
    batch=r"\d+",
    kind="genes|trees|domains",


def show_input_errors():
    """End a failed run with its causes, which a cluster job could only write to its log."""
    logs = [*LOGS.glob("*.log"), *Path("downloads").glob("*.log")]
    texts = [log.read_text(errors="replace") for log in logs if log.stat().st_mtime >= STARTED - 1]
    for cause in dict.fromkeys(f"\n{text}".partition("\nerror: ")[2].strip() for text in texts):
        if cause:
            print(for_user(f"\nerror: {cause}"), end="", file=sys.stderr)
