if config["phase"] == "beagle":

    rule phase_normals:
        input:
            store=rules.assemble_store.output[0],
            cohort=rules.select_ancestry.output.cohort,
            snps=rules.filter_snps.output.snps,
            **user_files("genetic_map"),
        output:
            directory(WORK / "phased/{shard}"),
        params:
            code=code("phase_normals"),
            files=stamp("genetic_map"),
            build=config["build"],
            seed=config["seed"],
            n_shards=config["shards"],
        log:
            LOGS / "phase_normals.{shard}.log",
        benchmark:
            TIMINGS / "phase_normals.{shard}.tsv"
        threads: THREADS
        resources:
            **scaled_needs(mb_per_billion_calls=2000, minutes=1500 / config["shards"], base_mb=1500 * THREADS),
        conda:
            ENVIRONMENT
        script:
            "../scripts/phase_normals.py"


if HAS_RETENTION:

    rule scan_tumors:
        input:
            store=rules.assemble_store.output[0],
            cohort=rules.select_ancestry.output.cohort,
            snps=rules.filter_snps.output.snps,
            phased=gathered(rules.phase_normals) if config["phase"] == "beagle" else [],
        output:
            directory(WORK / "scans/{shard}"),
        params:
            code=code("scan_tumors"),
            n_shards=config["shards"],
        log:
            LOGS / "scan_tumors.{shard}.log",
        benchmark:
            TIMINGS / "scan_tumors.{shard}.tsv"
        threads: THREADS
        resources:
            **scaled_needs(mb_per_million_snps=700, minutes=4),
        conda:
            ENVIRONMENT
        script:
            "../scripts/scan_tumors.py"

    rule score_retention:
        input:
            snps=rules.filter_snps.output.snps,
            scans=gathered(rules.scan_tumors),
        output:
            tests=WORK / "retention.parquet",
            calibration=WORK / "retention.json",
            frequency=RESULTS / "loh_frequency.tsv",
            segments=PRIVATE / "loh_segments.tsv.gz",
            rates=PRIVATE / "loh_rates.tsv",
        params:
            code=code("score_retention"),
        log:
            LOGS / "score_retention.log",
        benchmark:
            TIMINGS / "score_retention.tsv"
        threads: 1
        resources:
            **scaled_needs(mb_per_million_snps=500),
        conda:
            ENVIRONMENT
        script:
            "../scripts/score_retention.py"
