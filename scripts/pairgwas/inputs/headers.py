from pairgwas.inputs.inspection import inspect_genotypes as sample_names  # noqa: F401
