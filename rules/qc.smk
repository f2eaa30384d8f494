# What each rule reads and writes is declared in scripts/pairgwas/pipeline/stages/qc.py.

if stage := STAGES.get("check_pairs"):

    rule check_pairs:
        """Check each enrolled pair on a panel of the store's common SNPs."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: THREADS
        resources: **scaled_needs(genome=110, samples=130, kinship=8, base=900)
        script: "../scripts/check_pairs.py"


if stage := STAGES.get("select_ancestry"):

    rule select_ancestry:
        """Choose the cohort among the checked patients, by a PCA on the panel."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: THREADS
        resources: **scaled_needs(samples=30, kinship=1.5 if "pairs" in config else 6)
        script: "../scripts/select_ancestry.py"


if stage := STAGES.get("filter_snps"):

    rule filter_snps:
        """Choose the SNPs among the store's sites, and count their genotypes in the cohort."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: THREADS
        resources: **scaled_needs(genome=30, chromosome=650)
        priority: Priority.ANSWER
        script: "../scripts/filter_snps.py"


if stage := STAGES.get("list_removed_sites"):

    rule list_removed_sites:
        """List the sites that the filters removed. Rare variants are listed under private/ alone."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=20)
        script: "../scripts/list_removed_sites.py"
