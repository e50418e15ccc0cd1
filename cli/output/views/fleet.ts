import { fleetCommand } from "../../../shared/aws/fleet/command.ts";
import { heldFeatures } from "../../../shared/aws/fleet/guard.ts";
import { groupBy } from "../../../shared/util/collections.ts";
import { formatDuration } from "../../../shared/util/duration.ts";
import { counted } from "../../../shared/util/text.ts";
import type { ClusterOverview, FleetOverview } from "../../operations/fleet/overview.ts";
import {
  type Block,
  type Cell,
  cell,
  linesBlock,
  shownOnly,
  tableBlock,
  timeCell,
  type Tone,
  type View,
} from "../view.ts";
import { describeFootprint, timeLeft } from "../wording.ts";
import { shortNames, withShortNames } from "./cluster-names.ts";
import { atListPrices } from "./money.ts";
import { noticeBlocks } from "./notices.ts";
import { addFootprints } from "../../../shared/features/footprint.ts";
import { parseClusterArn } from "../../../shared/aws/fleet/names.ts";
import { advice, type Message } from "../../../shared/util/message.ts";

type ClusterFeature = ClusterOverview["features"][number];

/** FlagServices can give every cluster features of its own. The commonest have a column each. */
const FEATURE_COLUMNS = 16;

/** In the order in which they need a person. */
const STANDINGS = {
  Unreachable: "bad",
  Failing: "bad",
  Stale: "bad",
  Held: "bad",
  Paused: "caution",
  Problems: "caution",
  Pending: "quiet",
  Healthy: "good",
} satisfies Record<string, Tone>;

/** Clusters by features, with those in trouble first. */
export function fleetView(overview: FleetOverview, now: number): View {
  const { fleet, clusters, removals, problems } = overview;
  const held = new Set(heldFeatures(removals));
  const heldIn = new Set(removals.flatMap(({ isHeld, losing }) => (isHeld ? losing : [])));
  const standingOf = ({ cluster, health, suspended }: ClusterOverview): keyof typeof STANDINGS => {
    if (STANDINGS[health] === "bad") return health;
    return heldIn.has(cluster) ? "Held" : suspended ? "Paused" : health;
  };
  const [healthy = 0, pending = 0] = ["Healthy", "Pending"].map(
    (word) => clusters.filter((one) => standingOf(one) === word).length,
  );
  const troubled = clusters.length - healthy - pending;
  const fresh = clusters.filter((one) => !isStale(one));
  const savings = fresh.map(({ saving }) => saving);
  const saved = describeFootprint(addFootprints(savings));
  const where =
    fresh.length < clusters.length ? `in the ${counted(fresh.length, "cluster")} that could be read` : undefined;
  const figure = (label: string, count: number, tone: Tone): { label: string; value: Cell } => ({
    label,
    value: cell(String(count), count > 0 ? tone : undefined),
  });
  const figures = [
    figure("Clusters that need a person", troubled, "bad"),
    figure("Features held", held.size, "bad"),
    figure(
      "Unknown",
      fresh.flatMap(({ features }) => features).filter(({ demand }) => demand === "Unknown").length,
      "caution",
    ),
    { label: "Clusters", value: cell(String(clusters.length)) },
    {
      label: "Saved a month, at list prices",
      value: fresh[0] ? cell(atListPrices(savings), "good") : cell("not known"),
      remark: fresh[0] && where,
    },
  ];
  const none = advice`The fleet has no cluster yet. Add one with ${fleetCommand(fleet ?? "NAME", "enrol", "CLUSTER")}.`;
  const summary = `${healthy} of ${counted(clusters.length, "cluster")} healthy${troubled > 0 ? `, and ${troubled} in need of a person` : ""}.${saved && ` What has been stopped${where ? ` ${where}` : ""} is not costing ${saved}.`}`;
  const notices = noticeBlocks({ problems: withShortNames(problems, clusters), notes: modeNotes(overview) });
  return {
    title: fleet ? `Housekeeper: the fleet ${fleet}` : "Housekeeper: all contexts",
    blocks: [
      { kind: "figures", only: "page", figures },
      ...shownOnly("page", notices.toReversed()),
      { ...grid(overview, standingOf, held, now), title: "Clusters by features" },
      { ...timetable(overview, now), title: "What is next" },
      ...shownOnly("text", notices),
      linesBlock([clusters.length > 0 ? summary : none]),
    ],
  };
}

function modeNotes({ fleet = "", mode = "run" }: FleetOverview): Message[] {
  const resume = fleetCommand(fleet, "resume");
  if (mode === "no-removals") return [advice`Removals are paused. ${resume} lets them go on.`];
  return mode === "paused" ? [advice`The fleet is paused, so no pass runs. ${resume} ends that.`] : [];
}

