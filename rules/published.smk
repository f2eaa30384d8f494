# What each rule reads and writes is declared in scripts/pairgwas/pipeline/stages/published.py.

if stage := STAGES.get("fit_snps"):

    rule fit_snps:
        """Estimate and test each SNP under both models, from its nine counts."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: threads_beside_shards
        resources: **scaled_needs(genome=280, minutes=2)
        priority: Priority.MODELS
        script: "../scripts/fit_snps.py"


if stage := STAGES.get("weigh_snps"):

    rule weigh_snps:
        """Compute each SNP's Bayes factors from its counts, its fits and the priors."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: threads_beside_shards
        resources: **scaled_needs(base=900)
        priority: Priority.MODELS
        script: "../scripts/weigh_snps.py"


if stage := STAGES.get("sample_segments"):

    rule sample_segments:
        """Sample the posteriors of one shard of the genes' segments, from their SNPs' counts."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources:
            **scaled_needs(
                genome=10,
                chromosome=400,
                minutes=math.prod(config["mcmc"][key] for key in ("chains", "draws", "thin")) / 300,
            ),
        priority: Priority.MODELS
        script: "../scripts/sample_segments.py"


if stage := STAGES.get("grow_forest"):

    rule grow_forest:
        """Grow the latent trees of one shard's chromosomes from the normals' genotypes."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: threads_within_a_chromosome
        resources: **scaled_needs(genome=60, chromosome=1500, calls=700, minutes=8, dealt=True)
        priority: Priority.FOREST
        script: "../scripts/grow_forest.py"


if stage := STAGES.get("associate_nodes"):

    rule associate_nodes:
        """Test one shard's nodes against the phenotype and its permutations."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: THREADS
        resources:
            **scaled_needs(
                calls=3000, minutes=config["association"]["permutations"] / 250
            ),
        priority: Priority.MODELS
        script: "../scripts/associate_nodes.py"


if stage := STAGES.get("judge_nodes"):

    rule judge_nodes:
        """Make the thresholds and the hits from all shards' tests and permutations."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=1200, chromosome=2400)
        priority: Priority.LONG
        script: "../scripts/judge_nodes.py"


if stage := STAGES.get("join_forest"):

    rule join_forest:
        """Join the shards' trees and their tests into the forest's tables."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=50, chromosome=900)
        priority: Priority.LONG
        script: "../scripts/join_forest.py"
