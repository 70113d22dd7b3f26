package metadata

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// FuzzLine reads one line as each of the things that a line can be. What is read must be written so that it reads the same.
func FuzzLine(f *testing.F) {
	for _, seed := range []string{
		"v01!2.0-RC.1_post2.dev+Ab-01", "acme_sdk-1.2.3-1b-py2.py3-none-any.whl", "acme @ https://example.invalid/a;b ; os_name == 'nt'",
		`acme[cli, b] (>=1.2, !=1.3.*, ===x); python_version < "3.12" and (extra not in 'a')`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		readsBack(t, text, ParseVersion, Version.String)
		readsBack(t, text, ParseRequirement, Requirement.String)
		readsBack(t, text, ParseFilename, Filename.String)
		if v, err := ParseVersion(text); err == nil {
			name := NewFilename("a", v, AnyPlatform)
			if read, err := ParseFilename(name.String()); read != name {
				t.Fatalf("%s is read as %#v, %v", name, read, err)
			}
		}
	})
}

func readsBack[T any](t *testing.T, text string, parse func(string) (T, error), write func(T) string) {
	first, err := parse(text)
	if err != nil {
		return
	}
	if second, err := parse(write(first)); err != nil || !reflect.DeepEqual(first, second) {
		t.Fatalf("%q is read as %#v, and then as %#v, %v", text, first, second, err)
	}
}

func wordsOf(f field) []string {
	return strings.Fields(lineBreaks.ReplaceAllString(strings.Join(f.values(), "|"), " "))
}

// FuzzFile does the same for the text files of .dist-info, whose line ends must not matter either.
func FuzzFile(f *testing.F) {
	wheel, err := zip.OpenReader("../../testdata/stored/v1/wheels/acme_sdk-1.2.3-py3-none-any.whl")
	if err != nil {
		f.Fatal(err)
	}
	defer wheel.Close()
	for _, name := range []string{"METADATA", "WHEEL"} {
		text, err := fs.ReadFile(wheel, "acme_sdk-1.2.3.dist-info/"+name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	f.Add([]byte("Metadata-Version: 2.4\nName: a\nVersion: 1\nLicense-Expression: MIT OR (0BSD)\n" +
		"Author-email: A <a@example.org>\nAuthor: a\n        Name: b\n\nText"))
	f.Add([]byte("[console_scripts]\n# a comment\nacme = acme.cli:main [extra]\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		points, err := ParseEntryPoints(text)
		if err == nil && points.Validate() == nil {
			maps.DeleteFunc(points, func(_ string, group map[string]string) bool { return len(group) == 0 })
			if again, err := ParseEntryPoints(points.Bytes()); !reflect.DeepEqual(points, again) {
				t.Fatalf("read %q, and then %q, %v", points, again, err)
			}
		}
		core, err := Parse(text)
		if err != nil {
			return
		}
		core.Validate()
		// Writing may mend a line break, but no value may become another header.
		again, err := Parse(core.Bytes())
		for i, field := range again.fields() {
			was := core.fields()[i]
			if err != nil || !slices.Equal(wordsOf(field), wordsOf(was)) {
				t.Fatalf("%s was %q, and then %q, %v", field.header, was.values(), field.values(), err)
			}
		}
		if !bytes.Contains(text, []byte("\r")) {
			headers, _, _ := parseHeaders(text)
			withCRLF, _, _ := parseHeaders(bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")))
			if !reflect.DeepEqual(headers, withCRLF) {
				t.Fatalf("read %q, but with CRLF %q", headers, withCRLF)
			}
		}
	})
}
