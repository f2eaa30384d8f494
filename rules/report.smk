rule measure_loci:
    """Take the LD of the best loci apart from drawing them, so a new prior reads no genotypes."""
    input:
        store=rules.assemble_store.output[0],
        cohort=rules.select_ancestry.output.cohort,
        snps=snp_tests() if PAIRED else [rules.filter_snps.output.snps],
        layout=only_if(PAIRED, layout_of("genes")),
        nodes=[rules.join_forest.output.all_nodes] if HAS_FOREST else [],
    output:
        directory(WORK / "loci"),
    log:
        LOGS / "measure_loci.log",
    benchmark:
        TIMINGS / "measure_loci.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **scaled_needs(mb_per_million_snps=700),
    params:
        code=code("measure_loci"),
        has_phenotype=HAS_PHENOTYPE,
    script:
        "../scripts/measure_loci.py"


rule draw_patients:
    input:
        patients=rules.select_ancestry.output.patients,
    output:
        shared=[
            *figure("pca", "Quality control"),
            *only_if(PAIRED, figure("pair_checks", "Quality control")),
        ],
        private=multiext(str(PRIVATE / "figures/patients"), ".png", ".pdf"),
    log:
        LOGS / "draw_patients.log",
    benchmark:
        TIMINGS / "draw_patients.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **fixed_needs(),
    params:
        code=code("draw_patients"),
        limits=config["pair_checks"],
    script:
        "../scripts/draw_patients.py"


rule draw_results:
    input:
        **result_tables(),
        loci=rules.measure_loci.output[0],
    output:
        figures=result_figures(),
        loci=report(
            directory(RESULTS / "figures/loci"),
            patterns=["{name}.png"],
            caption="../resources/captions/loci.rst",
            category="Loci",
        ),
    log:
        LOGS / "draw_results.log",
    benchmark:
        TIMINGS / "draw_results.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **scaled_needs(mb_per_million_snps=700),
    params:
        code=code("draw_results"),
    script:
        "../scripts/draw_results.py"


rule write_report:
    input:
        **result_tables(),
        loci=rules.measure_loci.output[0],
        figures=[*rules.draw_patients.output.shared, *rules.draw_results.output.figures],
        locus_figures=rules.draw_results.output.loci,
    output:
        report=RESULTS / "report.html",
        run=RESULTS / "run.json",
    log:
        LOGS / "write_report.log",
    benchmark:
        TIMINGS / "write_report.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **scaled_needs(mb_per_million_snps=400),
    params:
        code=code("write_report"),
        templates=templates_hash(),
        settings=without_paths(config),
    script:
        "../scripts/write_report.py"
