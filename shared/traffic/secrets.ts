import { LRUCache } from "lru-cache";
import { clip } from "../util/text.ts";

const MAX_QUOTED = 200;
/** Text that shares this many letters and digits in a row with a secret is taken to repeat it. */
const TELLING_LENGTH = 6;
/** Enough for those of every request under way, however often they are renewed. */
const MAX_KEPT = 64;
const ESCAPES = /%[0-9a-f]{2}|\\+(u[0-9a-f]{4}|x[0-9a-f]{2}|[nrt])|&#?\w{1,8};/gi;

/** The credentials that were sent to a server, which may repeat them: whole, cut short, escaped or encoded. */
export class Secrets {
  readonly #sent = new LRUCache<string, true>({ max: MAX_KEPT });

  add(...secrets: (string | undefined)[]): void {
    for (const secret of secrets) if (secret) this.#sent.set(secret, true);
  }

  /** The server's words, fit to print. Masking a part would show where a secret ends, so all of them are withheld. */
  quote(text: string): string {
    // A word that was cut short may be the start of a secret. A long run may be one that a proxy added.
    const shown = clip(text, MAX_QUOTED)
      .replace(/\S*…\S*/g, "…")
      .replace(/(Bearer|Basic)\s+\S+|[\w+/=.~-]{32,}/g, "(hidden)");
    const forms = [...this.#sent.keys()].flatMap((secret) => [secret, Buffer.from(secret).toString("base64")]);
    const telling = forms.flatMap(spellingsOf).flatMap(runsOf);
    const repeats = spellingsOf(shown).some((spelling) => telling.some((run) => spelling.includes(run)));
    return repeats ? "its words are hidden, since they repeat a credential" : shown;
  }
}

/** Only letters and digits survive every way of escaping. A secret may itself look like an escape, so both are tried. */
function spellingsOf(text: string): string[] {
  return [text, text.replace(ESCAPES, "")].map((one) => one.toLowerCase().replace(/[^a-z0-9]/g, ""));
}

function runsOf(text: string): string[] {
  const count = Math.max(1, text.length - TELLING_LENGTH + 1);
  return Array.from({ length: count }, (_, index) => text.slice(index, index + TELLING_LENGTH));
}
