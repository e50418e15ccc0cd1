import type { Calls } from "./callers.ts";
import type { Export } from "./exports.ts";
import type { Profile } from "./profile.ts";
import type { ServiceFacts } from "./services.ts";
import { isRoute } from "../addresses/routes.ts";
import type { PossibleCaller } from "../api/report.ts";
import { selects } from "../kubernetes/objects/workloads.ts";

const FROM_OUTSIDE = "so it can be called from outside the cluster";

/** The ways in which an add-on can be used with no object to show it. `exporters` are those that bear on its namespaces. */
export function exposuresOf(calls: Calls, exporters: readonly Profile[]): PossibleCaller[] {
  const { services, workloads, callers, unread } = calls;
  const mayPull = "its configuration cannot be read, and may have a receiver that fetches data with no caller";
  return [
    ...services.flatMap(exposureOf),
    ...exportsOf(calls, exporters),
    // Any other route is a caller. One that a feature made comes and goes with that feature.
    ...callers.flatMap(({ profile: { ref } }) =>
      isRoute(`${ref.group}/${ref.kind}`) ? exposed(ref, `it is a route to the add-on, ${FROM_OUTSIDE}`) : [],
    ),
    ...workloads.flatMap(({ ref, pods, exportedBy }): PossibleCaller[] => {
      const [port] = pods?.hostPorts ?? [];
      const open = `it has ${port ? `the host port ${port}` : "the host's network"}, so it can be called at a node's address`;
      const beside = `its container ${pods?.stranger} is no known add-on, and may call it from inside the pod`;
      return [
        ...exposed(ref, port === undefined ? exportedBy && `${exportedBy} exports it, ${FROM_OUTSIDE}` : open),
        ...(pods?.stranger ? [{ source: ref, reason: "SamePod" as const, message: beside }] : []),
      ];
    }),
    ...unread.map((source): PossibleCaller => ({ source, reason: "MayPull", message: mayPull })),
  ];
}

function exposed(source: PossibleCaller["source"], message: string | undefined): PossibleCaller[] {
  return message ? [{ source, reason: "Exposed", message }] : [];
}

export function exposureOf(service: ServiceFacts): PossibleCaller[] {
  const { namespace, name } = service;
  return exposed({ group: "", kind: "Service", namespace, name }, whyExposed(service));
}

export function exportsOf({ services, workloads }: Calls, exporters: readonly Profile[]): PossibleCaller[] {
  const isExported = ({ namespace, service, selector }: Export): boolean =>
    selector
      ? workloads.some(
          ({ ref, pods }) => ref.namespace === namespace && selects({ matchLabels: selector }, pods?.labels ?? {}),
        )
      : services.some((one) => one.namespace === (namespace ?? one.namespace) && one.name === (service ?? one.name));
  return exporters
    .filter(({ exports }) => exports?.some(isExported))
    .flatMap(({ ref }) => exposed(ref, `it exports the add-on, ${FROM_OUTSIDE}`));
}

function whyExposed({ type, hasExternalIps, exportedBy }: ServiceFacts): string | undefined {
  if (hasExternalIps) return `it has external IPs, ${FROM_OUTSIDE}`;
  if (type === "LoadBalancer" || type === "NodePort") return `it is a ${type}, ${FROM_OUTSIDE}`;
  return exportedBy && `${exportedBy} exports it, ${FROM_OUTSIDE}`;
}
