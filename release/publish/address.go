package publish

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// parseAddress reads a URL that may be sent secrets. Its errors never repeat the text, which may hold one.
func parseAddress(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || address.Hostname() == "" || !slices.Contains([]string{"https", "http"}, address.Scheme) {
		return nil, errors.New("it is not a URL such as https://HOST/PATH/ (percent-encode any password in it)")
	}
	if address.RawQuery != "" || address.Fragment != "" {
		return nil, errors.New("it must not have a ? or # part")
	}
	address.Host = strings.ToLower(address.Host)
	return address, requirePrivate(address)
}

// requirePrivate reports an address whose traffic others could read or change.
func requirePrivate(address *url.URL) error {
	ip, _ := netip.ParseAddr(address.Hostname())
	loopback := ip.IsLoopback() || address.Hostname() == "localhost"
	if address.Scheme == "https" || (address.Scheme == "http" && loopback) {
		return nil
	}
	return fmt.Errorf("%s://%s is not encrypted; use https (plain http is for loopback only)", address.Scheme, address.Host)
}

func sameOrigin(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// sameAddress compares an address with one that a user wrote, credentials and a final slash aside.
func sameAddress(a *url.URL, text string) bool {
	b, err := parseAddress(text)
	return err == nil && sameOrigin(a, b) && strings.TrimRight(a.Path, "/") == strings.TrimRight(b.Path, "/")
}

// deriveSimple finds where an index lists its files from the layout of its upload address.
// It is certain only of layouts that no two kinds of server share.
func deriveSimple(upload *url.URL) (simple *url.URL, certain bool) {
	path := strings.TrimRight(upload.Path, "/")
	switch parts := strings.Split(path, "/"); {
	case strings.HasSuffix(path, "/legacy"): // PyPI
		simple = upload.JoinPath("../simple/")
		simple.Host = strings.TrimPrefix(simple.Host, "upload.")
		return simple, true
	case path == "": // pypiserver
		return upload.ResolveReference(&url.URL{Path: "/simple/"}), true
	case isGitLabRegistry(upload):
		return upload.JoinPath("simple/"), true
	case len(parts) == 3 && parts[1] != "repository" && parts[1] != "pypi": // devpi's /USER/INDEX
		return upload.JoinPath("+simple/"), false
	}
	return upload.JoinPath("simple/"), false // Artifactory, Nexus and most others
}

func isGitLabRegistry(upload *url.URL) bool {
	return strings.Contains(upload.Path, "/api/v4/projects/") && strings.HasSuffix(strings.TrimRight(upload.Path, "/"), "/packages/pypi")
}
