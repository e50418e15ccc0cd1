import { readRecord } from "../../api/record.ts";
import type { Workload } from "../../api/sleep.ts";
import { withReports } from "../../api/stored.ts";
import { NAMESPACES } from "../../kubernetes/objects/resources.ts";
import type { Reader } from "../../reading/reader.ts";
import type { Configuration } from "../../reading/state.ts";

/** A pass that has been told what changed first looks at less than everything, so that it can act on that sooner. */

export function withoutCallers<T extends Configuration>(configuration: T): T {
  const { features, stored } = configuration;
  const unsearched = features.map((one) => ({ ...one, spec: { ...one.spec, findCallers: false } }));
  return {
    ...configuration,
    features: unsearched,
    policies: [],
    policiesUnread: undefined,
    stored: { ...stored, memory: undefined },
  };
}

/** The configuration as if there were no workloads outside these namespaces. Its reports must be only theirs. */
export function onlyIn<T extends Configuration>(namespaces: readonly string[], configuration: T): T {
  const { features, stored } = configuration;
  const isHere = ({ namespace }: Workload): boolean => namespaces.includes(namespace);
  return {
    ...configuration,
    features: features.map((one) => ({
      ...one,
      spec: { ...one.spec, scaleToZero: one.spec.scaleToZero?.filter(isHere) },
    })),
    stored: withReports(readRecord(undefined), stored),
  };
}

/** A reader to which the cluster has only these namespaces, unless it is asked for another by name. */
export function confinedTo(namespaces: readonly string[], reader: Reader): Reader {
  return {
    now: () => reader.now(),
    kinds: () => reader.kinds(),
    async list(query, pick) {
      const { type, namespace, name } = query;
      const field =
        type === NAMESPACES && !name ? "name" : "namespaced" in type && type.namespaced && !namespace && "namespace";
      if (!field) return reader.list(query, pick);
      const parts = await Promise.all(
        namespaces.map((one) => reader.list({ ...query, [field]: one, large: false }, pick)),
      );
      const worst = parts.find(({ state }) => state !== "complete") ?? parts[0] ?? { state: "absent" };
      return { ...worst, items: parts.flatMap(({ items }) => items) };
    },
  };
}
