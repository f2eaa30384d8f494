// Tables drawn from the shipped rows, and the search of genes.

const PAGE = 20;
const LONG = 15; // longer text may break anywhere

// For columns that are more than their value: what to show, and what to sort on.
const COLUMNS = {
  gene: { show: geneLink, isText: true },
  pos: { show: (row) => placeOf(row.chrom, row.start ?? row.pos), key: (row) => row.chrom * 1e10 + (row.start ?? row.pos) },
  odds: { show: oddsOf },
  detectable_odds: { show: (row) => ratio(row.detectable_odds) },
  signal: { show: (row) => signalLink(row.signal) },
};

function contentOf(row, column) {
  return COLUMNS[column]?.show(row) ?? cell(row[column]);
}

function sorted(rows, column, sign) {
  const order = (a, b) => (a > b) - (a < b);
  const keys = rows.map(COLUMNS[column]?.key ?? ((row) => row[column]));
  const finer = `${column}_log_odds`; // posteriors tie at 1
  const places = [...keys.keys()].sort((a, b) => {
    if (keys[a] === null || keys[b] === null) return (keys[a] === null) - (keys[b] === null);
    return sign * (order(keys[a], keys[b]) || order(rows[a][finer], rows[b][finer]));
  });
  return places.map((place) => rows[place]);
}

const isText = (rows, column) => COLUMNS[column]?.isText || rows.some((row) => typeof row[column] === "string");

function addRow(study, body, row, columns, texts) {
  const line = body.insertRow();
  for (const column of columns) {
    const own = line.insertCell();
    own.append(element("span", {}, contentOf(row, column)));
    own.dataset.label = study.heading(column);
    own.classList.toggle("number", !texts.has(column));
    own.classList.toggle("long", texts.has(column) && own.textContent.length > LONG);
  }
  return line;
}

function addHeadings(study, table, columns, texts) {
  const line = table.createTHead().insertRow();
  return columns.map((column) => {
    const heading = line.appendChild(element("th", { className: texts.has(column) ? "" : "number" }, study.heading(column)));
    heading.dataset.column = column;
    return heading;
  });
}

// The first `most` rows, with a button that saves them all.
function plainTable(study, rows, columns, name, most = Infinity) {
  const table = element("table", { className: columns.length > 4 ? "wide" : "" });
  const texts = new Set(columns.filter((column) => isText(rows, column)));
  addHeadings(study, table, columns, texts);
  const body = table.createTBody();
  rows.slice(0, most).forEach((row) => addRow(study, body, row, columns, texts));
  const shown = rows.length > most ? `The first ${most} of ${cell(rows.length)}. ` : "";
  const saver = button("Save table", () => saveRows(rows, Object.keys(rows[0]), name));
  return element("div", { className: "table" }, table, element("p", { className: "note" }, shown, saver));
}

function whyAbsent(study, symbol) {
  const isIt = (row) => row.gene.toLowerCase() === symbol.toLowerCase();
  const [locus, other] = [study.absent.find(isIt), study.elsewhere.find(isIt)];
  if (locus?.n_filtered) {
    return `${locus.gene} is absent: its ${counted(locus.n_filtered, "SNP")} failed the filters. excluded_snps.tsv.gz says which.`;
  }
  if (locus) return `${locus.gene} is absent: no usable SNP was genotyped in it.`;
  if (other) return `${other.gene} is absent: it lies on ${other.contig}, which is not analyzed.`;
  return `${symbol} is absent: ${study.unknownGene ?? "the gene annotation (refFlat) has no such symbol. It may go by another name there"}.`;
}

// One word matches any part of a symbol or lead SNP, exact ones first. A list matches whole names.
function search(study, rows, query) {
  const namesOf = (row) => [row.gene.toLowerCase(), row.lead_snp.toLowerCase()];
  const whole = query.trim();
  if (!whole) return { found: rows, absent: [] };
  const known = new Set(rows.flatMap(namesOf));
  const terms = known.has(whole.toLowerCase()) ? [whole] : [...new Set(whole.split(/[\s,;"]+/).filter(Boolean))];
  const wanted = new Set(terms.map((term) => term.toLowerCase()));
  const isExact = (row) => namesOf(row).some((name) => wanted.has(name));
  const absent = terms.filter((term) => !known.has(term.toLowerCase()));
  if (terms.length !== 1) return { found: rows.filter(isExact), absent };
  const [part] = wanted;
  const partial = rows.filter((row) => !isExact(row) && namesOf(row).some((name) => name.includes(part)));
  const isSymbol = [...study.absent, ...study.elsewhere].some((row) => row.gene.toLowerCase() === part);
  return { found: [...rows.filter(isExact), ...partial], absent: isSymbol || !partial.length ? absent : [] };
}

function geneTable(study, box) {
  const part = (selector) => box.querySelector(selector);
  const [table, input, more] = [part("table"), part("input"), part(".more")];
  const columns = box.dataset.columns.split(" ").filter((column) => column === "pos" || column in study.genes[0]);
  const texts = new Set(columns.filter((column) => isText(study.genes, column)));
  const page = Number(box.dataset.page ?? PAGE);
  let [ordered, found, limit] = [study.genes, study.genes, page];

  function draw() {
    const result = search(study, ordered, input.value);
    found = result.found;
    const body = element("tbody");
    for (const row of found.slice(0, limit)) {
      addRow(study, body, row, columns, texts).classList.toggle("significant", row.q_value < study.significantQ);
    }
    table.tBodies[0].replaceWith(body);
    part(".absent").replaceChildren(...result.absent.map((symbol) => element("li", {}, whyAbsent(study, symbol))));
    part(".count").textContent = `Showing ${cell(Math.min(limit, found.length))} of ${cell(found.length)}.`;
    more.hidden = found.length <= limit;
  }

  function sortBy(column, sign) {
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[columns.indexOf(column)].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    ordered = sorted(study.genes, column, sign);
    draw();
  }

  const headings = addHeadings(study, table, columns, texts);
  headings.forEach((heading, i) => {
    const turn = () => sortBy(columns[i], heading.getAttribute("aria-sort") === "ascending" ? -1 : 1);
    heading.replaceChildren(button(heading.textContent, turn));
  });
  input.oninput = () => ((limit = page), draw());
  more.onclick = () => ((limit = Math.max(5 * limit, input.value ? found.length : 0)), draw());
  part(".save").onclick = () => saveRows(found, Object.keys(study.genes[0]), "genes");
  if (box.dataset.best) sortBy(box.dataset.best, -1);
  else draw();
}
