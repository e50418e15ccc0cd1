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
import { atListPrices } from "./money.ts";
import { causeOf, describeFootprint, timeLeft } from "../wording.ts";
import { describeRef } from "../../../shared/kubernetes/objects/object.ts";
import { noticeBlocks } from "./notices.ts";
import { policiesBlock } from "./policies.ts";
import { groupBy, sortedBy } from "../../../shared/util/collections.ts";
import { addFootprints } from "../../../shared/features/footprint.ts";
import { isFailure } from "../../../shared/api/health.ts";
import { describeSubject } from "../../../shared/api/describe.ts";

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
        askers(feature),
        cell(overrides(feature)),
        next(feature, own, now),
        { ...cell(feature.saving ? describeFootprint(feature.saving) : ""), order: feature.saving?.cpuMillis ?? 0 },
      ],
    };
  };
  const [plain, covered] = [
    report.features.filter(({ policy }) => !policy),
    report.features.filter(({ policy }) => policy),
  ];
  const asked = plain.map((feature) =>
    askedFor(feature.name, cell(feature.demand, DEMAND_TONES[feature.demand]), feature.neededBy, feature.neededByCount),
  );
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

function figures({ features }: Report): Block {
  const count = (demand: Demand): Cell => {
    const { length } = features.filter((feature) => feature.demand === demand);
    return cell(String(length), demand === "Unknown" && length > 0 ? "caution" : undefined);
  };
  return {
    kind: "figures",
    only: "page",
    figures: [
      ...DEMANDS.map((demand) => ({ label: demand, value: count(demand) })),
      {
        label: "Saved a month, at list prices",
        value: cell(atListPrices(features.flatMap(({ saving }) => saving ?? [])), "good"),
      },
      {
        label: "Unused, and still costing a month",
        value: cell(atListPrices(features.flatMap(({ cost }) => cost ?? []))),
      },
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

function attention({ features }: Report, changes: ReadonlyMap<string, Change[]>, now: number): Block {
  const row = (name: string, what: Cell, why: string): Row => ({ cells: [cell(name), what, cell(why)] });
  const rows = [
    ...features.flatMap(({ name, demand, ready, policy, message }) =>
      demand === "Needed" && !ready && !policy ? row(name, cell("not ready", "bad"), message) : [],
    ),
    ...features.flatMap(({ name, unknownBecause }) =>
      unknownBecause ? row(name, cell("Unknown", "caution"), unknownBecause) : [],
    ),
    ...[...changes].flatMap(([name, own]) => {
      const held = own.find((change) => WAITS_FOR_A_PERSON.has(holdOf(change) ?? ""));
      return held ? row(name, cell(`held: ${holdOf(held)}`, "caution"), causeOf(held, now)) : [];
    }),
  ];
  return { ...tableBlock(["FEATURE", "WHAT", "WHY"], rows), title: "Needs a person" };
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

function remarks({ features, policies, changes, problems }: Report, plain: readonly FeatureReport[]): string[] {
  const total = describeFootprint(addFootprints(features.flatMap(({ saving }) => saving ?? [])));
  const unready = plain.filter(({ demand, ready }) => demand === "Needed" && !ready);
  return [
    ...(features.length === 0 && !policies && !problems.some(isFailure) ? ["There are no features."] : []),
    ...unready.map(({ name, message }) => `${name} is not ready: ${message}`),
    ...plain.flatMap(({ name, cost }) =>
      cost ? `${name} is unused, and still costs ${describeFootprint(cost)}.` : [],
    ),
    ...(changes.some(({ proviso }) => proviso) ? ["With --prometheus, status shows what traffic decides."] : []),
    ...(total ? [`What has been stopped is not costing ${total}.`] : []),
  ];
}

function askers({ neededBy, neededByCount }: FeatureReport): Cell {
  const [first, ...others] = neededBy.map(askerOf);
  const unlisted = neededByCount - neededBy.length;
  const all = [...new Set([first, ...others]), ...(unlisted > 0 ? [`and ${unlisted} more`] : [])];
  return {
    ...cell(first && neededByCount > 1 ? `${first} +${neededByCount - 1}` : (first ?? "")),
    onPage: all.join("\n"),
  };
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

/** `needs` are those that a result lists, out of `count`. */
function askedFor(name: string, state: Cell, needs: readonly Need[], count: number): Asked {
  return { name, state, askers: needs.map(askerOf), unlisted: count - needs.length };
}
