"""The same study as a module, in conda, and from a read-only install."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

from support.studies import (
    ROOT,
    SMALL,
    assert_finds_the_planted_gene,
    call,
    command,
    run,
    simulate,
)

NOBODY = 65534


@pytest.mark.slow
def test_the_workflow_is_a_module(tmp_path):
    config = simulate(tmp_path / "s") | {
        "shards": 1,
        "engine": "exact",
        "forest": {"enabled": False},
    }
    (tmp_path / "Snakefile").write_text(
        f"module paired:\n    snakefile: {str(ROOT / 'Snakefile')!r}\n"
        "    config: config['paired']\n"
        "use rule * from paired as paired_*\n"
    )
    run(tmp_path / "s", {"paired": config, "unrelated": 1}, "paired_all", workflow=tmp_path)
    assert_finds_the_planted_gene(tmp_path / "s")
    assert (tmp_path / "s/results/simulated/report.html").exists()


def system_python():
    """One that any user can start, which a Python under root's home is not."""
    usable = [path for path in ("/usr/bin/python3", sys.executable) if os.path.exists(path)]
    check = "import sys, ensurepip; assert sys.version_info >= (3, 11)"
    return next(p for p in usable if subprocess.run([p, "-c", check], check=False).returncode == 0)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_fresh_read_only_install_does_the_main_job(source):
    if os.geteuid() != 0:
        pytest.skip("needs root, to act as an unprivileged user")
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        top.chmod(0o755)
        package = f"git+file://{ROOT}"
        if source == "wheel":
            call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", top, ROOT)
            [package] = top.glob("*.whl")
        call(system_python(), "-m", "venv", top / "venv", umask=0o022)
        call(top / "venv/bin/pip", "install", "--quiet", package, umask=0o022)
        (top / "home").mkdir(0o555)
        (top / "work").mkdir()
        os.chown(top / "work", NOBODY, NOBODY)
        env = {"HOME": str(top / "home"), "PATH": "/usr/bin:/bin"}
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "env": env}
        program, study = top / "venv/bin/pairgwas", top / "work/s"
        call(program, "simulate", study, *SMALL, cwd=top / "work", **user)
        call(program, "init", "mine.yaml", cwd=study, **user)
        settings = ["--config", "refflat=refFlat.txt", "phase=input", "shards=1"]
        call(
            program,
            "run",
            "--configfile",
            "mine.yaml",
            *settings,
            "--profile",
            "local",
            cwd=study,
            **user,
        )
        assert_finds_the_planted_gene(study, "my_study")
        assert (study / "results/my_study/report.html").exists()
        commit = json.loads((study / "results/my_study/run.json").read_text())["commit"]
        assert commit[:40] == call("git", "-C", ROOT, "rev-parse", "HEAD").strip()
        assert list((top / "home").iterdir()) == []


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda on the PATH")
def test_the_conda_environment_does_the_main_job(tmp_path):
    config = simulate(tmp_path / "s") | {"shards": 1}
    output = call(*command(tmp_path / "s", config, "all", "--sdm", "conda"))
    assert "Activating conda environment" in output
    assert_finds_the_planted_gene(tmp_path / "s")


@pytest.mark.slow
def test_the_lowest_allowed_versions_pass_the_tests(tmp_path):
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    lowest = [re.sub(r">=([\d.]+).*", r"==\1", need) for need in needs]
    assert all("==" in need for need in lowest)
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    call(tmp_path / "venv/bin/pip", "install", "--quiet", *lowest, f"{ROOT}[test]")
    # Every folder of the library's tests, but for the long calibrations, and one whole study.
    chosen = ["tests", "-k", "not _level and (not workflow or everything_is_accounted_for)"]
    print(call(tmp_path / "venv/bin/pytest", "-q", "-n2", *chosen, cwd=ROOT)[-300:])
