import type { KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { advice, type Message } from "../../../shared/util/message.ts";

/** Who else manages an object, and how to take it from them without their deleting or reverting it. */
export function otherManagerOf({ metadata }: KubeObject): { name: string; steps: Message } | undefined {
  const labelsAndAnnotations = { ...metadata.labels, ...metadata.annotations };
  const writers = (metadata.managedFields ?? []).map(({ manager }) => manager ?? "");
  const controller = metadata.ownerReferences?.find((owner) => owner.controller);
  const then = "then adopt it with --force";

  if (controller) {
    const owner = `${controller.kind} ${controller.name}`;
    const steps = `make that controller stop wanting it, or delete ${owner} with --cascade=orphan, then adopt it`;
    return { name: `its controller, ${owner}`, steps };
  }
  if (labelsAndAnnotations["kustomize.toolkit.fluxcd.io/name"]) {
    const steps = `annotate it kustomize.toolkit.fluxcd.io/prune=disabled in Git and let Flux sync, take it out of Git, let Flux sync again, remove that annotation, ${then}`;
    return { name: `the Flux Kustomization ${labelsAndAnnotations["kustomize.toolkit.fluxcd.io/name"]}`, steps };
  }
  if (
    labelsAndAnnotations["argocd.argoproj.io/tracking-id"] ??
    labelsAndAnnotations["argocd.argoproj.io/instance"] ??
    writers.includes("argocd-controller")
  ) {
    const steps = `annotate it argocd.argoproj.io/sync-options=Prune=false, take it out of Git, remove Argo CD's tracking label or annotation and then that one, ${then}`;
    return { name: "Argo CD", steps };
  }
  const release =
    labelsAndAnnotations["helm.toolkit.fluxcd.io/name"] ?? labelsAndAnnotations["meta.helm.sh/release-name"];
  if (release ?? labelsAndAnnotations["app.kubernetes.io/managed-by"]?.toLowerCase() === "helm") {
    // `helm uninstall` looks for helm.sh/resource-policy in its stored manifests, and never at the live objects.
    const namespace = labelsAndAnnotations["meta.helm.sh/release-namespace"] ?? metadata.namespace ?? "NAMESPACE";
    const flux = labelsAndAnnotations["helm.toolkit.fluxcd.io/name"]
      ? "suspend the HelmRelease and then delete it; "
      : "";
    const name = labelsAndAnnotations["meta.helm.sh/release-name"] ?? "RELEASE";
    const steps = advice`${flux}never run helm uninstall, but make Helm forget the whole release with ${nextStep("kubectl", "delete", "secret", "--namespace", namespace, "--selector", `owner=helm,name=${name}`)}, ${then}`;
    const by = labelsAndAnnotations["helm.toolkit.fluxcd.io/name"] ? "Flux, through Helm" : "Helm";
    return { name: release ? `${by} (release ${release})` : by, steps };
  }
  return undefined;
}

/** Labels and annotations that tools put on an object for themselves, and that are no part of its configuration. */
export function isToolMetadataKey(key: string): boolean {
  const domains =
    /^([^/]*\.)?(kubectl\.kubernetes\.io|deployment\.kubernetes\.io|helm\.sh|argoproj\.io|fluxcd\.io|housekeeper\.dev)\//i;
  return (
    domains.test(key) ||
    ["app.kubernetes.io/managed-by", "kubernetes.io/change-cause", "kubernetes.io/metadata.name"].includes(key)
  );
}
