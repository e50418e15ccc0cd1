/** The style and the script that every page carries inside itself. */

export const PAGE_STYLE = `
:root {
  color-scheme: light dark;
  --page: #fff; --panel: #f5f7f9; --line: #d3d9df; --text: #1c2126;
  --good: #16692f; --bad: #b81f29; --caution: #805400; --quiet: #56606b;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #11151a; --panel: #1a2027; --line: #38414b; --text: #e6ebf0;
    --good: #5bd079; --bad: #ff8d86; --caution: #e5b548; --quiet: #9da8b4;
  }
}
body { max-width: 1280px; margin: 0 auto; padding: 24px; background: var(--page); color: var(--text);
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 24px; }
h2 { margin: 0 0 8px; font-size: 17px; }
p { margin: 4px 0; }
section { margin-top: 24px; }
pre { padding: 8px 12px; border-radius: 6px; background: var(--panel); white-space: pre-wrap; }
.good { --tone: var(--good); } .bad { --tone: var(--bad); }
.caution { --tone: var(--caution); } .quiet { --tone: var(--quiet); }
p, dd, span, output { color: var(--tone, inherit); }
dl { display: flex; flex-wrap: wrap; gap: 12px; margin: 0; }
dl div { display: grid; align-content: start; flex: 1 1 130px; padding: 10px 14px; border-radius: 8px; background: var(--panel); }
dt { color: var(--quiet); font-size: 13px; }
dd { margin: 0; font-size: 24px; font-weight: 600; }
dd small { display: block; color: var(--quiet); font-size: 13px; font-weight: 400; }
.notices { max-height: 16em; overflow: auto; margin: 0; padding: 8px 14px; list-style: none;
  border-left: 4px solid var(--tone); background: var(--panel); }
.frame { max-height: 80vh; overflow: auto; border: 1px solid var(--line); border-radius: 8px; }
table { width: 100%; border-spacing: 0; font-size: 14px; overflow-wrap: break-word; }
th, td { padding: 6px 10px; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
tbody tr:last-child > * { border-bottom: 0; }
thead th { position: sticky; top: 0; z-index: 1; background: var(--panel); font-size: 12px; white-space: nowrap; }
.wide tbody th { position: sticky; left: 0; background: var(--page); }
tbody th { max-width: 20em; }
.wide tbody th { min-width: 10em; }
th button { padding: 0; border: 0; background: none; color: inherit; font: inherit; cursor: pointer; }
th button::after { content: " \\2195"; color: var(--quiet); }
[aria-sort=ascending] button::after { content: " \\2191"; }
[aria-sort=descending] button::after { content: " \\2193"; }
td span.good, td span.bad, td span.caution { padding: 1px 8px; border-radius: 10px; white-space: nowrap;
  background: color-mix(in srgb, var(--tone) 13%, transparent); }
.details { min-width: 20em; overflow-wrap: anywhere; }
.details div { color: var(--tone, inherit); }
.details pre { margin: 4px 0; padding: 4px 8px; }
summary { color: var(--quiet); cursor: pointer; }
label { display: inline-block; max-width: 100%; }
input, select { max-width: 14em; margin: 0 8px 8px 4px; padding: 4px 8px; font: inherit; }
.printed, .needs { display: none; }
.needs { padding-left: 20px; }
.plot { width: 140px; height: 28px; }
.legend span { margin-left: 8px; white-space: nowrap; }
.legend .plot { width: 18px; height: 14px; vertical-align: middle; }
.use { fill: var(--good); } .silence { fill: var(--text); } .gap { fill: var(--caution); opacity: .3; }
.picture { display: block; width: 960px; margin: 8px; font: 13px ui-monospace, monospace; }
.picture rect { fill: var(--panel); stroke: var(--tone, var(--line)); stroke-width: 1.5; }
.picture .quiet rect { stroke-dasharray: 4; }
.picture text { fill: var(--text); dominant-baseline: central; }
.picture .state { fill: var(--tone); text-anchor: end; }
.picture path { fill: none; stroke: var(--quiet); stroke-width: 1.5; }
@media screen and (max-width: 1000px) { .frame:has(.picture) { display: none; } .needs { display: block; } }
@media screen and (max-width: 700px) { body { padding: 12px; } .frame { max-height: none; } ${asCards("table")} }
@media print {
  body { padding: 0; }
  .frame, .notices { max-height: none; overflow: visible; }
  label, th button, summary, output:not(.narrowed) { display: none; }
  .printed { display: inline; }
  details::details-content { content-visibility: visible; }
  table { font-size: 11px; }
  h2 { break-after: avoid; }
  tr { break-inside: avoid; }
  th, td { padding: 4px; }
  td, tbody th { overflow-wrap: anywhere; min-width: 6em; }
  tbody th { min-width: 11em; }
  thead th, td span { position: static; white-space: normal !important; }
  .plot { width: 84px; }
  .picture { width: 98%; }
  ${asCards(".wide")}
}
`;

