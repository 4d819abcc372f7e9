apiVersion: 1
providers:
  - name: onefold
    options: {path: /etc/grafana/dashboards}
