/** Every command that is printed for a person to run is written here, so that users' text in it stays text. */

/** No shell gives these characters a meaning. zsh expands a word that begins with `=`. */
const PLAIN = /^(?!=)[\w@%+=:,./-]+$/;
/** A control character would be lost in print, and a backtick would end the code span that holds the command. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}`]/u;

/** A command to run next: its words, and perhaps the file that its output goes into. */
export class NextStep {
  readonly words: readonly string[];
  readonly file?: string;
  /** Unset if it is about the cluster that the reader named. */
  readonly cluster?: { context: string } | { eks: string };

  constructor(words: readonly string[], file?: string, cluster?: NextStep["cluster"]) {
    this.words = words;
    this.file = file;
    this.cluster = cluster;
  }

  into(file: string | undefined): NextStep {
    return new NextStep(this.words, file, this.cluster);
  }

  /** A command line that a POSIX shell reads as exactly these words. */
  get line(): string {
    return this.words.map(quoted).join(" ") + (this.file ? ` > ${quoted(this.file)}` : "");
  }

  toJSON(): string {
    return this.line;
  }
}

export function nextStep(...words: readonly string[]): NextStep {
  return new NextStep(words);
}

function quoted(word: string): string {
  if (PLAIN.test(word)) return word;
  if (!UNPRINTABLE.test(word)) return `'${word.replaceAll("'", String.raw`'\''`)}'`;
  // No quote is left inside, so a shell too old for $'…' still reads one harmless word.
  return `$'${word.replace(/[^\w ./-]/gu, asOctalBytes)}'`;
}

function asOctalBytes(character: string): string {
  return Array.from(new TextEncoder().encode(character), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
}
