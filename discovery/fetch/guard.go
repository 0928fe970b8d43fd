package fetch

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
)

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour  = netip.MustParsePrefix("2002::/16")

	// reserved holds the ranges that are not public although netip calls them
	// global and not private.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // "this network"
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("192.0.2.0/24"),     // documentation
		netip.MustParsePrefix("192.88.99.0/24"),   // 6to4 relays
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarks
		netip.MustParsePrefix("198.51.100.0/24"),  // documentation
		netip.MustParsePrefix("203.0.113.0/24"),   // documentation
		netip.MustParsePrefix("240.0.0.0/4"),      // future use
		netip.MustParsePrefix("2001::/23"),        // protocol assignments, Teredo
		netip.MustParsePrefix("2001:db8::/32"),    // documentation
		netip.MustParsePrefix("3fff::/20"),        // documentation
	}
)

// guard decides which addresses may be dialled.
type guard struct {
	allowed []netip.Prefix
	// typed holds what the start URL's host first resolved to, in a session
	// that trusts it. A later, different answer is not trusted.
	typed atomic.Pointer[[]netip.Addr]
}

// control is a [net.Dialer.Control]: it sees the very address that a socket is
// about to connect to, so no second DNS answer can get past it.
func (g *guard) control(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return forbidden(address)
	}
	return g.check(target.Addr())
}

func (g *guard) check(addr netip.Addr) error {
	addr = plain(addr)
	if isPublic(addr) || within(g.allowed, addr) {
		return nil
	}
	if typed := g.typed.Load(); typed != nil && slices.Contains(*typed, addr) {
		return nil
	}
	return forbidden(addr.String())
}

func forbidden(address string) error {
	return &failure{
		result:  ResultForbidden,
		message: fmt.Sprintf("%s is not a public address; to allow it, name its network with --allow-network", address),
		cause:   ErrForbiddenAddress,
	}
}

// plain drops the spellings that keep an address from matching a prefix.
func plain(addr netip.Addr) netip.Addr { return addr.WithZone("").Unmap() }

func isPublic(addr netip.Addr) bool {
	// A gateway passes these two forms on to the IPv4 address inside them.
	bytes := addr.As16()
	switch {
	case nat64.Contains(addr):
		addr = netip.AddrFrom4([4]byte(bytes[12:]))
	case sixToFour.Contains(addr):
		addr = netip.AddrFrom4([4]byte(bytes[2:6]))
	case addr.Is6() && !globalIPv6.Contains(addr):
		return false
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !within(reserved, addr)
}

func within(networks []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(addr) })
}

// isLocalName reports whether a name can only mean a host of a private network.
func isLocalName(host string) bool {
	host = strings.TrimRight(host, ".")
	dot := strings.LastIndexByte(host, '.')
	return dot < 0 || slices.Contains(
		[]string{"localhost", "localdomain", "local", "internal", "arpa", "lan", "home", "corp", "svc"}, host[dot+1:])
}

// vet checks every address of a host, because a proxy may pick any of them.
func (g *guard) vet(addrs []netip.Addr) error {
	for _, addr := range addrs {
		if err := g.check(addr); err != nil {
			return err
		}
	}
	return nil
}
