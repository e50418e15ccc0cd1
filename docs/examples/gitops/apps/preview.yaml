apiVersion: v1
kind: Namespace
metadata:
  name: pr-42
  labels: { env: preview }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: pr-42 }
spec:
  replicas: 2
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers:
        - name: web
          image: registry.example.com/web:1
          resources: { requests: { cpu: 250m, memory: 512Mi } }
          env: [{ name: DATABASE_URL, value: "postgres://db:5432/shop" }]
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: report, namespace: pr-42 }
spec:
  schedule: "0 3 * * *"
  suspend: false
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: report
              image: registry.example.com/report:1
              env: [{ name: DATABASE_URL, value: "postgres://db:5432/shop" }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db, namespace: pr-42 }
spec:
  replicas: 1
  serviceName: db
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec:
      containers:
        - name: postgres
          image: postgres:17
          resources: { requests: { cpu: 500m, memory: 1Gi } }
          env: [{ name: POSTGRES_PASSWORD, valueFrom: { secretKeyRef: { name: db, key: password } } }]
          volumeMounts: [{ name: data, mountPath: /var/lib/postgresql/data }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
---
apiVersion: v1
kind: Service
metadata: { name: db, namespace: pr-42 }
spec: { selector: { app: db }, ports: [{ port: 5432 }] }
