"""The haplotype test: whether tumors keep, or gain, one allele more often than the other."""
