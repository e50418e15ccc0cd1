import type { KubeObject } from "../../shared/kubernetes/objects/object.ts";

interface Options {
  version?: string;
  versions?: string[];
  scope?: "Namespaced" | "Cluster";
  subresources?: { status: object };
}

/** A CRD that takes any fields. */
export function looseCrd(group: string, kind: string, plural: string, options: Options = {}): KubeObject {
  const { version = "v1", versions = [version], scope = "Namespaced", subresources } = options;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: versions.map((name, index) => ({ name, served: true, storage: index === 0, schema, subresources })),
    },
  };
}

/** Kusk's kinds under their real names, for a cluster with no Kusk in it. */
export function looseKuskCrds(): KubeObject[] {
  return Object.entries({ API: "apis", StaticRoute: "staticroutes", EnvoyFleet: "envoyfleet" }).map(([kind, plural]) =>
    looseCrd("gateway.kusk.io", kind, plural, {
      version: "v1alpha1",
      subresources: kind === "EnvoyFleet" ? { status: {} } : undefined,
    }),
  );
}
