// Sorting tables, and saving them as CSV.

const NATURAL_ORDER = new Intl.Collator("en", { numeric: true });

/** Numbers go largest first and text from A, until the heading is pressed again. Empty cells stay last.
 * @param {HTMLTableElement} table @param {HTMLTableCellElement} heading */
function sortTable(table, heading) {
  const descending = heading.ariaSort ? heading.ariaSort === "ascending" : !heading.classList.contains("text");
  table.querySelectorAll("th").forEach((other) => (other.ariaSort = null));
  heading.ariaSort = descending ? "descending" : "ascending";
  const rows = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, text: cell.textContent ?? "", value: Number(cell.dataset.value) };
  });
  rows.sort((one, other) => {
    if (!one.text || !other.text) return Number(!one.text) - Number(!other.text);
    const order = Number.isNaN(one.value - other.value) ? NATURAL_ORDER.compare(one.text, other.text) : one.value - other.value;
    return descending ? -order : order;
  });
  table.tBodies[0].append(...rows.map(({ row }) => row));
}

/** The exact values, with a `'` before any text that a spreadsheet would take for a formula.
 * @param {HTMLTableElement} table */
function tableAsCsv(table) {
  const field = (/** @type {HTMLTableCellElement} */ cell) => {
    const text = cell.dataset.value ?? (cell.dataset.name ?? cell.textContent ?? "").replace(/^[=+\-@\t']/, "'$&");
    return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return [...table.rows].map((row) => `${[...row.cells].map(field).join(",")}\n`).join("");
}

/** @param {Element} box */
function enableTable(box) {
  const table = find("table", HTMLTableElement, box);
  for (const heading of table.querySelectorAll("th")) {
    heading.addEventListener("click", () => sortTable(table, heading));
  }
  find(".bar button", HTMLButtonElement, box).addEventListener("click", () => {
    const name = (find("h3", HTMLElement, box).textContent ?? "").toLowerCase().replace(/\W+/g, "-");
    const href = URL.createObjectURL(new Blob([tableAsCsv(table)], { type: "text/csv" }));
    make("a", { href, download: `${name}.csv` }).click();
  });
}
