# What each rule reads and writes is declared in scripts/pairgwas/pipeline/stages/second_hits.py.

if stage := STAGES.get("read_consequences"):

    rule read_consequences:
        """Make the tables of coding exons and of annotated variants, from refFlat and any file."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **fixed_needs(mem_mb=1500 if "annotations" in config["rare"] else 1000, minutes=20)
        priority: Priority.TOWARD_ANSWER
        script: "../scripts/read_consequences.py"


if stage := STAGES.get("read_carriers"):

    rule read_carriers:
        """List the carriers of rare variants with their reads, from one batch of genotype files."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **fixed_needs(mem_mb=1000, minutes=10 + GENOTYPE_MB / len(stage.jobs) / 100)
        message: "Reading the rare variants of batch {wildcards.batch}"
        priority: Priority.TOWARD_ANSWER
        script: "../scripts/read_carriers.py"


if stage := STAGES.get("read_tumors"):

    rule read_tumors:
        """Add the reads of tumors that are in other files than their normals."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **fixed_needs(mem_mb=2000, minutes=10 + GENOTYPE_MB / len(stage.jobs) / 100)
        message: "Reading the carriers' tumors in batch {wildcards.batch}"
        priority: Priority.TOWARD_ANSWER
        script: "../scripts/read_tumors.py"


if stage := STAGES.get("count_carriers"):

    rule count_carriers:
        """Count the reads at each patient's own rare variants, in one batch of the alignments."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: COUNTING_THREADS
        resources: **counting_needs()
        message: "Counting the carriers' reads in batch {wildcards.batch}"
        priority: Priority.TOWARD_ANSWER
        script: "../scripts/count_carriers.py"


if stage := STAGES.get("find_second_hits"):

    rule find_second_hits:
        """Test each gene's rare variants, from the carriers' reads and the fitted imbalance."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(calls=100, minutes=2, base=1100)
        priority: Priority.ANSWER
        script: "../scripts/find_second_hits.py"


if stage := STAGES.get("group_second_hits"):

    rule group_second_hits:
        """Test the rare variants of pathways, and of each gene within the levels of strata."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(calls=100, minutes=2, base=950)
        script: "../scripts/group_second_hits.py"
