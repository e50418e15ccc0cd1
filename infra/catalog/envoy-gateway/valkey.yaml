# The manifests are in ../services. These are the places where Envoy Gateway names this service.
apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: valkey
spec:
  neededWhen:
    # The address is only in the controller's own settings, so every global limit counts.
    - object:
        <<: { apiVersion: gateway.envoyproxy.io/v1alpha1, kind: BackendTrafficPolicy, plural: backendtrafficpolicies }
        path: spec.rateLimit
        unless: { type: Local }
        where: [{ path: global }]
