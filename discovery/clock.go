package discovery

import "time"

// clock measures a map's running time, which leaves out waits for the caller
// to take what was found. The run's mutex guards it.
type clock struct {
	counted time.Duration // up to since
	since   time.Time
	pauses  int
	limit   time.Duration
	timer   *time.Timer // nil with no limit
}

// startClock goes on from the time that earlier runs took. It calls timeUp at the limit, unless that is 0.
func startClock(counted, limit time.Duration, timeUp func()) clock {
	c := clock{counted: counted, since: time.Now(), limit: limit}
	if limit > 0 {
		c.timer = time.AfterFunc(limit-counted, timeUp)
	}
	return c
}

func (c *clock) read() time.Duration {
	if c.pauses > 0 {
		return c.counted
	}
	return c.counted + time.Since(c.since)
}

// pause stops the clock until each pause has had its resume.
func (c *clock) pause() {
	c.counted = c.read()
	if c.pauses++; c.timer != nil {
		c.timer.Stop()
	}
}

func (c *clock) resume() {
	c.since = time.Now()
	if c.pauses--; c.pauses == 0 && c.timer != nil {
		c.timer.Reset(c.limit - c.counted)
	}
}
