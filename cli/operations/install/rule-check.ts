import type { V1CustomResourceDefinition } from "@kubernetes/client-node";
import { distance } from "fastest-levenshtein";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import type { Warning } from "../../../shared/api/report.ts";
import { Discovery } from "../../../shared/kubernetes/client/discovery.ts";
import { groupOf } from "../../../shared/kubernetes/objects/object.ts";
import { crdName, CRDS } from "../../../shared/kubernetes/objects/resources.ts";
import type { Rule } from "../../../shared/api/rule.ts";
import { asObject, isObject, own } from "../../../shared/util/json.ts";
import { ANY, formatPath, parsePath, type PathStep } from "../../../shared/util/field-path.ts";
import { didYouMean } from "../../../shared/util/text.ts";
import { mapInParallel, memoised } from "../../../shared/util/collections.ts";
import { noticeOf, placedRules, type Feature } from "../../../shared/features/feature.ts";
import { LABEL } from "../../../shared/api/names.ts";

/** A group this close to a served one is a misspelling. One further away belongs to a gateway that is not installed. */
const MAX_GROUP_DISTANCE = 2;

/**
 * Checks each `object` rule against the cluster's CRDs. A misspelt path or group is valid, and simply matches nothing,
 * so no pass can notice it. What cannot be read is not checked.
 */
export async function checkObjectRules(client: Client, features: readonly Feature[]): Promise<Warning[]> {
  const discovery = new Discovery(client);
  const crdNamed = memoised((name: string) => client.get<V1CustomResourceDefinition>(CRDS, { name }));
  const whyNoMatch = async (rule: NonNullable<Rule["object"]>): Promise<string | undefined> => {
    const { apiVersion, kind, plural, path = "", where = [] } = rule;
    const resolution = await discovery.resolve({ apiVersion, kind, plural });
    if (resolution.state === "served") {
      if (!groupOf(apiVersion).includes(".")) return undefined;
      const versions = (await crdNamed(crdName(resolution.resource)))?.spec.versions;
      const schema = versions?.find(({ name }) => apiVersion.endsWith(`/${name}`))?.schema?.openAPIV3Schema;
      const paths = ["", ...where.map((more) => more.path ?? "")].map((more) =>
        [path, more].flatMap((one) => parsePath(one) ?? []),
      );
      const cause = paths.map((steps) => whyNotInSchema(schema, steps)).find(Boolean);
      return cause && `a ${kind} has ${cause}`;
    }
    if (resolution.state === "noSuchKind") {
      const kinds = (await discovery.resourcesOf(apiVersion).catch(() => [])).map((resource) => resource.kind);
      return `${apiVersion} has no kind ${kind}${didYouMean(kind, kinds)}`;
    }
    const group = groupOf(apiVersion);
    for (const [served, versions] of await discovery.servedGroups()) {
      if (served === group || distance(served, group) > MAX_GROUP_DISTANCE) continue;
      const offered = await Promise.all(versions.map((version) => discovery.resourcesOf(version)));
      if (offered.flat().some((resource) => resource.kind === kind)) {
        return `the cluster serves no group ${group} (did you mean "${served}"?)`;
      }
    }
    return undefined;
  };

  const rules = features.flatMap((feature) =>
    // A catalog names the fields of several versions of its gateway, of which a cluster has one.
    feature.object.metadata.labels?.[LABEL.catalog]
      ? []
      : placedRules(feature).flatMap(({ rule: { object }, path }) => (object ? { feature, object, path } : [])),
  );
  const warnings = await mapInParallel(rules, async ({ feature, object, path }): Promise<Warning[]> => {
    const cause = await whyNoMatch(object).catch(() => undefined);
    const message = `${formatPath(path)} can never match: ${cause}`;
    return cause ? [noticeOf(feature, "NeverAskedFor", message, [{ path, message }])] : [];
  });
  return warnings.flat();
}

/** The first step of a path that a structural schema has no place for. The API server prunes such a field. */
export function whyNotInSchema(
  schema: unknown,
  steps: readonly PathStep[],
  passed: readonly string[] = [],
): string | undefined {
  const [step, ...rest] = steps;
  if (step === undefined || !isObject(schema)) return undefined;
  const isObjectRoot = passed.length === 0 || schema["x-kubernetes-embedded-resource"] === true;
  if (isObjectRoot && (step === ANY || ["apiVersion", "kind", "metadata"].includes(step))) return undefined;

  const properties = asObject(schema.properties);
  const inside = [...passed, step === ANY ? "*" : step];
  const children = step === ANY ? [...Object.values(properties), schema.items] : [own(properties, step)];
  const found = [...children, schema.additionalProperties].filter(Boolean);
  const causes = found.map((child) => whyNotInSchema(child, rest, inside));
  const keepsAnything = schema["x-kubernetes-preserve-unknown-fields"] === true && (step === ANY || found.length === 0);
  if (keepsAnything || causes.includes(undefined)) return undefined;

  const hint =
    schema.type === "array"
      ? " (that is a list, so write [*] first)"
      : didYouMean(inside.at(-1) ?? "", Object.keys(properties));
  return causes[0] ?? `no field ${formatPath(inside)}${hint}`;
}
