import type { Block, Cell, Row } from "../view.ts";
import { markup, type Markup } from "./markup.ts";

/** A table with more rows than this gets a filter even if its rows are short. */
const MANY_ROWS = 3;
/** With more columns than this, paper has no room for them side by side. */
const MANY_COLUMNS = 8;

export function table({
  rows,
  headings = [],
  title = "Table",
  detailsHeading = "DETAILS",
}: Block & { kind: "table" }): Markup {
  const hasDetails = rows.some((row) => detailsOf(row).length > 0);
  const hasPlots = rows.some((row) => row.plot);
  const top = [
    ...headings.map((heading) => markup`<th scope="col" data-sorts>${heading}</th>`),
    ...(hasPlots ? ["TRAFFIC"] : [])
      .concat(hasDetails ? detailsHeading : [])
      .map((heading) => markup`<th scope="col">${heading}</th>`),
  ];
  const body = rows.map((row) => {
    const [first, ...rest] = row.cells;
    const traffic = hasPlots && markup`<td>${row.plot && plot(row.plot)}</td>`;
    const details = hasDetails && markup`<td class="details">${detailsOf(row).map(detail)}</td>`;
    return markup`\n<tr><th scope="row">${first?.text}</th>${rest.map((one, index) => dataCell(one, headings[index + 1]))}${traffic}${details}</tr>`;
  });
  const isFiltered =
    rows.length > MANY_ROWS || rows.some(({ cells }) => cells.some(({ onPage }) => onPage?.includes("\n")));
  // With no `autocomplete`, going back would fill the box in again and leave the rows as they were.
  return markup`${isFiltered && markup`<label hidden>Filter <input type="search" autocomplete="off"> <output class="quiet"></output></label>`}${hasPlots && plotLegend()}
<div class="frame" tabindex="0" role="region" aria-label="${title}"><table class="${headings.length > MANY_COLUMNS && "wide"}">${
    headings.length > 0 && markup`<thead><tr>${top}</tr></thead>`
  }<tbody>${body}</tbody></table></div>`;
}

function dataCell({ text, onPage = text, tone, order }: Cell, heading = ""): Markup {
  const lines = onPage.split("\n").map((line, index) => markup`${index > 0 && markup` <br>`}${line}`);
  const content = onPage && (tone ? markup`<span class="${tone}">${lines}</span>` : lines);
  return markup`<td data-label="${heading}"${order !== undefined && markup` data-order="${order}"`}>${content}</td>`;
}

/** The rows under a row become lines of its details. */
function detailsOf({ details = [], rows = [] }: Row): Cell[] {
  const asLine = ({ cells }: Row): Cell => ({ text: cells.map(({ text, onPage = text }) => onPage).join(" ") });
  return [...details, ...rows.flatMap((row) => [asLine(row), ...detailsOf(row)])];
}

function detail({ text, onPage = text, tone, isCommand }: Cell): Markup {
  return isCommand ? markup`<pre>${text}</pre>` : markup`<div class="${tone}">${onPage}</div>`;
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
