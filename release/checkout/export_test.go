package checkout

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/internal/testkit/toolbox"
)

func TestExport(t *testing.T) {
	const submodule = `git init -q ../part; (cd ../part; echo inner > page; git add .; git commit -qm part)
		git -c protocol.file.allow=always submodule add -q ../part templates; git commit -qm submodule;`
	const lfs = `git lfs install --local >/dev/null; git lfs track '*.bin'; echo weights > model.bin; git add .; git commit -qm lfs;`
	toolbox.System(t, "git-lfs")
	for name, c := range map[string]struct{ setUp, ask, want string }{
		"tags and history": {`git tag -am one v1; git commit -qm second --allow-empty`, `git describe | cut -c-5; git rev-list --count HEAD`, "v1-1-\n2\n"},
		"the remote":       {`git remote add origin https://example.invalid/a.git`, `git remote get-url origin`, "https://example.invalid/a.git\n"},
		"no edits":         {`echo edited > file; echo new > other; git add other`, `ls; cat file; git status -s`, "file\none\n"},
		"own line ends":    {`git config core.autocrlf true`, `cat file`, "one\n"},
		"no filter": {
			`git config filter.my.key.smudge 'sed s/one/secret/'; git config filter.my.key.clean 'sed s/secret/one/'
			git config filter.my.key.required true; echo 'file filter=my.key' > .gitattributes; git add .; git commit -qm filter`,
			`cat file; git status -s`, "one\n",
		},
		"no hooks": {
			`mkdir ../hooks; printf '#!/bin/sh\ntouch hooked' > ../hooks/post-checkout; chmod +x ../hooks/*; git config core.hooksPath $PWD/../hooks`,
			`ls`, "file\n",
		},
		"a sparse checkout": {`mkdir far; echo far > far/file; git add .; git commit -qm far; git sparse-checkout set near`, `cat far/file`, "far\n"},
		"a shallow clone": {
			`git commit -qm second --allow-empty; cd ..; mv repo full; git clone -q --depth 1 file://$PWD/full repo`,
			`git log --format=%s`, "second\n",
		},
		"a linked worktree":  {`cd ..; mv repo main; git -C main worktree add -q ../repo`, `cat file`, "one\n"},
		"a submodule":        {submodule + `echo edited > templates/page`, `cat templates/page`, "inner\n"},
		"an empty submodule": {submodule + `git submodule deinit -q templates`, ``, "--init --recursive` there:\n  templates"},
		"a submodule that clones skip": {
			submodule + `git config -f .gitmodules submodule.templates.update none; git commit -qam skip; git submodule deinit -q templates`,
			`ls -A templates; git status -s; cat file`, "one\n",
		},
		"LFS in a nested submodule": {
			`for r in inner outer; do git init -q ../$r; done; cd ../inner; ` + lfs + `
			add="git -c protocol.file.allow=always submodule"; cd ../outer; $add add -q ../inner; git commit -qm inner
			cd ../repo; $add add -q ../outer; git commit -qm outer; $add update -q --init --recursive
			cd outer/inner; git lfs install --local >/dev/null; git lfs pull`,
			`cat outer/inner/model.bin`, "weights\n",
		},
		"an LFS file":    {lfs, `cat model.bin`, "weights\n"},
		"an LFS pointer": {lfs + `git lfs install --local --skip-smudge`, ``, "unset:\n  model.bin"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := toolbox.Tree(t, map[string]string{"repo/file": "one\n"})
			repo, dest := filepath.Join(dir, "repo"), filepath.Join(dir, `a "fresh" one`)
			toolbox.Run(t, repo, "sh", "-ec", "git init -q; git add .; git commit -qm first; "+c.setUp)
			head := strings.TrimSpace(toolbox.Run(t, repo, "git", "rev-parse", "HEAD"))
			before := toolbox.Run(t, repo, "git", "status", "--porcelain", "--branch")
			err := export(t.Context(), repo, head, dest)
			if c.ask == "" {
				if err == nil || !strings.HasSuffix(err.Error(), c.want) {
					t.Fatalf("got %v, want %q", err, c.want)
				}
				return
			} else if err != nil {
				t.Fatal(err)
			}
			if got := toolbox.Run(t, dest, "sh", "-ec", c.ask); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if err := os.RemoveAll(dest); err != nil {
				t.Fatal(err)
			}
			if after := toolbox.Run(t, repo, "git", "status", "--porcelain", "--branch"); after != before {
				t.Errorf("the user's status went from %q to %q", before, after)
			}
		})
	}
}
