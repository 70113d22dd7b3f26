package publish

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"nodewheel/internal/setting"
	"nodewheel/internal/suggest"
)

// Addresses are where an index takes uploads and where it lists them. Either may be empty.
type Addresses struct{ RepositoryURL, IndexURL string }

// Settings are the places that may name an index and its credentials.
type Settings struct {
	Flags      Addresses
	Repository string // --repository: a section of .pypirc
	Pypirc     string // --config-file; default: ~/.pypirc
	Config     Addresses
	Getenv     func(string) string
}

// A destination is the chosen index. Its addresses hold no credentials.
type destination struct {
	upload, simple     *url.URL
	guesses            []*url.URL // where simple may be, if the layout is not certain
	login, simpleLogin login
	caCert, clientCert string
}

// A login is a pair for basic authentication. With no password it is not sent.
type login struct{ username, password string }

// ErrNoAddress says that nothing names an index.
var ErrNoAddress = errors.New("no upload address is named, and nodewheel has none built in; give --repository-url, " +
	"set TWINE_REPOSITORY_URL, name a .pypirc section with --repository, or set repository-url under [publish]")

// tokenUser is the user name that goes with an API token.
const tokenUser = "__token__"

// Check refuses the config's addresses if an upload would. It asks no index.
func (a Addresses) Check() error {
	_, err := Settings{Config: a, Getenv: func(string) string { return "" }}.destination()
	return err
}

func (s Settings) destination() (destination, error) {
	text, uploadOrigin, entry, err := s.choose()
	if err != nil {
		return destination{}, err
	}
	var d destination
	if d.upload, err = parseAddress(text); err != nil {
		return d, addressError("upload", uploadOrigin, err)
	}
	d.caCert, d.clientCert = cmp.Or(s.Getenv("TWINE_CERT"), entry.caCert), entry.clientCert
	d.login = s.login(d.upload, takeLogin(d.upload), entry)

	text, origin := s.Flags.IndexURL, "--index-url"
	// The config's two addresses are a pair: its index says nothing of an upload that goes elsewhere.
	if text == "" && (s.Config.RepositoryURL == "" || sameAddress(d.upload, s.Config.RepositoryURL)) {
		text, origin = s.Config.IndexURL, "publish.index-url"
	}
	switch {
	case text != "":
		if d.simple, err = parseAddress(text); err != nil {
			return d, addressError("index", origin, err)
		}
	case hasPath(d.upload, simplePath):
		return d, addressError("upload", uploadOrigin, errors.New("it looks like where pip installs from; "+
			"give the one that takes uploads or, if they are the same, repeat it with --index-url"))
	default:
		addresses, certain := deriveSimple(d.upload)
		d.simple = addresses[0]
		if !certain {
			d.guesses = addresses
		}
	}
	d.simpleLogin = takeLogin(d.simple)
	// The upload's credentials go to no other host.
	if d.simpleLogin.password == "" && sameOrigin(d.simple, d.upload) {
		d.simpleLogin = d.login
	}
	return d, nil
}

func addressError(kind, origin string, err error) error {
	if strings.HasPrefix(origin, "publish.") {
		return setting.Errorf(origin, "%w", err)
	}
	return fmt.Errorf("the %s address from %s: %w", kind, origin, err)
}

// choose finds the upload address, what named it, and the .pypirc section whose credentials are meant for it.
func (s Settings) choose() (address, origin string, entry section, err error) {
	path, sections, err := readPypirc(s.Pypirc, cmp.Or(s.Getenv("USERPROFILE"), s.Getenv("HOME")))
	if err != nil {
		return "", "", entry, err
	}
	byName, names := map[string]section{}, []string{}
	for _, each := range sections {
		byName[each.name], names = each, append(names, each.name)
	}
	// The config comes before the default section, lest a private project go to the user's public index.
	for _, source := range []struct{ origin, address, section string }{
		{"--repository-url", s.Flags.RepositoryURL, s.Repository}, // either flag
		{"TWINE_REPOSITORY_URL", s.Getenv("TWINE_REPOSITORY_URL"), ""},
		{"TWINE_REPOSITORY", "", s.Getenv("TWINE_REPOSITORY")},
		{"publish.repository-url", s.Config.RepositoryURL, ""},
		{"[pypi] in " + path, byName["pypi"].repository, ""},
	} {
		if source.section == "" {
			if source.address == "" {
				continue
			}
			return source.address, source.origin, sectionFor(source.address, sections), nil
		}
		entry, found := byName[source.section]
		switch {
		case strings.Contains(source.section, "/"):
			err = errors.New("--repository and TWINE_REPOSITORY take the name of a .pypirc section; " +
				"give an address with --repository-url")
		case !found:
			err = fmt.Errorf("%s has no section [%s]%s; add it, or use --repository-url",
				path, source.section, suggest.Hint(source.section, names))
		case source.address == "" && entry.repository == "":
			err = fmt.Errorf("[%s] in %s has no address, and nodewheel has none built in; "+
				"add `repository = UPLOAD_URL` to it", entry.name, path)
		case source.address == "":
			return entry.repository, fmt.Sprintf("[%s] in %s", entry.name, path), entry, nil
		case entry.repository != "" && sectionFor(source.address, []section{entry}) != entry:
			err = fmt.Errorf("--repository-url and [%s] in %s name different addresses; give only one of them",
				entry.name, path)
		}
		return source.address, source.origin, entry, err
	}
	return "", "", entry, ErrNoAddress
}

func sectionFor(address string, sections []section) section {
	if upload, err := parseAddress(address); err == nil {
		for _, entry := range sections {
			if sameAddress(upload, entry.repository) {
				return entry
			}
		}
	}
	return section{}
}

// takeLogin moves the credentials out of an address.
func takeLogin(address *url.URL) login {
	password, _ := address.User.Password()
	taken := login{address.User.Username(), password}
	address.User = nil
	return taken
}

func (s Settings) login(upload *url.URL, inAddress login, entry section) login {
	// A secret pasted into a CI setting often ends in a newline.
	password := cmp.Or(strings.TrimRight(s.Getenv("TWINE_PASSWORD"), "\r\n"), inAddress.password, entry.password)
	if password != "" {
		return login{cmp.Or(s.Getenv("TWINE_USERNAME"), inAddress.username, entry.username, tokenUser), password}
	}
	// A job's token goes only to the GitLab that issued it.
	api, err := parseAddress(s.Getenv("CI_API_V4_URL"))
	if err == nil && sameOrigin(api, upload) && hasPath(upload, gitLabPath) {
		return login{"gitlab-ci-token", s.Getenv("CI_JOB_TOKEN")}
	}
	return login{}
}
