import { DEFAULT_MAX_INSTANCES } from "../../api/feature-service.ts";
import type { Feature } from "../features/feature.ts";
import { instanceName } from "../features/instance-name.ts";
import type { Evidence } from "./snapshot.ts";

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

  wantsText(evidence: Evidence): boolean {
    return (
      this.#features.filter((feature) => asksFor(evidence, feature) && this.#hasRoom(feature, evidence)).length > 0
    );
  }

  #hasRoom({ id, spec }: Feature, evidence: Evidence): boolean {
    const name = instanceName(id, evidence);
    if (this.#running.get(id)?.has(name)) return true;
    const queue = `${id}\0${"kind" in evidence.source ? evidence.source.kind : ""}`;
    const names = this.#newcomers.get(queue) ?? new Set();
    this.#newcomers.set(queue, names);
    if (names.size < (spec.maxInstances ?? DEFAULT_MAX_INSTANCES)) names.add(name);
    return names.has(name);
  }
}

function asksFor({ verdict }: Evidence, { id, spec }: Feature): boolean {
  if (verdict.problem !== undefined) return false;
  return (
    spec.mode === "Enabled" || verdict.requested.includes(id) || verdict.matches.some(([feature]) => feature === id)
  );
}
