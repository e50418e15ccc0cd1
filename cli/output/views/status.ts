import {
  cell,
  inUtc,
  linesBlock,
  shownOnly,
  tableBlock,
  timeCell,
  type Asked,
  type Block,
  type Cell,
  type Row,
  type View,
} from "../view.ts";
import {
  DEMANDS,
  REMOVING,
  type Change,
  type Demand,
  type FeatureReport,
  type Need,
  type Report,
} from "../../../shared/api/report.ts";
import { DEMAND_TONES } from "./report.ts";
import { atListPrices, isPartlyUnread, NO_TOTAL } from "./money.ts";
import { causeOf, describeFootprint, timeLeft } from "../wording.ts";
import { describeRef } from "../../../shared/kubernetes/objects/object.ts";
import { noticeBlocks } from "./notices.ts";
import { policiesBlock } from "./policies.ts";
import { groupBy, sortedBy } from "../../../shared/util/collections.ts";
import { addFootprints } from "../../../shared/features/footprint.ts";
import { isFailure } from "../../../shared/api/health.ts";
import { describeSubject } from "../../../shared/api/describe.ts";
import { advice, bare, type Message } from "../../../shared/util/message.ts";

const HEADINGS = ["FEATURE", "DEMAND", "STATE", "NEEDED BY", "OVERRIDES", "NEXT", "SAVED"];
/** With more add-ons under policies than this, a terminal shows only their counts. */
const ADD_ONS_LISTED = 50;

export function statusView(report: Report, now: number): View {
  const changes = groupBy(report.changes, ({ feature }) => feature);
  const rowOf = (feature: FeatureReport): Row => {
    const own = changes.get(feature.name) ?? [];
    return {
      cells: [
        cell(feature.name),
        cell(feature.demand, DEMAND_TONES[feature.demand]),
        cell(own.some(({ reason }) => reason === "NotOurs") ? `${feature.state}, not ours` : feature.state),
        askersCell(feature),
        cell(overrides(feature)),
        next(feature, own, now),
        { ...cell(feature.saving ? describeFootprint(feature.saving) : ""), order: feature.saving?.cpuMillis ?? 0 },
      ],
      facets: { Demand: [feature.demand], State: [feature.state] },
    };
  };
  const [plain, covered] = [
    report.features.filter(({ policy }) => !policy),
    report.features.filter(({ policy }) => policy),
  ];
  const asked = plain.map((feature): Asked => ({
    name: feature.name,
    state: cell(feature.demand, DEMAND_TONES[feature.demand]),
    ...askersOf(feature),
  }));
  const notices = noticeBlocks(report);
  return {
    title: "Housekeeper: features",
    blocks: [
      figures(report),
      ...shownOnly("page", [...notices.slice(0, 1), attention(report, changes, now), ...notices.slice(1)]),
      { ...tableBlock(HEADINGS, plain.map(rowOf)), title: "Features" },
      policiesBlock(report),
      {
        ...tableBlock(HEADINGS, covered.map(rowOf)),
        title: "Add-ons under policies",
        only: covered.length > ADD_ONS_LISTED ? "page" : undefined,
      },
      {
        ...tableBlock(["FEATURE", "OBJECT", "WHEN", "WHAT HAPPENS"], timetable(report)),
        title: "What is next",
        only: "page",
      },
      { kind: "picture", title: "What asks for what", only: "page", asked },
      linesBlock(remarks(report, plain)),
      ...shownOnly("text", notices),
    ],
  };
}

function figures(report: Report): Block {
  const { features } = report;
  if (isPartlyUnread(report)) return { ...linesBlock([NO_TOTAL]), only: "page" };
  const count = (demand: Demand): Cell => {
    const { length } = features.filter((feature) => feature.demand === demand);
    return cell(String(length), demand === "Unknown" && length > 0 ? "caution" : undefined);
  };
  const [saved, cost] = [features.flatMap(({ saving }) => saving ?? []), features.flatMap((one) => one.cost ?? [])];
  return {
    kind: "figures",
    only: "page",
    figures: [
      ...DEMANDS.map((demand) => ({ label: demand, value: count(demand) })),
      { label: "Saved a month, at list prices", value: cell(atListPrices(saved), "good") },
      { label: "Unused, and still costing a month", value: cell(atListPrices(cost)) },
    ],
  };
}

/** The holds that no pass will end by itself. */
const WAITS_FOR_A_PERSON = new Set([
  "TooManyRemovals",
  "ConfigurationChanged",
  "PutBack",
  "Orphaned",
  "PossibleCallers",
  "HoldsData",
  "CannotStoreCount",
  "TrafficUnknown",
  "Suspended",
]);

