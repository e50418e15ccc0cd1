import * as z from "zod";
import * as v from "./validation.ts";
import { neededWhenSchema, unknownWhenSchema, type Rule } from "./rule.ts";
import { workloadKey, workloadSchema } from "./sleep.ts";
import {
  groupKindOf,
  isDnsLabel,
  isKubeObject,
  isService,
  keyOf,
  type KubeObject,
} from "../kubernetes/objects/object.ts";
import {
  DEFINITION,
  hasPlaceholder,
  INSTANCE,
  misspeltPlaceholder,
  SOURCE_NAME,
  SOURCE_NAMESPACE,
} from "./placeholders.ts";
import { isRbac } from "../kubernetes/objects/resources.ts";
import { asArray, asObject, getIn } from "../util/json.ts";
import { ANNOTATION, API_VERSION } from "./names.ts";
import { parseReadyWhen } from "./ready-when.ts";
import { trafficSchema } from "./traffic.ts";
import { httpRouteSchema, ingressSchema } from "./routes.ts";

export const DEFAULT_MAX_INSTANCES = 100;
/** Stands among the ids of rules, for the search that `findCallers` turns on. It is stored in the memory. */
export const BY_CALLING = "findCallers";

const replicaRuleSchema = v
  .strict({
    initial: v.count.optional().describe("The count of a new workload. From then on the live count wins."),
    min: v.count.optional(),
    max: v.count.optional(),
    path: v.fieldPath.optional().describe("Where the count stands, for a kind that does not use spec.replicas."),
  })
  .refine(({ min = 0, max = Infinity }) => min <= max, "min must not be above max");

/** The operator's fields that FeatureService and FlagService share. */
export const operatorFields = {
  suspend: z.boolean().optional().describe("Observe and report only."),
  gracePeriod: v.duration.optional().describe("How long an unused object stays, such as 15m."),
  images: z
    .record(
      z.string(),
      z.string().refine((image) => /^\S+$/.test(image), "must be an image reference"),
    )
    .optional()
    .describe("Images by the name of a container or init container."),
  replicas: z.record(z.string(), replicaRuleSchema).optional().describe("Replica rules by Kind/name or Kind."),
};

export const possibleCallersSchema = z
  .enum(["Hold", "Ignore"])
  .optional()
  .describe("Whether a caller that cannot be ruled out keeps it running. Hold if unset.");

export const ephemeralDataSchema = z
  .enum(["Keep", "Discard"])
  .optional()
  .describe("Whether a workload may sleep although that loses data which is on no persistent volume. Keep if unset.");

export const followCallersSchema = z
  .boolean()
  .optional()
  .describe("Callers that are at rest do not count, so this sleeps and wakes with them.");

const manifestSchema = z.looseObject({
  apiVersion: v.apiVersion,
  kind: v.kind,
  metadata: z.looseObject({
    name: z.string().refine((name) => /^(?!\.\.?$)[^/%\s,=\\]+$/.test(name), "must be an object's name"),
    namespace: z
      .string()
      .refine((name) => isDnsLabel(name) || name === SOURCE_NAMESPACE, "must be a valid namespace name")
      .optional(),
    labels: v.stringMap.optional(),
    annotations: v.stringMap.optional(),
  }),
});

const fields = v.strict({
  neededWhen: neededWhenSchema.optional(),
  unknownWhen: unknownWhenSchema.optional(),
  findCallers: z
    .boolean()
    .optional()
    .describe("Needed while anything in the cluster holds the address of a Service that leads to its workloads."),
  followCallers: followCallersSchema,
  possibleCallers: possibleCallersSchema,
  ephemeralData: ephemeralDataSchema,
  traffic: trafficSchema.optional(),
  byName: z.boolean().optional().describe("Whether x-housekeeper can ask for it. Set true if it has no rules."),
  dependsOn: z.array(z.string()).optional().describe("Features that are installed first and removed last."),
  resources: z.array(manifestSchema).optional().describe("Whole manifests, each with its namespace. No Secrets."),
  scaleToZero: z
    .array(workloadSchema)
    .optional()
    .describe(
      "Workloads that another tool installed, to scale to zero while unused. Not with perDefinition or perNamespace.",
    ),
  perDefinition: z.boolean().optional().describe("Install once for each definition that needs the feature."),
  perNamespace: z
    .boolean()
    .optional()
    .describe("Install once for each namespace in which something needs the feature."),
  mode: z.enum(["Auto", "Enabled", "Disabled"]).optional().describe("Auto follows demand."),
  enabledUntil: z.iso
    .datetime({ offset: true, error: "must be a time such as 2030-01-31T18:00:00Z" })
    .optional()
    .describe("It counts as Enabled until this time, and then follows demand. Disabled wins over it."),
  ...operatorFields,
  patches: z.record(z.string(), v.freeForm).optional().describe("Changes to the manifests, by Kind/name or Kind."),
  httpRoute: httpRouteSchema.optional().describe("Publishes each instance's first Service through the Gateway API."),
  ingress: ingressSchema.optional().describe("Publishes each instance's first Service through an Ingress."),
  maxInstances: v.count
    .optional()
    .describe(`With perDefinition or perNamespace: the most instances, ${DEFAULT_MAX_INSTANCES} if unset.`),
  maxInstancesPerNamespace: v.count
    .optional()
    .describe("With perDefinition: the most instances for the definitions of one namespace."),
});

