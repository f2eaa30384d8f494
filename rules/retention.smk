if config["phase"] == "beagle":

    rule phase_normals:
        input:
            **user_files("genetic_map"),
            store=rules.assemble_store.output[0],
            cohort=rules.select_ancestry.output.cohort,
            snps=rules.filter_snps.output.snps,
        output:
            directory(WORK / "phased/{shard}"),
        log:
            LOGS / "phase_normals.{shard}.log",
        benchmark:
            TIMINGS / "phase_normals.{shard}.tsv"
        conda:
            ENVIRONMENT
        threads: THREADS
        resources:
            **scaled_needs(
                mb_per_billion_calls=2000, minutes=1500 / config["shards"], base_mb=1500 * THREADS
            ),
        params:
            code=code("phase_normals"),
            files=stamp("genetic_map"),
            build=config["build"],
            seed=config["seed"],
            n_shards=config["shards"],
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
        log:
            LOGS / "scan_tumors.{shard}.log",
        benchmark:
            TIMINGS / "scan_tumors.{shard}.tsv"
        conda:
            ENVIRONMENT
        threads: THREADS
        resources:
            **scaled_needs(mb_per_million_snps=700, minutes=4),
        params:
            code=code("scan_tumors"),
            n_shards=config["shards"],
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
        log:
            LOGS / "score_retention.log",
        benchmark:
            TIMINGS / "score_retention.tsv"
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **scaled_needs(mb_per_million_snps=500),
        params:
            code=code("score_retention"),
        script:
            "../scripts/score_retention.py"
