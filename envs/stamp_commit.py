"""A build hook that puts the checkout's commit into the wheel, for run.json."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class StampCommit(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable" or not (Path(self.root, ".git").exists() and shutil.which("git")):
            return
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=False)
        if commit := done.stdout.strip():
            self._scratch = tempfile.TemporaryDirectory()
            stamp = Path(self._scratch.name, "COMMIT")
            stamp.write_text(commit)
            build_data["force_include"][str(stamp)] = "pairgwas/workflow/COMMIT"
