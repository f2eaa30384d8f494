# What each rule reads and writes is declared in scripts/pairgwas/pipeline/stages/imbalance.py.

if stage := STAGES.get("phase_normals"):

    rule phase_normals:
        """Phase the cohort's normals with Beagle, on one shard's chromosomes."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: THREADS
        resources:
            **scaled_needs(
                calls=20000, minutes=1500 / config["shards"], base=1500 * THREADS
            ),
        script: "../scripts/phase_normals.py"


if stage := STAGES.get("scan_tumors"):

    rule scan_tumors:
        """Fit each tumor's imbalance to the store's genotypes, on one shard's chromosomes."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: threads_within_a_chromosome
        resources:
            **scaled_needs(
                genome=10, chromosome=2000, samples=60, base=1100, minutes=6, dealt=True
            ),
        priority: Priority.TOWARD_ANSWER
        script: "../scripts/scan_tumors.py"


if stage := STAGES.get("score_retention"):

    rule score_retention:
        """Make each SNP's haplotype test, and the tables of LOH, from the fitted imbalance."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=450, chromosome=250)
        priority: Priority.TOWARD_ANSWER
        script: "../scripts/score_retention.py"
