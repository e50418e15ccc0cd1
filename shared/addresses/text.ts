/** Prepares a text for the search. */

const WINDOW = 2 ** 14;
/** Far more than an address and all that is read around it, even with every character escaped. */
const OVERLAP = 2 ** 11;
const SEPARATOR = /[\s,"']/;
const ESCAPE = /(?<!\\)\\+(?:u00([2-7][\da-f])|([/."])|[nrt])|%(2[0-9a-f]|3[a-f]|40)/g;

/** The text in lower case and without escapes. It comes in overlapping parts, so that no copy of a long one is made. */
export function* searchableParts(text: string): Generator<string> {
  for (let start = 0; ; start += WINDOW) {
    const end = atSeparator(text, start + WINDOW + 2 * OVERLAP);
    yield unescaped(text.slice(start && atSeparator(text, start), end).toLowerCase());
    if (end >= text.length) return;
  }
}

/** A cut in the middle of a word could make a Service's name of its rest. */
function atSeparator(text: string, index: number): number {
  return index >= text.length ? index : index + Math.max(0, text.slice(index, index + OVERLAP).search(SEPARATOR));
}

/** Undoes the escapes of JSON, URLs and regular expressions, which would join a host to what stands before it. */
function unescaped(text: string): string {
  if (!/[\\%]/.test(text)) return text;
  return text.replace(ESCAPE, (_, unicode, plain, percent) => {
    const code = unicode ?? percent;
    return code ? String.fromCharCode(parseInt(code, 16)).toLowerCase() : (plain ?? "\n");
  });
}
