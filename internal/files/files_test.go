package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"nodewheel/internal/files"
	"nodewheel/internal/testkit/toolbox"
)

func TestRemoveScratchFollowsNoLink(t *testing.T) {
	tree := map[string]string{}
	for i := range 100 {
		tree[fmt.Sprintf("%d/%d/file", i%20, i)] = ""
	}
	scratch, outside := toolbox.Tree(t, tree), toolbox.Tree(t, map[string]string{"folder/kept": ""})
	if err := os.Symlink(outside, filepath.Join(scratch, "0", "link")); err != nil {
		t.Fatal(err)
	}
	files.RemoveScratch(scratch)
	if files.Exists(scratch) || !files.Exists(outside, "folder", "kept") {
		t.Error("want the folder gone, and what its link led to kept")
	}
}

func TestFoldName(t *testing.T) {
	for _, alike := range [][2]string{{"Lib/A.js", "lib/a.JS"}, {"\u212a.js", "K.js"}, {"\u00c9", "e\u0301"}, {"\u00df", "SS"}} {
		if files.FoldName(alike[0]) != files.FoldName(alike[1]) {
			t.Errorf("%q and %q differ", alike[0], alike[1])
		}
	}
	if files.FoldName("e") == files.FoldName("\u00e9") {
		t.Error("an accent was dropped")
	}
}
