apiVersion: 1
providers:
  - name: Oxherd
    type: file
    options: { path: /etc/grafana/dashboards }
