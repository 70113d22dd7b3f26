package sbom

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodewheel/exe/contents"
	"nodewheel/exe/payload"
	_ "nodewheel/internal/testkit/cleanenv"
)

func TestLicenseFilesGoToTheInnermostPackage(t *testing.T) {
	const inner = "app/node_modules/a"
	want := map[string][]string{"app": {"app/LICENSE"}}
	for name := range strings.FieldsSeq(`license LICENCE.md LICENSE-APACHE MIT-LICENSE.txt UNLICENSE COPYING NOTICE CopyrightNotice.txt
		ThirdPartyNotices.txt THIRD-PARTY-LICENSES LICENSES/0BSD.txt vendor/zlib/LICENSE`) {
		want[inner] = append(want[inner], inner+"/"+name)
	}
	var entries []payload.Entry
	for _, path := range append(want[inner], "app/LICENSE", "node/LICENSE", inner+"/license.js", inner+"/licenses/index.json", inner+"/copy.md") {
		entries = append(entries, payload.Entry{Path: path})
	}
	entries = append(entries, payload.Entry{Path: inner + "/LICENSES", Kind: payload.Dir})
	if diff := cmp.Diff(want, findLicenses(entries, []contents.Package{{Path: "app"}, {Path: inner}})); diff != "" {
		t.Error(diff)
	}
}

func TestSharedTextIsGivenOnce(t *testing.T) {
	var n notices
	n.add("b 1", "Terms\n")
	n.add("a 1", "Terms\n")
	rule := strings.Repeat("=", 80)
	if diff := cmp.Diff(rule+"\na 1\nb 1\n"+rule+"\n\nTerms\n\n", string(n.bytes())); diff != "" {
		t.Error(diff)
	}
}