export type FeatureSpec = z.infer<typeof fields>;
export type ReplicaRule = z.infer<typeof replicaRuleSchema>;
export type Mode = NonNullable<FeatureSpec["mode"]>;

export function allRules({ neededWhen = [], unknownWhen = [] }: FeatureSpec): Rule[] {
  return [...neededWhen, ...unknownWhen];
}

/** Whether any definition can bear on the feature. If not, an unreadable one does not hold it. */
export function readsDefinitions(spec: FeatureSpec): boolean {
  return spec.byName !== false || spec.perDefinition === true || allRules(spec).some((rule) => !rule.object);
}

export function hasInstances({ perDefinition, perNamespace }: FeatureSpec): boolean {
  return perDefinition === true || perNamespace === true;
}

/** The right to make a pod in a namespace is the right to read its Secrets, so only a name may go into an asker's. */
export function whyNoAlias(manifest: KubeObject): string | undefined {
  const { type, selector, externalIPs } = asObject(manifest.spec);
  const isName = isService(manifest) && type === "ExternalName" && !selector && !externalIPs;
  return isName
    ? undefined
    : `only an ExternalName Service, with no selector or external IPs, may go into ${SOURCE_NAMESPACE}`;
}

function placeholderFault(value: unknown, spec: FeatureSpec): string | undefined {
  const misspelt = misspeltPlaceholder(value);
  if (misspelt) return `${misspelt} is not a placeholder`;
  const lacking = [SOURCE_NAME, DEFINITION].find((one) => !spec.perDefinition && JSON.stringify(value).includes(one));
  return lacking && `${lacking} needs perDefinition: true`;
}

/** Two instances with one host would get each other's requests. */
function routeFault(route: object, hosts: readonly string[] = [], spec: FeatureSpec): string | undefined {
  if (!hasInstances(spec))
    return hasPlaceholder(route) ? "a placeholder needs perDefinition or perNamespace" : undefined;
  if (JSON.stringify(route).includes(DEFINITION)) return `it cannot hold ${DEFINITION}`;
  const parts = spec.perDefinition ? [SOURCE_NAME, SOURCE_NAMESPACE] : [SOURCE_NAMESPACE];
  const isOwn = (host: string): boolean => host.includes(INSTANCE) || parts.every((part) => host.includes(part));
  const unique = `each instance needs a host of its own, so give hosts that hold ${parts.join(" and ")}, or ${INSTANCE}`;
  return placeholderFault(route, spec) ?? (hosts.length > 0 && hosts.every(isOwn) ? undefined : unique);
}

function templateFault(manifest: KubeObject, spec: FeatureSpec): string | undefined {
  const fault = placeholderFault(manifest, spec);
  if (fault) return fault;
  if (!hasPlaceholder(manifest)) return undefined;
  if (isRbac(manifest)) return "RBAC is applied by install, so it cannot hold placeholders";
  const isAlias = manifest.metadata.namespace === SOURCE_NAMESPACE;
  if (isAlias && whyNoAlias(manifest)) return whyNoAlias(manifest);
  if (!isAlias && !manifest.metadata.name.includes(INSTANCE))
    return `it holds a placeholder, so its name must hold ${INSTANCE}`;
  const isConfigMap = manifest.apiVersion === "v1" && manifest.kind === "ConfigMap";
  const values = isConfigMap ? Object.values(asObject(getIn(manifest, ["data"]))) : [];
  const uses = JSON.stringify(manifest).split(DEFINITION).length - 1;
  if (uses > values.filter((value) => value === DEFINITION).length) {
    return `${DEFINITION} can only be a whole value in a ConfigMap's data`;
  }
  return undefined;
}

