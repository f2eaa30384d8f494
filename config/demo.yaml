# The study of `make demo`. `pairgwas simulate` writes every file named here: all of it is simulated.
name: simulated_demo
build: hg19
genotypes: {vcf: cohort.vcf.gz}
pairs: pairs.tsv
refflat: refFlat.txt
ancestry: {labels: labels.tsv, keep: white}
covariates: covariates.tsv
strata: [purity]
benchmark: {genes: simulated_gene_counts.tsv, top: 100}
impact: {mutations: simulated_mutations.maf.gz}
sets: {pathways: simulated_pathways.gmt, domains: simulated_domains.bed}
