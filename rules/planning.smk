# The plan decides what is out of date; see scripts/pairgwas/pipeline/plan.py. Here Snakemake is
# told of its decisions, through the file that begin_run writes and every other job waits for.

from pairgwas.core.config.schema import without_paths
from pairgwas.core.files import write_text
from pairgwas.pipeline.jobs import jobs_of, receipt_of
from pairgwas.pipeline.plan import PLAN, Plan, all_that_can_be_written
from pairgwas.pipeline.sources import Sources


def in_results(paths):
    return [str(RESULTS / path) for path in paths]


def is_wanted_anyway(job):
    """Whether a job that is up to date is forced, or has lost an output."""
    written = in_results([receipt_of(job.name), *job.paths(job.stage.writes)])
    lasting = set(written) - set(in_results(job.paths(job.stage.temporary)))
    return is_forced(written) or not all(map(os.path.exists, lasting))


def plan_as_input(job):
    """A job that is out of date follows begin_run. Any other only waits for it."""
    # Once begin_run is to run, Snakemake asks no job that waits for it for reasons of its own.
    is_due = IS_MAIN and (not THE_PLAN.is_done(job.name) or (IS_NEW_PLAN and is_wanted_anyway(job)))
    return RESULTS / PLAN if is_due else ancient(RESULTS / PLAN)


def sign_of_a_new_plan(wildcards):
    """A file that is newer than the saved plan, and counts only if this plan is another."""
    path = f".snakemake/pairgwas/{config['name']}"
    if IS_HOST:
        leave_code_to_the_plan()
    if IS_MAIN:
        write_text(path, str(STARTED))
    if CAUSES:  # Snakemake's own reason for each such job is only that the plan is new
        say_once(f"Some results are out of date: {'; '.join(cause for _, cause in CAUSES)}.")
    return path if IS_NEW_PLAN else ancient(path)


def require_honorable_options(is_touch, triggers, has_ancient):
    """Results that are kept in spite of a change would not be what run.json says they are."""
    if is_touch and (IS_HOST or CAUSES):
        refuse(
            "--touch is not supported, since run.json must describe the files and settings that"
            " made the results. To move a study without a rerun, keep its files' times, as"
            " `cp -a` and `rsync -a` do."
        )
    for trigger, cause in CAUSES:
        option = f"--rerun-triggers without {trigger}" * (trigger not in triggers)
        if trigger == "mtime" and has_ancient:
            option = "--consider-ancient"
        if option:
            refuse(
                f"{option} would keep results that are out of date: {cause}. Undo that change, or"
                " run without the option."
            )


JOBS = jobs_of(config, FILES | DOWNLOADS)
THE_PLAN = Plan(RESULTS, Sources.now(without_paths(config), FILES))
CONFIG_HASH = THE_PLAN.sources.config_hash()
CAUSES, IS_NEW_PLAN = [], False
if IS_MAIN:
    # Only on Linux is it safe to fork with the library's imports loaded.
    if IS_HOST and sys.platform == "linux":
        fork_local_jobs(list(dict.fromkeys(job.script for job in JOBS.values())))
    THE_PLAN.add_jobs(JOBS.values(), DOWNLOADED_FILES)
    saved_plan = Plan.saved(RESULTS)
    CAUSES = THE_PLAN.causes_of_rerun(saved_plan)
    IS_NEW_PLAN = bool(CAUSES) or saved_plan.content() != THE_PLAN.content()
    check_options_before_executing(require_honorable_options)
    tell_terminal(steps={job.stage.name: job.stage.step for job in JOBS.values()})
