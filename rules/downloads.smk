from pairgwas.pipeline.declare import Step

DOWNLOADS = {}  # by their role, as the user's files are
if "pairs" in config and "refflat" not in config:
    DOWNLOADS["refflat"] = [f"downloads/{config['build']}/refFlat.txt.gz"]
if GDC_PROJECT := config.get("impact", {}).get("gdc_project"):
    DOWNLOADS["gdc_listing"] = [f"downloads/gdc/{GDC_PROJECT}/files.json"]
DOWNLOADED_FILES = [path for [path] in DOWNLOADS.values()]
TO_DOWNLOAD = {role: path for role, [path] in DOWNLOADS.items() if not os.path.exists(path)}
if IS_MAIN:
    tell_terminal(steps=dict.fromkeys(["download_refflat", "download_mutations"], Step.DOWNLOADS))


# A download's rule exists only while its file is missing: Snakemake deletes an output before it
# reruns a rule, and on a machine that is offline nothing could bring the file back.
if "refflat" in TO_DOWNLOAD:

    rule download_refflat:
        """Fetch refFlat for the study's build from UCSC."""
        output:
            TO_DOWNLOAD["refflat"],
        log:
            "downloads/download_refflat.log",
        priority: Priority.FIRST
        localrule: True
        conda: ENVIRONMENT
        resources: **fixed_needs()
        params:
            downloads=config["downloads"],
            build=config["build"],
        script: "../scripts/download_refflat.py"


if "gdc_listing" in TO_DOWNLOAD:

    rule download_mutations:
        """Fetch a GDC project's open MAF files, and list them."""
        output:
            TO_DOWNLOAD["gdc_listing"],
        log:
            "downloads/download_mutations.log",
        priority: Priority.FIRST
        localrule: True
        conda: ENVIRONMENT
        resources: **fixed_needs(minutes=120)
        params:
            downloads=config["downloads"],
            project=GDC_PROJECT,
        script: "../scripts/download_mutations.py"


rule download:
    """Fetch all that the study needs from the internet."""
    input:
        DOWNLOADED_FILES,
    localrule: True
    resources: **fixed_needs()
