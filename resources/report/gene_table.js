"use strict";
const { columns, rows, nSignificant } = JSON.parse(document.getElementById("gene-data").textContent);
const table = document.getElementById("gene-table");
const search = document.getElementById("search");
const more = document.getElementById("more");
const [geneAt, snpAt] = ["gene", "lead_snp"].map((name) => columns.indexOf(name));
const significant = new Set(rows.slice(0, nSignificant));
const PAGE = 20;
let ordered = rows;
let limit = PAGE;

function text(value) {
  if (value === null) return "NA";
  if (typeof value === "string") return value;
  return value > 0 && value < 0.001 ? value.toExponential(1) : String(value);
}

function draw() {
  const wanted = search.value.trim().toLowerCase();
  const found = ordered.filter((row) =>
    [geneAt, snpAt].some((at) => row[at].toLowerCase().includes(wanted)),
  );
  const body = table.tBodies[0];
  body.replaceChildren();
  for (const row of found.slice(0, limit)) {
    const line = body.insertRow();
    line.classList.toggle("significant", significant.has(row));
    row.forEach((value) => {
      const cell = line.insertCell();
      cell.textContent = text(value);
      cell.classList.toggle("number", typeof value !== "string");
    });
  }
  document.getElementById("count").textContent =
    `Showing ${Math.min(limit, found.length)} of ${found.length.toLocaleString("en-US")}`;
  more.hidden = found.length <= limit;
}

function sortBy(heading, at) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  ordered = [...rows].sort(({ [at]: a }, { [at]: b }) =>
    a === null || b === null ? (a === null) - (b === null) : sign * ((a > b) - (a < b)),
  );
  draw();
}

const headings = table.tHead.insertRow();
columns.forEach((name, at) => {
  const heading = headings.appendChild(document.createElement("th"));
  const button = heading.appendChild(document.createElement("button"));
  name.split(/(?<=_)/).forEach((part) => button.append(part, document.createElement("wbr")));
  heading.style.textAlign = at === geneAt || at === snpAt ? "left" : "right";
  button.addEventListener("click", () => sortBy(heading, at));
});
search.addEventListener("input", () => {
  limit = PAGE;
  draw();
});
more.addEventListener("click", () => {
  limit *= 5;
  draw();
});
draw();
