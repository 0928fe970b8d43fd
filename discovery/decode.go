package discovery

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

var (
	errCutOff  = errors.New("the event is cut off")
	errDamaged = errors.New("the log of events is damaged")
)

// Apply folds the whole events at the front of a log into the State, and
// returns how many bytes they took. A log may be cut at any byte: pass the
// rest again with what follows it, or drop it if its writer never finished.
func (s *State) Apply(events []byte) (used int, err error) {
	d := decoder{rest: events}
	defer s.spreadDepth()
	for len(d.rest) > 0 {
		if s.applyOne(&d); errors.Is(d.err, errCutOff) {
			break
		} else if d.err != nil {
			return used, d.err
		}
		used = len(events) - len(d.rest)
	}
	return used, nil
}

// applyOne reads all of an event before it changes anything.
func (s *State) applyOne(d *decoder) {
	code := d.int()
	d.require(code == eventBegan || s.Begun() && !s.Ended())
	if d.err != nil {
		return
	}
	switch code {
	case eventBegan:
		s.applyBegan(d)
	case eventClock:
		if elapsed := d.int(); d.err == nil {
			s.clocked(time.Duration(elapsed) * time.Millisecond)
		}
	case eventRobots:
		if origin, body := d.string(), d.bytes(); d.err == nil {
			s.gotRobots(origin, bytes.Clone(body))
		}
	case eventStarted:
		s.applyStarted(d)
	case eventFound:
		s.applyFound(d)
	case eventWord:
		if text := d.bytes(); d.err == nil {
			s.worded(text)
		}
	case eventVisited:
		s.applyVisited(d)
	case eventDisallowed, eventAllowed:
		if n := s.decodePage(d); d.err == nil {
			s.ruled(n, code == eventDisallowed)
		}
	case eventListed:
		s.applyListed(d)
	case eventWanted, eventOpened, eventEntry, eventRead:
		s.applyToSitemap(code, d)
	case eventGap:
		if reason, example := d.string(), d.string(); d.err == nil {
			s.noteGap(GapReason(reason), example)
		}
	case eventCompared:
		if changes := d.bytes(); d.err == nil {
			s.compared(bytes.Clone(changes))
		}
	case eventEnded:
		summary := new(Summary)
		d.json(summary)
		if d.require(summary.Total >= 0 && summary.Total <= s.listings.Len()); d.err == nil {
			s.ended(summary)
		}
	default:
		d.err = errDamaged
	}
}

func (s *State) applyToSitemap(code int, d *decoder) {
	switch code {
	case eventWanted:
		if url, declared, nesting := d.string(), d.int(), d.int(); d.err == nil {
			s.wanted(url, declared != 0, nesting)
		}
	case eventOpened:
		if file := d.index(len(s.files)); d.err == nil {
			s.opened(s.files[file])
		}
	case eventEntry:
		if file, entry := d.index(len(s.files)), s.decodeLink(d); d.err == nil {
			s.entered(s.files[file], entry)
		}
	case eventRead:
		file, answer := d.index(len(s.files)), &sitemapAnswer{
			status: d.int(), validators: validators{d.string(), d.string()}, format: d.string(), count: d.int(),
			redirect: d.string(), children: d.strings(), problem: d.string(), gap: GapReason(d.string()),
		}
		if d.err == nil {
			s.read(s.files[file], answer)
		}
	}
}

func (s *State) applyBegan(d *decoder) {
	if version := d.int(); d.err == nil && version != logVersion {
		d.err = fmt.Errorf("the log of events has version %d, and this mapstage reads up to %d: upgrade it", version, logVersion)
	}
	var b beginning
	d.json(&b)
	if d.require(b.Request.UseLinks != nil && b.Request.UseSitemap != nil && b.Request.MaxPages != nil); d.err == nil {
		s.began(b)
	}
}

func (s *State) applyStarted(d *decoder) {
	origin := d.string()
	var startError *Error
	d.json(&startError)
	roots := make([]id, d.count())
	for i := range roots {
		roots[i] = s.decodePage(d)
	}
	if d.require(len(roots) > 0); d.err == nil {
		s.started(origin, roots, startError)
	}
}

func (s *State) applyFound(d *decoder) {
	url, k, flags, target := d.bytes(), kind(d.index(int(kindCount))), d.int(), d.optional(s.nodes.Len())
	d.require(len(url) > 0 && (k == kindAlias) == (target != none) && s.resolve(target) == target)
	if d.err == nil {
		s.found(url, node{kind: k, disallowed: flags&1 != 0, binary: flags&2 != 0, ref: target})
	}
}

func (s *State) applyVisited(d *decoder) {
	v := &visit{
		node: s.decodePage(d), status: d.int(), validators: validators{d.string(), d.string()},
		title: d.string(), canonical: d.string(),
	}
	flags := d.int()
	v.noindex, v.scripts, v.partial, v.setsCookie = flags&1 != 0, flags&2 != 0, flags&4 != 0, flags&8 != 0
	v.location, v.redirect, v.sitemaps = d.string(), d.optional(s.nodes.Len()), d.strings()
	v.problem, v.gap = d.string(), GapReason(d.string())
	v.links = make([]link, d.count())
	for i := range v.links {
		v.links[i] = s.decodeLink(d)
	}
	s.spreadDepth()
	if d.require(d.err == nil && s.node(v.node).depth != unreached); d.err == nil {
		s.visited(v)
	}
}

func (s *State) applyListed(d *decoder) {
	l := listing{
		node: s.decodePage(d), parent: d.optional(s.nodes.Len()), word: d.optional(s.words.Len()),
		source: source(d.index(len(Sources))),
	}
	if d.err == nil {
		s.listed(l)
	}
}

func (s *State) decodePage(d *decoder) id {
	n := d.index(s.nodes.Len())
	d.require(d.err == nil && s.node(n).kind.walked())
	return n
}

func (s *State) decodeLink(d *decoder) link {
	return link{to: d.index(s.nodes.Len()), text: d.optional(s.words.Len())}
}

// A decoder reads what an encoder wrote. After the first error it gives zeros.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) require(holds bool) {
	if !holds && d.err == nil {
		d.err = errDamaged
	}
}

func (d *decoder) int() int {
	value, size := binary.Varint(d.rest)
	if size == 0 && d.err == nil {
		d.err = errCutOff
	}
	if d.require(size > 0); d.err != nil {
		return 0
	}
	d.rest = d.rest[size:]
	return int(value)
}

// optional reads none, or an index into a list of the given length.
func (d *decoder) optional(length int) int32 {
	value := d.int()
	if d.require(value >= none && value < length); d.err != nil {
		return none
	}
	return int32(value)
}

func (d *decoder) index(length int) int32 {
	value := d.optional(length)
	d.require(value != none)
	return value
}

// count reads a number of things that follow, each of at least a byte.
func (d *decoder) count() int {
	value := d.int()
	if value > len(d.rest) {
		d.err = errCutOff
	}
	if d.require(value >= 0); d.err != nil {
		return 0
	}
	return value
}

func (d *decoder) bytes() []byte {
	size := d.count()
	value := d.rest[:size]
	d.rest = d.rest[size:]
	return value
}

func (d *decoder) string() string { return string(d.bytes()) }

func (d *decoder) strings() []string {
	values := make([]string, d.count())
	for i := range values {
		values[i] = d.string()
	}
	return values
}

func (d *decoder) json(into any) {
	data := d.bytes()
	d.require(d.err == nil && json.Unmarshal(data, into) == nil)
}
