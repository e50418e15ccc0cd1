import type { Feature } from "../../features/feature.ts";
import { MAX_KEPT_BYTES, type SourceMatch } from "../snapshot/snapshot.ts";
import { instanceName, sourceKey } from "../../features/instance-name.ts";
import { DEFAULT_MAX_INSTANCES } from "../../api/feature-service.ts";
import { memoised } from "../../util/collections.ts";

/** Decides which definitions' texts are worth their memory: those that have an instance, or may get one. */
export class TextKeeper {
  readonly wantsEveryDefinition: boolean;
  readonly #features: readonly Feature[];
  readonly #running: ReadonlyMap<string, ReadonlySet<string>>;
  readonly #previous: ReadonlyMap<string, Buffer>;
  /** Counted for each kind of source apart, so that the order in which lists arrive changes nothing. */
  readonly #queue = memoised((_key: string) => new Set<string>());
  readonly #lengths = new Map<string, number>();
  #total = 0;

  constructor(
    perDefinition: readonly Feature[],
    running: ReadonlyMap<string, ReadonlySet<string>>,
    previous: readonly SourceMatch[],
  ) {
    this.#features = perDefinition;
    this.#running = running;
    this.#previous = new Map(previous.flatMap((match) => (match.text ? [[sourceKey(match), match.text]] : [])));
    this.wantsEveryDefinition = perDefinition.some(({ spec }) => spec.mode === "Enabled");
  }

  /** The text, if it is to be kept. */
  keep(match: SourceMatch, text: string | Buffer): Buffer | undefined {
    if (!this.#isWanted(match)) return undefined;
    const key = sourceKey(match);
    const bytes = typeof text === "string" ? Buffer.from(text) : text;
    // A list that expires starts over, and brings the same texts again.
    const total = this.#total - (this.#lengths.get(key) ?? 0) + bytes.length;
    if (total > MAX_KEPT_BYTES) return undefined;
    this.#total = total;
    this.#lengths.set(key, bytes.length);
    const earlier = this.#previous.get(key);
    return earlier?.equals(bytes) ? earlier : bytes;
  }

  /** Earlier matches, with the texts that are to be kept now. Undefined if one of those was not kept then. */
  keepAgain(matches: readonly SourceMatch[]): SourceMatch[] | undefined {
    const again: SourceMatch[] = [];
    for (const match of matches) {
      if (match.text) again.push({ ...match, text: this.keep(match, match.text) });
      else if (match.isDefinition && this.#isWanted(match)) return undefined;
      else again.push(match);
    }
    return again;
  }

  #isWanted(match: SourceMatch): boolean {
    // Not `some`, because the definition must take its place in each feature's queue.
    return this.#features.filter((feature) => asksFor(match, feature) && this.#hasRoom(feature, match)).length > 0;
  }

  #hasRoom({ id, spec }: Feature, match: SourceMatch): boolean {
    const name = instanceName(id, match);
    if (this.#running.get(id)?.has(name)) return true;
    const { kind = "", namespace = "" } = "kind" in match.source ? match.source : {};
    const inCluster = this.#queue(`${id} ${kind}`);
    const inNamespace = this.#queue(`${id} ${kind} ${namespace}`);
    const { maxInstances = DEFAULT_MAX_INSTANCES, maxInstancesPerNamespace = Infinity } = spec;
    if (inCluster.size < maxInstances && inNamespace.size < maxInstancesPerNamespace) {
      for (const queue of [inCluster, inNamespace]) queue.add(name);
    }
    return inCluster.has(name);
  }
}

function asksFor({ result }: SourceMatch, { id, spec }: Feature): boolean {
  if (result.problem !== undefined) return false;
  return (
    spec.mode === "Enabled" ||
    (spec.byName !== false && result.requested.includes(id)) ||
    result.matches.some(({ feature, isUncertain }) => feature === id && !isUncertain)
  );
}
