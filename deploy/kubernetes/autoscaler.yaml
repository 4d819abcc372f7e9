# Has Kubernetes run as many workers as Onefold asks for. It needs KEDA (keda.sh), and a Prometheus that scrapes
# the workers; set its address, and narrow the query if it scrapes several datasets.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: onefold
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: onefold}
  minReplicaCount: 2  # one to fail over to
  maxReplicaCount: 16
  triggers:
    - type: prometheus
      metricType: AverageValue  # so the replicas are the query's value divided by the threshold
      metadata:
        serverAddress: http://prometheus:9090
        query: max(onefold_desired_workers)
        threshold: "1"
