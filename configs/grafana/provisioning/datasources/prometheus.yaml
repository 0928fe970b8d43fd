apiVersion: 1
datasources:
  - name: Prometheus
    uid: prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
    jsonData:
      # Keep this equal to scrape_interval: Grafana derives the windows of its rates from it.
      timeInterval: 15s
