apiVersion: gateway.example.com/v1
kind: RateLimit
metadata: { name: orders, namespace: shop }
spec: { redis: { url: "redis://counters.limits:6379" } }
