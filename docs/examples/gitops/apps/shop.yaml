apiVersion: v1
kind: Namespace
metadata: { name: shop }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: stock
  namespace: shop
  labels: { housekeeper.dev/openapi: "true" }
data:
  openapi.yaml: |
    openapi: 3.0.3
    info: { title: Stock, version: "1" }
    x-housekeeper: { features: [mocking] }
    paths:
      /items:
        get: { responses: { "200": { description: The items in stock } } }
