package jsimports

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"nodewheel/internal/testkit/toolbox"
)

func FuzzTokens(f *testing.F) {
	for _, file := range []string{
		"../scripts/npm.cjs", "../testdata/features/esm.mjs", "../../testdata/agent/src/main.js", "../../testdata/agent/ripgrep.d.ts",
	} {
		code, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(code)
	}
	f.Add([]byte("r = createRequire(u); r.resolve(('\\x61' + `\\u{62}`) as T); if (x) /'/.test(`${y}`) // z\nexport type * from 'a'"))
	f.Add([]byte(`import y, {argv} from "yargs"; y(hideBin(process.argv)).help().argv; log(basename(argv[1])); argv.slice(2)`))
	const endsInAHash, hasLatin1 = "a.#", "\xe2\nimport 'a'"
	f.Add([]byte(endsInAHash))
	f.Add([]byte(hasLatin1))
	for _, broken := range []string{`require("`, "require(`", `import("\u{`, "/", "/*", "`${", ")", "\x00\xff", strings.Repeat("@", 500)} {
		f.Add([]byte(broken))
	}
	f.Fuzz(func(t *testing.T, code []byte) {
		checkTokensLieIn(t, code)
		specs, ignoresPath := Specifiers(code), IgnoresScriptPath(code)
		for _, spec := range specs {
			if spec == "" || !strings.HasPrefix(spec, PackageOf(spec)) {
				t.Fatalf("it imports %q, of the package %q", spec, PackageOf(spec))
			}
		}
		expectSame := func(change string, changed []byte) {
			if got := Specifiers(changed); !slices.Equal(got, specs) || IgnoresScriptPath(changed) != ignoresPath {
				t.Fatalf("%s changes the reading, of the imports %q to %q", change, specs, got)
			}
		}
		if !bytes.HasPrefix(code, []byte("\ufeff")) {
			expectSame("a BOM", append([]byte("\ufeff"), code...))
		}
		if !bytes.Contains(code, []byte("\r")) {
			expectSame("CRLF", bytes.ReplaceAll(code, []byte("\n"), []byte("\r\n")))
		}
		// The same text in a string is only a name, whatever it holds.
		if utf8.Valid(code) && len(code) > 0 {
			quoted, _ := json.Marshal(string(code))
			if got := Specifiers(slices.Concat([]byte("import "), quoted)); !slices.Equal(got, []string{string(code)}) {
				t.Fatalf("import %s imports %q", quoted, got)
			}
		}
	})
}

// checkTokensLieIn asserts that the tokens are parts of the code, in order, which also shows that they end.
func checkTokensLieIn(t *testing.T, code []byte) {
	rest := append(bytes.ToValidUTF8(code, []byte("\ufffd")), '\n')
	for tokens := readTokens(code); !tokens.done; tokens.next() {
		_, after, found := bytes.Cut(rest, tokens.text)
		if !found || len(tokens.text) == 0 {
			t.Fatalf("the token %q is not in %q", tokens.text, rest)
		}
		rest = after
	}
}

// A fuzzer's inputs are too short to show a cost that grows with the square of the length. Memory stands for the time.
func TestRepetitionCostsNoMoreThanItsLength(t *testing.T) {
	for _, code := range []string{
		`import "yargs";` + strings.Repeat(`hideBin(process.argv); import "a";`, 500),
		strings.Repeat("a", 20_000) + " = " + strings.Repeat("createRequire, ", 1000),
	} {
		allocated := toolbox.CountAllocations()
		Specifiers([]byte(code))
		IgnoresScriptPath([]byte(code))
		used := allocated()
		if used > uint64(100*len(code)) {
			t.Errorf("%.40s: %d bytes made it allocate %d", code, len(code), used)
		}
	}
}
