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
dl div { display: grid; align-content: space-between; flex: 1 1 130px; padding: 10px 14px; border-radius: 8px; background: var(--panel); }
dt { color: var(--quiet); font-size: 13px; }
dd { margin: 0; font-size: 24px; font-weight: 600; }
.notices { max-height: 16em; overflow: auto; margin: 0; padding: 8px 14px; list-style: none;
  border-left: 4px solid var(--tone); background: var(--panel); }
.frame { max-height: 80vh; overflow: auto; border: 1px solid var(--line); border-radius: 8px; }
table { width: 100%; border-spacing: 0; font-size: 14px; overflow-wrap: normal; }
th, td { padding: 6px 10px; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
tbody tr:last-child > * { border-bottom: 0; }
thead th { position: sticky; top: 0; z-index: 1; background: var(--panel); font-size: 12px; white-space: nowrap; }
tbody th { position: sticky; left: 0; background: var(--page); white-space: nowrap; }
td .good, td .bad, td .caution { padding: 1px 8px; border-radius: 10px; white-space: nowrap;
  background: color-mix(in srgb, var(--tone) 13%, transparent); }
.details { min-width: 20em; color: var(--quiet); overflow-wrap: anywhere; }
input { margin: 0 8px 8px; padding: 4px 8px; font: inherit; }
svg { width: 100%; max-width: 960px; font: 13px ui-monospace, monospace; }
rect { fill: var(--panel); stroke: var(--tone, var(--line)); stroke-width: 1.5; }
.quiet rect { stroke-dasharray: 4; }
text { fill: var(--text); dominant-baseline: central; }
.state { fill: var(--tone); text-anchor: end; }
path { fill: none; stroke: var(--quiet); stroke-width: 1.5; }
@media print { .frame, .notices { max-height: none; } label { display: none; } }
`;

/** Shows the rows that have every word of the filter. Without scripts the filter stays hidden, and all rows show. */
export const PAGE_SCRIPT = `
for (const label of document.querySelectorAll("label")) {
  const [input, count] = label.children;
  const rows = [...label.parentElement.querySelectorAll("tbody tr")];
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase());
  input.oninput = () => {
    const words = input.value.toLowerCase().split(" ");
    rows.forEach((row, index) => (row.hidden = !words.every((word) => texts[index].includes(word))));
    count.value = rows.filter((row) => !row.hidden).length + " of " + rows.length;
  };
  input.oninput();
  label.hidden = false;
}
`;
