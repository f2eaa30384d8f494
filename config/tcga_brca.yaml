# TCGA breast cancer, with the default filters. docs/tcga.md says how to get the files.
name: tcga_brca
build: hg19
genotypes:
  birdseed: brca/birdseed
  annotation: GenomeWideSNP_6.na35.annot.csv
pairs: brca/gdc_sample_sheet.tsv
ancestry: {labels: brca/clinical.tsv, keep: white}

# A COSMIC export; or, with no license, a folder of the project's open MAF files.
benchmark: {genes: brca/cosmic.csv, top: 500}
impact: {gdc_project: TCGA-BRCA}
