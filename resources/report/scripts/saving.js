// Save tables as the files have them, and copy text.

function tsvCell(value) {
  if (value === null) return "NA";
  if (typeof value !== "string") return String(value).replace("Infinity", "inf");
  const inert = value.replace(/^[=+@-]/, "'$&"); // so that a spreadsheet does not run it
  return /["\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function save(href, download) {
  element("a", { href, download }).click();
}

function saveRows(rows, columns, name) {
  const cellOf = (row, column) => (column === "chrom" ? chromName(row.chrom) : tsvCell(row[column]));
  const lines = [columns, ...rows.map((row) => columns.map((column) => cellOf(row, column)))];
  const text = lines.map((cells) => `${cells.join("\t")}\n`).join("");
  save(URL.createObjectURL(new Blob([text], { type: "text/tab-separated-values" })), `${name}.tsv`);
}

for (const saver of document.querySelectorAll("[data-saves]")) {
  saver.onclick = () => save(byId(`figure-${saver.dataset.saves}`).src, `${saver.dataset.saves}.png`);
}

byId("copy-methods").onclick = () => {
  getSelection().selectAllChildren(byId("methods-text"));
  document.execCommand("copy"); // the newer interface asks leave of a page that is a local file
};
