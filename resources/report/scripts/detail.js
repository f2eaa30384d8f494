// The detail of one signal, gene, hit or place, which the address after # names.

const MARGIN = 100_000;
const NARROWEST = 5_000;
const WIDEST = 6_000_000;
const EFFECT = ["lead_snp", "favored_allele", "odds", "n_informative", "p_value"];
const MODELS = ["loh_p", "loh_single", "loh_multi", "published_single", "published_multi"];

function around(...positions) {
  const [first, last] = [Math.min(...positions), Math.max(...positions)];
  const margin = Math.max(MARGIN, (last - first) / 10);
  return { start: Math.max(first - margin, 0), end: last + margin };
}

const credibleSet = (study, signal) => study.credible.filter((snp) => snp.signal === signal);
const paragraph = (...content) => element("p", {}, ...content);
const joined = (items) => items.flatMap((item, i) => (i ? [", ", item] : [item]));

function credibleTable(study, snps) {
  if (!snps.length) return [];
  const text = `If one tested SNP is the favored one, it is among these with a probability of 95%.`;
  const table = plainTable(study, snps, ["snp", "pos", "probability"], `credible_set_${snps[0].signal}`, 8);
  return [element("h4", {}, `Credible set: ${counted(snps.length, "SNP")}`), paragraph(text), table];
}

function signalDetail(study, signal) {
  const credible = credibleSet(study, signal.signal);
  const genes = study.genes.filter((gene) => gene.signal === signal.signal);
  const nearest = signal.genes?.split(",")[0];
  const where = signal.distance === 0 ? "lies in or just beside" : `lies ${cell(signal.distance)} bases from`;
  const isConditioned = "conditional_p" in signal && signal.conditional_p !== signal.p_value;
  return {
    title: `Signal ${signal.signal}: ${signal.lead_snp}`,
    row: signal,
    facts: ["pos", ...EFFECT.slice(0, 2), "other_allele", ...EFFECT.slice(2), ...(isConditioned ? ["conditional_p"] : []), "q_value", "heterogeneity_p"],
    notes: paragraph(
      nearest ? `The lead SNP ${where} ${nearest}. ` : "",
      ...(genes.length ? ["It accounts for these significant genes: ", ...joined(genes.map(geneLink)), "."] : ["It makes no gene significant."]),
    ),
    more: [...credibleTable(study, credible), ...groupsOf(study, signal.signal)],
    view: { ...around(signal.pos, ...credible.map((snp) => snp.pos)), credible, lead: signal.pos, gene: nearest },
  };
}

function geneVerdict(gene) {
  if (gene.signal !== null) return ["This gene is significant, through signal ", signalLink(gene.signal), "."];
  if (gene.odds === null) return ["No SNP of this gene could be tested, so nothing is known of it."];
  const power = Number.isFinite(gene.detectable_odds)
    ? `Odds of ${ratio(gene.detectable_odds)} to 1 at its most informative SNP would be found with 80% power; weaker ones are not ruled out.`
    : "It has too few informative patients to show even a complete preference with 80% power, so nothing is ruled out.";
  return [`This gene is not significant. ${power} The lead SNP is the best of its SNPs, so chance alone makes its odds look high.`];
}

function geneDetail(study, gene) {
  const view = { ...around(gene.start, gene.end), credible: credibleSet(study, gene.signal), lead: gene.lead_pos, gene: gene.gene };
  if (!("lead_snp" in gene)) return { title: gene.gene, row: gene, facts: ["pos"], notes: paragraph(whyAbsent(study, gene.gene)), view };
  const facts = ["pos", "n_snps", "n_supporting", ...EFFECT, "q_value", "detectable_odds", "heterogeneity_p", ...MODELS];
  return { title: gene.gene, row: gene, facts, notes: paragraph(...geneVerdict(gene)), view };
}

function hitDetail(hit) {
  const view = { ...around(hit.start, hit.end), test: "phenotype", lead: hit.pos, layer: hit.layer, leadName: "best node" };
  const notes = paragraph("Cases and controls differ at this node, which is the best of its tree.");
  return { title: hit.node, row: hit, facts: ["pos", "layer", "n_snps", "p_value", "p_adjusted"], notes, view };
}

function placeDetail(study, chrom, pos) {
  const holding = study.genes.filter((gene) => gene.chrom === chrom && gene.start <= pos && pos <= gene.end);
  const notes = paragraph(...(holding.length ? ["This SNP lies in ", ...joined(holding.map(geneLink)), "."] : []));
  const view = { ...around(pos), lead: pos, leadName: "chosen SNP" };
  return { title: `Around ${placeOf(chrom, pos)}`, row: { chrom }, facts: [], notes, view };
}

function detailOf(study, target) {
  const asked = new URLSearchParams(target);
  const number = (name) => Number(asked.get(name));
  const isAsked = (gene) => gene.gene === asked.get("gene") && (!asked.has("at") || gene.start === number("at"));
  const [signal, hit] = [study.signals[number("signal") - 1], study.hits[number("hit") - 1]];
  const gene = asked.has("gene") && (study.genes.find(isAsked) ?? study.absent.find(isAsked));
  if (signal) return signalDetail(study, signal);
  if (gene) return geneDetail(study, gene);
  if (hit) return hitDetail(hit);
  return number("pos") ? placeDetail(study, number("chrom"), number("pos")) : null;
}

function firstDetail(study) {
  if (study.signals.length) return signalDetail(study, study.signals[0]);
  if (study.genes.length) return geneDetail(study, study.genes[0]);
  const [best] = rowsOf(study.overview.points);
  return study.hits.length ? hitDetail(study.hits[0]) : placeDetail(study, best.chrom, best.pos);
}

function factList(study, row, columns) {
  const fact = (column) => {
    const isSpan = column === "pos" && "start" in row && row.start < row.end;
    const value = element("dd", {}, isSpan ? `${placeOf(row.chrom, row.start)} to ${cell(row.end)}` : contentOf(row, column));
    value.dataset.column = column;
    return element("div", {}, element("dt", {}, study.heading(column)), value);
  };
  return columns.filter((column) => column === "pos" || column in row).map(fact);
}

async function showDetail(study, detail) {
  const box = byId("locus");
  const view = { chrom: detail.row.chrom, test: study.genes.length ? "paired" : "phenotype", credible: [], leadName: "lead SNP", ...detail.view };
  const move = (shift, scale) => () => {
    const width = Math.min(Math.max((view.end - view.start) * scale, NARROWEST), WIDEST);
    view.start = Math.max((view.start + view.end) / 2 + (shift - 0.5) * width, 0);
    view.end = view.start + width;
    drawLocus(study, box, view);
  };
  const moves = { Left: move(-0.4, 1), Right: move(0.4, 1), "Zoom in": move(0, 0.5), "Zoom out": move(0, 2) };
  byId("detail-title").textContent = detail.title;
  byId("detail-notes").replaceChildren(detail.notes);
  byId("detail-facts").replaceChildren(...factList(study, detail.row, detail.facts));
  byId("detail-more").replaceChildren(...(detail.more ?? []));
  byId("locus-buttons").replaceChildren(...Object.entries(moves).map((own) => button(...own)), ...figureButtons(box, "locus"));
  await Promise.all([drawLocus(study, box, view), drawGroups(study, byId("detail-more"))]);
  byId("detail").dataset.drawn = detail.title;
}
