# The manifests are in ../services. These are the places where Envoy Gateway names this service.
apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: opa
spec:
  neededWhen:
    - object:
        <<:
          &policy {
            apiVersion: gateway.envoyproxy.io/v1alpha1,
            kind: SecurityPolicy,
            plural: securitypolicies,
            referenceGrant: true,
          }
        path: spec.extAuth.*.backendRefs
        pointsAt: gateway-services/opa
    - object:
        <<: *policy
        path: spec.extAuth.*.backendRef
        pointsAt: gateway-services/opa
    - object:
        <<: { apiVersion: gateway.envoyproxy.io/v1alpha1, kind: Backend, plural: backends }
        path: spec.endpoints.*.fqdn.hostname
        pointsAt: gateway-services/opa
  # Patches to the shared manifests. Envoy speaks its own protocol, for which OPA has a plugin in another image.
  resources:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: &name { name: opa, namespace: gateway-services }
      spec:
        template:
          spec:
            containers:
              - name: opa
                image: ${image:opa-envoy}
                args:
                  - run
                  - --server
                  - --addr=0.0.0.0:8181
                  - --skip-version-check
                  - --log-level=error
                  - --watch
                  - --ignore=.*
                  - --set=plugins.envoy_ext_authz_grpc.addr=:9191
                  - --set=plugins.envoy_ext_authz_grpc.path=envoy/authz/allow
                  - /policies
                ports:
                  - { name: grpc, containerPort: 9191 }
    - apiVersion: v1
      kind: Service
      metadata: *name
      spec:
        ports:
          - { name: grpc, port: 9191, targetPort: grpc, appProtocol: kubernetes.io/h2c }
