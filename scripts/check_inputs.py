"""Say what a run would find, without reading any genotype."""

from job import Job, run
from pairgwas.inputs.preflight import preflight


def main(job: Job) -> None:
    files = {name: list(paths) for name, paths in job.input.items()}
    if downloaded := files.pop("downloaded"):
        files["refflat"] = downloaded
    for path in job.params.waiting:
        job.say(f"to be downloaded: {path}")
    preflight(job.params.config, files, job.say)
    job.say("The inputs are ready for a run.")


run(main)
