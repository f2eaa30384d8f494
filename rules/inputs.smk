# The rules that take genotype files have a message, or Snakemake would print thousands of paths.


rule check:
    """Read headers and tables only, and say what a run would find."""
    localrule: True
    input:
        **FILES,
        downloaded=[path for path in DOWNLOADS if path in REFFLAT and os.path.exists(path)],
    params:
        config=config,
        waiting=[path for path in DOWNLOADS if not os.path.exists(path)],
    log:
        LOGS / "check.log",
    message:
        "Checking the headers and tables"
    threads: 1
    resources:
        **fixed_needs(mem_mb=2000),
    conda:
        ENVIRONMENT
    script:
        "../scripts/check_inputs.py"


rule read_roster:
    localrule: True
    input:
        **user_files("genotypes", "pairs", "phenotype", "labels", "exclude"),
    output:
        patients=WORK / "roster.parquet",
        unused=PRIVATE / "unused_samples.tsv",
    params:
        code=code("read_roster"),
        files=stamp("genotypes", "pairs", "phenotype", "labels", "exclude"),
        kind=KIND,
        build=config.get("build"),
    log:
        LOGS / "read_roster.log",
    benchmark:
        TIMINGS / "read_roster.tsv"
    priority: 10
    message:
        "Matching the tables to the samples"
    threads: 1
    resources:
        **fixed_needs(),
    conda:
        ENVIRONMENT
    script:
        "../scripts/read_roster.py"


if PAIRED:

    rule read_genes:
        localrule: True
        input:
            refflat=REFFLAT,
        output:
            sets=WORK / "genes/sets.parquet",
            annotation=WORK / "genes/annotation.json",
        params:
            code=code("read_genes"),
            files=stamp("refflat"),
            build=config["build"],
            flank=config["genes"]["flank"],
        log:
            LOGS / "read_genes.log",
        benchmark:
            TIMINGS / "read_genes.tsv"
        priority: 10
        threads: 1
        resources:
            **fixed_needs(),
        conda:
            ENVIRONMENT
        script:
            "../scripts/read_genes.py"


if "annotation" in FILES:

    rule read_annotation:
        input:
            **user_files("annotation"),
        output:
            WORK / "probes.parquet",
        params:
            code=code("read_annotation"),
            files=stamp("annotation"),
            build=config.get("build"),
        log:
            LOGS / "read_annotation.log",
        benchmark:
            TIMINGS / "read_annotation.tsv"
        threads: 1
        resources:
            **fixed_needs(mem_mb=1500, minutes=20),
        conda:
            ENVIRONMENT
        script:
            "../scripts/read_annotation.py"


rule convert_genotypes:
    input:
        genotypes=batch_files,
        probes=rules.read_annotation.output if "annotation" in FILES else [],
    output:
        directory(WORK / "pieces/{batch}"),
    params:
        code=code("convert_genotypes"),
        files=lambda wildcards: fingerprint(batch_files(wildcards)),
        kind=KIND,
        build=config.get("build"),
        max_confidence=config["genotypes"]["max_confidence"] if "annotation" in FILES else None,
    log:
        LOGS / "convert_genotypes.{batch}.log",
    benchmark:
        TIMINGS / "convert_genotypes.{batch}.tsv"
    message:
        "Converting batch {wildcards.batch} of the genotype files"
    threads: THREADS
    resources:
        **fixed_needs(mem_mb=2000, minutes=10 + GENOTYPE_MB / len(BATCHES) / 50),
    conda:
        ENVIRONMENT
    script:
        "../scripts/convert_genotypes.py"


rule assemble_store:
    input:
        expand(rules.convert_genotypes.output, batch=BATCHES),
    output:
        directory(PRIVATE / "store"),
    params:
        code=code("assemble_store"),
    log:
        LOGS / "assemble_store.log",
    benchmark:
        TIMINGS / "assemble_store.tsv"
    threads: THREADS
    resources:
        **fixed_needs(mem_mb=1500 + min(GENOTYPE_MB / 10, 2500), minutes=10 + GENOTYPE_MB / 500),
    conda:
        ENVIRONMENT
    script:
        "../scripts/assemble_store.py"
