global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yaml

scrape_configs:
  - job_name: mapstage
    static_configs:
      # Each worker's --http-listen. These are the two of the Compose file.
      - targets: [worker-1:8080, worker-2:8080]
