"""The same study on a cluster, as a module, in conda, and from a read-only install."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml

from pairgwas.cli import main
from support.studies import (
    ROOT,
    SMALL,
    assert_finds_the_planted_gene,
    assert_same_tables,
    command,
    planned_rules,
    run,
    simulate,
)

NOBODY = 65534


def call(*words, **options):
    done = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout + done.stderr


def test_the_demo_on_slurm_equals_the_local_run(tmp_path):
    node = os.environ.get("PAIRGWAS_SLURM_NODE")
    if not (node and shutil.which("slurmctld") and os.geteuid() == 0):
        pytest.skip(
            "needs root, SLURM, and PAIRGWAS_SLURM_NODE naming a script that starts one node"
        )
    config = yaml.safe_load((ROOT / "config/demo.yaml").read_text())
    assert main(["simulate", str(tmp_path / "local")]) == 0
    shutil.copytree(tmp_path / "local", tmp_path / "cluster")
    run(tmp_path / "local", config)
    # munge wants every folder above its socket to be open, and pytest's are not.
    with tempfile.TemporaryDirectory() as state:
        Path(state).chmod(0o755)
        isolated = ["unshare", "--net", "--mount", "bash", node, Path(state, "slurm"), "--"]
        study = ["-d", tmp_path / "cluster", "--configfile", ROOT / "config/demo.yaml"]
        program = Path(sys.executable).with_name("pairgwas")
        output = call(*isolated, program, "run", "--profile", "slurm", *study, timeout=900)
    assert output.count("has been submitted with SLURM jobid") >= 20
    assert_same_tables(
        *(tmp_path / where / "results/simulated_demo" for where in ("cluster", "local"))
    )


def test_a_study_of_tcgas_size_makes_few_jobs(tmp_path):
    for number in range(2200):
        (tmp_path / "brca/birdseed" / str(number)).mkdir(parents=True)
        (tmp_path / f"brca/birdseed/{number}/a{number}.birdseed.data.txt").touch()
    for name in (
        "gdc_sample_sheet.tsv",
        "clinical.tsv",
        "cosmic.csv",
        "../GenomeWideSNP_6.na35.annot.csv",
    ):
        (tmp_path / "brca" / name).touch()
    (tmp_path / "beagle").touch(0o755)
    config = yaml.safe_load((ROOT / "config/tcga_brca.yaml").read_text())
    assert 30 < len(planned_rules(tmp_path, config)) <= 50
    path = {"env": os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}}
    assert len(planned_rules(tmp_path, config | {"phase": "beagle", "shards": 22}, **path)) <= 150


def test_the_workflow_is_a_module(tmp_path):
    config = simulate(tmp_path / "s") | {"shards": 1, "engine": "exact"}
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


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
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
        assert list((top / "home").iterdir()) == []


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda on the PATH")
def test_the_conda_environment_does_the_main_job(tmp_path):
    config = simulate(tmp_path / "s") | {"shards": 1}
    output = call(*command(tmp_path / "s", config, "all", "--sdm", "conda"))
    assert "Activating conda environment" in output
    assert_finds_the_planted_gene(tmp_path / "s")
