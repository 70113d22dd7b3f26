package ci

import (
	"net/url"
	"regexp"
	"strings"

	"nodewheel/internal/setting"
)

// A Source says which nodewheel the jobs install. It is always one exact nodewheel, so that a rerun uses the same.
type Source struct {
	Version  string // of its wheel
	URL, Ref string // or else its git repository
	Own      bool   // or else the repository at hand, whose jobs go through Mage
}

const sourceForms = `write a version of nodewheel, such as "1.2.3", or "GIT_URL#REF"`

var (
	wheelVersion = regexp.MustCompile(`^\d+\.\d+\.\d+((a|b|rc)\d+)?$`)
	commitID     = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	versionTag   = regexp.MustCompile(`^([\w./-]*[a-z/-])?\d+\.\d+\.\d+[\w.-]*$`)
)

// ParseSource reads the value of ci.nodewheel.
func ParseSource(text string) (Source, error) {
	refuse := func(reason string) (Source, error) { return Source{}, setting.Errorf("ci.nodewheel", "%s", reason) }
	address, ref, _ := strings.Cut(text, "#")
	parsed, _ := url.Parse(address) // git also takes USER@HOST:PATH, which is no URL
	switch {
	case text == ".":
		return Source{Own: true}, nil
	case wheelVersion.MatchString(text):
		return Source{Version: text}, nil
	case !strings.ContainsAny(address, ":/") || !isInert(address):
		return refuse("the pipeline must know which nodewheel to install; under [ci], " + sourceForms)
	case parsed != nil && parsed.User != nil && parsed.Scheme != "ssh":
		return refuse("the URL holds credentials, which must not be committed; take them out")
	case versionTag.MatchString(ref):
		// A branch of that name will not do.
		return Source{URL: address, Ref: "refs/tags/" + ref + ":refs/tags/" + ref}, nil
	case commitID.MatchString(ref):
		return Source{URL: address, Ref: ref}, nil
	}
	return refuse("the URL must end in #REF, a full commit id or a version tag such as v1.2.3; " +
		"with a branch, a rerun could use another nodewheel")
}

// NeedsGo reports whether the jobs compile nodewheel.
func (s Source) NeedsGo() bool { return s.Version == "" }

// Variables carry the source to the scripts, so that none of it is read by a shell.
func (s Source) Variables() map[string]string {
	switch {
	case s.Own:
		return nil
	case s.NeedsGo():
		return map[string]string{"NODEWHEEL_URL": s.URL, "NODEWHEEL_REF": s.Ref}
	}
	return map[string]string{"NODEWHEEL_VERSION": s.Version}
}
