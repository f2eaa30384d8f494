"""The answer in words: a headline, each signal, and what the study could have found."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri, chndtrinc

from pairgwas.haplotypes.scores import POWER
from pairgwas.report.words import cell, counted, percent, ratio
from pairgwas.sets.ranking import SIGNIFICANT_Q

# A study has little power if it would miss even this in most genes, or at a common SNP.
_HUGE_ODDS, _HUGE_ODDS_RATIO = 10, 3
_MODEST_ODDS, _COMMON = 3, 0.3
_SHOWN = 8
_NOT_RULED_OUT = "So a gene that is not found is not ruled out."


@dataclass
class Summary:
    """findings: each has a `link` into the report, its `claim` and its `evidence`."""

    headline: str
    findings: list[dict[str, str]]
    n_more: int
    power: str
    has_little_power: bool
    cautions: list[str] = field(default_factory=list)


def _where(signal: Any) -> str:
    if pd.isna(signal.genes):
        return ""
    nearest = signal.genes.split(",")[0]
    if signal.distance == 0:
        return f" in {nearest}"
    return f", {max(round(signal.distance / 1000), 1):,} kb from {nearest}"


def _signal_in_words(signal: Any) -> dict[str, str]:
    interval = f"95% interval {ratio(signal.odds_low)} to {ratio(signal.odds_high)}; "
    return {
        "link": f"signal={signal.signal}",
        "claim": f"Tumors keep {signal.favored_allele} at {signal.lead_snp}{_where(signal)},"
        f" {ratio(signal.odds)} to 1",
        "evidence": ("" if pd.isna(signal.odds_low) else interval)
        + f"{counted(signal.n_informative, 'informative patient')}; p = {cell(signal.p_value)}"
        + "; tentative" * (signal.q_value >= SIGNIFICANT_Q),
    }


def _power_in_words(detectable: pd.Series, median_informative: int) -> str:
    basis = f"The median SNP has {counted(median_informative, 'informative patient')}."
    if np.isinf(typical := detectable.median()):
        hopeless = percent(np.isinf(detectable).mean())
        return (
            f"In {hopeless} of genes, this study would probably miss any preference, however"
            f" strong. {basis} {_NOT_RULED_OUT}"
        )
    return (
        f"With {POWER:.0%} power, this study would find odds of {ratio(typical)} to 1 in half of"
        f" the genes, and odds of {_MODEST_ODDS} to 1 in"
        f" {percent((detectable <= _MODEST_ODDS).mean())} of them. That is at a gene's most"
        f" informative SNP; a rarer one needs more. {basis} "
        + (_NOT_RULED_OUT if typical > _HUGE_ODDS else "Weaker preferences are not ruled out.")
    )


def paired_summary(
    signals: pd.DataFrame, genes: pd.DataFrame, median_informative: int, confirmed: bool = True
) -> Summary:
    typical, n = genes["detectable_odds"].median(), len(signals)
    has_little_power = bool(typical > _HUGE_ODDS)
    if n:
        headline = f"{counted(n, 'signal')} found" + ("" if confirmed else ", but unconfirmed")
        if n_tentative := (signals["q_value"] >= SIGNIFICANT_Q).sum():
            headline += f" ({n_tentative} tentative)"
        headline += "; this study has little power to find others" * has_little_power
    elif not genes["n_informative"].any():
        headline = "No gene could be tested: this study has no power"
    elif has_little_power:
        headline = "No signal found, but this study has little power"
    else:
        headline = f"No signal found; odds of {ratio(typical)} to 1 would show in half of the genes"
    findings = list(map(_signal_in_words, signals.head(_SHOWN).itertuples()))
    power = _power_in_words(genes["detectable_odds"], median_informative)
    return Summary(headline, findings, n - len(findings), power, has_little_power)


def detectable_odds_ratio(n_cases: int, n_controls: int, threshold: float) -> float:
    """Per allele, at a common SNP, for a test on two degrees of freedom."""
    noncentrality = chndtrinc(chdtri(2, max(threshold, 1e-30)), 2, 1 - POWER)
    information = 2 * _COMMON * (1 - _COMMON) * n_cases * n_controls / (n_cases + n_controls)
    return float(np.exp(np.sqrt(noncentrality / information)))


def case_control_summary(hits: pd.DataFrame, status: pd.Series, threshold: float) -> Summary:
    """`hits` has the best node of each tree."""
    least = detectable_odds_ratio((status == 1).sum(), (status == 0).sum(), threshold)
    has_little_power = least > _HUGE_ODDS_RATIO
    headline = f"{counted(len(hits), 'tree')} {'is' if len(hits) == 1 else 'are'} significant"
    if hits.empty:
        headline = "No SNP or tree is significant"
    if has_little_power:
        headline += ", but this study has little power"
    findings = [
        {
            "link": f"hit={number}",
            "claim": f"Cases differ from controls at {hit.node}",
            "evidence": f"{counted(hit.n_snps, 'SNP')}; p = {cell(hit.p_value)}",
        }
        for number, hit in enumerate(hits.head(_SHOWN).itertuples(), 1)
    ]
    power = (
        f"With {POWER:.0%} power, {counted((status == 1).sum(), 'case')} and"
        f" {counted((status == 0).sum(), 'control')} would show an odds ratio of about"
        f" {ratio(least)} per allele, at a SNP with a frequency of {_COMMON:.0%}. Weaker effects"
        " and rarer alleles are not ruled out."
    )
    return Summary(headline, findings, len(hits) - len(findings), power, has_little_power)
