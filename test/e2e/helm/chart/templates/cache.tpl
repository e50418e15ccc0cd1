apiVersion: v1
kind: Secret
metadata: { name: cache-password }
stringData: { password: for-tests }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: cache-data }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 5Gi } }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: cache-scripts }
data: { ping.sh: "valkey-cli -h cache.{{ .Release.Namespace }}.svc ping" }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cache-farewell
  annotations: { helm.sh/hook: pre-delete }
---
apiVersion: v1
kind: Service
metadata: { name: cache }
spec:
  selector: { app: cache }
  ports: [{ port: 6379 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: cache }
spec:
  replicas: {{ .Values.replicas }}
  selector: { matchLabels: { app: cache } }
  template:
    metadata: { labels: { app: cache } }
    spec:
      containers:
        - name: cache
          image: "valkey/valkey:{{ .Values.tag }}"
          envFrom: [{ secretRef: { name: cache-password } }]
          volumeMounts: [{ name: data, mountPath: /data }]
      volumes:
        - { name: data, persistentVolumeClaim: { claimName: cache-data } }
