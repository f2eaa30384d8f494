REFFLAT = FILES.get("refflat", [f"downloads/{config.get('build')}/refFlat.txt.gz"])
GDC_PROJECT = config.get("impact", {}).get("gdc_project")
GDC_LISTING = f"downloads/gdc/{GDC_PROJECT}/files.json"
DOWNLOADS = [
    *only_if(PAIRED and "refflat" not in config, REFFLAT),
    *only_if(GDC_PROJECT, [GDC_LISTING]),
]


# A download's rule exists only while its file is missing: Snakemake deletes an output before it
# reruns a rule, and on a machine that is offline nothing could bring the file back.
if REFFLAT[0] in DOWNLOADS and not os.path.exists(REFFLAT[0]):

    rule download_refflat:
        output:
            REFFLAT[0],
        log:
            "downloads/download_refflat.log",
        priority: 10
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            **fixed_needs(),
        params:
            downloads=config["downloads"],
            build=config["build"],
        script:
            "../scripts/download_refflat.py"


if GDC_PROJECT and not os.path.exists(GDC_LISTING):

    rule download_mutations:
        output:
            GDC_LISTING,
        log:
            "downloads/download_mutations.log",
        priority: 10
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            **fixed_needs(minutes=120),
        params:
            downloads=config["downloads"],
            project=GDC_PROJECT,
        script:
            "../scripts/download_mutations.py"


rule download:
    input:
        DOWNLOADS,
    """Fetch all that the study needs from the internet."""
    localrule: True
    resources:
        **fixed_needs(),
