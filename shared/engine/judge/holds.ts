import { formatServiceName } from "../../addresses/service-name.ts";
import type { ChangeReason } from "../../api/report.ts";
import { Graph, isReliance, type Finding, type Hold, type Node, type Reach, type Verdict } from "./graph.ts";
import type { Mode } from "./mode.ts";
import { describeDependents, type Place } from "./order.ts";
import { indexBy } from "../../util/collections.ts";
import { nextStep } from "../../util/shell.ts";
import { advice } from "../../util/message.ts";

/** The one place where it is decided that a unit stays, and where that reaches what it needs. */

export type Held = Pick<Verdict, "holds" | "overruled">;

export interface Traced {
  graph: Graph;
  reach: ReadonlyMap<string, Reach>;
  places: ReadonlyMap<string, Place>;
  /** By unit. */
  findings: ReadonlyMap<string, readonly Finding[]>;
}

const SAYINGS: Hold["says"][] = ["kept", "used", "unknown", "suspected", "waits"];
const KEPT_FOR: ChangeReason[] = [
  "Protected",
  "Kept",
  "Suspended",
  "Unknown",
  "Orphaned",
  "ConfigurationChanged",
  "HoldsData",
  "CannotStoreCount",
  "PutBack",
];
/** These also keep an object that a needed unit no longer declares. */
const WHATEVER_THE_DEMAND: ChangeReason[] = ["Suspended", "Unknown", "Orphaned"];

/** The one that decides comes first. */
export function byPriority(holds: readonly Hold[]): Hold[] {
  const rank = ({ says, reason }: Hold): number => SAYINGS.indexOf(says) * 100 + KEPT_FOR.indexOf(reason);
  return holds.toSorted((a, b) => rank(a) - rank(b));
}

export function holdsIn(traced: Traced, { named }: Mode): Map<string, Held> {
  const { graph, reach, places, findings } = traced;
  const all = new Map([...graph.nodes.keys()].map((key): [string, Held] => [key, { holds: [] }]));
  const isUnused = (key: string): boolean => reach.get(key)?.demand === "Unused";
  const spreading: [Node, Hold][] = [];
  const add = (key: string, hold: Hold): void => {
    const [node, holding] = [graph.nodes.get(key), all.get(key)];
    if (!node || !holding || !(isUnused(key) || WHATEVER_THE_DEMAND.includes(hold.reason))) return;
    if (isEvidence(hold) && node.unusedReason !== "Unused") return;
    const yieldsToPerson = isEvidence(hold) && hold.says !== "used" && named.includes(node.feature);
    if (yieldsToPerson) return void (holding.overruled ??= hold);
    holding.holds.push(hold);
    if (hold.says === "kept" ? isOurOwnSlip(hold) : node.isRunning) spreading.push([node, hold]);
  };

  for (const key of graph.nodes.keys()) for (const hold of byPriority(ownHolds(key, traced))) add(key, hold);
  const isInUse = (key: string): boolean => !isUnused(key) || (all.get(key)?.holds ?? []).some(isOurOwnSlip);
  for (const { unit, hold, onlyWhile } of [...findings.values()].flat())
    if (hold && onlyWhile && isInUse(onlyWhile) && !isInUse(unit)) add(unit, hold);

  // What may be in use still needs what it calls and depends on.
  for (const [cause, hold] of spreading) {
    const isAlike = hold.says === "kept" ? isOurOwnSlip : isEvidence;
    for (const { to } of graph.outOf(cause.key).filter(isReliance))
      if (!all.get(to)?.holds.some(isAlike)) add(to, passedOn(hold, cause));
  }

  // Whatever else a unit stays for, what it needs must outlast it.
  const waitersOn = indexBy(places, ([, { after, together }]) => [...after, ...together]);
  const staying = new Set([...all].flatMap(([key, { holds }]) => (holds.length > 0 || !isUnused(key) ? key : [])));
  for (const key of staying) for (const [waiter] of waitersOn.get(key) ?? []) staying.add(waiter);
  for (const key of staying) {
    const { after = [], together = [] } = places.get(key) ?? {};
    const users = [...after, ...together].flatMap((other) => (staying.has(other) && graph.nodes.get(other)) || []);
    if (users.length === 0) continue;
    const message = describeDependents(users.map(nameOf));
    add(key, { says: "waits", reason: "DependentsRemain", message, through: users[0]?.key });
  }
  for (const holding of all.values()) holding.holds = byPriority(holding.holds);
  return all;
}

function ownHolds(key: string, { graph, reach, findings }: Traced): Hold[] {
  const [{ demand, unknownBecause: message = "" } = {}, found = []] = [reach.get(key), findings.get(key)];
  const isRuledOut = found.some(({ rulesOut }) => rulesOut?.includes("mayCall"));
  const suspicions = isRuledOut ? [] : graph.suspicionsOf(key);
  return [
    ...(demand === "Unknown" ? [{ says: "kept", reason: "Unknown", message } as const] : []),
    ...found.flatMap(({ hold, onlyWhile }) => (hold && !onlyWhile ? hold : [])),
    ...suspicions.map((one): Hold => ({ says: "suspected", reason: "PossibleCallers", message: one.message })),
  ];
}

function passedOn(hold: Hold, cause: Node): Hold {
  const { id, key, feature } = cause;
  const state = hold.says === "kept" ? "is held" : "may be in use";
  const wayOn = id.owner ? advice`; ${nextStep("housekeeper", "why", feature)} says why` : "";
  return { ...hold, through: key, message: advice`it is needed through ${nameOf(cause)}, which ${state}${wayOn}` };
}

function nameOf({ id: { owner, addOn }, feature }: Node): string {
  return addOn && !owner ? formatServiceName(addOn) : feature;
}

export function isEvidence({ says }: Hold): boolean {
  return says === "used" || says === "unknown" || says === "suspected";
}

/** Rule 9's hold. */
export function isOurOwnSlip({ reason }: Hold): boolean {
  return reason === "ConfigurationChanged";
}
