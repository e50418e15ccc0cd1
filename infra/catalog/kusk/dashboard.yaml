apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: dashboard
spec:
  # No policy stands for the dashboard: it is asked for by x-housekeeper, by `enable`, or by a user's route to it.
  neededWhen:
    - object:
        apiVersion: gateway.kusk.io/v1alpha1
        kind: StaticRoute
        path: spec.upstream.service
        equals: &name { name: kusk-gateway-dashboard, namespace: kusk-system }
    - operation:
        path: x-kusk.upstream.service
        equals: { name: kusk-gateway-dashboard, namespace: kusk-system }
  dependsOn: [kusk-api]
  resources:
    - apiVersion: v1
      kind: ServiceAccount
      metadata: *name

    - apiVersion: apps/v1
      kind: Deployment
      metadata: *name
      spec:
        selector:
          matchLabels: &pods
            app.kubernetes.io/name: kusk-gateway-dashboard
            app.kubernetes.io/instance: kusk-gateway-dashboard
        template:
          metadata: { labels: *pods }
          spec:
            serviceAccountName: kusk-gateway-dashboard
            containers:
              - name: kusk-gateway-dashboard
                image: ${image:kusk-gateway-dashboard}
                ports:
                  - { name: http, containerPort: 80 }
                livenessProbe: &probe { httpGet: { path: /, port: http } }
                readinessProbe: *probe

    - apiVersion: v1
      kind: Service
      metadata: *name
      spec:
        selector: *pods
        ports:
          - { name: http, port: 80, targetPort: http }

    - apiVersion: gateway.kusk.io/v1alpha1
      kind: StaticRoute
      metadata:
        <<: *name
        labels: { kusk-managed: "true" }
      spec:
        fleet: { name: kusk-gateway-private-envoy-fleet, namespace: kusk-system }
        hosts: [localhost, "*"]
        upstream:
          service: { <<: *name, port: 80 }
