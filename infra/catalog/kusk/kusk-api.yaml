apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: kusk-api
spec:
  # The private fleet comes with this feature, and people put their own APIs and routes on it.
  neededWhen:
    - object:
        apiVersion: gateway.kusk.io/v1alpha1
        kind: API
        path: spec.fleet
        equals: &fleet { name: kusk-gateway-private-envoy-fleet, namespace: kusk-system }
    - object:
        apiVersion: gateway.kusk.io/v1alpha1
        kind: StaticRoute
        path: spec.fleet
        equals: *fleet
    - object:
        apiVersion: gateway.kusk.io/v1alpha1
        kind: StaticRoute
        path: spec.upstream.service
        equals: { name: kusk-gateway-api, namespace: kusk-system }
    - operation:
        path: x-kusk.upstream.service
        equals: { name: kusk-gateway-api, namespace: kusk-system }
  resources:
    - apiVersion: v1
      kind: ServiceAccount
      metadata: &name { name: kusk-gateway-api, namespace: kusk-system }

    - apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata: { name: kusk-gateway-api }
      rules:
        - apiGroups: [gateway.kusk.io]
          resources: [apis, staticroutes, envoyfleet]
          verbs: [get, list, watch, create, update, patch, delete]
        - apiGroups: [gateway.kusk.io]
          resources: [apis/status, staticroutes/status, envoyfleet/status]
          verbs: [get]
        - apiGroups: [""]
          resources: [services, namespaces, pods, pods/log, secrets]
          verbs: [get, list, watch]

    - apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata: { name: kusk-gateway-api }
      roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kusk-gateway-api }
      subjects:
        - { kind: ServiceAccount, name: kusk-gateway-api, namespace: kusk-system }

    - apiVersion: apps/v1
      kind: Deployment
      metadata: *name
      spec:
        selector:
          # A selector cannot change, so adoption needs this to be exactly Kusk's.
          matchLabels: &pods
            app.kubernetes.io/name: kusk-gateway-api
            app.kubernetes.io/instance: kusk-gateway-api
        template:
          metadata: { labels: *pods }
          spec:
            serviceAccountName: kusk-gateway-api
            containers:
              - name: kusk-gateway-api
                image: ${image:kusk-gateway-api}
                ports:
                  - { name: http, containerPort: 8080 }
              - name: kusk-gateway-api-websocket
                image: ${image:kusk-gateway-api-websocket}
                args: [--port=8081]
                ports:
                  - { name: ws, containerPort: 8081 }
                livenessProbe: &probe { httpGet: { path: /healthz, port: ws } }
                readinessProbe: *probe

    - apiVersion: v1
      kind: Service
      metadata: *name
      spec:
        selector: *pods
        ports:
          - { name: http, port: 80, targetPort: 8080 }
          - { name: ws, port: 8081, targetPort: 8081 }

    - apiVersion: gateway.kusk.io/v1alpha1
      kind: EnvoyFleet
      metadata:
        <<: *fleet
        annotations:
          housekeeper.dev/replicas-path: spec.size
          housekeeper.dev/ready-when: status.state!=Failed
      spec:
        image: ${image:envoy}
        accesslog: { format: json }
        service:
          type: ClusterIP
          ports:
            - { name: http, port: 80, targetPort: http, protocol: TCP }
            - { name: https, port: 443, targetPort: http, protocol: TCP }

    - apiVersion: gateway.kusk.io/v1alpha1
      kind: API
      metadata:
        <<: *name
        labels: { kusk-managed: "true" }
      spec:
        fleet: *fleet
        # Only what the gateway needs in order to route: nothing here is validated or mocked.
        spec: |
          openapi: 3.0.0
          info: { title: kusk-gateway-api, version: 1.0.0 }
          x-kusk:
            path: { prefix: /api }
            upstream:
              service: { name: kusk-gateway-api, namespace: kusk-system, port: 80 }
              rewrite: { pattern: "^/api", substitution: "" }
          components:
            parameters:
              namespace: { name: namespace, in: path, required: true, schema: { type: string } }
              name: { name: name, in: path, required: true, schema: { type: string } }
          paths:
            /apis:
              get:
                operationId: getApis
                responses: &any { default: { description: The service's answer } }
              post: { operationId: deployApi, responses: *any }
            /apis/{namespace}/{name}:
              parameters: &object
                - $ref: "#/components/parameters/namespace"
                - $ref: "#/components/parameters/name"
              get: { operationId: getApi, responses: *any }
              put: { operationId: updateApi, responses: *any }
              delete: { operationId: deleteApi, responses: *any }
            /apis/{namespace}/{name}/crd:
              parameters: *object
              get: { operationId: getApiCRD, responses: *any }
            /apis/{namespace}/{name}/definition:
              parameters: *object
              get: { operationId: getApiDefinition, responses: *any }
            /services:
              get: { operationId: getServices, responses: *any }
            /services/{namespace}/{name}:
              parameters: *object
              get: { operationId: getService, responses: *any }
            /fleets:
              get: { operationId: getEnvoyFleets, responses: *any }
              post: { operationId: createFleet, responses: *any }
            /fleets/{namespace}/{name}:
              parameters: *object
              get: { operationId: getEnvoyFleet, responses: *any }
              delete: { operationId: deleteFleet, responses: *any }
            /fleets/{namespace}/{name}/crd:
              parameters: *object
              get: { operationId: getEnvoyFleetCRD, responses: *any }
            /logs:
              x-kusk:
                websocket: true
                upstream:
                  service: { name: kusk-gateway-api, namespace: kusk-system, port: 8081 }
                  rewrite: { pattern: "^/api", substitution: "" }
              get: { operationId: getEnvoyFleetLogs, responses: *any }
            /staticroutes:
              get: { operationId: getStaticRoutes, responses: *any }
              post: { operationId: createStaticRoute, responses: *any }
            /staticroutes/{namespace}/{name}:
              parameters: *object
              get: { operationId: getStaticRoute, responses: *any }
              put: { operationId: updateStaticRoute, responses: *any }
              delete: { operationId: deleteStaticRoute, responses: *any }
            /staticroutes/{namespace}/{name}/crd:
              parameters: *object
              get: { operationId: getStaticRouteCRD, responses: *any }
            /namespaces:
              get: { operationId: getNamespaces, responses: *any }
