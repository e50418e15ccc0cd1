# Where `housekeeper scan` looks for a Service's address, and so where `housekeeper new` writes rules. Each entry has
# kinds, as `Kind: plural`, and the paths to search in them. With no paths, the whole object is searched.
- apiVersion: apps/v1
  kinds: { Deployment: deployments, StatefulSet: statefulsets, DaemonSet: daemonsets }
  paths: &containers [spec.template.spec.*.*.env, spec.template.spec.*.*.args, spec.template.spec.*.*.command]
- apiVersion: batch/v1
  kinds: { Job: jobs }
  paths: *containers
- apiVersion: batch/v1
  kinds: { CronJob: cronjobs }
  paths:
    - spec.jobTemplate.spec.template.spec.*.*.env
    - spec.jobTemplate.spec.template.spec.*.*.args
    - spec.jobTemplate.spec.template.spec.*.*.command
- { apiVersion: v1, kinds: { ConfigMap: configmaps }, paths: [data] }
- { apiVersion: v1, kinds: { Service: services }, paths: [spec.externalName] }
- { apiVersion: networking.k8s.io/v1, kinds: { Ingress: ingresses } }
- apiVersion: gateway.networking.k8s.io/v1
  kinds: { HTTPRoute: httproutes, GRPCRoute: grpcroutes }
  paths: [spec.rules]
- apiVersion: gateway.networking.k8s.io/v1alpha2
  kinds: { TCPRoute: tcproutes, TLSRoute: tlsroutes, UDPRoute: udproutes }
  paths: [spec.rules]
- apiVersion: admissionregistration.k8s.io/v1
  kinds:
    ValidatingWebhookConfiguration: validatingwebhookconfigurations
    MutatingWebhookConfiguration: mutatingwebhookconfigurations
  paths: [webhooks.*.clientConfig]

- gateway: envoy-gateway
  apiVersion: gateway.envoyproxy.io/v1alpha1
  kinds:
    SecurityPolicy: securitypolicies
    EnvoyProxy: envoyproxies
    Backend: backends
    EnvoyExtensionPolicy: envoyextensionpolicies
    EnvoyPatchPolicy: envoypatchpolicies
  paths: [spec]
- gateway: kong
  apiVersion: configuration.konghq.com/v1
  kinds: { KongPlugin: kongplugins, KongClusterPlugin: kongclusterplugins }
  paths: [config]
  unless: { disabled: true }
  # In `policy: redis` the word is a choice, and no host. A Service of that name counts only in these fields, or deeper.
  keywords: { redis: [config.redis_host, config.session_redis_host, config.host] }
- gateway: apisix
  apiVersion: apisix.apache.org/v2
  kinds:
    ApisixRoute: apisixroutes
    ApisixUpstream: apisixupstreams
    ApisixPluginConfig: apisixpluginconfigs
    ApisixGlobalRule: apisixglobalrules
    ApisixConsumer: apisixconsumers
  paths: [spec]
- gateway: apisix
  apiVersion: apisix.apache.org/v1alpha1
  kinds: { PluginConfig: pluginconfigs, Consumer: consumers, GatewayProxy: gatewayproxies }
  paths: [spec]
- gateway: traefik
  apiVersion: traefik.io/v1alpha1
  kinds:
    Middleware: middlewares
    IngressRoute: ingressroutes
    IngressRouteTCP: ingressroutetcps
    TraefikService: traefikservices
  paths: [spec]
- gateway: kusk
  apiVersion: gateway.kusk.io/v1alpha1
  kinds: { StaticRoute: staticroutes }
  paths: [spec]
