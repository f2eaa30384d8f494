if PAIRED:

    rule fit_snps:
        input:
            snps=rules.filter_snps.output.snps,
        output:
            fits=WORK / "fits.parquet",
            tests=WORK / "tests.parquet",
            calibration=WORK / "calibration.json",
        log:
            LOGS / "fit_snps.log",
        benchmark:
            TIMINGS / "fit_snps.tsv"
        conda:
            ENVIRONMENT
        threads: THREADS
        resources:
            **scaled_needs(mb_per_million_snps=200, minutes=2),
        params:
            code=code("fit_snps"),
            penalty=config["penalty"],
            published_risk=config["published_risk"],
        script:
            "../scripts/fit_snps.py"

    rule weigh_snps:
        input:
            snps=[rules.filter_snps.output.snps, rules.fit_snps.output.fits],
            calibration=rules.fit_snps.output.calibration,
        output:
            WORK / "evidence.parquet",
        log:
            LOGS / "weigh_snps.log",
        benchmark:
            TIMINGS / "weigh_snps.tsv"
        conda:
            ENVIRONMENT
        threads: THREADS
        resources:
            **scaled_needs(),
        params:
            code=code("weigh_snps"),
            priors=config["priors"],
            published_risk=config["published_risk"],
        script:
            "../scripts/weigh_snps.py"
