"""Snakemake as `pairgwas run` starts it.

Snakemake reads its arguments, profiles and configs before the Snakefile can, and meets some faults
with a traceback or a hang. They are looked at here, in the process that imports Snakemake anyway.
This file is also the logger plugin through which the terminal follows the jobs.
"""

import argparse
import atexit
import gc
import logging
import os
import sys
import threading
from collections.abc import Sequence

from snakemake import cli
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from pairgwas.cli.arguments import TARGET_HINT, in_order, nested_setting
from pairgwas.core.config.yaml_files import check_config_file, read_yaml_nodes
from pairgwas.core.errors import InputError
from pairgwas.core.terminal import MARK_VARIABLE, error_text, for_user, tell_terminal


class LogHandler(LogHandlerBase):
    """Passes on how many jobs each rule has, and each that finishes."""

    writes_to_stream = writes_to_file = needs_rulegraph = False
    has_filter = has_formatter = True

    def __post_init__(self) -> None:
        self._rules: dict[int, str] = {}

    def emit(self, record: logging.LogRecord) -> None:
        if self.common_settings.dryrun:
            return
        match vars(record):
            case {"event": LogEvent.WORKFLOW_STARTED}:
                tell_terminal(executing=True)
            case {"event": LogEvent.RUN_INFO, "stats": counts}:
                tell_terminal(jobs=counts)
            case {"event": LogEvent.JOB_INFO, "jobid": number, "rule_name": rule}:
                self._rules[number] = rule
            case {"event": LogEvent.JOB_FINISHED, "job_id": number}:
                tell_terminal(finished=self._rules.get(number))


def _profiles(options: argparse.Namespace) -> list[str]:
    """The files of the profiles that Snakemake will read."""
    name = options.workflow_profile or "default"
    of_workflow = list(filter(os.path.exists, [name, os.path.join("profiles", name)]))
    found = map(cli.get_profile_dir, [*(options.profile or []), *of_workflow[:1]])
    return [str(path) for _, path in filter(None, found)]


def checked(arguments: Sequence[str]) -> list[str]:
    parser = cli.get_argument_parser()
    words = in_order(parser, arguments)
    options = parser.parse_args(words)
    if profiles := _profiles(options):
        for path in profiles:
            read_yaml_nodes(path)
        options = cli.get_argument_parser(profiles).parse_args(words)
    for number, path in enumerate(options.configfile):
        if path.is_file():
            check_config_file(path)
        elif not path.is_fifo():  # a pipe can be read only once
            raise InputError(f"--configfile: {path} is not a file. {TARGET_HINT * bool(number)}")
    if MARK_VARIABLE in os.environ:
        words += ["--logger", *options.logger, "pairgwas"]
    settings = list(map(nested_setting, options.config or []))
    return [*words, "--config", *settings] if settings else words  # the last --config counts


if __name__ == "__main__":
    # Registered here and not installed, so that plain Snakemake never imports it.
    LoggerPluginRegistry().register_plugin("pairgwas", sys.modules[__name__])
    try:
        sys.argv[1:] = checked(sys.argv[1:])
    except (InputError, OSError) as error:
        sys.exit(for_user(f"error: {error_text(error)}").removesuffix("\n"))
    atexit.register(gc.freeze)  # or Python would search all its libraries for garbage, to end
    try:
        cli.main()
    finally:
        # Snakemake leaves a timer running, for which Python would wait a second.
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()
