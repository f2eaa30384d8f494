"""Running under SLURM."""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import yaml

from pairgwas.cli import main
from support.studies import (
    ROOT,
    assert_same_tables,
    call,
    planned_rules,
    run,
    simulate,
    with_everything,
)


@pytest.mark.slow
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


def test_every_job_states_its_needs_and_a_retry_raises_them(tmp_path):
    config = with_everything(simulate(tmp_path / "s"))
    needs = []
    for attempt in "12":
        output = run(tmp_path / "s", config, "--dry-run", "--attempt", attempt)
        lines = re.findall(r"resources: .*", output)
        found = [
            [re.search(rf"{key}=(\d+)", line)[1] for key in ("mem_mb", "runtime")] for line in lines
        ]
        needs.append(np.array(found, int).sum(axis=0))
        assert len(lines) > 30
    assert needs[1] == pytest.approx(2 * needs[0], rel=0.01)
