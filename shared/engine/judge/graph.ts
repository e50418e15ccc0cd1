import type { Suspicion } from "../../add-ons/suspects.ts";
import type { ChangeReason, Demand, Need, Subject } from "../../api/report.ts";
import type { Sleep } from "../../api/sleep.ts";
import type { Traffic } from "../../api/traffic.ts";
import type { UnitId } from "../../api/unit-id.ts";
import type { Standing } from "../../features/claims.ts";
import type { Resource } from "../../kubernetes/objects/resources.ts";
import { groupBy, indexBy } from "../../util/collections.ts";
import { stronglyConnected } from "../../util/cycles.ts";
import type { Message } from "../../util/message.ts";

/** What the judge is given, and what it answers. Units are named by their keys. */

/** As much of a unit as its verdict depends on. */
export interface Node {
  id: UnitId;
  key: string;
  /** Its name in reports. The instances of a per-definition feature share that feature's. */
  feature: string;
  /** The reason that a removal is reported with. Only `Unused` needs evidence, since the others are someone's decision. */
  unusedReason: Extract<ChangeReason, "Unused" | "Disabled" | "Deleted" | "Orphaned">;
  /** The features that it depends on, directly or not. */
  dependsOn: readonly string[];
  /** Whether anything of it is there that could be stopped or removed. */
  isRunning: boolean;
  /** Whether all of it is there and awake. */
  isWhole: boolean;
  /** Whether its grace period is over. */
  isDue: boolean;
  gracePeriodMs: number;
  /** Unset where `suspend` is only assumed, because what would say so cannot be read. */
  wakesAreSuspended: boolean;
  /** Set in a namespace that sleeps whole. Nobody has touched that for days, so one failed list must not wake them all. */
  sleepsThroughDoubt?: boolean;
  /** What is stored about its sleep. That may not have begun yet, or someone else may have ended it. */
  sleep?: Pick<Sleep, "ruledOut" | "doubtedSince"> & { isAsleep: boolean };
}

/** An object that asks for a unit in its own right, with what it takes to remember it. */
export interface Asking {
  source: Subject;
  key?: string;
  at: string;
  uid?: string;
  /** The ids of the rules that found it, and of the settings' source through which it was read. */
  rules: readonly string[];
  /** Unset if its list did not finish. */
  origin?: { resource: Resource; digest: string };
}

/** Something needs a unit, or might. */
export interface Edge extends Standing {
  to: string;
  /** `partOf` says only that two units are the same workloads. It passes on demand, and no hold. */
  why: "rule" | "calls" | "mayCall" | "dependsOn" | "partOf";
  from?: Subject;
  /** The first few places that ask, and how many more there are. */
  needs?: readonly Need[];
  unlisted?: number;
  asking?: Asking;
  /** Set if the edge can make its unit no more than `Unknown`. */
  doubt?: Message;
  evenIfDisabled?: boolean;
  /** For `mayCall`: who might. A list that failed makes too much look hidden, so a partial one wakes nothing. */
  suspicion?: Suspicion & { message: Message; isPartial?: boolean };
}

/** A reason not to stop a unit. */
export interface Hold {
  /**
   * `kept` stops the grace period. Under the others it runs on, so the unit goes as soon as the hold does. `unknown` and
   * `suspected` yield to a person who names the unit.
   */
  says: "kept" | "used" | "unknown" | "suspected" | "waits";
  reason: ChangeReason;
  message?: Message;
  /** Set if it is another unit's hold, which has reached this one: the key of that. */
  through?: string;
}

/** Evidence about one unit. */
export interface Finding {
  unit: string;
  hold?: Hold;
  /** Set if it ends a sleep: why, in words. */
  wakes?: Message;
  /** Set if it counts only while this other unit is needed, unknown or held. */
  onlyWhile?: string;
  rulesOut?: readonly Edge["why"][];
  /** Set by a preview that lacks the means to find out: what a removal would depend on. */
  proviso?: string;
  traffic?: Traffic;
}

/** How a unit is reached from the roots. */
export interface Reach {
  demand: Demand;
  unknownBecause?: Message;
  /** Who asks for it, even if it is `Disabled`. Of each object, only the first few places are listed. */
  needs: Need[];
  needCount: number;
  askings: Asking[];
}

