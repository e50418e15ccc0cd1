import { compare, keepingDifferences, withoutOverridesFor, type Existing } from "./differences.ts";
import { verdictsIfAuto, type Decision, type JudgedUnit, type Snapshot } from "../../../shared/engine/index.ts";
import type { FieldChange } from "../../../shared/api/report.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import type { Discovery } from "../../../shared/kubernetes/client/discovery.ts";
import type { ChangeSet } from "../../access/change-set.ts";
import { isRbac } from "../../../shared/kubernetes/objects/resources.ts";
import { describeObject, keyOf, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { outsideNeedsOf } from "../../../shared/features/outside-needs.ts";
import { otherManagerOf } from "./other-managers.ts";
import { leadsTo } from "../../../shared/kubernetes/objects/reliance.ts";
import { formatServiceName } from "../../../shared/addresses/service-name.ts";
import { diffOfValues, MASK } from "../inspect/diff.ts";
import { ApiError } from "../../../shared/kubernetes/client/errors.ts";
import type { FeatureSpec } from "../../../shared/api/feature-service.ts";
import { asObject, isObject, own, sameJson } from "../../../shared/util/json.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { clamp, desiredObjects, manifestToUpdate, type Desired } from "../../../shared/features/desired.ts";
import { ownershipConflicts } from "../../../shared/features/claims.ts";
import type { Feature } from "../../../shared/features/feature.ts";
import { whyNeverSleeps } from "../../../shared/features/keep.ts";
import { applyOverrides } from "../../../shared/features/overrides.ts";
import { isAdopted, isOurs } from "../../../shared/features/ownership.ts";
import { replicasOf } from "../../../shared/features/replicas.ts";
import { isAlias } from "../../../shared/api/record.ts";
import { advice, type Message } from "../../../shared/util/message.ts";

export interface AdoptOptions {
  /** Take the manifests' values rather than keep what differs. */
  reset?: boolean;
  /** Take objects that another tool manages. */
  force?: boolean;
}

export interface Takeover extends Existing {
  desired: Desired;
  diff: FieldChange[];
}

export interface Adoption {
  /** A merge patch of the operator's fields, and what it does. */
  update?: { patch: object; message: string; diff?: FieldChange[] };
  takeovers: Takeover[];
}

interface Context {
  client: Client;
  discovery: Discovery;
  decision: Decision;
  changeSet: ChangeSet;
}

/** Undefined, with the reason in the change set, if there is nothing to adopt or any of it is refused. */
export async function planAdoption(
  context: Context,
  feature: Feature,
  options: AdoptOptions,
): Promise<Adoption | undefined> {
  const { client, decision, changeSet } = context;
  const instances = decision.units.filter((instance) => instance.feature === feature.id);
  const objection = whyNotAdopt(feature, instances, decision.snapshot);
  if (objection) changeSet.refuse(feature.object, advice`it cannot be adopted: ${objection}`);
  const found = objection ? [] : await existingObjects(context, instances, feature);
  const takeovers = found.filter(({ live }) => !isOurs(live) || (options.reset && isAdopted(live)));
  if (!objection && takeovers.length === 0)
    changeSet.note(`${feature.id} is already adopted, or has no existing objects.`);
  noteOutsideNeeds(takeovers, feature, changeSet);
  if (takeovers.length === 0 || !mayTake(takeovers, feature, changeSet, options)) return undefined;

  let { spec } = feature;
  for (const takeover of takeovers.filter(({ index }) => index >= 0)) {
    if (options.reset) spec = withoutOverridesFor(spec, takeover.live);
    else ({ spec, diff: takeover.diff } = await keepingDifferences(client, spec, takeover));
  }
  const desired = desiredObjects(applyOverrides(spec).templates, { feature, dependsOn: instances[0]?.dependsOn ?? [] });
  for (const takeover of takeovers) {
    takeover.desired = desired[takeover.index] ?? takeover.desired;
    if (!(await wouldApply(context, takeover, options))) return undefined;
  }

  const isNew = takeovers.some(({ live }) => !isOurs(live));
  const enables = isNew && !spec.perDefinition && spec.mode !== "Enabled" && !isAskedFor(feature, decision.snapshot);
  if (enables) {
    changeSet.note(
      advice`No definition is known to ask for ${feature.id}, but people may use it, so it is Enabled. ${nextStep("housekeeper", "auto", feature.id)} lets it go.`,
    );
  }
  const missing = desired.filter(
    ({ key, manifest }) => !isRbac(manifest) && !found.some(({ live }) => keyOf(live) === key),
  );
  if (missing.length > 0 && (enables || decision.verdicts.get(feature.id)?.demand === "Needed")) {
    changeSet.note(
      `The next pass creates what ${feature.id} lacks: ${missing.map(({ manifest }) => describeObject(manifest)).join(", ")}.`,
    );
  }
  for (const takeover of takeovers) noteSurprises(changeSet, feature, takeover, options);
  return { update: updateOf(feature.spec, spec, enables, options), takeovers };
}

function whyNotAdopt(feature: Feature, instances: readonly JudgedUnit[], snapshot: Snapshot): Message | undefined {
  if (instances.some(({ suspended }) => suspended)) return "it is suspended";
  if (feature.spec.mode === "Disabled") {
    return advice`it is Disabled, so its objects would be removed; run ${nextStep("housekeeper", "auto", feature.id)} first`;
  }
  const contested = ownershipConflicts(snapshot.features).find(({ features }) => features.includes(feature.id));
  return feature.fault?.message ?? contested?.message ?? snapshot.pruneBlockedReason;
}

/** A dependent that is merely `Enabled` does not count, or the order of adoptions would decide. */
function isAskedFor({ id }: Feature, snapshot: Snapshot): boolean {
  return verdictsIfAuto(snapshot, ({ spec }) => spec.mode === "Enabled").get(id)?.demand === "Needed";
}

/** Read afresh and whole, roles and bindings included. A per-definition object has no index, and no overrides. */
async function existingObjects(
  { client, discovery }: Context,
  instances: readonly JudgedUnit[],
  { templates }: Feature,
): Promise<Takeover[]> {
  const read = async (desired: Desired): Promise<Takeover[]> => {
    const resolution = await discovery.resolve(desired.manifest);
    if (resolution.state !== "served") return [];
    const live = await client.get(resolution.resource, desired.manifest.metadata);
    const index = templates.findIndex(({ manifest }) => keyOf(manifest) === desired.key);
    return live && !live.metadata.deletionTimestamp
      ? [{ resource: resolution.resource, live, index, desired, diff: [] }]
      : [];
  };
  return (
    await Promise.all(
      instances.flatMap(({ desired }) => desired.filter(({ manifest }) => !isAlias(manifest))).map(read),
    )
  ).flat();
}

function noteOutsideNeeds(takeovers: readonly Takeover[], feature: Feature, changeSet: ChangeSet): void {
  const needs = outsideNeedsOf(
    takeovers.map(({ live }) => live),
    feature,
  ).map(({ object }) => describeObject(object));
  if (needs.length === 0) return;
  changeSet.note(
    `The workloads of ${feature.id} rely on objects that it does not hold: ${needs.join(", ")}. See that whatever installed those does not delete them.`,
  );
}

function mayTake(
  takeovers: readonly Takeover[],
  { id }: Feature,
  changeSet: ChangeSet,
  { force }: AdoptOptions,
): boolean {
  const refused = takeovers.filter(({ live }) => {
    const manager = force || isOurs(live) ? undefined : otherManagerOf(live);
    if (manager)
      changeSet.refuse(live, advice`it is managed by ${manager.name}. To hand it over safely: ${manager.steps}`);
    return manager;
  });
  const scalable = refused.filter(
    ({ live }) => ["Deployment", "StatefulSet"].includes(live.kind) && !whyNeverSleeps(live),
  );
  const service = takeovers.map(({ live }) => live).find((one) => scalable.some(({ live }) => leadsTo(one, live)));
  if (scalable.length > 0) {
    changeSet.note(
      advice`No hand-over is needed to save the pods. With scaleToZero in place of resources, the other tool goes on managing them: ${nextStep("housekeeper", "new", id, "--service", service ? formatServiceName({ namespace: "", ...service.metadata }) : "NAMESPACE/NAME")}.`,
    );
  }
  return refused.length === 0;
}

/** Every object gets a dry run before any is written, because adopting half of a feature can cause an outage. */
async function wouldApply(
  { client, changeSet }: Context,
  takeover: Takeover,
  { reset }: AdoptOptions,
): Promise<boolean> {
  const { live, desired } = takeover;
  const manifest = manifestToUpdate(desired, live);
  const { declared, running, ...compared } = await compare(client, takeover, manifest);
  const refusal = compared.refusal ?? (await whyApplyFails(client, takeover, manifest));
  const changes = diffOfValues(running, declared);
  if (refusal) changeSet.refuse(live, `the feature's manifest cannot take its place: ${refusal}`);
  else if (reset) takeover.diff = changes;
  else if (changes.length > 0) {
    const fields = changes.map(({ path }) => path).join(", ");
    changeSet.refuse(live, `no override can keep ${fields} as it is; --reset takes the manifest's values`);
  }
  return !refusal && (reset === true || changes.length === 0);
}

/** An apply refuses things that a replace takes. A 422 comes from the old managers' fields, which the adoption takes over first. */
async function whyApplyFails(
  client: Client,
  { resource }: Takeover,
  manifest: KubeObject,
): Promise<string | undefined> {
  try {
    await client.apply(resource, manifest, { dryRun: true });
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return error.status === 422 ? undefined : error.message;
  }
}

function noteSurprises(
  changeSet: ChangeSet,
  { id }: Feature,
  { live, desired: { replicas }, diff }: Takeover,
  { reset }: AdoptOptions,
): void {
  const count = replicas && replicasOf(live, replicas.path);
  if (replicas && count !== undefined && clamp(count, replicas) !== count) {
    changeSet.note(
      `${describeObject(live)} has ${count} replicas, which ${id}'s min and max will make ${clamp(count, replicas)}.`,
    );
  }
  if (!reset && JSON.stringify(diff.map(({ to }) => to)).includes(MASK)) {
    changeSet.note(
      `The masked values of ${describeObject(live)} are copied as they are into the FeatureService ${id}. Move them to a Secret first if its readers must not see them.`,
    );
  }
}

function updateOf(
  before: FeatureSpec,
  overridden: FeatureSpec,
  enables: boolean,
  { reset }: AdoptOptions,
): Adoption["update"] {
  const after = enables ? { ...overridden, mode: "Enabled" } : overridden;
  if (sameJson(before, after)) return undefined;
  const overrides = reset ? "these overrides are dropped" : "what differs is kept as overrides";
  const parts = [!sameJson(before, overridden) && overrides, enables && "its mode becomes Enabled"];
  return {
    patch: asObject(mergePatchBetween(before, after)),
    message: parts.filter(Boolean).join(", and "),
    ...(reset && { diff: diffOfValues(before, overridden) }),
  };
}

function mergePatchBetween(from: unknown, to: unknown): unknown {
  if (!isObject(from) || !isObject(to)) return to ?? null;
  const keys = [...new Set([...Object.keys(from), ...Object.keys(to)])];
  const changed = keys.filter((key) => !sameJson(own(from, key), own(to, key)));
  return Object.fromEntries(changed.map((key) => [key, mergePatchBetween(own(from, key), own(to, key))]));
}
