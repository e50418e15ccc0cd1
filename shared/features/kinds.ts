import { FEATURE_SERVICES, FLAG_SERVICES, SLEEP_POLICIES } from "../api/names.ts";
import { type ObjectRef } from "../kubernetes/objects/object.ts";
import { DEPLOYMENTS, HTTP_ROUTES, INGRESSES, SERVICES, type Resource } from "../kubernetes/objects/resources.ts";
import { parseUnitKey, refOfOwner } from "../api/unit-id.ts";

/** What differs between the kinds of custom resource that stand for a feature. The later stages know no other difference. */
export interface FeatureKind {
  resource: Resource;
  /** Whether an object that the feature stops declaring goes with no grace period. */
  dropsAtOnce: boolean;
  /** Whether deleting the custom resource removes its objects. If not, they wait for `housekeeper cleanup`. */
  cascades: boolean;
  /** Whether `housekeeper adopt` can take over existing objects for it. */
  adoptable: boolean;
  /** All the kinds that its objects can have, if that is fixed. `install` then grants the rights to them in advance. */
  fixedResources?: readonly Resource[];
}

export const FEATURE_SERVICE_KIND: FeatureKind = {
  resource: FEATURE_SERVICES,
  dropsAtOnce: false,
  cascades: false,
  adoptable: true,
};

export const FLAG_SERVICE_KIND: FeatureKind = {
  resource: FLAG_SERVICES,
  // It can drop only a route, and a person who closes a route wants it closed now.
  dropsAtOnce: true,
  cascades: true,
  adoptable: false,
  fixedResources: [DEPLOYMENTS, SERVICES, INGRESSES, HTTP_ROUTES],
};

export const SLEEP_POLICY_KIND: FeatureKind = {
  resource: SLEEP_POLICIES,
  dropsAtOnce: false,
  cascades: false,
  adoptable: false,
};

export const FEATURE_KINDS = [FEATURE_SERVICE_KIND, FLAG_SERVICE_KIND, SLEEP_POLICY_KIND];

/** The objects of a FeatureService have no owner-kind label, so that is the default. */
export function featureKindNamed(name: string | undefined): FeatureKind {
  return FEATURE_KINDS.find(({ resource }) => resource.kind === name) ?? FEATURE_SERVICE_KIND;
}

/** The custom resource that a key from the record or a report leads back to. */
export function ownerRefOf(key: string): ObjectRef {
  return refOfOwner(parseUnitKey(key).owner);
}
