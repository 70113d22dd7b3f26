package tagging

import (
	"cmp"
	"path/filepath"
	"testing"
)

const withRemote = "git init -q --bare -b main ../remote; git remote add origin ../remote; "

// cloned pushes everything, and clones it into ../clone.
func cloned(flags string) string {
	return withRemote + `git push -q --tags origin main; git clone -q ` + flags + ` "file://$PWD/../remote" ../clone`
}

func nextAndCut(t *testing.T, req CutRequest) (NewTag, error) {
	tag, err := Next(t.Context(), req)
	if err == nil {
		err = tag.Cut(t.Context())
	}
	return tag, err
}

func TestCut(t *testing.T) {
	const released = "git tag python-v1.2.3; c; "
	for name, c := range map[string]struct{ script, in, next, want string }{
		"first":                    {"", "", "minor", "0.1.0"},
		"patch":                    {released, "", "patch", "1.2.4"},
		"minor":                    {released, "", "minor", "1.3.0"},
		"major":                    {released, "", "major", "2.0.0"},
		"version":                  {released, "", "v1.5.0-rc.1", "1.5.0-rc.1"},
		"a preview":                {released, "", "1.5.0-preview.1", "1.5.0-preview.1"},
		"a preview sorts as an rc": {"git tag python-v1.5.0-rc.1; c", "", "1.5.0-preview.2", "1.5.0-preview.2"},
		"a preview that is an rc":  {"git tag python-v1.5.0-rc.1; c", "", "1.5.0-preview.1", "!python-v1.5.0-rc.1 already exists"},
		"Python's spelling":        {released, "", "1.5.0rc1", "1.5.0-rc.1"},
		"no argument":              {"", "", "", "!name the release"},
		"post without follow":      {released, "", "1.2.3.post1", "!tag.follow"},
		"whole tag":                {released, "", "python-v1.5.0", "1.5.0"},
		"promotion":                {"git tag python-v1.3.0-rc.1", "", "minor", "1.3.0"},
		"past a prerelease":        {"git tag python-v1.3.0-rc.1; c", "", "major", "2.0.0"},
		"maintenance branch":       {released + "git tag python-v2.0.0; git checkout -q HEAD~; c", "", "patch", "1.2.4"},
		"typo":                     {"", "", "pacth", `!did you mean "patch"`},
		"dirty":                    {"touch né.txt; echo >> package.json", "", "patch", "! M package.json\n  ?? né.txt"},
		"exists":                   {released, "", "1.2.3", "!`git tag -d python-v1.2.3`"},
		"exists, pushed":           {released + cloned(""), "", "1.2.3", "!already exists;"},
		"lower":                    {released, "", "1.2.3-rc.1", "!not above python-v1.2.3"},
		"run twice":                {"git tag python-v1.2.3", "", "patch", "!already released as python-v1.2.3"},
		"not pushed yet":           {withRemote + "git tag python-v1.2.3", "", "patch", "!run `git push origin python-v1.2.3`"},
		"candidate not pushed yet": {withRemote + "git tag python-v1.3.0-rc.1", "", "1.3.0-rc.1", "!run `git push origin python-v1.3.0-rc.1`"},
		"run twice, pushed":        {"git tag python-v1.2.3; " + cloned(""), "", "patch", "!already released as python-v1.2.3"},
		"edit hidden above": {
			"mkdir a; touch a/x; git add a; c; git update-index --skip-worktree package.json; echo >> package.json",
			"a",
			"patch",
			"! M ../package.json (hidden",
		},
		"hidden, not edited": {"git update-index --assume-unchanged package.json", "", "patch", "0.0.1"},
		"sparse":             {"mkdir a b; touch a/x b/x; git add .; c; git sparse-checkout set a", "a", "patch", "0.0.1"},
		"exists on the remote": {
			withRemote + "c; git push -q origin HEAD:refs/tags/python-v0.0.1; git checkout -q HEAD~",
			"",
			"patch",
			"!already exists on origin",
		},
		"remote out of reach":     {"git remote add origin ../gone", "", "patch", "!tags on origin cannot be read"},
		"unclear remote":          {"git remote add a ../a; git remote add b ../b", "", "patch", "!remote.pushDefault"},
		"tags not fetched":        {released + cloned("--no-tags"), "../clone", "patch", "1.2.4"},
		"shallow, deep enough":    {"c; " + released + cloned("--depth 2 --no-tags"), "../clone", "patch", "1.2.4"},
		"shallow, never released": {"c; " + cloned("--depth 1"), "../clone", "patch", "0.0.1"},
		"too shallow":             {released + cloned("--depth 1"), "../clone", "patch", "!--unshallow"},
		"too shallow, lower":      {released + cloned("--depth 1"), "../clone", "1.0.0", "!--unshallow"},
		"too shallow, above all":  {released + cloned("--depth 1"), "../clone", "1.3.0", "1.3.0"},
		"shallow, alone":          {released + cloned("--depth 1") + "; git -C ../clone remote remove origin", "../clone", "9.0.0", "!no remote to ask"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(history(t, c.script), cmp.Or(c.in, "."))
			before := sh(t, dir, "git tag")
			tag, err := nextAndCut(t, CutRequest{Dir: dir, Rules: lenient, Next: c.next})
			expect(t, tag.SemVer, err, c.want)
			if err != nil {
				expect(t, sh(t, dir, "git tag"), nil, before)
			} else {
				expect(t, sh(t, dir, "git cat-file -t "+tag.Tag), nil, "tag")
			}
		})
	}
}

func TestCutPushesOnlyWhenAsked(t *testing.T) {
	dir := history(t, withRemote+"git config push.followTags true")
	cut := func(req CutRequest, want, here, there string) {
		t.Helper()
		req.Dir, req.Rules.Prefix, req.Next = dir, "v", "patch"
		tag, err := nextAndCut(t, req)
		expect(t, tag.Tag, err, want)
		expect(t, sh(t, dir, "echo $(git tag) / $(git -C ../remote tag); c"), nil, here+"/"+there)
	}
	cut(CutRequest{Rules: Rules{Match: filepath.Join(dir, "package.json")}}, "!does not match", "", "")
	cut(CutRequest{}, "v0.0.1", "v0.0.1 ", "")
	cut(CutRequest{Push: true}, "v0.0.2", "v0.0.1 v0.0.2 ", " v0.0.2")
	sh(t, dir, `printf '#!/bin/sh\necho protected; exit 1' > ../remote/hooks/update; chmod +x ../remote/hooks/update`)
	cut(CutRequest{Push: true}, "!protected", "v0.0.1 v0.0.2 ", " v0.0.2")
}

func TestCutFollowsSigningSettings(t *testing.T) {
	const signer = `cat > ../gpg <<'END'
#!/bin/sh
cat > /dev/null
printf '\n[GNUPG:] SIG_CREATED \n' >&2
printf -- '-----BEGIN PGP SIGNATURE-----\nx\n-----END PGP SIGNATURE-----\n'
END
chmod +x ../gpg; git config gpg.program "$PWD/../gpg"; `
	for setting, want := range map[string]string{"tag.gpgSign true": "2", "tag.forceSignAnnotated true": "2", "tag.gpgSign false": "0"} {
		dir := history(t, signer+"git config "+setting)
		_, err := nextAndCut(t, CutRequest{Dir: dir, Rules: plain, Next: "1.0.0"})
		expect(t, sh(t, dir, "git cat-file tag python-v1.0.0 | grep -c SIGNATURE || true"), err, want)
	}
}
