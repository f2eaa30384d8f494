REFFLAT = FILES.get("refflat", [f"downloads/{config.get('build')}/refFlat.txt.gz"])
GDC_PROJECT = config.get("impact", {}).get("gdc_project")
GDC_LISTING = f"downloads/gdc/{GDC_PROJECT}/files.json"
DOWNLOADS = [*only_if(PAIRED and "refflat" not in config, REFFLAT), *only_if(GDC_PROJECT, [GDC_LISTING])]


# A download's rule exists only while its file is missing: Snakemake deletes an output before it
# reruns a rule, and on a machine that is offline nothing could bring the file back.
if REFFLAT[0] in DOWNLOADS and not os.path.exists(REFFLAT[0]):

    rule download_refflat:
        localrule: True
        output:
            REFFLAT[0],
        params:
            downloads=config["downloads"],
            build=config["build"],
        log:
            "downloads/download_refflat.log",
        priority: 10
        threads: 1
        resources:
            **fixed_needs(),
        conda:
            ENVIRONMENT
        script:
            "../scripts/download_refflat.py"


if GDC_PROJECT and not os.path.exists(GDC_LISTING):

    rule download_mutations:
        localrule: True
        output:
            GDC_LISTING,
        params:
            downloads=config["downloads"],
            project=GDC_PROJECT,
        log:
            "downloads/download_mutations.log",
        priority: 10
        threads: 1
        resources:
            **fixed_needs(minutes=120),
        conda:
            ENVIRONMENT
        script:
            "../scripts/download_mutations.py"


rule download:
    """Fetch all that the study needs from the internet."""
    localrule: True
    input:
        DOWNLOADS,
    resources:
        **fixed_needs(),
