# What each rule reads and writes is declared in scripts/pairgwas/pipeline/stages/association.py.

if stage := STAGES.get("map_sets"):

    rule map_sets:
        """Find the SNPs and the segments of each gene, domain or tree, from its bounds and LD."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: threads_beside_shards
        resources: **scaled_needs(genome=30, chromosome=1100)
        priority: Priority.TOWARD_ANSWER
        script: "../scripts/map_sets.py"


if stage := STAGES.get("find_signals"):

    rule find_signals:
        """Make the signals, their credible sets and each gene's effect from the SNPs' tests."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=40, chromosome=600, calls=100)
        priority: Priority.ANSWER
        script: "../scripts/find_signals.py"


if stage := STAGES.get("rank_genes"):

    rule rank_genes:
        """Rank the genes by their SNPs' tests, and give each its posteriors."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=80, chromosome=600)
        priority: Priority.MODELS
        script: "../scripts/rank_genes.py"


if stage := STAGES.get("tabulate_snps"):

    rule tabulate_snps:
        """Join each SNP's counts, tests, fits and posteriors into snps.tsv.gz."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: threads_beside_shards
        resources: **scaled_needs(genome=100, base=1200, minutes=2)
        priority: Priority.MODELS
        script: "../scripts/tabulate_snps.py"


if stage := STAGES.get("rank_trees"):

    rule rank_trees:
        """Rank the forest's trees by their SNPs' tests."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=250, chromosome=450)
        priority: Priority.MIDDLING
        script: "../scripts/rank_regions.py"


if stage := STAGES.get("rank_domains"):

    rule rank_domains:
        """Rank the user's domains by their SNPs' tests."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=1000, chromosome=2000)
        script: "../scripts/rank_regions.py"


if stage := STAGES.get("rank_pathways"):

    rule rank_pathways:
        """Rank the pathways of a GMT file by the tests of their genes' SNPs."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=700, chromosome=1400, minutes=2)
        script: "../scripts/rank_pathways.py"


if stage := STAGES.get("stratify"):

    rule stratify:
        """Test the signals and the genes within each stratum's levels, from the patients' d."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **strata_needs()
        script: "../scripts/stratify.py"


if stage := STAGES.get("export_summary"):

    rule export_summary:
        """Write the SNPs' tests as summary statistics in GWAS-SSF."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=30, chromosome=450)
        priority: Priority.MIDDLING
        script: "../scripts/export_summary.py"


if stage := STAGES.get("benchmark_genes"):

    rule benchmark_genes:
        """Make each gene score's ROC curve and AUC from a list of known genes."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **fixed_needs(mem_mb=2000)
        script: "../scripts/benchmark_genes.py"


if stage := STAGES.get("count_impact"):

    rule count_impact:
        """Count the predicted effects of the top genes' mutations, from MAF files."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **fixed_needs(mem_mb=2000)
        script: "../scripts/count_impact.py"
