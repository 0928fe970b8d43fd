package httpapi

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"unicode"
)

// readOnlyPrefix marks a key that may only map and read.
const readOnlyPrefix = "read:"

// A key is held as a hash, so that comparing takes the same time whatever its length.
type key struct {
	hash     [sha256.Size]byte
	readOnly bool
}

func parseKeys(texts []string) ([]key, error) {
	keys := make([]key, len(texts))
	for i, text := range texts {
		secret, readOnly := strings.CutPrefix(text, readOnlyPrefix)
		if secret == "" || strings.ContainsFunc(secret, unicode.IsSpace) {
			return nil, fmt.Errorf("API key %d is empty or holds white space: give it as KEY or read:KEY", i+1)
		}
		keys[i] = key{hash: sha256.Sum256([]byte(secret)), readOnly: readOnly}
	}
	return keys, nil
}

// access decides who may use /v1/.
type access struct {
	keys     []key
	loopback bool // whether the listener can be reached only from this machine
}

func (a access) guard(next http.Handler) http.Handler {
	return handler(func(w http.ResponseWriter, r *http.Request) error {
		check := a.checkKey
		if len(a.keys) == 0 {
			check = a.checkLocal
		}
		if err := check(r); err != nil {
			return err
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

func (a access) checkKey(r *http.Request) error {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return refuse(codeUnauthorized, "a key is needed: send the header Authorization: Bearer KEY")
	}
	hash := sha256.Sum256([]byte(strings.TrimSpace(secret)))
	var known, mayWrite bool
	for _, k := range a.keys {
		if subtle.ConstantTimeCompare(hash[:], k.hash[:]) == 1 {
			known, mayWrite = true, mayWrite || !k.readOnly
		}
	}
	switch {
	case !known:
		return refuse(codeUnauthorized, "the key is not one of this worker's: send it as set with --api-key, less any read: prefix")
	case !mayWrite && !onlyReads(r):
		return refuse(codeForbidden, "this key may only use GET and POST /v1/map")
	}
	return nil
}

func onlyReads(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead || r.URL.Path == mapPath
}

// checkLocal admits, without a key, only programs on this machine. A browser
// is such a program too, but acts for any page that it shows.
func (a access) checkLocal(r *http.Request) error {
	if !a.loopback {
		return refuse(codeForbidden, "with no key set, /v1/ answers only on a loopback listener: start the worker with --api-key")
	}
	if sign := signOfWebPage(r); sign != "" {
		return refuse(codeForbidden, "with no key set, /v1/ refuses what a web page could have sent: %s, or start the worker with --api-key", sign)
	}
	return nil
}

// signOfWebPage says how to mend a request that a page could have sent, or
// returns "" if none could.
func signOfWebPage(r *http.Request) string {
	// A page whose own name was pointed at 127.0.0.1 still sends that name.
	host := (&url.URL{Host: r.Host}).Hostname()
	if !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
		return "address it as localhost or 127.0.0.1"
	}
	for _, name := range []string{"Origin", "Referer"} {
		if len(r.Header.Values(name)) > 0 {
			return "send no " + name + " header"
		}
	}
	// "none" is an address that a person typed.
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" && site != "none" {
		return "send no Sec-Fetch-Site header"
	}
	// Old browsers send forms with none of those headers. A text/plain form can
	// spell JSON. A urlencoded one cannot, so what `curl -d` sends is let in.
	// Unlike a browser, mime.ParseMediaType gives no type if a parameter is repeated.
	contentType := strings.ToLower(r.Header.Get("Content-Type"))
	if strings.HasPrefix(contentType, "text/plain") || strings.HasPrefix(contentType, "multipart/form-data") {
		return "send Content-Type: application/json"
	}
	return ""
}
