"""Write the report, and the record of how the run was made."""

from pathlib import Path

from job import Job, run
from pairgwas.base.files import write_json, write_text
from pairgwas.report.page import render_page, run_record
from pairgwas.report.results import Results


def main(job: Job) -> None:
    results = Results(dict(job.input.items()))
    record = run_record(results, job.params.settings)
    figures = {Path(path).stem: Path(path) for path in job.input.figures if path.endswith(".png")}
    write_json(job.output.run, record)
    write_text(
        job.output.report, render_page(results, record, figures, Path(job.input.locus_figures))
    )


run(main)
