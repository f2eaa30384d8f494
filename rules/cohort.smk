rule check_pairs:
    input:
        store=rules.assemble_store.output[0],
        roster=rules.read_roster.output.patients,
    output:
        patients=WORK / "checked.parquet",
        panel=WORK / "panel.parquet",
    log:
        LOGS / "check_pairs.log",
    benchmark:
        TIMINGS / "check_pairs.tsv"
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        **scaled_needs(mb_per_million_snps=100),
    params:
        code=code("check_pairs"),
        limits=config["pair_checks"],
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
    log:
        LOGS / "select_ancestry.log",
    benchmark:
        TIMINGS / "select_ancestry.tsv"
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        **scaled_needs(mb_per_million_pairs=1.5 if PAIRED else 6),
    params:
        code=code("select_ancestry"),
        keep=config["ancestry"]["keep"],
        pcs=config["ancestry"]["pcs"],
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
        table=report(
            RESULTS / "filters.tsv",
            caption="../resources/captions/filters.rst",
            category="Quality control",
        ),
    log:
        LOGS / "filter_snps.log",
    benchmark:
        TIMINGS / "filter_snps.tsv"
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        **scaled_needs(mb_per_million_snps=100),
    params:
        code=code("filter_snps"),
        limits=config["qc"],
    script:
        "../scripts/filter_snps.py"
