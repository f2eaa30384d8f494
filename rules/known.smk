# What each rule reads and writes is declared in scripts/pairgwas/pipeline/stages/known.py.

if stage := STAGES.get("score_untyped"):

    rule score_untyped:
        """Test the normals' imputed or sequenced variants, from one batch of their files."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: 4 if VARIANT_MB > 50 else 1
        resources: **untyped_needs()
        priority: Priority.ANSWER
        script: "../scripts/score_untyped.py"


if stage := STAGES.get("weigh_scores"):

    rule weigh_scores:
        """Test each polygenic score, in the cohort and in each level of its strata."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=300, chromosome=600, minutes=3, base=2000)
        script: "../scripts/weigh_scores.py"


if stage := STAGES.get("answer_candidates"):

    rule answer_candidates:
        """Test each of a list of known loci, and the list as a whole."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=400, chromosome=800, base=1500)
        script: "../scripts/answer_candidates.py"


if stage := STAGES.get("rank_network"):

    rule rank_network:
        """Test each gene with its partners, for a preference at several loci."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=400, chromosome=800, base=1500)
        script: "../scripts/rank_network.py"
