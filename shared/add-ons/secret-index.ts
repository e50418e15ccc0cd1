import { getOrInsert, indexBy, sortedBy } from "../util/collections.ts";
import { clip } from "../util/text.ts";
import type { Profile } from "./profile.ts";
import { wholeNamesOf, type SecretUse } from "./secret-uses.ts";
import { isCredentialName, phraseOf } from "./telling-names.ts";

/** One object's use of one hidden value. */
export interface SecretReference {
  profile: Profile;
  use: SecretUse;
}

/** Finds the hidden values whose names have a given word in them. */
export class SecretIndex {
  readonly #byPhrase: ReadonlyMap<string, SecretReference[]>;
  /** By each word of a phrase. */
  readonly #phrases: ReadonlyMap<string, string[]>;
  readonly #found = new Map<string, SecretReference[]>();

  constructor(references: readonly SecretReference[]) {
    this.#byPhrase = indexBy(
      references,
      ({ use }) => new Set([use.as, use.key, use.secret].flatMap((name) => (name ? phraseOf(name) : []))),
    );
    this.#phrases = indexBy(this.#byPhrase.keys(), (phrase) => new Set(phrase.split("-")));
  }

  /** Those that are called exactly so. */
  called(name: string): readonly SecretReference[] {
    return this.#byPhrase.get(phraseOf(name)) ?? [];
  }

  /** With `isPrefix`, the word also counts at the start of a longer one, as in `REDISHOST`. */
  naming(word: string, isPrefix = false): readonly SecretReference[] {
    const wanted = isPrefix ? `-${word}` : `-${word}-`;
    return getOrInsert(this.#found, wanted, () => {
      const byRarity = word.split("-").map((part) => this.#phrases.get(part) ?? []);
      const candidates = isPrefix ? [...this.#byPhrase.keys()] : byRarity.toSorted((a, b) => a.length - b.length)[0];
      const phrases = (candidates ?? []).filter((phrase) => phrase.includes(wanted));
      const found = new Set(phrases.flatMap((phrase) => this.#byPhrase.get(phrase) ?? []));
      return sortedBy(found, ({ profile }) => profile.key);
    });
  }
}

export function isCredential(use: SecretUse): boolean {
  if (use.isSettings) return false;
  return isCredentialName(...(use.key === undefined ? wholeNamesOf(use.secret, use.as) : [use.as ?? "", use.key]));
}

export function describeUse({ secret, key, as, store }: SecretUse): string {
  const what = key === undefined ? (as ? `the settings of ${as}` : "its settings") : (as ?? key);
  return clip(`${what} from ${store ?? (secret ? `the Secret ${secret}` : "a Secret")}`, 300);
}
