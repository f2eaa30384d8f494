# What each rule reads and writes is declared in scripts/pairgwas/pipeline/stages/events.py.

if stage := STAGES.get("read_copy_numbers"):

    rule read_copy_numbers:
        """Make one table of the tumors' allele-specific copy numbers, from a caller's segments."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        priority: Priority.OTHER_INPUTS
        resources: **fixed_needs(mem_mb=2000, minutes=20)
        message: "Reading the copy numbers"
        script: "../scripts/read_copy_numbers.py"


if stage := STAGES.get("compare_events"):

    rule compare_events:
        """Test each signal and second hit within gains, losses and copy-neutral events."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **scaled_needs(genome=400, chromosome=800, calls=1000, base=1500)
        script: "../scripts/compare_events.py"
