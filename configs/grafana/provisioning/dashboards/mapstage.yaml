apiVersion: 1
providers:
  - name: mapstage
    type: file
    options:
      path: /etc/grafana/dashboards
