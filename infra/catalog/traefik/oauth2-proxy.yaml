# The manifests are in ../services. These are the places where Traefik names this service.
apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: oauth2-proxy
spec:
  neededWhen:
    - object:
        <<: &middleware { apiVersion: traefik.io/v1alpha1, kind: Middleware, plural: middlewares }
        path: spec.forwardAuth.address
        pointsAt: gateway-services/oauth2-proxy
    # The sign-in page and the callback.
    - object:
        <<: *middleware
        path: spec.errors.service
        pointsAt: gateway-services/oauth2-proxy
    - object:
        <<: { apiVersion: traefik.io/v1alpha1, kind: IngressRoute, plural: ingressroutes }
        path: spec.routes.*.services
        pointsAt: gateway-services/oauth2-proxy
