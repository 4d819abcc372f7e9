# Workers for one dataset. Set the image and the brokers, and first create:
#
#   kubectl create configmap onefold --from-file=config.toml --from-file=config.model.json
#   kubectl create secret generic onefold --from-literal=ONEFOLD_TOKEN=...
#
# Every key of the secret becomes a variable. A model over 1 MB does not fit in a ConfigMap: first start one worker
# with it from anywhere, and remove ONEFOLD_CONFIG here, so that these workers take it from Kafka.
apiVersion: v1
kind: Service
metadata:
  name: onefold
spec:
  selector: {app: onefold}
  ports:
    - {name: http, port: 6066, targetPort: http}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: onefold
spec:
  serviceName: onefold
  replicas: 2
  podManagementPolicy: Parallel
  # A volume that is left behind would hold records that later deletes never reach.
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}
  selector:
    matchLabels: {app: onefold}
  template:
    metadata:
      labels: {app: onefold}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "6066"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # or Kubernetes would add ONEFOLD_* variables of its own
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: onefold:0.2.0
          args: [serve]
          env:
            - {name: ONEFOLD_BROKERS, value: "kafka:9092"}
            - {name: ONEFOLD_CONFIG, value: /etc/onefold/config.toml}
          envFrom:
            - secretRef: {name: onefold}
          ports:
            - {name: http, containerPort: 6066}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/onefold}
            - {name: config, mountPath: /etc/onefold, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: onefold}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: onefold
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: onefold}
