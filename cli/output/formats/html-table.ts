import { cell, type Block, type Cell, type Row } from "../view.ts";
import { markup, type Markup } from "./markup.ts";
import { groupBy } from "../../../shared/util/collections.ts";
import { counted } from "../../../shared/util/text.ts";

/** A table with more rows than this gets a filter even if its rows are short. */
const MANY_ROWS = 3;
/** With more columns than this, paper has no room for them side by side. */
const MANY_COLUMNS = 8;
const LINES_SHOWN = 3;

export function table({
  rows,
  headings = [],
  title = "Table",
  detailsHeading = "DETAILS",
}: Block & { kind: "table" }): Markup {
  const hasDetails = rows.some((row) => detailsOf(row).length > 0);
  const hasPlots = rows.some((row) => row.plot);
  const isFiltered =
    rows.length > MANY_ROWS || rows.some(({ cells }) => cells.some(({ onPage }) => onPage?.includes("\n")));
  const top = [
    ...headings.map((heading) => markup`<th scope="col" data-sorts>${heading}</th>`),
    ...(hasPlots ? ["TRAFFIC"] : [])
      .concat(hasDetails ? detailsHeading : [])
      .map((heading) => markup`<th scope="col">${heading}</th>`),
  ];
  const body = rows.map((row) => {
    const [first, ...rest] = row.cells;
    const traffic = hasPlots && markup`<td>${row.plot && plot(row.plot)}</td>`;
    const details = hasDetails && markup`<td class="details">${folded(detailsOf(row))}</td>`;
    return markup`\n<tr${isFiltered && row.facets && markup` data-facets="${JSON.stringify(row.facets)}"`}><th scope="row">${first?.text}</th>${rest.map((one, index) => dataCell(one, headings[index + 1]))}${traffic}${details}</tr>`;
  });
  // With no `autocomplete`, going back would fill the box in again and leave the rows as they were.
  return markup`${isFiltered && markup`<form class="filter" autocomplete="off" hidden>${selects(rows)}<label>Filter <input type="search"></label> <output class="quiet"></output></form>`}${hasPlots && plotLegend()}
<div class="frame" tabindex="0" role="region" aria-label="${title}"><table class="${headings.length > MANY_COLUMNS && "wide"}">${
    headings.length > 0 && markup`<thead><tr>${top}</tr></thead>`
  }<tbody>${body}</tbody></table></div>`;
}

/** One list for each facet in which the rows differ. */
function selects(rows: readonly Row[]): Markup[] {
  const facets = groupBy(
    rows.flatMap((row) => Object.entries(row.facets ?? {})),
    ([name]) => name,
  );
  return [...facets].flatMap(([name, entries]) => {
    const values = [...new Set(entries.flatMap(([, its]) => its))].toSorted();
    const options = values.map((value) => markup`<option>${value}</option>`);
    return values.length > 1
      ? markup`<label>${name} <select name="${name}"><option value="">any</option>${options}</select></label> `
      : [];
  });
}

/** The first few lines say why. A command, or a long list, would push the other rows off the screen. */
function folded(lines: readonly Cell[]): Markup {
  const texts = lines.filter(({ step }) => !step);
  const shown = texts.length > LINES_SHOWN + 1 ? texts.slice(0, LINES_SHOWN) : texts;
  const rest = lines.filter((line) => !shown.includes(line));
  const summary = shown.length === texts.length ? "the command" : `show ${counted(rest.length, "more line")}`;
  return markup`${shown.map(detail)}${rest[0] && markup`<details><summary>${summary}</summary>${rest.map(detail)}</details>`}`;
}

function dataCell({ text, onPage = text, tone, order }: Cell, heading = ""): Markup {
  const lines = onPage.split("\n");
  const content =
    lines.length > 1
      ? folded(lines.map((line) => cell(`${line} `)))
      : onPage && (tone ? markup`<span class="${tone}">${onPage}</span>` : onPage);
  return markup`<td data-label="${heading}"${order !== undefined && markup` data-order="${order}"`}>${content}</td>`;
}

/** The rows under a row become lines of its details. */
function detailsOf({ details = [], rows = [] }: Row): Cell[] {
  const asLine = ({ cells }: Row): Cell => ({ text: cells.map(({ text, onPage = text }) => onPage).join(" ") });
  return [...details, ...rows.flatMap((row) => [asLine(row), ...detailsOf(row)])];
}

function detail({ text, onPage = text, tone, step }: Cell): Markup {
  return step ? markup`<pre>${text}</pre>` : markup`<div class="${tone}">${onPage}</div>`;
}

const HEIGHT = 10;
/** One request beside a million must still be seen. */
const LOWEST_BAR = 2;

/** A bar for use, a line for silence, and a shaded band where there is no data. Each period is one unit wide. */
export function plot({ periods, span }: NonNullable<Row["plot"]>): Markup {
  const most = Math.max(1, ...periods.map((count) => count ?? 0));
  const shapesOf = (draw: (count: number | null, x: number) => string | false): string =>
    periods.map((count, x) => draw(count, x) || "").join("");
  const bars = shapesOf(
    (count, x) =>
      Boolean(count) &&
      `M${x}.1 ${HEIGHT}v-${Math.max(LOWEST_BAR, Math.round((HEIGHT * (count ?? 0)) / most))}h.8V${HEIGHT}`,
  );
  const silence = shapesOf((count, x) => count === 0 && `M${x} ${HEIGHT}v-.6h1v.6`);
  const gaps = shapesOf((count, x) => count === null && `M${x} 0h1v${HEIGHT}h-1`);
  const tally = (is: (count: number | null) => boolean): number => periods.filter(is).length;
  const label = `Traffic over ${span}, in ${periods.length} periods: ${tally(Boolean)} with use, ${tally((count) => count === 0)} silent, ${tally((count) => count === null)} with no data`;
  return markup`<svg class="plot" viewBox="0 0 ${periods.length} ${HEIGHT}" preserveAspectRatio="none" role="img" aria-label="${label}"><path class="gap" d="${gaps}"/><path class="silence" d="${silence}"/><path class="use" d="${bars}"/></svg>`;
}

function plotLegend(): Markup {
  const samples: [(number | null)[], string][] = [
    [[1, 3, 2], "use"],
    [[0, 0, 0], "silence"],
    [[null, null, null], "no data"],
  ];
  return markup`<p class="legend quiet">Traffic, oldest first: ${samples.map(
    ([periods, meaning]) => markup`<span><i aria-hidden="true">${plot({ periods, span: "" })}</i> ${meaning}</span> `,
  )}</p>`;
}
