import type { Asked, Cell } from "../view.ts";
import { type Markup, markup } from "./markup.ts";
import { clip } from "../../../shared/util/text.ts";

const TARGETS_DRAWN = 30;
const ASKERS_DRAWN = 10;
const BOX = { width: 380, height: 28, pitch: 36, characters: 46 };
const WIDTH = 960;

/** Askers on the left, what they ask for on the right, and a curve for each need. */
export function picture(asked: readonly Asked[]): Markup {
  const targets = asked
    .toSorted((a, b) => Number(b.askers.length > 0) - Number(a.askers.length > 0))
    .slice(0, TARGETS_DRAWN);
  const askerRows = new Map<string, number>();
  const shapes: Markup[] = [];
  let [nextLeft, nextRight] = [0, 0];
  for (const { name, state, askers, unlisted } of targets) {
    const distinct = [...new Set(askers)];
    const more = unlisted + distinct.slice(ASKERS_DRAWN).length;
    const labels = [
      ...distinct.slice(0, ASKERS_DRAWN),
      ...(more > 0 ? [`${more} more for ${name}, in the table`] : []),
    ];
    const fresh = labels.filter((label) => !askerRows.has(label));
    // A target stands level with the middle of the askers that it brings into the picture.
    const top = fresh.length > 0 ? Math.max(nextLeft, nextRight) : nextRight;
    const row = top + Math.max(0, fresh.length - 1) / 2;
    fresh.forEach((label, index) => {
      askerRows.set(label, top + index);
      shapes.push(box(1, top + index, label));
      nextLeft = top + index + 1;
    });
    nextRight = row + 1;
    shapes.push(
      ...labels.map((label) => curve(askerRows.get(label) ?? 0, row)),
      box(WIDTH - BOX.width - 1, row, name, state),
    );
  }
  const height = Math.max(nextLeft, nextRight) * BOX.pitch;
  const left = asked.length - targets.length;
  return markup`<div class="frame" tabindex="0"><svg class="picture" viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label="What asks for what">${shapes}</svg></div><ul class="needs">${targets.map(asItem)}</ul>${
    left > 0 && markup`<p class="quiet">The table has ${left} more.</p>`
  }`;
}

/** What a narrow screen has in place of the picture. */
function asItem({ name, state, askers, unlisted }: Asked): Markup {
  const more = unlisted + askers.slice(ASKERS_DRAWN).length;
  const labels = [...askers.slice(0, ASKERS_DRAWN), ...(more > 0 ? [`and ${more} more, in the table`] : [])];
  return markup`<li><b>${name}</b> <span class="${state.tone}">${state.text}</span><ul>${labels.map((label) => markup`<li>${label}</li>`)}</ul></li>`;
}

function middleOf(row: number): number {
  return (row + 0.5) * BOX.pitch;
}

function box(x: number, row: number, label: string, state?: Cell): Markup {
  const y = middleOf(row);
  const room = BOX.characters - (state ? state.text.length + 2 : 0);
  return markup`<g class="${state?.tone ?? "asker"}"><title>${label}</title>
<rect x="${x}" y="${y - BOX.height / 2}" width="${BOX.width}" height="${BOX.height}" rx="6"/>
<text x="${x + 10}" y="${y}">${clip(label, room)}</text>${
    state && markup`<text class="state" x="${x + BOX.width - 10}" y="${y}">${state.text}</text>`
  }</g>`;
}

function curve(from: number, to: number): Markup {
  const [start, end] = [middleOf(from), middleOf(to)];
  const tip = WIDTH - BOX.width - 2;
  return markup`<path d="M${BOX.width + 1} ${start} C${WIDTH / 2} ${start} ${WIDTH / 2} ${end} ${tip} ${end} m-7 -4 l7 4 l-7 4"/>`;
}
