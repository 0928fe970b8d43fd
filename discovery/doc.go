// Package discovery maps one site: it reads robots.txt, sitemaps and links
// over plain HTTP, and lists every URL or says why not.
//
// [Map] is the short way in. A [Mapper] adds an operator's settings, and
// reports URLs while it runs.
//
// A map is a log of events, and a [State] is what the events add up to. Store
// the events that a run hands out, in a [Journal] or anywhere else, and the
// map can be resumed after a crash, or made again with conditional requests.
package discovery
