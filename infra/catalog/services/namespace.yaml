# No one feature can own it, since they come and go apart. `install` creates it if it is missing.
apiVersion: v1
kind: Namespace
metadata:
  name: gateway-services
  labels: { pod-security.kubernetes.io/enforce: restricted }
