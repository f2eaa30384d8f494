# TCGA breast cancer with the settings of Bu et al. (2025). Use it to compare with that paper, and
# tcga_brca.yaml for new findings: HWE at 0.05 removes many true risk SNPs. See docs/tcga.md.
name: tcga_brca_paper
build: hg19
genotypes:
  birdseed: brca/birdseed
  annotation: GenomeWideSNP_6.na35.annot.csv
  max_confidence: 1               # no cut: with one, hardly a SNP would be complete
pairs: brca/gdc_sample_sheet.tsv
ancestry: {labels: brca/clinical.tsv, keep: white, pcs: 2}
qc: {maf: 0.05, hwe_p: 0.05, missing_normals: 0, missing_pairs: 0}
genes: {flank: 1000, segment_length: 32000, min_snps: 2}

benchmark: {genes: brca/cosmic.csv, top: 500}
impact: {gdc_project: TCGA-BRCA}
