const READS = ["get", "list", "watch"];

const GROUPS_WITH_BODIES = [
  "",
  "admissionregistration.k8s.io",
  "apiextensions.k8s.io",
  "apiregistration.k8s.io",
  "apps",
  "authentication.k8s.io",
  "authorization.k8s.io",
  "autoscaling",
  "batch",
  "certificates.k8s.io",
  "networking.k8s.io",
  "policy",
  "rbac.authorization.k8s.io",
  "scheduling.k8s.io",
  "storage.k8s.io",
].map((group) => ({ group }));

const core = (...resources: string[]) => [{ group: "", resources }];

/**
 * Logs as much as EKS does and no more, so that nothing comes to rely on a body that production lacks: ConfigMaps and
 * custom resources have none. The first rule that matches decides.
 */
const RULES = [
  {
    level: "RequestResponse",
    verbs: ["update", "patch", "delete"],
    namespaces: ["kube-system"],
    resources: [{ group: "", resources: ["configmaps"], resourceNames: ["aws-auth"] }],
  },
  { level: "None", nonResourceURLs: ["/healthz*", "/version", "/swagger*"] },
  { level: "None", resources: core("events") },
  // On EKS the namespace controller has a service account; here it shares the controller manager's user.
  { level: "Request", users: ["system:kube-controller-manager"], verbs: ["deletecollection"] },
  {
    level: "Metadata",
    resources: [...core("configmaps", "secrets"), { group: "authentication.k8s.io", resources: ["tokenreviews"] }],
  },
  { level: "Request", verbs: READS, resources: GROUPS_WITH_BODIES },
  { level: "RequestResponse", resources: GROUPS_WITH_BODIES },
  { level: "Metadata" },
];

export const AUDIT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  rules: [
    { level: "Request", resources: core("serviceaccounts/token") },
    ...RULES.map((rule) => ({ ...rule, omitStages: ["RequestReceived"] })),
  ],
};
