# What each rule reads and writes is declared in scripts/pairgwas/pipeline/stages/io.py.
# The rules that take genotype files have a message, or Snakemake would print thousands of paths.

if stage := STAGES.get("inspect_genotypes"):

    rule inspect_genotypes:
        """List the samples, from the first records of the genotype files."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        priority: Priority.FIRST
        localrule: True
        resources: **fixed_needs()
        message:
            "Reading the first records of the genotype files"
        script: "../scripts/inspect_genotypes.py"


if stage := STAGES.get("read_roster"):

    rule read_roster:
        """Enroll the patients, by matching the user's tables to the list of samples."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        priority: Priority.FIRST
        localrule: True
        resources: **fixed_needs()
        message:
            "Matching the tables to the samples"
        script: "../scripts/read_roster.py"


if stage := STAGES.get("read_genes"):

    rule read_genes:
        """Make the loci of the genes from refFlat."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        priority: Priority.OTHER_INPUTS
        localrule: True
        resources: **fixed_needs()
        script: "../scripts/read_genes.py"


if stage := STAGES.get("read_domains"):

    rule read_domains:
        """Make the bounds of the domains from their BED file."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        priority: Priority.OTHER_INPUTS
        localrule: True
        resources: **fixed_needs()
        script: "../scripts/read_domains.py"


if stage := STAGES.get("read_annotation"):

    rule read_annotation:
        """Make the table of probes from the Affymetrix annotation."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        resources: **fixed_needs(mem_mb=1500, minutes=20)
        script: "../scripts/read_annotation.py"


if stage := STAGES.get("convert_genotypes"):

    rule convert_genotypes:
        """Convert one batch of genotype files into the store's format, and take their checksums."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: THREADS
        resources:
            **fixed_needs(
                mem_mb=1300 + memory_for_counts() + memory_for_records(len(stage.jobs)),
                minutes=10 + GENOTYPE_MB / len(stage.jobs) / 50,
            ),
        message:
            "Converting batch {wildcards.batch} of the genotype files"
        script: "../scripts/convert_genotypes.py"


if stage := STAGES.get("list_sites"):

    rule list_sites:
        """Join the normals' VCFs at their common SNVs, where every sample's reads will be counted."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: THREADS
        resources: **fixed_needs(mem_mb=2000, minutes=10 + GENOTYPE_MB / 200)
        script: "../scripts/list_sites.py"


if stage := STAGES.get("count_reads"):

    rule count_reads:
        """Count each allele's reads at the common SNVs, in one batch of BAM or CRAM files."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: COUNTING_THREADS
        resources: **counting_needs()
        message:
            "Counting the reads of batch {wildcards.batch} of the alignments"
        script: "../scripts/count_reads.py"


if stage := STAGES.get("assemble_store"):

    rule assemble_store:
        """Join the converted batches into the genotype store."""
        input: stage.input
        output: stage.output
        log: stage.log
        params: **stage.params
        conda: ENVIRONMENT
        threads: THREADS
        resources: **fixed_needs(mem_mb=assembly_memory(), minutes=10 + GENOTYPE_MB / 200)
        script: "../scripts/assemble_store.py"
