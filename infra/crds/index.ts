import { featureServiceSchema } from "../../shared/api/feature-service.ts";
import { flagServiceSchema } from "../../shared/api/flag-service.ts";
import {
  API_VERSION,
  FEATURE_SERVICES,
  FLAG_SERVICES,
  GROUP,
  SERVICE_REPORTS,
  SLEEP_POLICIES,
} from "../../shared/api/names.ts";
import { policyStatusSchema, SELECTS_BY_NAME, sleepPolicySchema } from "../../shared/api/sleep-policy.ts";
import { statusSchema } from "../../shared/api/status.ts";
import { bareObject, type KubeObject } from "../../shared/kubernetes/objects/object.ts";
import { crdName, CRDS, type Resource } from "../../shared/kubernetes/objects/resources.ts";
import { jsonClone, withValue, type JsonObject } from "../../shared/util/json.ts";
import { structuralSchema } from "./structural.ts";
import { reportStatusSchema } from "../../shared/api/service-report.ts";

function column(name: string, jsonPath: string, more: object = {}): object {
  return { name, jsonPath, type: "string", ...more };
}

const STATUS_COLUMNS = [
  column("Needed", '.status.conditions[?(@.type=="Needed")].status'),
  column("By", ".status.neededByCount", { type: "integer" }),
  column("Ready", '.status.conditions[?(@.type=="Ready")].status'),
  column("State", '.status.conditions[?(@.type=="Ready")].reason'),
  column("Remove-At", ".status.removeAt"),
  column("Age", ".metadata.creationTimestamp", { type: "date" }),
  column("Suspend", ".spec.suspend", { type: "boolean", priority: 1 }),
  column("Why", '.status.conditions[?(@.type=="Needed")].message', { priority: 1 }),
];

const POLICY_COLUMNS = [
  ...Object.entries({ Namespaces: "namespaces", Asleep: "asleep", Used: "used", Waiting: "waiting", Held: "held" }).map(
    ([name, field]) => column(name, `.status.${field}`, { type: "integer" }),
  ),
  column("State", '.status.conditions[?(@.type=="Ready")].reason'),
  column("Age", ".metadata.creationTimestamp", { type: "date" }),
  column("Why", '.status.conditions[?(@.type=="Ready")].message', { priority: 1 }),
];

/** The server itself refuses a bad selector. It would otherwise drop a null, and leave one that selects everything. */
function policySpec(): JsonObject {
  const selector = ["properties", "namespaceSelector", "properties"];
  const requirement = [...selector, "matchExpressions", "items"];
  const rule = {
    rule: "self.operator.endsWith('In') == (has(self.values) && size(self.values) > 0)",
    message: "In and NotIn need values, and the other operators take none",
  };
  const applications = ["properties", "applications"];
  const [labels, expressions] = ["matchLabels", "matchExpressions"].map((field) => `self.namespaceSelector.${field}`);
  const includes = {
    rule: `!has(self.applications) || (has(${labels}) && size(${labels}) > 0) || (has(${expressions}) && ${expressions}.exists(one, one.operator == 'In'))`,
    message: SELECTS_BY_NAME,
    fieldPath: ".namespaceSelector",
  };
  const needs = (...fields: string[]): object[] =>
    fields.map((field) => ({ rule: `has(self.${field})`, message: "is required", fieldPath: `.${field}` }));
  const additions: [string[], unknown][] = [
    [["required"], ["namespaceSelector"]],
    [[...selector, "matchLabels", "nullable"], true],
    [[...selector, "matchLabels", "additionalProperties", "nullable"], true],
    [[...selector, "matchExpressions", "nullable"], true],
    [[...selector, "matchExpressions", "maxItems"], 100],
    [
      [...requirement, "required"],
      ["key", "operator"],
    ],
    [[...requirement, "x-kubernetes-validations"], [rule]],
    [["properties", "runs", "nullable"], true],
    [["x-kubernetes-validations"], [includes]],
    [[...applications, "x-kubernetes-validations"], needs("unchangedFor")],
    [[...applications, "properties", "traffic", "x-kubernetes-validations"], needs("counter", "alive")],
  ];
  return additions.reduce(
    (spec, [path, value]) => withValue(spec, path, value),
    structuralSchema(sleepPolicySchema.shape.spec),
  );
}

function definition(
  resource: Resource,
  description: string,
  fields: JsonObject,
  columns: object[],
  required?: string[],
): KubeObject {
  const { kind, plural, namespaced } = resource;
  const properties = {
    apiVersion: { type: "string" },
    kind: { type: "string" },
    metadata: { type: "object" },
    status: structuralSchema(statusSchema),
    ...fields,
  };
  const version = {
    name: API_VERSION.slice(GROUP.length + 1),
    served: true,
    storage: true,
    subresources: resource === SERVICE_REPORTS ? undefined : { status: {} },
    additionalPrinterColumns: columns,
    schema: {
      openAPIV3Schema: {
        type: "object",
        description,
        "x-kubernetes-preserve-unknown-fields": true,
        properties,
        required,
      },
    },
  };
  const body = {
    group: GROUP,
    scope: namespaced ? "Namespaced" : "Cluster",
    names: { kind, plural, singular: kind.toLowerCase(), listKind: `${kind}List`, categories: ["housekeeper"] },
    versions: [version],
  };
  return { ...bareObject(CRDS, crdName(resource)), spec: jsonClone(body) };
}

/** With no status subresource, one write stores both the memory and the status. Being atomic, neither fills `managedFields`. */
function serviceReportDefinition(): KubeObject {
  const atomic = { "x-kubernetes-map-type": "atomic" };
  const description = "What is remembered about this namespace's workloads, such as the counts of those that sleep.";
  const fields = {
    memory: { type: "object", description, "x-kubernetes-preserve-unknown-fields": true, ...atomic },
    status: { ...structuralSchema(reportStatusSchema), ...atomic },
  };
  const columns = [
    column("Ready", '.status.conditions[?(@.type=="Ready")].status'),
    column("State", '.status.conditions[?(@.type=="Ready")].reason'),
    column("Asleep", ".status.asleep", { type: "integer" }),
    column("Sleeps-At", ".status.sleepsAt"),
    column("Why", '.status.conditions[?(@.type=="Ready")].message'),
  ];
  return definition(
    SERVICE_REPORTS,
    "What a namespace gets from Housekeeper, and what sleeps there. Only passes write it.",
    fields,
    columns,
  );
}

export function customResourceDefinitions(): KubeObject[] {
  return [
    definition(
      FEATURE_SERVICES,
      "An optional service that runs only while an OpenAPI definition asks for it.",
      { spec: structuralSchema(featureServiceSchema.shape.spec) },
      [column("Mode", ".spec.mode"), ...STATUS_COLUMNS],
    ),
    definition(
      FLAG_SERVICES,
      "A flagd Deployment and its Service.",
      { spec: structuralSchema(flagServiceSchema.shape.spec) },
      STATUS_COLUMNS,
    ),
    definition(
      SLEEP_POLICIES,
      "Scales the idle workloads of many namespaces to zero.",
      { spec: policySpec(), status: structuralSchema(policyStatusSchema) },
      POLICY_COLUMNS,
      ["spec"],
    ),
    serviceReportDefinition(),
  ];
}
