# One machine: pairgwas run --profile local --configfile config.yaml
cores: all
rerun-incomplete: true
