# docs/operations.md says what to do about each alert.
# Every worker reports the fleet-wide gauges, so the rules take their maximum, never their sum.
groups:
  - name: mapstage
    rules:
      - alert: MapstageNoWorker
        expr: absent(mapstage_build_info)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No worker answers. Requests wait in the queue until one is started.

      - alert: MapstageBrokerUnreachable
        expr: mapstage_broker_up == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Worker {{ $labels.instance }} cannot read the streams. Check NATS and the worker's log."

      - alert: MapstageBacklogAgeing
        expr: max(mapstage_oldest_request_age_seconds) > 15 * 60
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The oldest request has waited {{ $value | humanizeDuration }}. Check the stream's fill, then add workers or slots."

      - alert: MapstageStreamNearlyFull
        expr: max(mapstage_result_stream_bytes) / (max(mapstage_result_stream_limit_bytes) > 0) > 0.7
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The result stream is {{ $value | humanizePercentage }} full, and workers take no request past 80%. Raise its limit."

      # The least number keeps one dead site from raising the alert on a quiet day.
      - alert: MapstageFailuresRising
        expr: |
          sum(increase(mapstage_requests_total{outcome="failed"}[15m]))
            / sum(increase(mapstage_requests_total{outcome=~"completed|failed"}[15m])) > 0.25
          and sum(increase(mapstage_requests_total{outcome="failed"}[15m])) >= 5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of maps fail. The panel Failures by code says why."

      # A consumer that is behind but moving is not stalled, and neither is an idle one.
      - alert: MapstageDownstreamStalled
        expr: |
          max by (consumer) (mapstage_consumer_lag_messages) > 0
          unless on (consumer) changes(mapstage_consumer_ack_floor[5m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Consumer {{ $labels.consumer }} has {{ $value }} messages to do and is stuck at the oldest. Check that stage before they expire."
