apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: developer-portal
spec:
  neededWhen:
    - document: { path: x-kusk.dev_portal, unless: { enabled: false } }
    - object:
        apiVersion: gateway.kusk.io/v1alpha1
        kind: API
        path: spec.fleet
        equals: &fleet { name: kusk-devportal-envoy-fleet, namespace: kusk-system }
    - object:
        apiVersion: gateway.kusk.io/v1alpha1
        kind: StaticRoute
        path: spec.fleet
        equals: *fleet
    - object:
        apiVersion: gateway.kusk.io/v1alpha1
        kind: StaticRoute
        path: spec.upstream.service
        equals: { name: kusk-devportal, namespace: kusk-system }
    - operation:
        path: x-kusk.upstream.service
        equals: { name: kusk-devportal, namespace: kusk-system }
  dependsOn: [kusk-api]
  resources:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: &name { name: kusk-devportal, namespace: kusk-system }
      spec:
        selector:
          matchLabels: &pods
            app.kubernetes.io/name: kusk-devportal
            app.kubernetes.io/instance: kusk-devportal
        template:
          metadata: { labels: *pods }
          spec:
            containers:
              - name: kusk-devportal
                image: ${image:kusk-devportal}
                env:
                  - name: KUSK_GATEWAY_API_URL
                    value: http://kusk-gateway-private-envoy-fleet.kusk-system.svc.cluster.local/api
                ports:
                  - { name: http, containerPort: 3000 }
                resources:
                  requests: { memory: 256Mi }
                  limits: { memory: 512Mi }

    - apiVersion: v1
      kind: Service
      metadata: *name
      spec:
        selector: *pods
        ports:
          - { name: http, port: 80, targetPort: http }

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
          # Kusk's installer says LoadBalancer. One line in a definition must not open a public page, or a bill.
          type: ClusterIP
          ports:
            - { name: http, port: 80, targetPort: http, protocol: TCP }
            - { name: https, port: 443, targetPort: http, protocol: TCP }

    - apiVersion: gateway.kusk.io/v1alpha1
      kind: StaticRoute
      metadata:
        <<: *name
        labels: { kusk-managed: "true" }
      spec:
        fleet: *fleet
        upstream:
          service: { <<: *name, port: 80 }
