{{- $prometheus := .Values.prometheus }}
{{- $isLoopback := regexMatch `^http://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(/|$)` $prometheus.url }}
{{- if and $prometheus.tokenSecret.name (hasPrefix "http://" $prometheus.url) (not $isLoopback) (not $prometheus.allowHttp) }}
{{- fail "the token would cross the network in clear; give prometheus.url an https:// address, or set prometheus.allowHttp" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "housekeeper.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "housekeeper.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "housekeeper.labels" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "housekeeper.pod" . | nindent 6 }}
      containers:
        - name: watch
          {{- include "housekeeper.container" . | nindent 10 }}
          args:
            - watch
            - --listen=:8080
            - --upgrade-crds
            {{- with $prometheus.url }}
            - {{ printf "--prometheus=%s" . | quote }}
            {{- range $name, $value := $prometheus.labels }}
            - {{ printf "--prometheus-label=%s=%s" $name $value | quote }}
            {{- end }}
            {{- if $prometheus.allowHttp }}
            - --prometheus-allow-http
            {{- end }}
            {{- end }}
          env:
            - name: NO_COLOR
              value: "1"
            {{- if $prometheus.tokenSecret.name }}
            # From a file, so that a new token needs no restart.
            - name: HOUSEKEEPER_PROMETHEUS_TOKEN_FILE
              value: /var/run/secrets/prometheus/token
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: 8080
          # A pass over a large cluster can keep the process busy for some seconds.
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 10
            periodSeconds: 20
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            timeoutSeconds: 10
          {{- if $prometheus.tokenSecret.name }}
          volumeMounts:
            - name: prometheus
              mountPath: /var/run/secrets/prometheus
              readOnly: true
      volumes:
        - name: prometheus
          secret:
            secretName: {{ $prometheus.tokenSecret.name | quote }}
            items:
              - key: {{ $prometheus.tokenSecret.key | quote }}
                path: token
          {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "housekeeper.selector" . | nindent 14 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "housekeeper.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "housekeeper.selector" . | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "housekeeper.metadata" . | nindent 2 }}
spec:
  # An unready pod's metrics are the ones that matter most.
  publishNotReadyAddresses: true
  selector:
    {{- include "housekeeper.selector" . | nindent 4 }}
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
