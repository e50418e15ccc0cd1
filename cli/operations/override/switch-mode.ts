import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { preview, runPass, verdictsIfAuto, type Decision, type Snapshot } from "../../../shared/engine/index.ts";
import { retryOnConflict } from "../../access/retry-on-conflict.ts";
import { FEATURE_SERVICES } from "../../../shared/api/names.ts";
import { asObject, sameJson } from "../../../shared/util/json.ts";
import type { Mode } from "../../../shared/api/feature-service.ts";
import { isFailure, narrowedTo } from "../../../shared/api/health.ts";
import { followedBy, type CommandOptions } from "../../access/exclusively.ts";
import { type Report } from "../../../shared/api/report.ts";
import { toSeconds } from "../../../shared/util/duration.ts";
import { findFeatureService } from "../inspect/find-feature.ts";
import { ChangeSet } from "../../access/change-set.ts";
import { passUntilReady } from "../run/wait.ts";
import type { Feature } from "../../../shared/features/feature.ts";
import { describeNeed } from "../../../shared/api/describe.ts";
import { advice, type Message } from "../../../shared/util/message.ts";

const OPERATOR_MANAGER = "housekeeper-operator";
const NEEDS_NAMED = 5;

/** Changes an operator's fields. A status write in between is no conflict, but a change of the spec is. */
export async function patchSpec(client: Client, { object }: Feature, spec: object): Promise<void> {
  const patched = await retryOnConflict(client, FEATURE_SERVICES, object, (live) => {
    if (!sameJson(live.spec, object.spec)) throw new Error("someone has changed it meanwhile; run the command again");
    return client.patch(FEATURE_SERVICES, live, { spec }, { manager: OPERATOR_MANAGER });
  });
  if (!patched) throw new Error("it has been deleted meanwhile");
}

export async function switchMode(
  client: Client,
  name: string,
  mode: Mode,
  options: CommandOptions & { force?: boolean; forMs?: number; waitMs?: number },
): Promise<Report> {
  const bounded = client.with({ signal: options.signal });
  const { snapshot } = (await preview(bounded)).decision;
  const feature = findFeatureService(snapshot, name);
  const changeSet = new ChangeSet(false);
  const { forMs, waitMs } = options;
  const enabledUntil = forMs === undefined ? undefined : toSeconds(new Date(snapshot.now + forMs + 999).toISOString());
  const stored = asObject(feature.object.spec);

  const objection =
    mode === "Disabled" && feature.spec.mode !== mode && !options.force && whyNotDisable(snapshot, feature);
  if (objection) changeSet.refuse(feature.object, advice`${objection}; --force disables it all the same`);
  else if (feature.fault || enabledUntil || stored.enabledUntil || (stored.mode ?? "Auto") !== mode) {
    const message = enabledUntil
      ? `it is enabled until ${enabledUntil}, and then follows demand`
      : `its mode is now ${mode}`;
    const spec = enabledUntil ? { mode: "Auto", enabledUntil } : { mode, enabledUntil: null };
    await changeSet.write("update", feature.object, () => patchSpec(bounded, feature, spec), {
      feature: feature.id,
      message,
    });
  }
  if (changeSet.failed) return changeSet.report;
  const passOptions = { ...options, whenBusy: "wait" } as const;
  return followedBy(
    changeSet.report,
    waitMs === undefined
      ? (await runPass(client, passOptions)).report
      : await passUntilReady(client, passOptions, waitMs, (report, decision) => partFor(feature.id, report, decision)),
  );
}

/** The feature and what it depends on. Another's trouble must not fail a pipeline that waits for this one. */
function partFor(id: string, report: Report, { units }: Decision): Report {
  const names = [id, ...(units.find(({ key }) => key === id)?.dependsOn ?? [])];
  return narrowedTo(report, (feature) => names.includes(feature), isFailure);
}

/** Demand is worked out as if the mode were `Auto`, because being `Enabled` is no reason to refuse. */
function whyNotDisable(snapshot: Snapshot, feature: Feature): Message | undefined {
  const verdicts = verdictsIfAuto(snapshot, ({ key }) => key === feature.id);
  const { demand, needs = [], needCount = 0, unknownBecause } = verdicts.get(feature.id) ?? {};
  if (demand === "Unknown") return advice`it may be needed: ${unknownBecause}`;
  if (demand !== "Needed") return undefined;
  const more = needCount > NEEDS_NAMED ? ` and ${needCount - NEEDS_NAMED} more` : "";
  return `it is needed by ${needs.slice(0, NEEDS_NAMED).map(describeNeed).join(", ")}${more}`;
}
