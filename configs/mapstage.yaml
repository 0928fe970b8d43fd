# Settings for every mapstage command: mapstage worker --config configs/mapstage.yaml
#
# A flag (--max-job-urls) outranks a variable (MAPSTAGE_MAX_JOB_URLS), which
# outranks a key here (max_job_urls). The values shown are the defaults, but for
# the examples that are commented out. docs/settings.md explains each one.

## How sites are asked: map and worker

concurrency: 8 # most requests in flight to one host
rate: 40 # most requests a second to one host; 0 for no cap
respect_robots_txt: true
# user_agent: acme-mapper/1.0 (+https://example.com/bot)

# Private ranges that a worker may dial:
# allow_network: [10.20.0.0/16, 192.168.1.7]

# Map a staging server under the live name:
# connect_to: ["example.com:443:staging.internal:8443"]

# Headers go to that exact host, and over https only unless its key starts with http://.
# hosts:
#   slow.example.com:
#     rate: 2
#     concurrency: 1
#   staging.example.com:
#     headers:
#       Authorization: Bearer change-me

# Ceilings that no request can raise. The default time is 1h in a worker, and none in map.
max_job_urls: 10000000
# max_job_time: 1h

## Where the stage is: worker, submit, jobs, result and cancel

# Without this, a worker runs a NATS server of its own and the others look for that.
# nats_url: nats://nats-1.internal:4222,nats://nats-2.internal:4222
# nats_creds: /etc/mapstage/user.creds
# nats_ca: /etc/mapstage/ca.pem

subject_prefix: map
requests_stream: MAP_REQUESTS
results_stream: MAP_RESULTS

## The worker

nats_listen: 127.0.0.1:4222 # the embedded server
data_dir: ./data # its streams
http_listen: 127.0.0.1:8080 # /metrics, /healthz, /readyz and /v1/
http_maps: 16 # most maps at once for POST /v1/map
# api_key: [change-me, "read:change-me-too"]

slots: 128 # most jobs at once
batch_size: 1000 # most URLs in a message
# policy: /etc/mapstage/policy.json

# These apply only when a worker creates the streams and their consumer.
ack_wait: 30s # silence after which another worker takes a job over
retention: 168h
replicas: 1
# max_bytes: 20GiB

log_format: text # or json
log_level: info
