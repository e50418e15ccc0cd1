apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: opa-grants
spec:
  perNamespace: true
  byName: false
  neededWhen:
    - object:
        apiVersion: gateway.envoyproxy.io/v1alpha1
        kind: SecurityPolicy
        plural: securitypolicies
        path: spec.extAuth
        pointsAt: gateway-services/opa
  resources:
    - apiVersion: gateway.networking.k8s.io/v1beta1
      kind: ReferenceGrant
      metadata: { name: "opa-${instance}", namespace: gateway-services }
      spec:
        from: [{ group: gateway.envoyproxy.io, kind: SecurityPolicy, namespace: "${source.namespace}" }]
        to: [{ group: "", kind: Service, name: opa }]
