apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata: { name: mocking }
spec:
  ingress:
    ingressClassName: internal
    hosts: ["${source.name}.${source.namespace}.mocks.example.com"]