/** Features with the same trouble share a row. */
function attention({ features }: Report, changes: ReadonlyMap<string, Change[]>, now: number): Block {
  const troubles = [
    ...features.flatMap(({ name, demand, ready, policy, message }) =>
      demand === "Needed" && !ready && !policy ? { name, what: cell("not ready", "bad"), why: message } : [],
    ),
    ...features.flatMap(({ name, unknownBecause: why }) =>
      why ? { name, what: cell("Unknown", "caution"), why } : [],
    ),
    ...[...changes].flatMap(([name, own]) => {
      const held = own.find((change) => WAITS_FOR_A_PERSON.has(holdOf(change) ?? ""));
      if (!held) return [];
      const why = held.thenHeld
        ? advice`once its grace period ends: ${held.thenHeld.message ?? held.thenHeld.reason}`
        : causeOf(held, now);
      return { name, what: cell(`held: ${holdOf(held)}`, "caution"), why };
    }),
  ];
  const rows = [...groupBy(troubles, ({ what, why }) => what.text + bare(why)).values()].flatMap(
    ([first, ...others]): Row[] => {
      if (!first) return [];
      const subject = others[0] ? `${first.name} and ${others.length} more` : first.name;
      return [
        { cells: [cell(subject), first.what, cell(first.why)], details: others.map(({ name }) => cell(name, "quiet")) },
      ];
    },
  );
  return { ...tableBlock(["FEATURE", "WHAT", "WHY"], rows), title: "Needs a person", detailsHeading: "THE OTHERS" };
}

/** The hold that it has, or will meet when its time is up. */
function holdOf({ action, reason, thenHeld }: Change): string | undefined {
  return thenHeld?.reason ?? (action === "keep" ? reason : undefined);
}

function timetable({ changes }: Report): Row[] {
  const leaving = changes.filter(
    ({ action, removeAt, thenHeld }) => !thenHeld && (removeAt ?? REMOVING.includes(action)),
  );
  return sortedBy(leaving, ({ removeAt = "" }) => removeAt).map(
    ({ feature, object, removeAt, action, sleeps, proviso }) => ({
      cells: [
        cell(feature),
        cell(describeRef(object)),
        cell(removeAt ? inUtc(removeAt) : "in the next pass", "caution"),
        cell(
          [sleeps || action === "sleep" ? "it is scaled to zero" : "it is deleted", proviso].filter(Boolean).join(", "),
        ),
      ],
    }),
  );
}

function remarks({ features, policies, changes, problems }: Report, plain: readonly FeatureReport[]): Message[] {
  const total = describeFootprint(addFootprints(features.flatMap(({ saving }) => saving ?? [])));
  const unready = plain.filter(({ demand, ready }) => demand === "Needed" && !ready);
  return [
    ...(features.length === 0 && !policies && !problems.some(isFailure) ? ["There are no features."] : []),
    ...unready.map(({ name, message }) => advice`${name} is not ready: ${message}`),
    ...plain.flatMap(({ name, cost }) =>
      cost ? `${name} is unused, and still costs ${describeFootprint(cost)}.` : [],
    ),
    ...(changes.some(({ proviso }) => proviso) ? ["With --prometheus, status shows what traffic decides."] : []),
    ...(total && !isPartlyUnread({ problems }) ? [`What has been stopped is not costing ${total}.`] : []),
  ];
}

function askersCell(feature: FeatureReport): Cell {
  const { askers, unlisted } = askersOf(feature);
  const others = askers.length + unlisted - 1;
  const all = [...askers, ...(unlisted > 0 ? [`and ${unlisted} more`] : [])];
  return { ...cell(others > 0 ? `${askers[0]} +${others}` : (askers[0] ?? "")), onPage: all.join("\n") };
}

function overrides({ mode, enabledUntil, suspended, overrides: fields = [] }: FeatureReport): string {
  const kinds = new Set(fields.map((field) => field.split(/[.[]/)[0]));
  const switched = enabledUntil ? `Enabled until ${enabledUntil}` : mode;
  return [...(mode === "Auto" ? [] : [switched]), ...(suspended ? ["suspend"] : []), ...kinds].join(",");
}

function next({ demand }: FeatureReport, own: readonly Change[], now: number): Cell {
  const part = demand === "Unused" ? "" : "some objects ";
  const verbOf = (changes: readonly Change[]): string =>
    [...new Set(changes.map(({ action, sleeps }) => (sleeps || action === "sleep" ? "sleeps" : "deleted")))].join(
      " and ",
    );
  const coming = own.find(({ thenHeld }) => thenHeld)?.thenHeld;
  if (coming) return cell(`will be held: ${coming.reason}`, "caution");
  if (own.some(({ proviso }) => proviso)) return cell("depends on its traffic", "caution");
  const due = own.filter(({ action }) => REMOVING.includes(action));
  if (due.length > 0) return cell(`${part}${verbOf(due)} in the next pass`, "caution");
  const marked = sortedBy(
    own.filter(({ removeAt }) => removeAt),
    ({ removeAt = "" }) => removeAt,
  );
  const at = marked[0]?.removeAt;
  if (at) return timeCell(`${part}${verbOf(marked)} `, at, `in ${timeLeft(at, now)}`, "caution");
  const held = own.find(({ action, reason }) => action === "keep" && reason !== "Protected" && reason !== "NotOurs");
  return cell(held && demand !== "Needed" ? `held: ${held.reason}` : "", "caution");
}

/** An object, or the name of the feature that depends on this one. */
export function askerOf({ source, at }: Need): string {
  return at === "dependsOn" && "name" in source ? source.name : describeSubject(source);
}

function askersOf({
  neededBy,
  neededByCount,
  askerCount = neededByCount,
}: FeatureReport): Pick<Asked, "askers" | "unlisted"> {
  const askers = [...new Set(neededBy.map(askerOf))];
  return { askers, unlisted: askerCount - askers.length };
}