const ARGO_FINALIZER = "resources-finalizer.argocd.argoproj.io";

function isArgoFinalizer(finalizer: unknown): boolean {
  return ["", "/background", "/foreground"].some((policy) => finalizer === ARGO_FINALIZER + policy);
}

const specSchema = fields.superRefine((spec, context) => {
  const reject = (path: PropertyKey[], message: string): void => context.addIssue({ code: "custom", path, message });
  const per = spec.perDefinition ? "perDefinition" : spec.perNamespace && "perNamespace";
  if (spec.perDefinition && spec.perNamespace) reject(["perNamespace"], "it does not go with perDefinition");
  for (const [field, hosts] of [
    ["httpRoute", spec.httpRoute?.hostnames],
    ["ingress", spec.ingress?.hosts],
  ] as const) {
    const fault = spec[field] && routeFault(spec[field], hosts, spec);
    if (fault) reject([field], fault);
  }
  const seen = new Set<string>();
  spec.resources?.forEach((manifest, index) => {
    if (!isKubeObject(manifest)) return;
    if (seen.has(keyOf(manifest))) reject(["resources", index], "this object is already listed");
    seen.add(keyOf(manifest));
    const { name, namespace = "" } = manifest.metadata;
    const stray = [INSTANCE, SOURCE_NAMESPACE].find((one) => name.includes(one) || namespace === one);
    const fault = hasInstances(spec)
      ? templateFault(manifest, spec)
      : stray && `${stray} needs perDefinition: true, or perNamespace: true`;
    if (fault) reject(["resources", index], fault);
    const replicas = getIn(manifest, ["spec", "replicas"]) ?? 0;
    if (manifest.apiVersion === "apps/v1" && !v.count.safeParse(replicas).success)
      reject(["resources", index, "spec", "replicas"], "must be a whole number, with no quotes");
    if (
      groupKindOf(manifest) === "argoproj.io/Application" &&
      !asArray(manifest.metadata.finalizers).some(isArgoFinalizer)
    )
      reject(
        ["resources", index, "metadata", "finalizers"],
        `must have ${ARGO_FINALIZER}, or deleting the Application would leave its objects behind`,
      );
    const readyWhen = manifest.metadata.annotations?.[ANNOTATION.readyWhen];
    if (readyWhen !== undefined && !parseReadyWhen(readyWhen)) {
      reject(
        ["resources", index, "metadata", "annotations", ANNOTATION.readyWhen],
        "must be like status.phase=Running or status.state!=Failed",
      );
    }
  });
  spec.scaleToZero?.forEach((workload, index) => {
    if (per) reject(["scaleToZero", index], `it does not go with ${per}`);
    if (seen.has(workloadKey(workload))) reject(["scaleToZero", index], "this object is already listed");
    seen.add(workloadKey(workload));
  });
  for (const field of ["findCallers", "traffic"] as const)
    if (per && spec[field]) reject([field], `it does not go with ${per}`);
  if (spec.followCallers && !spec.scaleToZero?.length) reject(["followCallers"], "it needs scaleToZero");
  if (spec.followCallers && spec.findCallers === false)
    reject(["followCallers"], "it does not go with findCallers: false");
  spec.neededWhen?.forEach((rule, index) => {
    if (spec.perDefinition && rule.object) reject(["neededWhen", index], "an object rule cannot pick a definition");
  });
});

/** The one source of the CRD's schema, the editors' JSON Schema and the pass's own check. */
export const featureServiceSchema = v.strict({
  apiVersion: z.literal(API_VERSION),
  kind: z.literal("FeatureService"),
  metadata: z.looseObject({
    name: z.string().max(63, "must be at most 63 characters, as it becomes a label's value"),
  }),
  spec: specSchema.optional(),
  status: v.freeForm.optional(),
});

/** The fields of a FeatureService that belong to whoever runs the cluster, and not to the feature's author. */
export const OPERATOR_FIELDS = [
  ...Object.keys(operatorFields),
  "mode",
  "enabledUntil",
  "patches",
  "httpRoute",
  "ingress",
  "maxInstances",
  "maxInstancesPerNamespace",
];
