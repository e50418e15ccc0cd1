import { createHash } from "node:crypto";
import { type Block, type Branch, isEmpty, type View } from "../view.ts";
import { table } from "./html-table.ts";
import { type Markup, markup } from "./markup.ts";
import { PAGE_SCRIPT, PAGE_STYLE } from "./page-assets.ts";
import { picture } from "./picture.ts";

/** A view as one page that needs nothing else. Its policy lets only its own style and script run. */
export function asHtml({ title, subtitle, blocks }: View): string {
  const allowed = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const policy = `default-src 'none'; style-src ${allowed(PAGE_STYLE)}; script-src ${allowed(PAGE_SCRIPT)}`;
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${{ markup: PAGE_STYLE }}</style>
<header><h1>${title}</h1><p class="quiet">${subtitle}</p></header>
<main>${blocks.filter((block) => block.only !== "text" && !isEmpty(block)).map(section)}</main>
<script>${{ markup: PAGE_SCRIPT }}</script>
</html>`.markup;
}

function section(block: Block): Markup {
  return markup`\n<section>${block.title && markup`<h2>${block.title}</h2>`}${contentOf(block)}</section>`;
}

function contentOf(block: Block): Markup {
  switch (block.kind) {
    case "lines":
      return markup`${block.lines.map(({ text, step }) => (step ? markup`<pre>${text}</pre>` : markup`<p>${text}</p>`))}`;
    case "file":
      return markup`<pre>${block.lines.map((line) => markup`${line}\n`)}</pre>`;
    case "notices":
      return markup`<ul class="notices ${block.tone}" tabindex="0">${block.notices.map(({ subject, message }) => markup`<li><b>${subject}</b>: ${message.text}</li>`)}</ul>`;
    case "table":
      return table(block);
    case "tree":
      return list([{ text: block.root.map(({ text }) => text).join(""), branches: block.branches }]);
    case "figures":
      return markup`<dl>${block.figures.map(({ label, value, remark }) => markup`<div><dt>${label}</dt><dd class="${value.tone}">${value.text}${remark && markup`<small>${remark}</small>`}</dd></div>`)}</dl>`;
    case "picture":
      return picture(block.asked);
  }
}

function list(branches: readonly Branch[]): Markup {
  return markup`<ul>${branches.map((branch) => markup`<li>${branch.text}${branch.branches.length > 0 && list(branch.branches)}</li>`)}</ul>`;
}