/** Each row as a block of labelled values, for where the columns do not fit side by side. */
function asCards(table: string): string {
  return `
  ${table}, ${table} thead, ${table} tbody { display: block; }
  ${table} tr:not([hidden]) { display: flex; flex-wrap: wrap; gap: 2px 12px; padding: 8px 10px; border-bottom: 1px solid var(--line); }
  ${table} thead tr { background: var(--panel); }
  ${table} tr > *, ${table}.wide tbody th { position: static; min-width: 0; max-width: none; padding: 0; border: 0; white-space: normal; overflow-wrap: anywhere; }
  ${table} tbody th, ${table} .details { flex-basis: 100%; min-width: 0; }
  ${table} td:empty, ${table} thead th:not([data-sorts]) { display: none; }
  ${table} td[data-label]::before { content: attr(data-label) " "; color: var(--quiet); font-size: 11px; }
  ${table} td span { white-space: normal !important; }`;
}

/** Filters by facets and by every word typed, and sorts by a heading. Without scripts, no control shows and all rows do. */
export const PAGE_SCRIPT = `
for (const form of document.forms) {
  const [input, count] = [form.querySelector("input"), form.querySelector("output")];
  const rows = [...form.parentElement.querySelectorAll("tbody tr")];
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase());
  const facets = rows.map((row) => JSON.parse(row.dataset.facets ?? "{}"));
  const filter = () => {
    const words = input.value.toLowerCase().split(" ").filter(Boolean);
    const chosen = [...form.querySelectorAll("select")].filter((select) => select.value);
    rows.forEach((row, index) => {
      const isChosen = chosen.every(({ name, value }) => facets[index][name]?.includes(value));
      row.hidden = !isChosen || !words.every((word) => texts[index].includes(word));
    });
    const terms = [...chosen.map(({ name, value }) => name + " " + value), ...words].join(", ");
    count.value = rows.filter((row) => !row.hidden).length + " of " + rows.length + (terms && ", filtered by " + terms);
    count.classList.toggle("narrowed", terms !== "");
  };
  form.oninput = filter;
  form.onsubmit = () => false;
  addEventListener("pageshow", filter);
  form.hidden = false;
}
const { compare } = new Intl.Collator("en", { numeric: true });
for (const heading of document.querySelectorAll("[data-sorts]")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  // A browser leaves a button blank where it repeats the headings on later sheets.
  heading.append(button, Object.assign(document.createElement("span"), { className: "printed", textContent: button.textContent }));
  button.onclick = () => {
    const [body] = heading.closest("table").tBodies;
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.children) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const keyed = [...body.rows].map((row) => {
      const cell = row.cells[heading.cellIndex];
      return { row, order: Number(cell?.dataset.order ?? 0), text: cell?.textContent ?? "" };
    });
    keyed.sort((a, b) => sign * (a.order - b.order || compare(a.text, b.text)));
    body.replaceChildren();
    body.append(...keyed.map(({ row }) => row));
  };
}
`;
