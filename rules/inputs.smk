# The rules that take genotype files have a message, or Snakemake would print thousands of paths.


rule check:
    input:
        **FILES,
        downloaded=[path for path in DOWNLOADS if path in REFFLAT and os.path.exists(path)],
    log:
        LOGS / "check.log",
    """Read headers and tables only, and say what a run would find."""
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **fixed_needs(mem_mb=2000),
    params:
        config=config,
        waiting=[path for path in DOWNLOADS if not os.path.exists(path)],
    message:
        "Checking the headers and tables"
    script:
        "../scripts/check_inputs.py"


rule read_roster:
    input:
        **user_files("genotypes", "pairs", "phenotype", "labels", "exclude"),
    output:
        patients=WORK / "roster.parquet",
        unused=PRIVATE / "unused_samples.tsv",
    log:
        LOGS / "read_roster.log",
    benchmark:
        TIMINGS / "read_roster.tsv"
    priority: 10
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **fixed_needs(),
    params:
        code=code("read_roster"),
        files=stamp("genotypes", "pairs", "phenotype", "labels", "exclude"),
        kind=KIND,
        build=config.get("build"),
    message:
        "Matching the tables to the samples"
    script:
        "../scripts/read_roster.py"


if PAIRED:

    rule read_genes:
        input:
            refflat=REFFLAT,
        output:
            sets=WORK / "genes/sets.parquet",
            annotation=WORK / "genes/annotation.json",
        log:
            LOGS / "read_genes.log",
        benchmark:
            TIMINGS / "read_genes.tsv"
        priority: 10
        localrule: True
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **fixed_needs(),
        params:
            code=code("read_genes"),
            files=stamp("refflat"),
            build=config["build"],
            flank=config["genes"]["flank"],
        script:
            "../scripts/read_genes.py"


if "annotation" in FILES:

    rule read_annotation:
        input:
            **user_files("annotation"),
        output:
            WORK / "probes.parquet",
        log:
            LOGS / "read_annotation.log",
        benchmark:
            TIMINGS / "read_annotation.tsv"
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **fixed_needs(mem_mb=1500, minutes=20),
        params:
            code=code("read_annotation"),
            files=stamp("annotation"),
            build=config.get("build"),
        script:
            "../scripts/read_annotation.py"


rule convert_genotypes:
    input:
        genotypes=batch_files,
        probes=rules.read_annotation.output if "annotation" in FILES else [],
    output:
        directory(WORK / "pieces/{batch}"),
    log:
        LOGS / "convert_genotypes.{batch}.log",
    benchmark:
        TIMINGS / "convert_genotypes.{batch}.tsv"
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        **fixed_needs(mem_mb=2000, minutes=10 + GENOTYPE_MB / len(BATCHES) / 50),
    params:
        code=code("convert_genotypes"),
        files=lambda wildcards: fingerprint(batch_files(wildcards)),
        kind=KIND,
        build=config.get("build"),
        min_depth=config["genotypes"]["min_depth"],
        max_confidence=config["genotypes"]["max_confidence"] if "annotation" in FILES else None,
    message:
        "Converting batch {wildcards.batch} of the genotype files"
    script:
        "../scripts/convert_genotypes.py"


rule assemble_store:
    input:
        expand(rules.convert_genotypes.output, batch=BATCHES),
    output:
        directory(PRIVATE / "store"),
    log:
        LOGS / "assemble_store.log",
    benchmark:
        TIMINGS / "assemble_store.tsv"
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        **fixed_needs(mem_mb=1500 + min(GENOTYPE_MB / 10, 2500), minutes=10 + GENOTYPE_MB / 500),
    params:
        code=code("assemble_store"),
    script:
        "../scripts/assemble_store.py"
