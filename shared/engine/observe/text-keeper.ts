import { DEFAULT_MAX_INSTANCES } from "../../api/feature-service.ts";
import type { Feature } from "../features/feature.ts";
import { instanceName } from "../features/instance-name.ts";
import type { SourceMatch } from "./snapshot.ts";

/** Decides which definitions' texts are worth their memory: those that have an instance, or may get one. */
export class TextKeeper {
  readonly wantsEveryDefinition: boolean;
  readonly #features: readonly Feature[];
  readonly #running: ReadonlyMap<string, ReadonlySet<string>>;
  /** Counted for each kind of source apart, so that the order in which lists arrive changes nothing. */
  readonly #newcomers = new Map<string, Set<string>>();

  constructor(perDefinition: readonly Feature[], running: ReadonlyMap<string, ReadonlySet<string>>) {
    this.#features = perDefinition;
    this.#running = running;
    this.wantsEveryDefinition = perDefinition.some(({ spec }) => spec.mode === "Enabled");
  }

  wantsText(sourceMatch: SourceMatch): boolean {
    return (
      this.#features.filter((feature) => asksFor(sourceMatch, feature) && this.#hasRoom(feature, sourceMatch)).length >
      0
    );
  }

  #hasRoom({ id, spec }: Feature, sourceMatch: SourceMatch): boolean {
    const name = instanceName(id, sourceMatch);
    if (this.#running.get(id)?.has(name)) return true;
    const queue = `${id}\0${"kind" in sourceMatch.source ? sourceMatch.source.kind : ""}`;
    const names = this.#newcomers.get(queue) ?? new Set();
    this.#newcomers.set(queue, names);
    if (names.size < (spec.maxInstances ?? DEFAULT_MAX_INSTANCES)) names.add(name);
    return names.has(name);
  }
}

function asksFor({ result }: SourceMatch, { id, spec }: Feature): boolean {
  if (result.problem !== undefined) return false;
  return spec.mode === "Enabled" || result.requested.includes(id) || result.matches.some(([feature]) => feature === id);
}
