# TCGA melanoma, with the default filters. docs/tcga.md says how to get the files.
name: tcga_skcm
build: hg19
genotypes:
  birdseed: skcm/birdseed
  annotation: GenomeWideSNP_6.na35.annot.csv
pairs: skcm/gdc_sample_sheet.tsv
ancestry: {labels: skcm/clinical.tsv, keep: white}

# A COSMIC export; or, with no license, a folder of the project's open MAF files.
benchmark: {genes: skcm/cosmic.csv, top: 500}
impact: {gdc_project: TCGA-SKCM}
