package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/net/http/httpguts"

	"github.com/mapstage/mapstage/discovery/fetch"
)

// Fetch says how sites are asked.
type Fetch struct {
	Concurrency      Count       `setting:"" group:"fetch" default:"8" help:"Most requests in flight to one host."`
	Rate             Rate        `setting:"" group:"fetch" default:"40" help:"Most requests a second to one host; 0 for no cap."`
	RespectRobotsTxt bool        `setting:"" group:"fetch" default:"true" help:"Obey robots.txt. On by default; =false turns it off."`
	UserAgent        userAgent   `setting:"" group:"fetch" placeholder:"TEXT" help:"The User-Agent, whose first word before / is the robots.txt token. Default: mapstage/VERSION."`
	ConnectTo        []connectTo `setting:"" group:"fetch" placeholder:"HOST:PORT:ADDR:PORT" help:"Dial ADDR:PORT in place of HOST:PORT, as curl does. Empty parts match all."`
	AllowNetwork     []network   `setting:"" group:"fetch" placeholder:"CIDR" help:"Ranges that may be dialled although they are not public."`
	Hosts            hostList    `setting:"" hidden:""`
}

// ClientConfig is the configuration for fetch.New.
func (f *Fetch) ClientConfig() fetch.Config {
	config := fetch.Config{
		UserAgent:   cmp.Or(string(f.UserAgent), "mapstage/"+Version()),
		Concurrency: int(f.Concurrency),
		Rate:        float64(f.Rate),
		Hosts:       f.Hosts,
	}
	for _, rule := range f.ConnectTo {
		config.ConnectTo = append(config.ConnectTo, string(rule))
	}
	for _, allowed := range f.AllowNetwork {
		config.AllowNetworks = append(config.AllowNetworks, netip.Prefix(allowed))
	}
	return config
}

// Ceilings are the limits that no request can raise. Where it is embedded, the
// tag set:"maxJobTime=1h" changes that default.
type Ceilings struct {
	MaxJobURLs Count     `setting:"" group:"fetch" name:"max-job-urls" default:"10000000" help:"Most URLs in one map, whatever its request says."`
	MaxJobTime TimeLimit `setting:"" group:"fetch" default:"${maxJobTime=0s}" help:"Most running time of one map, whatever its request says; 0 for no limit."`
}

// Map holds the setting that only a map typed by its user may have.
type Map struct {
	Header []header `setting:"" group:"fetch" short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"A header for the typed host and its www twin. It is never stored or logged. May be repeated."`
}

// HTTPHeader returns the headers.
func (m *Map) HTTPHeader() http.Header {
	all := http.Header{}
	for _, h := range m.Header {
		all.Add(h.name, h.value)
	}
	return all
}

type header struct{ name, value string }

func (h *header) UnmarshalText(text []byte) error {
	name, value, ok := strings.Cut(string(text), ":")
	*h = header{strings.TrimSpace(name), strings.TrimSpace(value)}
	if !ok || !httpguts.ValidHeaderFieldName(h.name) || !httpguts.ValidHeaderFieldValue(h.value) {
		// The text may be a secret, so it is not repeated.
		return errors.New("want \"Name: value\" on one line")
	}
	return checkHeaderName(h.name)
}

// checkHeaderName refuses the headers that net/http would leave out without a word.
func checkHeaderName(name string) error {
	switch name = http.CanonicalHeaderKey(name); name {
	case "Host":
		return errors.New("the Host header comes from the URL; to send the requests to another server, use --connect-to")
	case "Content-Length", "Transfer-Encoding", "Trailer":
		return fmt.Errorf("%s describes a body, and no request has one", name)
	}
	return nil
}

type userAgent string

func (u *userAgent) UnmarshalText(text []byte) error {
	*u = userAgent(text)
	if !httpguts.ValidHeaderFieldValue(string(text)) {
		return errors.New("want one line without control characters")
	}
	return nil
}

type connectTo string

func (c *connectTo) UnmarshalText(text []byte) error {
	*c = connectTo(strings.TrimSpace(string(text)))
	return check(fetch.Config{ConnectTo: []string{string(*c)}})
}

// check asks the fetcher about one value, so that a mistake can be reported
// together with the place where it was made.
func check(config fetch.Config) error {
	client, err := fetch.New(config)
	if err == nil {
		client.Close()
	}
	return err
}

// hostList holds the settings for single hosts.
type hostList map[string]fetch.Host

func (*hostList) UnmarshalText([]byte) error {
	return errors.New("only the --config file can set hosts")
}

func (l *hostList) read(node *yaml.Node) error {
	*l = hostList{}
	return eachEntry(node, func(name string, node *yaml.Node) error {
		var host fetch.Host
		err := eachEntry(node, func(key string, node *yaml.Node) error { return setHost(&host, key, node) })
		if err != nil {
			return err
		}
		(*l)[name] = host
		return check(fetch.Config{Hosts: hostList{name: host}})
	})
}

func setHost(host *fetch.Host, key string, node *yaml.Node) error {
	switch strings.ToLower(key) {
	case "rate":
		host.Rate = new(float64)
		return (*Rate)(host.Rate).UnmarshalText([]byte(node.Value))
	case "concurrency":
		return (*Count)(&host.Concurrency).UnmarshalText([]byte(node.Value))
	case "headers":
		host.Headers = map[string]string{}
		return eachEntry(node, func(name string, node *yaml.Node) (err error) {
			host.Headers[name], err = scalar(node)
			return cmp.Or(err, checkHeaderName(name))
		})
	}
	return errors.New("unknown key; a host takes rate, concurrency and headers")
}
