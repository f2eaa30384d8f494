# What each rule reads and writes is declared in scripts/pairgwas/pipeline/stages/report.py.

if stage := STAGES.get("draw_loci"):

    rule draw_loci:
        """Draw each of the best genes and trees, with its tests and its LD."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=30, chromosome=700, base=1000)
        priority: Priority.LONG
        script: "../scripts/draw_loci.py"


if stage := STAGES.get("draw_findings"):

    rule draw_findings:
        """Draw each signal's locus for a paper, and each finding's patients on a private page."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=250, base=900)
        priority: Priority.MIDDLING
        script: "../scripts/draw_findings.py"


if stage := STAGES.get("draw_patients"):

    rule draw_patients:
        """Draw the PCA and the pair checks from the table of patients."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **fixed_needs()
        script: "../scripts/draw_patients.py"


if stage := STAGES.get("draw_results"):

    rule draw_results:
        """Draw the Manhattan plot, the QQ plot and the other figures from the study's tables."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=170, base=900)
        priority: Priority.MIDDLING
        script: "../scripts/draw_results.py"


if stage := STAGES.get("write_report"):

    rule write_report:
        """Make report.html and run.json from every other result, so that they stand only beside a
        finished run.
        """
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: THREADS
        resources: **scaled_needs(genome=250, chromosome=200, base=1000)
        message:
            "Writing the report"
        script: "../scripts/write_report.py"
