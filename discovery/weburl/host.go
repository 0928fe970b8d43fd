package weburl

import (
	"bytes"

	urlerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"
)

// maxHost bounds the library's work, which grows with the square of a host's
// length. No name in DNS is longer, even with every letter percent-escaped.
const maxHost = 2 << 10

// cutAuthority takes apart what follows a scheme. The host includes the port.
func cutAuthority(ref []byte) (credentials, host, rest []byte) {
	for len(ref) > 0 && isSlash(ref[0]) {
		ref = ref[1:]
	}
	start, end := 0, 0
	for ; end < len(ref) && !isSlash(ref[end]) && ref[end] != '?'; end++ {
		if ref[end] == '@' {
			credentials, start = ref[:end], end+1
		}
	}
	return credentials, ref[start:end], ref[end:]
}

func (b *Base) appendOrigin(dst []byte, scheme string, host []byte) ([]byte, error) {
	if scheme == b.scheme && string(host) == b.origin[len(scheme)+len("://"):] {
		return append(dst, b.origin...), nil
	}
	if isPlainHost(host) {
		return append(append(append(dst, scheme...), "://"...), host...), nil
	}
	if len(host) > maxHost {
		return nil, errHost
	}
	url, err := whatwg.Parse(scheme + "://" + string(host) + "/")
	switch kind := urlerrors.Type(err); {
	case len(host) == 0 || kind == urlerrors.HostMissing:
		return nil, errNoHost
	case kind == urlerrors.PortInvalid || kind == urlerrors.PortOutOfRange:
		return nil, errPort
	case err != nil:
		return nil, errHost
	}
	return append(append(append(dst, scheme...), "://"...), url.Host()...), nil
}

// isPlainHost reports whether a host and port are sure to be valid and
// normalised as they stand.
func isPlainHost(host []byte) bool {
	name, port, hasPort := bytes.Cut(host, []byte(":"))
	if hasPort && (!isDecimal(port, 65535) || string(port) == "80" || string(port) == "443") {
		return false
	}
	var labels, octets int
	var last []byte
	for more := true; more; labels++ {
		last, name, more = bytes.Cut(name, []byte("."))
		if !isPlainLabel(last) {
			return false
		}
		if isDecimal(last, 255) {
			octets++
		}
	}
	// A host that ends in a number is an IPv4 address, of which there are many spellings.
	return isLetter(last[0]) || labels == 4 && octets == 4
}

func isPlainLabel(label []byte) bool {
	for _, c := range label {
		if (c < 'a' || c > 'z') && !isDigit(c) && c != '-' {
			return false
		}
	}
	return 0 < len(label) && len(label) < 64 && !bytes.HasPrefix(label, []byte("xn--"))
}

// isDecimal reports whether digits are a number up to most, with no leading zero.
func isDecimal(digits []byte, most int) bool {
	number := 0
	for _, c := range digits {
		if number = number*10 + int(c-'0'); !isDigit(c) || number > most {
			return false
		}
	}
	return len(digits) == 1 || len(digits) > 1 && digits[0] != '0'
}
