package settings

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// These types check a value while it is parsed, so that a flag, a variable
// and a key in the file are all held to the same rule.

// Count is a whole number of at least 1.
type Count int

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Count) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(strings.ReplaceAll(string(text), "_", ""))
	if err != nil || n < 1 {
		return fmt.Errorf("want a whole number of at least 1, not %q", text)
	}
	*c = Count(n)
	return nil
}

// Rate is a number of requests a second, or 0 for no cap.
type Rate float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Rate) UnmarshalText(text []byte) error {
	n, err := strconv.ParseFloat(string(text), 64)
	if err != nil || n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		return fmt.Errorf("want requests a second, such as 40 or 0.5, or 0 for no cap, not %q", text)
	}
	*r = Rate(n)
	return nil
}

// TimeLimit is a duration, or 0 for no limit.
type TimeLimit time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *TimeLimit) UnmarshalText(text []byte) error {
	d, err := time.ParseDuration(string(text))
	if err != nil || d < 0 {
		return fmt.Errorf("want a time in ms, s, m or h, such as 30s or 1h30m, not %q", text)
	}
	*l = TimeLimit(d)
	return nil
}

// Period is a duration above 0.
type Period time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Period) UnmarshalText(text []byte) error {
	if err := (*TimeLimit)(p).UnmarshalText(text); err != nil {
		return err
	}
	if *p == 0 {
		return errors.New("want a time above 0, such as 30s")
	}
	return nil
}

// Size is a number of bytes, such as 500MB or 20GiB.
type Size int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	// humanize would read 1,5GB as 15GB.
	if err != nil || n > math.MaxInt64 || strings.Contains(string(text), ",") {
		return fmt.Errorf("want a size such as 500MB or 1.5GiB, or 0 for no limit, not %q", text)
	}
	*s = Size(n)
	return nil
}

// Address is a host and a port to listen on.
type Address string

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Address) UnmarshalText(text []byte) error {
	_, port, _ := net.SplitHostPort(string(text))
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return fmt.Errorf("want HOST:PORT, such as 127.0.0.1:8080, not %q", text)
	}
	*a = Address(text)
	return nil
}

// network is a CIDR range or a single address.
type network netip.Prefix

func (n *network) UnmarshalText(text []byte) error {
	value := strings.TrimSpace(string(text))
	if addr, err := netip.ParseAddr(value); err == nil {
		value += "/" + strconv.Itoa(addr.BitLen())
	}
	prefix, err := netip.ParsePrefix(value)
	if err != nil {
		return fmt.Errorf("want an IP address or a range such as 10.0.0.0/8, not %q", text)
	}
	*n = network(prefix.Masked())
	return nil
}
