"""The parts of the MCMC engine."""
