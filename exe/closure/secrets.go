package closure

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"nodewheel/internal/secrets"
)

// withholds reports whether a file of the user's is a secret that `include` does not name, and tells the user so.
// Nobody expects a package's own lock file or registry settings to ship, unless something refers to them.
func (c *chooser) withholds(it item, referredTo bool) (bool, error) {
	if it.dir || c.rules.includesByName(it.path) {
		return false, nil
	}
	secret, err := isSecret(it, relative(c.project.Root, it.path))
	atTop := c.packages[filepath.Dir(it.path)] != nil
	unmissed := atTop && !referredTo && secrets.IsManagerFile(filepath.Base(it.path))
	if secret && !unmissed {
		c.notef("%s may hold credentials, so it does not ship; to ship it, add %s under [app]",
			c.rules.name(c.pkg, it.path), configLine("include", relative(c.rules.appDir, it.path)))
	}
	return secret, err
}

// isSecret judges a file by its path in the project, and then by its content.
func isSecret(it item, rel string) (bool, error) {
	if secrets.IsKnownPath(rel) {
		return true, nil
	}
	if !it.isText() || !secrets.IsSearchedForKeys(rel) {
		return false, nil
	}
	file, err := os.Open(it.source)
	if err != nil {
		return false, err
	}
	defer file.Close()
	return secrets.HoldsPrivateKey(rel, io.NewSectionReader(file, 0, it.size))
}

// findPassword returns the line of a manifest or a lock file on which a URL holds a password, or 0.
func findPassword(it item, own bool) (line int32, err error) {
	if !secrets.ListsSources(filepath.Base(it.path)) {
		return 0, nil
	}
	text, err := os.ReadFile(it.source)
	return int32(secrets.PasswordLine(text, !own)), err
}

// checkCredentials refuses a file that holds what publishes the release. No build gets those variables, but a value can
// come by another way, as GitLab's job token must to reach a private registry. A dependency's install script sees that
// too, so the dependencies' files are searched as well.
func (t *Tree) checkCredentials(context.Context) error {
	credentials := secrets.Publishing()
	if len(credentials) == 0 {
		return nil
	}
	search := func(p *pkg, items []item) {
		for _, it := range items {
			if !it.link && !it.dir {
				t.refuse(credentials.RefuseFile(t.rules.name(p, it.path), it.source))
			}
		}
	}
	search(nil, t.extras)
	for _, p := range t.order {
		search(p, p.items)
	}
	return nil
}

// checkPasswords refuses a manifest that holds a password. Leaving it out is no remedy, since Node reads it.
func (s *selection) checkPasswords(m *member) error {
	for _, it := range m.shipped {
		if it.passwordLine == 0 {
			continue
		}
		// A broad pattern such as "**/*.json" is not a decision about this password.
		name := relative(s.rules.appDir, it.path)
		isIncludedExactly := slices.Contains(s.rules.include, escapePattern(name))
		if !isIncludedExactly {
			return fmt.Errorf("%s:%d: a URL holds a password or a token, and this file would ship\n"+
				"  Move the password to .npmrc or to git's credential helper, and install again\n"+
				"  If it is no secret, add %s under [app]", name, it.passwordLine, configLine("include", name))
		}
	}
	return nil
}
