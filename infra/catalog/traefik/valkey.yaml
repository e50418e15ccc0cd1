# The manifests are in ../services. These are the places where Traefik names this service.
apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: valkey
spec:
  neededWhen:
    - object:
        <<: { apiVersion: traefik.io/v1alpha1, kind: Middleware, plural: middlewares }
        path: spec.rateLimit.redis.endpoints
        pointsAt: gateway-services/valkey
