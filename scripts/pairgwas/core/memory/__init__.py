"""What a job holds in memory, and what it keeps on disk instead."""
