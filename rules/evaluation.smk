if "benchmark" in config:

    rule benchmark_genes:
        input:
            **user_files("known_genes"),
            genes=rules.rank_genes.output.ranked,
            loci=rules.read_genes.output.sets,
        output:
            auc=report(
                RESULTS / "benchmark/auc.tsv",
                caption="../resources/captions/auc.rst",
                category="Benchmark",
            ),
            roc=RESULTS / "benchmark/roc.tsv",
            listed=RESULTS / "benchmark/listed_genes.tsv",
            unmatched=RESULTS / "benchmark/unmatched.tsv",
        log:
            LOGS / "benchmark_genes.log",
        benchmark:
            TIMINGS / "benchmark_genes.tsv"
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **fixed_needs(mem_mb=2000),
        params:
            code=code("benchmark_genes"),
            files=stamp("known_genes"),
            settings={key: config["benchmark"][key] for key in ("top", "rank_by", "min_tested")},
        script:
            "../scripts/benchmark_genes.py"


if "impact" in config:

    rule count_impact:
        input:
            **user_files("mutations"),
            genes=rules.rank_genes.output.ranked,
            listing=only_if(GDC_PROJECT, [GDC_LISTING]),
        output:
            counts=RESULTS / "impact/counts.tsv",
        log:
            LOGS / "count_impact.log",
        benchmark:
            TIMINGS / "count_impact.tsv"
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **fixed_needs(mem_mb=2000),
        params:
            code=code("count_impact"),
            files=stamp("mutations"),
            top=config["impact"]["top"],
            seed=config["seed"],
        script:
            "../scripts/count_impact.py"
