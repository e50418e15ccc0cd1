apiVersion: v1
kind: ConfigMap
metadata:
  name: accounts
  namespace: shop
  labels: { housekeeper.dev/openapi: "true" }
data:
  openapi.yaml: |
    openapi: 3.0.3
    info: { title: Accounts, version: "1" }
    paths:
      /me:
        x-kong-plugin-oidc: { config: { client_id: accounts } }
        get:
          responses: { "200": { description: The caller } }
      /health:
        get:
          responses: { "200": { description: Alive } }
