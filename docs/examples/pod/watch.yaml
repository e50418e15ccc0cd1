apiVersion: v1
kind: ServiceAccount
metadata: { name: housekeeper-watch, namespace: housekeeper-system }
---
# The pod acts as the user to which `install` grants the rights.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: housekeeper-watch }
rules:
  - { apiGroups: [""], resources: [users, groups], resourceNames: [housekeeper], verbs: [impersonate] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: housekeeper-watch }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: housekeeper-watch }
subjects: [{ kind: ServiceAccount, name: housekeeper-watch, namespace: housekeeper-system }]
---
apiVersion: v1
kind: ConfigMap
metadata: { name: housekeeper-watch, namespace: housekeeper-system }
data:
  config: |
    apiVersion: v1
    kind: Config
    current-context: here
    contexts: [{ name: here, context: { cluster: here, user: here } }]
    clusters:
      - name: here
        cluster:
          server: https://kubernetes.default.svc
          certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
    users:
      - name: here
        user:
          tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
          as: housekeeper
          as-groups: [housekeeper]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: housekeeper-watch, namespace: housekeeper-system }
spec:
  selector: { matchLabels: { app: housekeeper-watch } }
  template:
    metadata: { labels: { app: housekeeper-watch } }
    spec:
      serviceAccountName: housekeeper-watch
      securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: watch
          # Build it yourself: any Node image, with the package installed.
          image: registry.example.com/housekeeper
          command: [housekeeper, watch, -o, json]
          env: [{ name: KUBECONFIG, value: /kubeconfig/config }]
          resources: { requests: { cpu: 50m, memory: 256Mi } }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          volumeMounts: [{ name: kubeconfig, mountPath: /kubeconfig }]
      volumes: [{ name: kubeconfig, configMap: { name: housekeeper-watch } }]
