import time
from contextlib import suppress

from snakemake.exceptions import WorkflowError

from pairgwas.base.code_hash import code_hash
from pairgwas.base.config import complete, without_paths
from pairgwas.base.config_file import check_config_file
from pairgwas.base.errors import InputError
from pairgwas.inputs.discovery import (
    as_sources,
    fingerprint,
    genotype_kind,
    into_batches,
    study_files,
)
from pairgwas.retention.programs import require_phaser

STARTED = time.time()


def refuse(error):
    raise WorkflowError(str(error)) from None


if not config:
    refuse("No config was given. Write one with `pairgwas init`, and pass it with --configfile.")
try:
    for path in workflow.configfiles:
        check_config_file(path)
    config = complete(config)
except InputError as error:
    refuse(error)
try:
    FILES = study_files(config)
    if workflow.is_main_process:
        require_phaser(config["phase"])
except InputError as error:
    # Downloads must work before the other files are in place. Snakemake parses this file before it
    # tells its targets, so only the command line knows.
    FILES = {} if "download" in sys.argv else refuse(error)

RESULTS = Path("results", config["name"])
PRIVATE = RESULTS / "private"
WORK = PRIVATE / "work"
LOGS = PRIVATE / "logs"
TIMINGS = PRIVATE / "timings"
ENVIRONMENT = str(WORKFLOW / "envs" / "pairgwas.yaml")

KIND = genotype_kind(config["genotypes"])
BATCHES = into_batches(as_sources(KIND, FILES.get("genotypes", [])), config["genotypes"]["batches"])
SHARDS = range(config["shards"])
PAIRED = "pairs" in config
HAS_FOREST = config["forest"]["enabled"]
HAS_PHENOTYPE = "phenotype" in config
HAS_RETENTION = config["phase"] != "none"
HAS_CHAINS = PAIRED and config["engine"] == "mcmc"

GENOTYPE_MB = sum(map(os.path.getsize, FILES.get("genotypes", []))) / 1e6
# A small study's jobs are mostly start-up, so they do better side by side than threaded.
THREADS = 4 if GENOTYPE_MB > 50 else 1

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


wildcard_constraints:
    shard=r"\d+",
    batch=r"\d+",
    kind="genes|trees|domains",


def code(script):
    """A param that reruns a rule when its script, or library code beneath it, changes."""
    return code_hash(SCRIPTS / f"{script}.py")


def user_files(*keys):
    """Named inputs for those of the config's files that are given."""
    return {key: FILES[key] for key in keys if key in FILES}


def stamp(*keys):
    """A param that reruns a rule when one of the user's files is replaced."""
    return fingerprint(path for paths in user_files(*keys).values() for path in paths)


def batch_files(wildcards):
    return [path for source in BATCHES[wildcards.batch] for path in source]


def only_if(condition, files):
    return files if condition else []


def gathered(scattered):
    return expand(scattered.output, shard=SHARDS)


def show_input_errors():
    """End a failed run with its causes, which a cluster job could only write to its log."""
    logs = [*LOGS.glob("*.log"), *Path("downloads").glob("*.log")]
    texts = [log.read_text(errors="replace") for log in logs if log.stat().st_mtime >= STARTED - 1]
    for cause in dict.fromkeys(f"\n{text}".partition("\nerror: ")[2].strip() for text in texts):
        if cause:
            print(f"\nerror: {cause}", file=sys.stderr)
