apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: mocking
spec:
  perDefinition: true
  neededWhen:
    - operation: { path: x-kusk.mocking.enabled }
  resources:
    - apiVersion: v1
      kind: Namespace
      metadata:
        name: housekeeper-mocks
        labels: { pod-security.kubernetes.io/enforce: restricted }

    # First in and last out: a definition may hold remote references, which Prism would fetch.
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: &metadata
        name: mock-${instance}
        namespace: housekeeper-mocks
        annotations:
          housekeeper.dev/source: ${source.namespace}/${source.name}
      spec:
        podSelector:
          matchLabels: &pods
            app.kubernetes.io/name: prism
            app.kubernetes.io/instance: ${instance}
        policyTypes: [Egress]

    - apiVersion: v1
      kind: ConfigMap
      metadata: *metadata
      data:
        openapi.yaml: ${definition}

    - apiVersion: apps/v1
      kind: Deployment
      metadata: *metadata
      spec:
        selector: { matchLabels: *pods }
        template:
          metadata: { labels: *pods }
          spec:
            automountServiceAccountToken: false
            enableServiceLinks: false
            # Prism's image is built for no other architecture.
            nodeSelector: { kubernetes.io/arch: amd64 }
            securityContext:
              runAsNonRoot: true
              runAsUser: 1000
              seccompProfile: { type: RuntimeDefault }
            containers:
              - name: prism
                image: ${image:prism}
                args: [mock, --host, 0.0.0.0, --port, "4010", --multiprocess=false, /definition/openapi.yaml]
                ports:
                  - { name: http, containerPort: 4010 }
                readinessProbe: { tcpSocket: { port: http } }
                resources:
                  requests: { cpu: 10m, memory: 128Mi }
                  limits: { memory: 512Mi }
                securityContext:
                  allowPrivilegeEscalation: false
                  readOnlyRootFilesystem: true
                  capabilities: { drop: [ALL] }
                volumeMounts:
                  - { name: definition, mountPath: /definition, readOnly: true }
            volumes:
              - name: definition
                configMap:
                  name: mock-${instance}

    - apiVersion: v1
      kind: Service
      metadata: *metadata
      spec:
        selector: *pods
        ports:
          - { name: http, port: 80, targetPort: http }

    # The name by which the team that asks reaches it.
    - apiVersion: v1
      kind: Service
      metadata:
        name: ${source.name}-mock
        namespace: ${source.namespace}
      spec:
        type: ExternalName
        externalName: mock-${instance}.housekeeper-mocks.svc.cluster.local
