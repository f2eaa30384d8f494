if PAIRED and HAS_FOREST:

    rule rank_trees:
        input:
            layout=layout_of("trees"),
            snps=[*snp_tests(), *rules.weigh_snps.output],
            loci=rules.read_genes.output.sets,
        output:
            table=RESULTS / "fltm/regions.tsv.gz",
            ranked=WORK / "ranked_trees.parquet",
        log:
            LOGS / "rank_trees.log",
        benchmark:
            TIMINGS / "rank_trees.tsv"
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **scaled_needs(mb_per_million_snps=1000),
        params:
            code=code("rank_regions"),
            priors=config["priors"],
        script:
            "../scripts/rank_regions.py"


if "domains" in FILES:

    rule rank_domains:
        input:
            layout=layout_of("domains"),
            snps=[*snp_tests(), *rules.weigh_snps.output],
            loci=rules.read_genes.output.sets,
        output:
            table=report(
                RESULTS / "sets/domains.tsv",
                caption="../resources/captions/domains.rst",
                category="Sets",
            ),
            ranked=WORK / "ranked_domains.parquet",
        log:
            LOGS / "rank_domains.log",
        benchmark:
            TIMINGS / "rank_domains.tsv"
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **scaled_needs(mb_per_million_snps=700),
        params:
            code=code("rank_regions"),
            priors=config["priors"],
        script:
            "../scripts/rank_regions.py"


if "pathways" in FILES:

    rule rank_pathways:
        input:
            **user_files("pathways"),
            layout=layout_of("genes"),
            snps=snp_tests(),
            segments=rules.rank_genes.output.scored,
            loci=rules.read_genes.output.sets,
        output:
            table=report(
                RESULTS / "sets/pathways.tsv",
                caption="../resources/captions/pathways.rst",
                category="Sets",
            ),
            unmatched=RESULTS / "sets/unmatched_pathway_genes.tsv",
            ranked=WORK / "ranked_pathways.parquet",
        log:
            LOGS / "rank_pathways.log",
        benchmark:
            TIMINGS / "rank_pathways.tsv"
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **scaled_needs(mb_per_million_snps=2000),
        params:
            code=code("rank_pathways"),
            files=stamp("pathways"),
        script:
            "../scripts/rank_pathways.py"
