# TCGA ovarian cancer, with the default filters. docs/tcga.md says how to get the files.
name: tcga_ov
build: hg19
genotypes:
  birdseed: ov/birdseed
  annotation: GenomeWideSNP_6.na35.annot.csv
pairs: ov/gdc_sample_sheet.tsv
ancestry: {labels: ov/clinical.tsv, keep: white}

# A COSMIC export; or, with no license, a folder of the project's open MAF files.
benchmark: {genes: ov/cosmic.csv, top: 500}
impact: {gdc_project: TCGA-OV}
