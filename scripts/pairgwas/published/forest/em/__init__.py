"""EM for the latent class model of one cluster."""
