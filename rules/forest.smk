if HAS_FOREST:

    rule grow_forest:
        input:
            store=rules.assemble_store.output[0],
            cohort=rules.select_ancestry.output.cohort,
            snps=rules.filter_snps.output.snps,
        output:
            directory(WORK / "forest/{shard}"),
        log:
            LOGS / "grow_forest.{shard}.log",
        benchmark:
            TIMINGS / "grow_forest.{shard}.tsv"
        conda:
            ENVIRONMENT
        threads: THREADS
        resources:
            **scaled_needs(mb_per_million_snps=300, mb_per_billion_calls=250, minutes=8),
        params:
            code=code("grow_forest"),
            settings=config["forest"],
            seed=config["seed"],
            n_shards=config["shards"],
            with_variables=HAS_PHENOTYPE,
        script:
            "../scripts/grow_forest.py"


if HAS_PHENOTYPE:

    rule associate_nodes:
        input:
            cohort=rules.select_ancestry.output.cohort,
            forest=rules.grow_forest.output,
        output:
            directory(WORK / "association/{shard}"),
        log:
            LOGS / "associate_nodes.{shard}.log",
        benchmark:
            TIMINGS / "associate_nodes.{shard}.tsv"
        conda:
            ENVIRONMENT
        threads: THREADS
        resources:
            **scaled_needs(
                mb_per_billion_calls=100, minutes=config["association"]["permutations"] / 250
            ),
        params:
            code=code("associate_nodes"),
            permutations=config["association"]["permutations"],
            seed=config["seed"],
        script:
            "../scripts/associate_nodes.py"

    rule judge_nodes:
        input:
            forest=gathered(rules.grow_forest),
            tests=gathered(rules.associate_nodes),
        output:
            verdicts=WORK / "verdicts.parquet",
            summary=WORK / "hits.parquet",
            hits=report(
                RESULTS / "fltm/hits.tsv",
                caption="../resources/captions/hits.rst",
                category="Results",
            ),
            thresholds=RESULTS / "fltm/thresholds.tsv",
        log:
            LOGS / "judge_nodes.log",
        benchmark:
            TIMINGS / "judge_nodes.tsv"
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **scaled_needs(mb_per_million_snps=900),
        params:
            code=code("judge_nodes"),
            alpha=config["association"]["alpha"],
        script:
            "../scripts/judge_nodes.py"


if HAS_FOREST:

    rule join_forest:
        input:
            cohort=rules.select_ancestry.output.cohort,
            forest=gathered(rules.grow_forest),
            verdicts=[rules.judge_nodes.output.verdicts] if HAS_PHENOTYPE else [],
        output:
            all_nodes=WORK / "nodes.parquet",
            nodes=RESULTS / "fltm/nodes.tsv.gz",
            probabilities=RESULTS / "fltm/probabilities.tsv.gz",
            values=PRIVATE / "latent_values.tsv.gz",
        log:
            LOGS / "join_forest.log",
        benchmark:
            TIMINGS / "join_forest.tsv"
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **scaled_needs(mb_per_million_snps=200),
        params:
            code=code("join_forest"),
        script:
            "../scripts/join_forest.py"
