from pairgwas.retention import outputs as retention

if config["phase"] == "beagle":

    rule phase_normals:
        input:
            reads(STORE, COHORT, SNPS),
            **user_files("genetic_map"),
        output:
            writes(retention.PHASED),
        threads: THREADS
        resources:
            **scaled_needs(
                mb_per_billion_calls=2000, minutes=1500 / config["shards"], base_mb=1500 * THREADS
            ),
        params:
            build=config["build"],
            seed=config["seed"],
        script:
            "../scripts/phase_normals.py"


if config["phase"] != "none":

    rule scan_tumors:
        input:
            reads(STORE, COHORT, SNPS, *made(retention.PHASED)),
        output:
            writes(retention.SUMS, retention.SHARD_SEGMENTS, retention.SHARD_RATES),
        threads: THREADS
        resources:
            **scaled_needs(mb_per_million_snps=700, minutes=4),
        script:
            "../scripts/scan_tumors.py"

    rule score_retention:
        input:
            reads(SNPS, retention.SUMS, retention.SHARD_SEGMENTS, retention.SHARD_RATES),
        output:
            writes(retention.RETENTION, retention.RETENTION_CALIBRATION),
            writes(retention.LOH_FREQUENCY, retention.LOH_SEGMENTS, retention.LOH_RATES),
        resources:
            **scaled_needs(mb_per_million_snps=500),
        script:
            "../scripts/score_retention.py"
