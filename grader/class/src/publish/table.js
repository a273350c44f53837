// Sorts a page's table by a click on a heading, and filters its rows by the form above it.

/**
 * @param {HTMLTableRowElement} row
 * @param {number} column
 * @returns {string}
 */
function sortKey(row, column) {
  const cell = row.cells[column];
  return cell.dataset.sort ?? cell.textContent.trim();
}

/**
 * Numbers go by their size, and an empty cell comes before any other.
 * @param {string} a
 * @param {string} b
 * @returns {number}
 */
function compare(a, b) {
  if (a === "" || b === "") return Number(a !== "") - Number(b !== "");
  const gap = Number(a) - Number(b);
  return Number.isNaN(gap) ? a.localeCompare(b, undefined, { numeric: true }) : gap;
}

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sortBy(table, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.rows[0].cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const rows = [...table.tBodies[0].rows];
  rows.sort((a, b) => sign * compare(sortKey(a, heading.cellIndex), sortKey(b, heading.cellIndex)));
  table.tBodies[0].append(...rows);
}

/**
 * Without case and accents, so that "jose" finds José.
 * @param {string} text
 * @returns {string}
 */
function folded(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

/**
 * A row stays if it has every word of the search, and the tag that each list has chosen.
 * @param {HTMLTableElement} table
 * @param {HTMLFormElement} form
 */
function filter(table, form) {
  const words = folded(form.querySelector("input")?.value ?? "").split(/\s+/);
  const chosen = [...form.querySelectorAll("select")].map((list) => list.value).filter(Boolean);
  const rows = [...table.tBodies[0].rows];
  for (const row of rows) {
    /** @type {string[]} */
    const tags = JSON.parse(row.dataset.tags ?? "[]");
    const text = folded(`${row.textContent} ${row.dataset.search ?? ""}`);
    row.hidden = !(words.every((word) => text.includes(word)) && chosen.every((tag) => tags.includes(tag)));
  }
  form.querySelector("output")?.replaceChildren(`${rows.filter((row) => !row.hidden).length} of ${rows.length}`);
}

const table = document.querySelector("table.sortable");
const form = document.querySelector("form");
if (table instanceof HTMLTableElement && form) {
  for (const heading of table.rows[0].cells) heading.addEventListener("click", () => sortBy(table, heading));
  form.addEventListener("input", () => filter(table, form));
  form.addEventListener("submit", (event) => event.preventDefault());
  // A browser fills the form in again when one comes back from a student's page.
  window.addEventListener("pageshow", () => filter(table, form));
}
