package settings

import (
	"io"
	"log/slog"
)

// Worker says how the stage runs.
type Worker struct {
	NATSListen Address  `setting:"" group:"worker" name:"nats-listen" default:"127.0.0.1:4222" help:"Where the embedded NATS server listens. Beyond loopback it needs --nats-user and --nats-password, or --nats-token."`
	DataDir    string   `setting:"" group:"worker" default:"./data" placeholder:"DIR" help:"Where the embedded NATS server keeps its streams. Default: ${default}."`
	HTTPListen Address  `setting:"" group:"worker" name:"http-listen" default:"127.0.0.1:8080" help:"Where /metrics, /healthz, /readyz and /v1/ are served."`
	APIKey     []string `setting:"" group:"worker" name:"api-key" placeholder:"KEY" help:"Bearer keys for /v1/. One set as read:KEY may only map and read. With none, /v1/ answers on loopback only."`
	HTTPMaps   Count    `setting:"" group:"worker" name:"http-maps" default:"16" help:"Most maps at once for POST /v1/map."`
	Slots      Count    `setting:"" group:"worker" default:"128" help:"Most jobs at once."`
	AckWait    Period   `setting:"" group:"worker" default:"30s" help:"How long a worker may be silent before another takes its job over, if this worker creates the consumer."`
	BatchSize  Count    `setting:"" group:"worker" default:"1000" help:"Most URLs in a message."`
	Retention  Period   `setting:"" group:"worker" default:"168h" help:"How long results are kept, in a stream that this worker creates."`
	MaxBytes   Size     `setting:"" group:"worker" placeholder:"SIZE" help:"Most bytes in a result stream that this worker creates, such as 20GiB. Default: no limit."`
	Replicas   Count    `setting:"" group:"worker" default:"1" help:"Copies of each stream that this worker creates."`
	Policy     string   `setting:"" group:"worker" placeholder:"FILE" help:"A policy for requests that bring none."`
}

// Log says what a long-running program logs, and how.
type Log struct {
	LogFormat string     `setting:"" group:"log" enum:"text,json" default:"text" help:"text or json."`
	LogLevel  slog.Level `setting:"" group:"log" default:"info" help:"debug, info, warn or error."`
}

// Logger returns a logger that writes to w.
func (l *Log) Logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: l.LogLevel}
	if l.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}
