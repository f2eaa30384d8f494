"""Which haplotype each tumor kept."""