export interface Verdict extends Reach {
  want: "up" | "down" | "leave";
  /** The one that decides comes first. */
  holds: Hold[];
  /** The hold that a person's cleanup sets aside. */
  overruled?: Hold;
  /** Why its sleep must end. */
  wake?: Wake;
  doubtedSince?: string;
  /** The running units that need it, which must be gone before it goes. */
  after: readonly string[];
  /** The running units that need it, and that it needs in turn. It goes only if they go too. */
  together: readonly string[];
  /** Its possible callers, whether or not a finding has ruled them out. */
  suspicion: Suspicion;
  /** The fingerprints of the possible callers that its sleep would overrule. */
  ruledOut: () => string[];
  findings: readonly Finding[];
}

export interface Wake {
  reason: ChangeReason;
  cause?: Message;
}

/** The units and their edges, indexed both ways. */
export class Graph {
  readonly nodes: ReadonlyMap<string, Node>;
  readonly #into: ReadonlyMap<string, Edge[]>;
  readonly #outOf: ReadonlyMap<string, Edge[]>;
  readonly #cycles: ReadonlyMap<string, string>;
  /** The units that a running workload calls, and all that those need in turn. */
  readonly #inService: ReadonlySet<string>;

  constructor(nodes: readonly Node[], edges: readonly Edge[]) {
    this.nodes = new Map(nodes.map((node) => [node.key, node]));
    const isToItself = ({ via, to }: Edge): boolean =>
      via.length === 1 && (via[0] === to || via[0] === this.nodes.get(to)?.feature);
    const all = edges.filter((edge) => this.nodes.has(edge.to) && !isToItself(edge));
    this.#into = groupBy(all, ({ to }) => to);
    this.#outOf = indexBy(
      all.filter((edge) => this.counts(edge)),
      ({ via }) => via,
    );
    this.#cycles = stronglyConnected(this.#outOf.keys(), (key) => this.outOf(key).map(({ to }) => to));
    const inService = new Set(
      all.flatMap((edge) => (edge.isRunning && isReliance(edge) && this.counts(edge) ? edge.to : [])),
    );
    for (const key of inService) for (const edge of this.outOf(key)) if (isReliance(edge)) inService.add(edge.to);
    this.#inService = inService;
  }

  /** Whether a workload that runs now would notice if the edge's unit were gone, even if that workload is unused. */
  isLive(edge: Edge): boolean {
    return edge.isRunning === true || (isReliance(edge) && edge.via.some((key) => this.#inService.has(key)));
  }

  /** `Disabled` is a person's decision, so it does not matter who asks. */
  counts({ to, evenIfDisabled = false }: Edge): boolean {
    return evenIfDisabled || this.nodes.get(to)?.unusedReason !== "Disabled";
  }

  into(key: string): readonly Edge[] {
    return this.#into.get(key) ?? [];
  }

  /** Only those that count. */
  outOf(key: string): readonly Edge[] {
    return this.#outOf.get(key) ?? [];
  }

  /** The edges by which a unit is certain to be needed if those that they come from are. */
  relianceOn(key: string): Edge[] {
    return this.into(key).filter((edge) => isReliance(edge) && this.counts(edge));
  }

  /** These units, and then the running ones that need them, directly or through others that run. */
  withRunningUsers(keys: readonly string[]): Set<string> {
    const users = new Set(keys);
    for (const user of users)
      for (const other of this.relianceOn(user).flatMap(({ via }) => via))
        if (this.nodes.get(other)?.isRunning) users.add(other);
    return users;
  }

  suspicionsOf(key: string): NonNullable<Edge["suspicion"]>[] {
    return this.into(key).flatMap(({ suspicion }) => suspicion ?? []);
  }

  areInOneCycle(a: string, b: string): boolean {
    return this.#cycles.has(a) && this.#cycles.get(a) === this.#cycles.get(b);
  }
}

export function isReliance({ why, doubt }: Edge): boolean {
  return doubt === undefined && why !== "mayCall" && why !== "partOf";
}

/** What a preview could not find out, and a removal depends on. */
export function provisoOf({ findings }: Verdict): string | undefined {
  return findings.find(({ proviso }) => proviso)?.proviso;
}
