import { escapeUTF8 } from "entities/escape";
import { plain } from "../terminal.ts";

/** HTML that is safe as it stands. */
export interface Markup {
  readonly markup: string;
}

type Content = Markup | string | number | undefined | false | readonly Content[];

/** A tagged template in which every inserted text is escaped, so that none can be forgotten. */
export function markup(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  return { markup: parts.map((part, index) => part + serialised(contents[index])).join("") };
}

function serialised(content: Content): string {
  if (content === undefined || content === false) return "";
  if (typeof content !== "object") return escapeUTF8(plain(String(content)));
  return "markup" in content ? content.markup : content.map(serialised).join("");
}
