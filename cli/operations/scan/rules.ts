import { knownCallers, knownCompanions, type Caller } from "../../../infra/catalog/companions.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import { UsageError } from "../../errors.ts";
import { didYouMean } from "../../../shared/util/did-you-mean.ts";
import { Discovery } from "../../../shared/kubernetes/client/discovery.ts";
import { groupOf, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { mapInParallel } from "../../../shared/util/parallel.ts";
import { unknownWhenSchema, type Rule } from "../../../shared/api/rule.ts";
import { addressOf, companionOf, type AddOn } from "./add-ons.ts";
import { getIn, own } from "../../../shared/util/json.ts";
import type { FeatureSpec } from "../../../shared/api/feature-service.ts";
import { thisRelease } from "../../../infra/catalog/index.ts";

/** The rules that find whoever points at a Service. `scan` tries them and `new` prints them, so the two agree. */

export function gatewaysAmong(callers: readonly Caller[]): string[] {
  return [...new Set(callers.flatMap(({ gateway }) => gateway ?? []))];
}

/**
 * The kinds to search: all that belong to no gateway, and those of the given gateways. Where none are given, those
 * that the cluster serves are taken, and with no cluster all are.
 */
export async function callersFor(
  gateways: readonly string[] | undefined,
  client: Client | undefined,
): Promise<Caller[]> {
  const all = knownCallers();
  const known = gatewaysAmong(all);
  const unknown = gateways?.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new UsageError(
      `there is no gateway "${unknown}"${didYouMean(unknown, known)}; there are: ${known.join(", ")}`,
    );
  }
  const discovery = client && new Discovery(client);
  const groups = await discovery?.servedGroups();
  const chosen = gateways ?? gatewaysAmong(all.filter(({ apiVersion }) => groups?.has(groupOf(apiVersion)) ?? true));
  return mapInParallel(
    all.filter(({ gateway }) => !gateway || chosen.includes(gateway)),
    async (caller) => {
      if (!groups?.has(groupOf(caller.apiVersion))) return caller;
      const resolution = await discovery?.resolve({ ...caller, anyVersion: true }).catch(() => undefined);
      return resolution?.state === "served" ? { ...caller, apiVersion: resolution.resource.apiVersion } : caller;
    },
  );
}

export function rulesPointingAt(service: KubeObject, callers: readonly Caller[]): Rule[] {
  const pointsAt = addressOf(service);
  const { name } = service.metadata;
  const onObjects = callers.flatMap(({ apiVersion, kind, plural, paths, unless, keywords = {} }): Rule[] => {
    const type = { apiVersion, kind, ...(isBuiltIn(apiVersion) ? {} : { plural }) };
    const hostFields = own(keywords, name);
    const conditions = hostFields
      ? [
          ...(paths ?? []).map((path) => ({ path: `${path}.*`, unless: name, pointsAt })),
          ...hostFields.map((path) => ({ path, pointsAt })),
        ]
      : (paths?.map((path) => ({ path, pointsAt })) ?? [{ pointsAt }]);
    return conditions.map((condition) => ({
      object: { ...type, ...(unless ? { unless, where: [condition] } : condition) },
    }));
  });
  return [{ document: { pointsAt } }, ...onObjects];
}

function isBuiltIn(apiVersion: string): boolean {
  return /^(|apps|batch|(networking|admissionregistration)\.k8s\.io)$/.test(groupOf(apiVersion));
}

/** Reads the shipped data once, and returns what writes the rules for an add-on. */
export function ruleWriter(
  callers: readonly Caller[],
): (addOn: AddOn) => Pick<FeatureSpec, "neededWhen" | "unknownWhen"> {
  const companions = knownCompanions();
  const { catalogs } = thisRelease();
  const parts = gatewaysAmong(callers).flatMap((gateway) => catalogs.get(gateway) ?? []);
  return ({ services, workloads }) => {
    const features = workloads.map((workload) =>
      own(companions.catalogFeatures, companionOf(workload, companions) ?? ""),
    );
    const unknownWhen = parts
      .filter(({ metadata }) => features.includes(metadata.name))
      .flatMap((part) => unknownWhenSchema.parse(getIn(part, ["spec", "unknownWhen"]) ?? []));
    return {
      neededWhen: services.flatMap((service) => rulesPointingAt(service, callers)),
      ...(unknownWhen.length > 0 && { unknownWhen }),
    };
  };
}
