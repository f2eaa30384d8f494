# Which tables and figures a study has, given its config.

from pairgwas.base.files import checksum


def snp_tests():
    """The tables that have a row for each kept SNP, up to its p-values."""
    return [
        rules.filter_snps.output.snps,
        rules.fit_snps.output.tests,
        *([rules.score_retention.output.tests] if HAS_RETENTION else []),
    ]


def set_source(wildcards):
    name = {"genes": "read_genes", "domains": "read_domains", "trees": "join_forest"}[
        wildcards.kind
    ]
    return getattr(rules, name).output[0]


def layout_of(kind):
    return WORK / "layouts" / kind


def result_tables():
    """The inputs of the figures and of the report, by the names that report.results knows."""
    wanted = [
        ("steps", "filter_snps", "steps", True),
        ("genes", "rank_genes", "ranked", PAIRED),
        ("segments", "rank_genes", "scored", HAS_CHAINS),
        ("annotation", "read_genes", "annotation", PAIRED),
        ("calibration", "fit_snps", "calibration", PAIRED),
        ("retention", "score_retention", "calibration", HAS_RETENTION),
        ("loh_frequency", "score_retention", "frequency", HAS_RETENTION),
        ("nodes", "join_forest", "all_nodes", HAS_PHENOTYPE),
        ("hits", "judge_nodes", "summary", HAS_PHENOTYPE),
        ("thresholds", "judge_nodes", "thresholds", HAS_PHENOTYPE),
        ("trees", "rank_trees", "ranked", PAIRED and HAS_FOREST),
        ("domains", "rank_domains", "ranked", "domains" in FILES),
        ("pathways", "rank_pathways", "ranked", "pathways" in FILES),
        ("auc", "benchmark_genes", "auc", "benchmark" in config),
        ("roc", "benchmark_genes", "roc", "benchmark" in config),
        ("listed", "benchmark_genes", "listed", "benchmark" in config),
        ("impact", "count_impact", "counts", "impact" in config),
    ]
    tables = {name: getattr(rules, source).output[key] for name, source, key, has in wanted if has}
    return tables | {"snps": snp_tests() if PAIRED else []}


def figure(name, category):
    """A figure's two files, with the PNG in `snakemake --report`."""
    caption = f"../resources/captions/{name}.rst"
    png = report(RESULTS / "figures" / f"{name}.png", caption=caption, category=category)
    return [png, RESULTS / "figures" / f"{name}.pdf"]


def result_figures():
    wanted = [
        ("manhattan", "Results", PAIRED),
        ("qq", "Results", PAIRED),
        ("length", "Benchmark", PAIRED),
        ("roc", "Benchmark", "benchmark" in config),
        ("impact", "Benchmark", "impact" in config),
        ("chains", "Quality control", HAS_CHAINS),
        ("association", "Results", HAS_PHENOTYPE),
    ]
    return [file for name, category, has in wanted if has for file in figure(name, category)]


def templates_hash():
    """A param that reruns the report when a template or a caption changes."""
    files = sorted((WORKFLOW / "resources").rglob("*.*"))
    return "".join(checksum(file)[:4] for file in files)


def final_outputs():
    rules_wanted = {"write_report": True, "tabulate_snps": PAIRED, "join_forest": HAS_FOREST}
    named = [*filter(rules_wanted.get, rules_wanted), "filter_snps", "select_ancestry"]
    named += only_if(PAIRED, ["rank_genes"])
    return [file for name in named for file in getattr(rules, name).output]
