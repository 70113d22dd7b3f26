package ci

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/internal/setting"
)

// A Source says which nodewheel the jobs install. It is always one exact nodewheel, so that a rerun uses the same.
type Source struct {
	Version string                     // of its wheels
	Hashes  map[target.Platform]string // their SHA-256: anyone may own the name on an index

	URL, Ref string // or else its git repository
	Tag      string // set if Ref is a tag, and no commit

	Own bool // or else the repository at hand, whose jobs go through Mage
}

const sourceForms = `write "GIT_URL#COMMIT", or a version of nodewheel with its wheels' hashes in ci.nodewheel-sha256`

var (
	wheelVersion = regexp.MustCompile(`^\d+\.\d+\.\d+((a|b|rc)\d+)?$`)
	commitID     = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	versionTag   = regexp.MustCompile(`^([\w./-]*[a-z/-])?\d+\.\d+\.\d+[\w.-]*$`)
)

// ParseSource reads the values of ci.nodewheel and ci.nodewheel-sha256.
func ParseSource(text string, hashes map[target.Platform]string) (Source, error) {
	refuse := func(reason string) (Source, error) { return Source{}, setting.Errorf("ci.nodewheel", "%s", reason) }
	address, ref, _ := strings.Cut(text, "#")
	parsed, _ := url.Parse(address) // git also takes USER@HOST:PATH, which is no URL
	switch {
	case wheelVersion.MatchString(text) && len(hashes) == 0:
		return refuse("with a version alone, the job that may publish would run whatever an index holds under the " +
			"name nodewheel, and anyone may own that name; " + sourceForms)
	case wheelVersion.MatchString(text):
		return Source{Version: text, Hashes: hashes}, nil
	case len(hashes) > 0:
		return refuse("ci.nodewheel-sha256 pins wheels, so this must be their version; or remove those hashes")
	case text == ".":
		return Source{Own: true}, nil
	case !strings.ContainsAny(address, ":/") || !isInert(address):
		return refuse("the pipeline must know which nodewheel to install; under [ci], " + sourceForms)
	case parsed != nil && parsed.User != nil && parsed.Scheme != "ssh":
		return refuse("the URL holds credentials, which must not be committed; take them out")
	case versionTag.MatchString(ref):
		// A branch of that name will not do.
		return Source{URL: address, Ref: "refs/tags/" + ref + ":refs/tags/" + ref, Tag: ref}, nil
	case commitID.MatchString(ref):
		return Source{URL: address, Ref: ref}, nil
	}
	return refuse("the URL must end in #COMMIT, a full commit id; with a branch, a rerun could use another nodewheel")
}

// NeedsGo reports whether the jobs compile nodewheel.
func (s Source) NeedsGo() bool { return s.Version == "" }

// RequireWheels reports the runners for which pip would find no wheel that it may install.
func (s Source) RequireWheels(runners []target.Platform) error {
	if slices.Contains(runners, target.WindowsARM64) { // It runs nodewheel for x64, in its emulator.
		runners = append(slices.Clone(runners), target.WindowsX64)
	}
	unpinned := slices.DeleteFunc(target.WithOwnWheel(), func(p target.Platform) bool {
		return s.NeedsGo() || s.Hashes[p] != "" || !slices.Contains(runners, p)
	})
	if len(unpinned) == 0 {
		return nil
	}
	return setting.Errorf("ci.nodewheel-sha256", "jobs also run on %s; add the hash of nodewheel's wheel for each",
		strings.Join(target.Names(unpinned), ", "))
}

// Variables carry the source to the scripts, so that none of it is read by a shell.
func (s Source) Variables() map[string]string {
	switch {
	case s.Own:
		return nil
	case s.NeedsGo():
		return map[string]string{"NODEWHEEL_URL": s.URL, "NODEWHEEL_REF": s.Ref}
	}
	requirement := "nodewheel==" + s.Version
	for _, hash := range slices.Sorted(maps.Values(s.Hashes)) {
		requirement += " --hash=sha256:" + hash
	}
	return map[string]string{"NODEWHEEL_REQUIREMENT": requirement}
}
