import type { FeatureSpec } from "../api/feature-service.ts";
import { workloadKey } from "../api/sleep.ts";
import { unitKeyOf, type UnitId } from "../api/unit-id.ts";
import { ownerIdOf, type Feature, type Template } from "./feature.ts";
import type { Policy } from "./policy.ts";
import { keyOf } from "../kubernetes/objects/object.ts";

/** A unit as it is declared, before anything of it is looked up: a feature as a whole, or one add-on. */
export interface Declared {
  id: UnitId;
  key: string;
  /** Its feature or policy. Unset for an add-on that only `scan` looks at. */
  owner?: Feature;
  spec: FeatureSpec;
  templates: readonly Template[];
  /** The keys of the workloads that someone else installed, and that it scales. */
  workloads: ReadonlySet<string>;
  /** For an add-on with no owner: the key of the unit that has its workloads, if one does. */
  partOf?: string;
}

export function declaredBy(feature: Feature): Declared {
  const { id: key, spec, templates } = feature;
  const workloads = new Set(spec.scaleToZero?.map(workloadKey));
  return { id: { owner: ownerIdOf(feature) }, key, owner: feature, spec, templates, workloads };
}

export function addOnUnder(policy: Policy, addOn: UnitId["addOn"], workloads: Iterable<string>): Declared {
  const id = { owner: ownerIdOf(policy), addOn };
  return { id, key: unitKeyOf(id), owner: policy, spec: policy.spec, templates: [], workloads: new Set(workloads) };
}

/** The keys of all that it scales or applies. */
export function objectKeysOf({ workloads, templates }: Declared): string[] {
  return [...workloads, ...templates.map(({ manifest }) => keyOf(manifest))];
}
