rule check_pairs:
    input:
        store=rules.assemble_store.output[0],
        roster=rules.read_roster.output.patients,
    output:
        patients=WORK / "checked.parquet",
        panel=WORK / "panel.parquet",
    params:
        code=code("check_pairs"),
        limits=config["pair_checks"],
    log:
        LOGS / "check_pairs.log",
    benchmark:
        TIMINGS / "check_pairs.tsv"
    threads: THREADS
    resources:
        **scaled_needs(mb_per_million_snps=100),
    conda:
        ENVIRONMENT
    script:
        "../scripts/check_pairs.py"


rule select_ancestry:
    input:
        store=rules.assemble_store.output[0],
        patients=rules.check_pairs.output.patients,
        panel=rules.check_pairs.output.panel,
    output:
        cohort=WORK / "cohort.parquet",
        patients=WORK / "patients.parquet",
        table=PRIVATE / "patients.tsv",
    params:
        code=code("select_ancestry"),
        keep=config["ancestry"]["keep"],
        pcs=config["ancestry"]["pcs"],
    log:
        LOGS / "select_ancestry.log",
    benchmark:
        TIMINGS / "select_ancestry.tsv"
    threads: THREADS
    resources:
        **scaled_needs(mb_per_million_pairs=1.5 if PAIRED else 6),
    conda:
        ENVIRONMENT
    script:
        "../scripts/select_ancestry.py"


rule filter_snps:
    input:
        store=rules.assemble_store.output[0],
        patients=rules.select_ancestry.output.patients,
    output:
        snps=WORK / "snps.parquet",
        steps=WORK / "filters.parquet",
        excluded=RESULTS / "excluded_snps.tsv.gz",
        table=report(RESULTS / "filters.tsv", caption="../resources/captions/filters.rst", category="Quality control"),
    params:
        code=code("filter_snps"),
        limits=config["qc"],
    log:
        LOGS / "filter_snps.log",
    benchmark:
        TIMINGS / "filter_snps.tsv"
    threads: THREADS
    resources:
        **scaled_needs(mb_per_million_snps=100),
    conda:
        ENVIRONMENT
    script:
        "../scripts/filter_snps.py"
