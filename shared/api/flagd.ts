import type { Installation } from "./installation.ts";
import type { FlagSpec } from "./flag-service.ts";
import type { FeatureSpec } from "./feature-service.ts";
import { ANNOTATION, INSTALL_AGAIN } from "./names.ts";
import { DEPLOYMENTS, HTTP_ROUTES, INGRESSES, type Resource } from "../kubernetes/objects/resources.ts";
import { jsonClone, objectsIn, type JsonObject } from "../util/json.ts";
import { withMetadata, type KubeObject } from "../kubernetes/objects/object.ts";
import { applyPatch } from "../kubernetes/apply/patch.ts";
import { ingressSpecOf } from "./routes.ts";
import { advice, type Message } from "../util/message.ts";

const PORTS = { flagd: 8013, management: 8014, sync: 8015, ofrep: 8016 };
const ROUTES = [
  { path: "/flagd.evaluation.v1.Service", port: "flagd" },
  { path: "/flagd.evaluation.v2.Service", port: "flagd" },
  { path: "/flagd.sync.v1.FlagSyncService", port: "sync" },
  { path: "/ofrep", port: "ofrep" },
] as const;
/** A gateway speaks HTTP/1.1 to a port unless it is told otherwise, and gRPC needs HTTP/2. */
const GRPC_PORTS = ["flagd", "sync"];
const FLAGS_FOLDER = "/etc/flagd";

export interface FlagdInputs {
  name: string;
  namespace: string;
  installation: Installation | undefined;
  /** The flag files among the keys of `spec.configMap`. */
  files: string[];
  crdUid: string;
}

/** Converts a FlagService to the FeatureService spec that it stands for, so that it gets the same plan and guards. */
export function convertFlagService(spec: FlagSpec, inputs: FlagdInputs): FeatureSpec | { missing: Message } {
  const { name, namespace, crdUid, files, installation } = inputs;
  const image = spec.images?.flagd ?? installation?.flagdImage;
  if (image === undefined) return { missing: advice`flagd's default image is not known; ${INSTALL_AGAIN}` };
  const labels = { "app.kubernetes.io/name": "flagd", "app.kubernetes.io/instance": name };
  const manifest = (type: Pick<Resource, "apiVersion" | "kind">, body: JsonObject, annotations = {}): KubeObject =>
    withMetadata(
      { apiVersion: type.apiVersion, kind: type.kind, metadata: { name, namespace, labels, annotations }, spec: body },
      { annotations: { [ANNOTATION.crdUid]: crdUid } },
    );

  const ports = Object.entries(PORTS).map(([port, number]) => ({
    name: port,
    port: number,
    targetPort: port,
    ...(GRPC_PORTS.includes(port) && { appProtocol: "kubernetes.io/h2c" }),
  }));
  const service = applyPatch({ selector: labels, ports }, spec.service ?? {});
  const resources = [
    manifest(DEPLOYMENTS, applyPatch(deploymentSpec(spec, image, files, labels), spec.deployment ?? {}), {
      [ANNOTATION.flagFiles]: files.join(","),
    }),
    manifest({ apiVersion: "v1", kind: "Service" }, service),
  ];
  const routes = routesTo(objectsIn(service.ports));
  if (spec.httpRoute) resources.push(manifest(HTTP_ROUTES, { ...spec.httpRoute, rules: routeRules(name, routes) }));
  if (spec.ingress)
    resources.push(manifest(INGRESSES, ingressSpec(name, spec.ingress, routes), spec.ingress.annotations));

  const { neededWhen, suspend, gracePeriod, images, replicas } = spec;
  return {
    neededWhen,
    suspend,
    gracePeriod,
    images,
    replicas,
    resources: jsonClone(resources) as FeatureSpec["resources"],
  };
}

function deploymentSpec(spec: FlagSpec, image: string, files: string[], labels: JsonObject): JsonObject {
  const sources = [
    ...files.map((file) => ({ uri: `${FLAGS_FOLDER}/${file}`, provider: "file" })),
    ...(spec.sources ?? []),
  ];
  const container = {
    name: "flagd",
    image,
    args: [
      "start",
      "--port",
      String(PORTS.flagd),
      "--management-port",
      String(PORTS.management),
      "--sources",
      JSON.stringify(sources),
    ],
    ports: Object.entries(PORTS).map(([name, containerPort]) => ({ name, containerPort })),
    livenessProbe: { httpGet: { path: "/healthz", port: "management" } },
    readinessProbe: { httpGet: { path: "/readyz", port: "management" } },
    resources: { requests: { cpu: "50m", memory: "64Mi" } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
    // A whole folder, because the kubelet refreshes no subPath, and flagd watches its files.
    volumeMounts: spec.configMap && [{ name: "flags", mountPath: FLAGS_FOLDER, readOnly: true }],
  };
  return {
    selector: { matchLabels: labels },
    template: {
      metadata: { labels },
      spec: {
        automountServiceAccountToken: sources.some(({ provider }) => provider === "kubernetes"),
        // A Service named `flagd` would set FLAGD_PORT to a URL, which flagd reads as its own setting.
        enableServiceLinks: false,
        securityContext: { runAsNonRoot: true, runAsUser: 65532, seccompProfile: { type: "RuntimeDefault" } },
        containers: [container],
        volumes: spec.configMap && [{ name: "flags", configMap: { name: spec.configMap } }],
      },
    },
  };
}

interface Route {
  path: string;
  port: unknown;
}

/** `spec.service` may have renumbered, renamed or dropped a port, so each is found by where it leads. */
function routesTo(servicePorts: JsonObject[]): Route[] {
  return ROUTES.flatMap(({ path, port }) => {
    const found = servicePorts.find(({ targetPort, port: own }) =>
      [port, PORTS[port]].some((to) => to === (targetPort ?? own)),
    );
    return found ? { path, port: found.port } : [];
  });
}

function routeRules(name: string, routes: Route[]): JsonObject[] {
  return routes.map(({ path, port }) => ({
    matches: [{ path: { type: "PathPrefix", value: path } }],
    backendRefs: [{ name, port }],
  }));
}

function ingressSpec(name: string, ingress: NonNullable<FlagSpec["ingress"]>, routes: Route[]): JsonObject {
  const paths = routes.flatMap(({ path, port }) => {
    const backend = { service: { name, port: { number: port } } };
    if (!path.includes(".")) return { path, pathType: "Prefix", backend };
    // ingress-nginx refuses a dot in a Prefix path. It reads this type as a prefix, while AWS's load balancer needs a wildcard.
    return [path, `${path}/*`].map((pattern) => ({ path: pattern, pathType: "ImplementationSpecific", backend }));
  });
  return ingressSpecOf(ingress, paths);
}
