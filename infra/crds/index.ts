import type * as z from "zod";
import { featureServiceSchema } from "../../shared/api/feature-service.ts";
import { flagServiceSchema } from "../../shared/api/flag-service.ts";
import { API_VERSION, FEATURE_SERVICES, FLAG_SERVICES, GROUP } from "../../shared/api/names.ts";
import { statusSchema } from "../../shared/api/status.ts";
import { bareObject, type KubeObject } from "../../shared/kubernetes/objects/object.ts";
import { crdName, CRDS, type Resource } from "../../shared/kubernetes/objects/resources.ts";
import { jsonClone } from "../../shared/util/json.ts";
import { structuralSchema } from "./structural.ts";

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

function definition(resource: Resource, description: string, spec: z.ZodType, columns: object[]): KubeObject {
  const { kind, plural, namespaced } = resource;
  const properties = {
    apiVersion: { type: "string" },
    kind: { type: "string" },
    metadata: { type: "object" },
    spec: structuralSchema(spec),
    status: structuralSchema(statusSchema),
  };
  const version = {
    name: API_VERSION.slice(GROUP.length + 1),
    served: true,
    storage: true,
    subresources: { status: {} },
    additionalPrinterColumns: columns,
    schema: {
      openAPIV3Schema: { type: "object", description, "x-kubernetes-preserve-unknown-fields": true, properties },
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

export function customResourceDefinitions(): KubeObject[] {
  return [
    definition(
      FEATURE_SERVICES,
      "An optional service that runs only while an OpenAPI definition asks for it.",
      featureServiceSchema.shape.spec,
      [column("Mode", ".spec.mode"), ...STATUS_COLUMNS],
    ),
    definition(FLAG_SERVICES, "A flagd Deployment and its Service.", flagServiceSchema.shape.spec, STATUS_COLUMNS),
  ];
}
