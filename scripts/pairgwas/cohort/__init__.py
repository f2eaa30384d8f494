"""From all samples and SNPs to the kept ones, and their nine counts."""
