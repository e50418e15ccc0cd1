import { INSTALL_AGAIN } from "../../../shared/api/names.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { describeObject, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { isRbac } from "../../../shared/kubernetes/objects/resources.ts";
import { getIn, objectsIn } from "../../../shared/util/json.ts";
import { mapInParallel } from "../../../shared/util/collections.ts";
import { guessResource } from "../files/known-kinds.ts";
import { failed, ok, warning, type CheckResult } from "./finding.ts";
import type { Configuration } from "../../../shared/reading/state.ts";
import {
  ALIASES,
  confinementManifests,
  confinementsOf,
  hasAdmissionPolicies,
  inChart,
  policyManifests,
  type Confinement,
} from "../catalog/admission-policies.ts";
import type { Grant } from "../rights/search-grants.ts";

/** Checks of the objects that only `install` writes. If one is lost, no pass puts it back. */

export async function checkFeatureRoles(
  client: Client,
  { features, settings }: Configuration,
): Promise<CheckResult | CheckResult[]> {
  const active = features.filter(({ fault, spec }) => !fault && !spec.suspend && !settings.suspend);
  const manifests = active.flatMap(({ templates }) => templates.map(({ manifest }) => manifest)).filter(isRbac);
  if (manifests.length === 0) return [];

  const live = await readAll(client, manifests);
  const missing = manifests.filter((_, index) => !live[index]);
  if (missing.length === 0) return ok(`all ${manifests.length} roles and bindings exist`);
  return failed(`missing: ${missing.map(describeObject).join(", ")}`, INSTALL_AGAIN);
}

export async function checkFlagPolicy(
  client: Client,
  { settings: { flagNamespace } }: Configuration,
): Promise<CheckResult> {
  if (!(await hasAdmissionPolicies(client)))
    return warning(`this server has no admission policies, so nothing refuses a FlagService outside ${flagNamespace}`);
  const manifests = policyManifests(flagNamespace);
  const live = await readAll(client, manifests);
  // Passes ignore a FlagService elsewhere, so without the policy people only learn of it later.
  if (live.includes(undefined)) return warning(`nothing refuses a FlagService outside ${flagNamespace}`, INSTALL_AGAIN);
  if (expressionsOf(live) === expressionsOf(manifests)) return ok(`FlagServices are admitted only in ${flagNamespace}`);
  return failed(`it does not match the settings' flagNamespace, ${flagNamespace}`, INSTALL_AGAIN);
}

export async function checkAliases(
  client: Client,
  { features, installation }: Configuration,
  grants: readonly Grant[],
): Promise<CheckResult[]> {
  if (features.some(({ lacksAliases }) => lacksAliases))
    return [
      installation?.aliases === "withheld"
        ? warning(ALIASES.withheld)
        : warning("the right to make them has not been given", INSTALL_AGAIN),
    ];
  return checkConfinement(client, ALIASES, grants);
}

export async function checkConfinement(
  client: Client,
  confinement: Confinement,
  grants: readonly Grant[],
): Promise<CheckResult[]> {
  if (!confinementsOf(grants).includes(confinement)) return [];
  if (!(await hasAdmissionPolicies(client))) return [warning(confinement.withheld)];
  const both = [confinement, inChart(confinement)].map(confinementManifests);
  const found = await Promise.all(both.map((some) => readAll(client, some)));
  const index = Math.max(
    0,
    found.findIndex((some) => !some.includes(undefined)),
  );
  const [manifests = [], live = []] = [both[index], found[index]];
  const right = `right to write ${confinement.resource.kind}s in every namespace`;
  if (live.includes(undefined)) return [failed(`nothing confines the functions' ${right}`, INSTALL_AGAIN)];
  const isCurrent = expressionsOf(live) === expressionsOf(manifests);
  return [
    isCurrent
      ? ok(`an admission policy confines the ${right}`)
      : failed("their admission policy is out of date", INSTALL_AGAIN),
  ];
}

function readAll(client: Client, manifests: readonly KubeObject[]): Promise<(KubeObject | undefined)[]> {
  return mapInParallel(manifests, (manifest) => client.get(guessResource(manifest), manifest.metadata));
}

function expressionsOf(objects: readonly unknown[]): string {
  const validations = objects.flatMap((object) => objectsIn(getIn(object, ["spec", "validations"])));
  return JSON.stringify(validations.map(({ expression }) => expression));
}
