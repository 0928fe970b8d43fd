# Run with: promtool test rules configs/prometheus/alerts_test.yaml
# Samples are a minute apart. Each alert is shown to fire, and to stay quiet in its nearest harmless case.
rule_files:
  - alerts.yaml

tests:
  - name: one worker goes, then the other
    interval: 1m
    input_series:
      - {series: 'mapstage_build_info{instance="a"}', values: 1x2 stale}
      - {series: 'mapstage_build_info{instance="b"}', values: 1x10 stale}
    alert_rule_test:
      - {alertname: MapstageNoWorker, eval_time: 10m, exp_alerts: []}
      - alertname: MapstageNoWorker
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No worker answers. Requests wait in the queue until one is started.

  - name: one worker loses the broker for a minute, the other for good
    interval: 1m
    input_series:
      - {series: 'mapstage_broker_up{instance="a"}', values: 1 1 1 0 1}
      - {series: 'mapstage_broker_up{instance="b"}', values: 1 0 0 0 0}
    alert_rule_test:
      - alertname: MapstageBrokerUnreachable
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: b}
            exp_annotations:
              summary: Worker b cannot read the streams. Check NATS and the worker's log.

  - name: a request waits, and two workers report it
    interval: 1m
    input_series:
      - {series: 'mapstage_oldest_request_age_seconds{instance="a"}', values: 0+60x30}
      - {series: 'mapstage_oldest_request_age_seconds{instance="b"}', values: 0+60x30}
    alert_rule_test:
      - {alertname: MapstageBacklogAgeing, eval_time: 15m, exp_alerts: []}
      - alertname: MapstageBacklogAgeing
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The oldest request has waited 21m 0s. Check the stream's fill, then add workers or slots.

  - name: the stream fills
    interval: 1m
    input_series:
      - {series: mapstage_result_stream_bytes, values: 600x10 750x10}
      - {series: mapstage_result_stream_limit_bytes, values: 1000x21}
    alert_rule_test:
      - {alertname: MapstageStreamNearlyFull, eval_time: 10m, exp_alerts: []}
      - alertname: MapstageStreamNearlyFull
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The result stream is 75% full, and workers take no request past 80%. Raise its limit.

  - name: a stream with no limit is never nearly full
    interval: 1m
    input_series:
      - {series: mapstage_result_stream_bytes, values: 750x10}
      - {series: mapstage_result_stream_limit_bytes, values: 0x10}
    alert_rule_test:
      - {alertname: MapstageStreamNearlyFull, eval_time: 10m, exp_alerts: []}

  - name: a tenth of the maps fail, then half
    interval: 1m
    input_series:
      - {series: 'mapstage_requests_total{outcome="completed"}', values: 0+9x70}
      - {series: 'mapstage_requests_total{outcome="failed"}', values: 0+1x30 39+9x39}
    alert_rule_test:
      - {alertname: MapstageFailuresRising, eval_time: 30m, exp_alerts: []}
      - alertname: MapstageFailuresRising
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: 50% of maps fail. The panel Failures by code says why.

  - name: the only map of a quiet day fails
    interval: 1m
    input_series:
      - {series: 'mapstage_requests_total{outcome="completed"}', values: 0x30}
      - {series: 'mapstage_requests_total{outcome="failed"}', values: 0x15 1x14}
    alert_rule_test:
      - {alertname: MapstageFailuresRising, eval_time: 28m, exp_alerts: []}

  - name: one consumer is stuck, one is behind but moving, one is idle
    interval: 1m
    input_series:
      - {series: 'mapstage_consumer_lag_messages{consumer="stuck",instance="a"}', values: 40x20}
      - {series: 'mapstage_consumer_lag_messages{consumer="stuck",instance="b"}', values: 40x20}
      - {series: 'mapstage_consumer_ack_floor{consumer="stuck",instance="a"}', values: 7x20}
      - {series: 'mapstage_consumer_ack_floor{consumer="stuck",instance="b"}', values: 7x20}
      - {series: 'mapstage_consumer_lag_messages{consumer="moving",instance="a"}', values: 5000+10x20}
      - {series: 'mapstage_consumer_ack_floor{consumer="moving",instance="a"}', values: 7+1x20}
      - {series: 'mapstage_consumer_lag_messages{consumer="idle",instance="a"}', values: 0x20}
      - {series: 'mapstage_consumer_ack_floor{consumer="idle",instance="a"}', values: 7x20}
    alert_rule_test:
      - {alertname: MapstageDownstreamStalled, eval_time: 10m, exp_alerts: []}
      - alertname: MapstageDownstreamStalled
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, consumer: stuck}
            exp_annotations:
              summary: Consumer stuck has 40 messages to do and is stuck at the oldest. Check that stage before they expire.
