if "domains" in FILES:

    rule read_domains:
        input:
            **user_files("domains"),
        output:
            WORK / "domains/sets.parquet",
        log:
            LOGS / "read_domains.log",
        benchmark:
            TIMINGS / "read_domains.tsv"
        priority: 10
        localrule: True
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **fixed_needs(),
        params:
            code=code("read_domains"),
            files=stamp("domains"),
            build=config["build"],
        script:
            "../scripts/read_domains.py"


if PAIRED:

    rule map_sets:
        input:
            store=rules.assemble_store.output[0],
            cohort=rules.select_ancestry.output.cohort,
            snps=rules.filter_snps.output.snps,
            steps=rules.filter_snps.output.steps,
            sets=set_source,
        output:
            directory(WORK / "layouts/{kind}"),
        log:
            LOGS / "map_sets.{kind}.log",
        benchmark:
            TIMINGS / "map_sets.{kind}.tsv"
        conda:
            ENVIRONMENT
        threads: THREADS
        resources:
            **scaled_needs(mb_per_million_snps=700),
        params:
            code=code("map_sets"),
            settings=config["genes"],
        script:
            "../scripts/map_sets.py"


if HAS_CHAINS:

    rule sample_segments:
        input:
            layout=layout_of("genes"),
            snps=rules.weigh_snps.input.snps,
            calibration=rules.fit_snps.output.calibration,
        output:
            directory(WORK / "chains/{shard}"),
        log:
            LOGS / "sample_segments.{shard}.log",
        benchmark:
            TIMINGS / "sample_segments.{shard}.tsv"
        conda:
            ENVIRONMENT
        threads: THREADS
        resources:
            **scaled_needs(
                mb_per_million_snps=300,
                minutes=config["mcmc"]["chains"]
                * config["mcmc"]["draws"]
                * config["mcmc"]["thin"]
                / 300,
            ),
        params:
            code=code("sample_segments"),
            priors=config["priors"],
            published_risk=config["published_risk"],
            chains=config["mcmc"],
            seed=config["seed"],
            n_shards=config["shards"],
        script:
            "../scripts/sample_segments.py"


if PAIRED:

    rule rank_genes:
        input:
            layout=layout_of("genes"),
            snps=[*snp_tests(), *rules.weigh_snps.output],
            chains=gathered(rules.sample_segments) if HAS_CHAINS else [],
        output:
            genes=report(
                RESULTS / "genes.tsv",
                caption="../resources/captions/genes.rst",
                category="Results",
            ),
            segments=RESULTS / "segments.tsv.gz",
            members=RESULTS / "segment_snps.tsv.gz",
            paper=expand(RESULTS / "paper/table{number}.tsv", number=range(2, 6)),
            ranked=WORK / "ranked_genes.parquet",
            scored=WORK / "scored_segments.parquet",
            sampled=WORK / "sampled_snps.parquet",
        log:
            LOGS / "rank_genes.log",
        benchmark:
            TIMINGS / "rank_genes.tsv"
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **scaled_needs(mb_per_million_snps=700),
        params:
            code=code("rank_genes"),
            priors=config["priors"],
        script:
            "../scripts/rank_genes.py"

    rule tabulate_snps:
        input:
            snps=[*snp_tests(), rules.fit_snps.output.fits, *rules.weigh_snps.output],
            sampled=rules.rank_genes.output.sampled,
        output:
            RESULTS / "snps.tsv.gz",
        log:
            LOGS / "tabulate_snps.log",
        benchmark:
            TIMINGS / "tabulate_snps.tsv"
        conda:
            ENVIRONMENT
        threads: THREADS
        resources:
            **scaled_needs(mb_per_million_snps=200, minutes=2),
        params:
            code=code("tabulate_snps"),
            priors=config["priors"],
        script:
            "../scripts/tabulate_snps.py"
