import type { KubeObject } from "../kubernetes/objects/object.ts";
import { apiResource, AUTOSCALERS, SCALED_OBJECTS } from "../kubernetes/objects/resources.ts";
import { asObject, textOf } from "../util/json.ts";

/** How the tools that wake a workload for a request show themselves. To teach Housekeeper another, add an entry. */

/** By the key of a label or an annotation on the workload. */
const MARKS = Object.entries({
  "sablier.enable": "Sablier",
  "sablier.group": "Sablier",
  "serving.knative.dev/revision": "Knative",
  "serving.knative.dev/service": "Knative",
  "osiris.deislabs.io/enabled": "Osiris",
  faas_function: "OpenFaaS",
});

/** The kinds that name the workload which they scale. A Rollout that names a Deployment runs that one's pods. */
export const SCALER_KINDS = [
  AUTOSCALERS,
  SCALED_OBJECTS,
  apiResource("http.keda.sh/v1alpha1", "HTTPScaledObject", "httpscaledobjects", "Namespaced"),
  apiResource("elasti.truefoundry.com/v1alpha1", "ElastiService", "elastiservices", "Namespaced"),
  apiResource("autoscaling.internal.knative.dev/v1alpha1", "PodAutoscaler", "podautoscalers", "Namespaced"),
  apiResource("argoproj.io/v1alpha1", "Rollout", "rollouts", "Namespaced"),
];

/** What may start its pods at any moment, going by the workload alone. */
export function wakerMarkedOn({ metadata: { labels, annotations, ownerReferences } }: KubeObject): string | undefined {
  const marked = MARKS.find(([key]) => (labels?.[key] ?? annotations?.[key] ?? "false") !== "false");
  const controller = ownerReferences?.find((owner) => owner.controller);
  return marked?.[1] ?? (controller && `${controller.kind} ${controller.name}`);
}

/** As `NAMESPACE/NAME`: the workload that a scaler may bring up from zero. Tools spell its kind in many ways, so any counts. */
export function targetOfScaler({ kind, metadata, spec }: KubeObject): string | undefined {
  const { scaleTargetRef, workloadRef, minReplicas } = asObject(spec);
  const { name, deployment } = asObject(scaleTargetRef ?? workloadRef);
  // An autoscaler leaves a zero alone, unless it scales to zero itself.
  if (kind === AUTOSCALERS.kind && minReplicas !== 0) return undefined;
  const target = textOf(name) || textOf(deployment);
  return target ? `${metadata.namespace}/${target}` : undefined;
}
