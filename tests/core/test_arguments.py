"""The command line, before Snakemake or a simulator starts."""

import os
import re
import resource
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import pytest
from snakemake.cli import get_argument_parser, parse_config
from snakemake.utils import update_config

import launch
from pairgwas import cli
from pairgwas.cli.arguments import in_order, nested_setting
from pairgwas.core.config.schema import complete
from pairgwas.core.errors import InputError
from pairgwas.core.memory import peak as memory

LEAST = {"name": "a", "build": "hg19", "genotypes": {"vcf": "a.vcf"}, "pairs": "pairs.tsv"}


@pytest.fixture(scope="module")
def parser():
    return get_argument_parser()


@pytest.mark.parametrize("command", ["", *cli._COMMANDS])
def test_every_help_page_prints(command, capsys):
    with pytest.raises(SystemExit) as stop:
        sys.exit(cli.main([*command.split(), "--help"]))
    assert stop.value.code == 0
    page = capsys.readouterr().out
    assert page.startswith(f"usage: pairgwas {command}")
    assert "%%" not in page


@pytest.mark.parametrize(
    ("line", "targets", "others"),
    [
        ("--configfile a b check", ["check"], {"configfile": [Path("a"), Path("b")]}),
        ("--configfile=a rank_genes", ["rank_genes"], {"configfile": [Path("a")]}),
        ("check --configfile a results/x/run.json", ["check", "results/x/run.json"], {}),
        ("--configfile check -d download", [], {"directory": Path("download")}),
        ("--config aa=1 download -C bb=2", ["download"], {"config": ["aa=1", "bb=2"]}),
        ("--config=aa=1 --config bb=results/x", [], {"config": ["aa=1", "bb=results/x"]}),
        ("--default-res slurm_account=a check", ["check"], {}),
        ("--dag check", ["check"], {"dag": "dot"}),
        ("-q all", [], {"targets": set()}),
        ("-c2 check -np download", ["check", "download"], {"cores": 2, "dryrun": True}),
        ("-R rank_genes results/x/a", [], {"forcerun": {"rank_genes", "results/x/a"}}),
        ("-R rank_genes check", ["check"], {"forcerun": {"rank_genes"}}),
        ("--report results/a.html", [], {"report": Path("results/a.html")}),
        ("--until filter_snps -- rank_genes", ["rank_genes"], {"until": {"filter_snps"}}),
    ],
)
def test_a_target_may_follow_the_options(parser, line, targets, others):
    options = parser.parse_args(in_order(parser, line.split()))
    assert list(options.targets) == targets
    assert {name: getattr(options, name) for name in others} == others


def test_a_setting_may_be_named_as_the_reference_names_it():
    config = deepcopy(LEAST | {"qc": {"hwe_p": 0.5}, "ancestry": {"labels": "a"}})
    settings = ["qc.maf=0.1", "forest.enabled=false", "mcmc={chains: 2}", "ancestry.labels="]
    settings += ["genotypes.vcf=[a.vcf, b.vcf]", "benchmark.genes=Müller's, 2.txt", "seed=7"]
    update_config(config, parse_config(list(map(nested_setting, settings))))
    config = complete(config)
    assert (config["qc"]["maf"], config["qc"]["hwe_p"]) == (0.1, 0.5)
    assert (config["forest"]["enabled"], config["mcmc"]["chains"], config["seed"]) == (False, 2, 7)
    assert "labels" not in config["ancestry"]
    assert config["genotypes"]["vcf"] == ["a.vcf", "b.vcf"]
    assert config["benchmark"]["genes"] == "Müller's, 2.txt"


@pytest.mark.parametrize("setting", ["qc.maf", "qc..maf=1", "=1", "a=1", "rank_genes"])
def test_a_setting_that_snakemake_cannot_parse_gets_a_message(setting):
    with pytest.raises(InputError, match="is not KEY=VALUE"):
        nested_setting(setting)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--configfile loop.yaml", "loop.yaml: nested more than 50"),
        ("--configfiles=loop.yaml", "loop.yaml: nested more than 50"),
        ("--profile loop.yaml", "loop.yaml: nested more than 50"),
        ("--workflow-profile names.yaml", "loop.yaml: nested more than 50"),
        ("--profile sets.yaml", "--config qc.maf: nested more than 50"),
        ("--config qc=" + "[" * 500, "--config qc: nested more than 50"),
        ("--configfile lacking.yaml", "lacking.yaml is not a file"),
        ("--configfile names.yaml rank_genes", "rank_genes is not a file. If it is a target"),
    ],
    ids=lambda text: text[:40],
)
def test_a_config_is_checked_by_every_way_in(tmp_path, monkeypatch, line, cause):
    monkeypatch.chdir(tmp_path)
    Path("loop.yaml").write_text("qc: &qc {maf: *qc}\n")
    Path("names.yaml").write_text("configfile: loop.yaml\n")
    Path("sets.yaml").write_text("config: ['qc.maf=&a [*a]']\n")
    with pytest.raises(InputError, match=cause):
        launch.checked(line.split())


def test_a_write_that_fails_names_its_path(tmp_path):
    def allow_small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    done = subprocess.run(
        [Path(sys.executable).with_name("pairgwas"), "init", tmp_path / "study.yaml"],
        preexec_fn=allow_small_files,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1
    assert re.fullmatch(rf"error: .*too large, while writing {tmp_path}/study.yaml\n", done.stderr)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("platform", "unit"), [("linux", 1 << 10), ("darwin", 1 << 20)])
def test_the_peak_of_memory_is_in_megabytes(monkeypatch, platform, unit):
    usage = {resource.RUSAGE_SELF: 300 * unit, resource.RUSAGE_CHILDREN: 20 * unit}
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(
        resource, "getrusage", lambda kind: resource.struct_rusage([0, 0, usage[kind], *[0] * 13])
    )
    assert memory.peak_mb() == 320
