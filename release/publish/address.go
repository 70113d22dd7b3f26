package publish

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// slashInPassword finds https://USER:12/34@HOST, which would parse as a port and a path, and be shown as such.
var slashInPassword = regexp.MustCompile(`^\w+://[^/@]*:\d*/.*@`)

// parseAddress reads a URL that may be sent secrets. Its errors never repeat the text, which may hold one.
func parseAddress(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	address, err := url.Parse(text)
	isWeb := err == nil && address.Hostname() != "" && slices.Contains([]string{"https", "http"}, address.Scheme)
	if !isWeb || slashInPassword.MatchString(text) {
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
	return fmt.Errorf("%s://%s is not encrypted; use https (plain http is for loopback only)",
		address.Scheme, address.Host)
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

// The paths of upload addresses that only one kind of server has, without a final slash.
var (
	gitLabPath       = regexp.MustCompile(`/api/v4/projects/.+/packages/pypi$`)
	giteaPath        = regexp.MustCompile(`/api/packages/[^/]+/pypi$`)
	codeArtifactPath = regexp.MustCompile(`^/pypi/[^/]+$`)
	azurePath        = regexp.MustCompile(`/_packaging/[^/]+/pypi/upload$`)
)

// googleHost tells Google's Artifact Registry, whose paths are like devpi's. Its host starts with LOCATION-python.
var googleHost = regexp.MustCompile(`^[a-z0-9-]+-python\.[a-z]+\.dev$`)

// simplePath ends the address of an index's list of files.
var simplePath = regexp.MustCompile(`/\+?simple$`)

func hasPath(address *url.URL, layout *regexp.Regexp) bool {
	return layout.MatchString(strings.TrimRight(address.Path, "/"))
}

// isPyPI reports the layout of PyPI and of its test instance.
func isPyPI(upload *url.URL) bool {
	return strings.HasSuffix(strings.TrimRight(upload.Path, "/"), "/legacy")
}

// deriveSimple finds where an index may list its files, from the layout of its upload address. A certain address is
// used unseen, since Gitea and CodeArtifact have no page of all projects. Guesses must be tried, in order.
func deriveSimple(upload *url.URL) (addresses []*url.URL, certain bool) {
	path, below := strings.TrimRight(upload.Path, "/"), upload.JoinPath("simple/")
	beside := upload.JoinPath("../simple/")
	switch {
	case isPyPI(upload):
		beside.Host = strings.TrimPrefix(beside.Host, "upload.")
		return []*url.URL{beside}, true
	case hasPath(upload, azurePath):
		return []*url.URL{beside}, true
	case path == "": // pypiserver
		return []*url.URL{upload.ResolveReference(&url.URL{Path: "/simple/"})}, true
	case hasPath(upload, gitLabPath), hasPath(upload, giteaPath), hasPath(upload, codeArtifactPath),
		googleHost.MatchString(upload.Hostname()):
		return []*url.URL{below}, true
	}
	// Artifactory, Nexus and most others use the first. devpi uses the second.
	return []*url.URL{below, upload.JoinPath("+simple/")}, false
}

// Audience is the name that PyPI, or its test instance, wants in an identity token. It is "" for an upload address of
// another layout. GitLab issues the token before the job starts, so there the index cannot be asked.
func Audience(uploadAddress string) string {
	upload, err := parseAddress(uploadAddress)
	switch {
	case err != nil || !isPyPI(upload):
		return ""
	case strings.HasPrefix(upload.Host, "test."):
		return "testpypi"
	}
	return "pypi"
}
