/**
 * Shortens text from users or servers, so that one of them cannot flood a report or a status. A lone surrogate is
 * replaced, because the API server would store another character, and the status would never look up to date.
 */
export function clip(text: string, length = 500): string {
  return (text.length > length ? `${text.slice(0, length - 1)}…` : text).toWellFormed();
}

/** A character as JSON escapes it, such as `\u001b`. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
