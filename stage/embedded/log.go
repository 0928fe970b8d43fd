package embedded

import (
	"cmp"
	"fmt"
	"log/slog"
)

// serverLog passes the server's warnings and errors to slog, and keeps the
// first fatal error, for which the server's own logger would end the process.
type serverLog struct {
	logger *slog.Logger
	fatal  chan error
}

func newServerLog(logger *slog.Logger) *serverLog {
	return &serverLog{logger: cmp.Or(logger, slog.New(slog.DiscardHandler)), fatal: make(chan error, 1)}
}

func (l *serverLog) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}

func (l *serverLog) Errorf(format string, args ...any) {
	l.logger.Error("embedded NATS server", "detail", fmt.Sprintf(format, args...))
}

func (l *serverLog) Warnf(format string, args ...any) {
	l.logger.Warn("embedded NATS server", "detail", fmt.Sprintf(format, args...))
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}