/** Whether its features are as some earlier pass saw them. */
function isStale({ health }: ClusterOverview): boolean {
  return health === "Unreachable" || health === "Stale";
}

function grid(
  { clusters, fleet, mode = "run" }: FleetOverview,
  standingOf: (cluster: ClusterOverview) => keyof typeof STANDINGS,
  held: ReadonlySet<string>,
  now: number,
): Block {
  const commonest = [
    ...groupBy(
      clusters.flatMap(({ features }) => features),
      ({ name }) => name,
    ),
  ].toSorted(([, a], [, b]) => b.length - a.length);
  const columns = commonest
    .slice(0, FEATURE_COLUMNS)
    .map(([name]) => name)
    .toSorted();
  const names = shortNames(clusters);
  const rankOf = (one: ClusterOverview): number =>
    Object.keys(STANDINGS).indexOf(standingOf(one)) -
    (one.features.some(({ demand }) => demand === "Unknown") ? 0.5 : 0);
  const rows = clusters
    .toSorted((a, b) => rankOf(a) - rankOf(b))
    .map((one) => {
      const { cluster, version = "", lastPassAt, problemCount, features, saving } = one;
      const standing = standingOf(one);
      const others = features.filter(({ name }) => !columns.includes(name));
      const dated = (state: Cell): Cell => (isStale(one) && state.text ? cell(`stale: ${state.text}`, "quiet") : state);
      const isPaused = mode !== "run" || one.suspended === true;
      const states = new Map(
        features.map((feature) => [
          feature.name,
          stateOf(isStale(one) ? { ...feature, removeAt: undefined } : feature, held, isPaused, now),
        ]),
      );
      const stateIn = (column: string): Cell => dated(states.get(column) ?? cell(""));
      const { region, account } = parseClusterArn(cluster) ?? {};
      const facets = {
        Health: [standing],
        Feature: [...states].flatMap(([name, { text }]) => [name, `${name}: ${text.replace(/ in .*/, " soon")}`]),
        ...(region && account && { Region: [region], Account: [account] }),
      };
      return {
        cells: [
          cell(names.get(cluster) ?? cluster),
          {
            ...cell(standing === "Problems" ? counted(problemCount, "problem") : standing, STANDINGS[standing]),
            order: rankOf(one),
          },
          cell(version),
          lastPassAt ? timeCell("", lastPassAt, `${formatDuration(now - Date.parse(lastPassAt))} ago`) : cell(""),
          ...columns.map(stateIn),
          dated(cell(others.length > 0 ? `${others.filter(({ runs }) => runs).length} of ${others.length} run` : "")),
          { ...dated(cell(describeFootprint(saving))), order: saving.cpuMillis },
        ],
        facets,
      };
    });
  return tableBlock(
    ["CLUSTER", "HEALTH", "VERSION", fleet ? "LAST PASS" : "LAST WRITING PASS", ...columns, "OTHERS", "SAVED"],
    rows,
  );
}

function stateOf(feature: ClusterFeature, held: ReadonlySet<string>, isPaused: boolean, now: number): Cell {
  const { name, demand, state, runs, removeAt, sleeps } = feature;
  if (demand === "Unknown") return cell("unknown", "caution");
  if (demand === "Needed") return state === "Ready" ? cell("ready", "good") : cell("not ready", "bad");
  if (!runs) return cell(state === "NotInstalled" ? "absent" : "asleep", "quiet");
  if (held.has(name)) return cell("held", "bad");
  if (!removeAt || isPaused) return cell("unused", "caution");
  return timeCell(sleeps ? "sleeps " : "deleted ", removeAt, `in ${timeLeft(removeAt, now)}`, "caution");
}

function timetable({ removals, clusters, mode = "run" }: FleetOverview, now: number): Block {
  const rows = removals.map(({ feature, losing, approved = [], limit, isHeld }) => {
    const [first] = clusters
      .flatMap(({ features }) => features.flatMap(({ name, removeAt }) => (name === feature && removeAt) || []))
      .toSorted();
    const due = first
      ? timeCell("the first ", first, `in ${timeLeft(first, now)}`, "caution")
      : cell("with the next permit", "caution");
    const when = isHeld ? cell("held until approved", "bad") : mode === "run" ? due : cell("paused", "caution");
    const from =
      counted(losing.length + approved.length, "cluster") + (approved[0] ? `, ${approved.length} approved` : "");
    return { cells: [cell(feature), cell(from), cell(String(limit)), when] };
  });
  return tableBlock(["FEATURE", "WOULD GO FROM", "LIMIT", "WHEN"], rows);
}
